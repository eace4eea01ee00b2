/* The life of a Pod: placed, started, ready, stopped and removed, each after a delay. */
#ifndef NEAP_SIM_CLUSTER_KUBELET_H
#define NEAP_SIM_CLUSTER_KUBELET_H

#include "cluster.h"

void sim_run_kubelet(sim_cluster *cluster);
/** Stops a running Pod's containers. */
void sim_pod_stop(sim_cluster *cluster, sim_entry *pod, bool graceful);
/** Ends a Pod for good, in phase Succeeded or Failed. */
void sim_pod_end(sim_cluster *cluster, sim_entry *pod, int exit_code);

#endif
