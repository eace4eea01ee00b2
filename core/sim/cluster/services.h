/* Stand-ins for the controllers of budgets, quotas, load balancers, namespaces and CRDs. */
#ifndef NEAP_SIM_CLUSTER_SERVICES_H
#define NEAP_SIM_CLUSTER_SERVICES_H

#include "cluster.h"

void sim_run_services(sim_cluster *cluster);

#endif
