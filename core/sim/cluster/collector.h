/* The garbage collector, and the controller that empties namespaces. */
#ifndef NEAP_SIM_CLUSTER_COLLECTOR_H
#define NEAP_SIM_CLUSTER_COLLECTOR_H

#include "cluster.h"

void sim_run_collector(sim_cluster *cluster);

#endif
