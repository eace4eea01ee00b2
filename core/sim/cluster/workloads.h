/* Stand-ins for the controllers of Deployments, StatefulSets, DaemonSets and Jobs. */
#ifndef NEAP_SIM_CLUSTER_WORKLOADS_H
#define NEAP_SIM_CLUSTER_WORKLOADS_H

#include "cluster.h"

void sim_run_workloads(sim_cluster *cluster);

#endif
