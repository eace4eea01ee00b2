/* Filling the model: with objects as a cluster had them, and with what a person applies. */
#ifndef NEAP_SIM_CLUSTER_SEED_H
#define NEAP_SIM_CLUSTER_SEED_H

#include "cluster.h"

/** Puts the setup's existing objects into the cluster, and stand-ins for its Nodes if it has none. */
void sim_seed(sim_cluster *cluster);
/** Applies an object as a person would, making its namespace if need be. */
sim_result sim_seed_apply(sim_cluster *cluster, const cJSON *object);

#endif
