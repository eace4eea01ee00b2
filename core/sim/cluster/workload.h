/* What the stand-ins for Deployments, StatefulSets, DaemonSets and Jobs share. */
#ifndef NEAP_SIM_CLUSTER_WORKLOAD_H
#define NEAP_SIM_CLUSTER_WORKLOAD_H

#include "cluster.h"

/** A workload, and its Pods as they are now. A Deployment's are its own, with no ReplicaSet between. */
typedef struct sim_workload {
    sim_cluster *cluster;
    sim_server *server;
    sim_entry *entry;
    const cJSON *spec;
    int generation, replicas;
    const char *revision_label, *revision; /* of its template */
    sim_entry **pods;                      /* oldest first, ended by NULL */
    int live, ready, updated, updated_ready, terminating;
} sim_workload;

bool sim_workload_is_current(const sim_workload *workload, const sim_entry *pod);
/** A Pod from the template, to be completed and given to sim_workload_create. A NULL name is generated. */
cJSON *sim_workload_pod(const sim_workload *workload, const char *name);
void sim_workload_create(const sim_workload *workload, const char *kind_id, const cJSON *object);
void sim_workload_delete(const sim_workload *workload, const sim_entry *pod);

/** The ownerReferences of its Pods. */
cJSON *sim_workload_owner(const sim_workload *workload);
void sim_workload_create_pods(const sim_workload *workload, int count);
/** Deletes up to `most` Pods that are or are not current and ready, in order. Returns how many. */
int sim_workload_delete_pods(const sim_workload *workload, int most, bool current, bool ready);

/* One round of each kind's controller. */
void sim_run_deployment(const sim_workload *workload);
void sim_run_statefulset(const sim_workload *set);
void sim_run_daemonset(const sim_workload *workload);
void sim_run_job(const sim_workload *workload);

#endif
