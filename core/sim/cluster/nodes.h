/* Nodes that are lost and come back, and what Kubernetes then does to them and to their Pods. */
#ifndef NEAP_SIM_CLUSTER_NODES_H
#define NEAP_SIM_CLUSTER_NODES_H

#include "cluster.h"

void sim_run_nodes(sim_cluster *cluster);
/** Cuts the node and its Pods off from everything, or ends that. Kubernetes notices a loss only later. */
void sim_node_set_lost(sim_cluster *cluster, sim_entry *node, bool lost);

#endif
