/* A parent's application: its model is told what happens, and what it shows is put into the cluster. */
#ifndef NEAP_SIM_CLUSTER_APP_H
#define NEAP_SIM_CLUSTER_APP_H

#include "cluster.h"

/* Without a model these do nothing, and probes are refused. */
void sim_app_started(sim_parent *parent, const sim_entry *pod);
void sim_app_stopped(sim_parent *parent, const sim_entry *pod, bool graceful);
/** False if the model has no word for it. `parent` may be NULL. */
bool sim_app_cut_off(sim_parent *parent, const sim_entry *pod, bool cut);
/** Lets every application hear of what has changed, and act on it. */
void sim_apps_run(sim_cluster *cluster);
/** What the application says of a Pod, or NULL. */
const cJSON *sim_app_view(const sim_entry *pod);
/** `*delay_ms` is set if the answer takes time. */
const cJSON *sim_app_answer(sim_cluster *cluster, const cJSON *probe, int64_t *delay_ms);
/** NULL, or why the application does not do it. */
const char *sim_app_command(sim_parent *parent, const cJSON *command);
void sim_app_check(sim_parent *parent, bool settled);

#endif
