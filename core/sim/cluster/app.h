/* A parent's application: its model is told what happens, and what it shows is put into the cluster. */
#ifndef NEAP_SIM_CLUSTER_APP_H
#define NEAP_SIM_CLUSTER_APP_H

#include "cluster.h"

/** Whether its model has the function, and has not failed. `parent` may be NULL. */
bool sim_app_has(const sim_parent *parent, const char *function);
/**
 * Calls the model on `*state`, which it replaces, and leaves the application as it is. Returns the results,
 * or NULL if the model lacks the function or has failed. The arguments end at the first NULL. All lasts until
 * the next sweep.
 */
const cJSON *sim_app_suppose(const sim_parent *parent, const cJSON **state, const char *function,
                             const cJSON *first, const cJSON *second);
/** The present, as `step` is told it. */
const cJSON *sim_app_time(const sim_parent *parent);

/* Without a model these do nothing, and probes are refused. */
void sim_app_started(sim_parent *parent, const sim_entry *pod);
void sim_app_stopped(sim_parent *parent, const sim_entry *pod, bool graceful);
/** False if the model has no word for it. `parent` may be NULL. */
bool sim_app_cut_off(sim_parent *parent, const sim_entry *pod, bool cut);
/** Tells the model of the objects that have changed since it last heard. */
void sim_app_hear(sim_parent *parent);
/** Lets every application hear of what has changed, and act on it. */
void sim_apps_run(sim_cluster *cluster);
/** Steps every model, after the clock has skipped. */
void sim_apps_notice_time(sim_cluster *cluster);
/** What the application says of a Pod, or NULL. */
const cJSON *sim_app_view(const sim_entry *pod);
/** `*delay_ms` is set if the answer takes time. */
const cJSON *sim_app_answer(sim_cluster *cluster, const cJSON *probe, int64_t *delay_ms);
/** NULL, or why the application does not do it. */
const char *sim_app_command(sim_parent *parent, const cJSON *command);
void sim_app_check(sim_parent *parent, bool settled);

#endif
