/* Placing Pods, by cordons, taints, selectors, affinity, spread and the places of their volumes. */
#ifndef NEAP_SIM_CLUSTER_SCHEDULER_H
#define NEAP_SIM_CLUSTER_SCHEDULER_H

#include "cluster.h"

/** Whether a Pod with this spec may run on the node, by its selector and required node affinity. */
bool sim_node_suits(sim_server *server, const sim_entry *node, const cJSON *pod_spec);
/** Binds the Pod to a node. Returns NULL, or why there is none for it, in scratch memory. */
const char *sim_schedule_pod(sim_cluster *cluster, sim_entry *pod);

#endif
