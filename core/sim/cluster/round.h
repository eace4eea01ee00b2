/* All that happens in the model without neap: the kubelet, Kubernetes' controllers, and the applications. */
#ifndef NEAP_SIM_CLUSTER_ROUND_H
#define NEAP_SIM_CLUSTER_ROUND_H

#include "cluster.h"

/** Lets each of them look once. It is a sim_cluster's `round`. */
void sim_cluster_round(void *cluster);

#endif
