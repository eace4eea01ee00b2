/* Whom the clients of a primary's Service can write to. */
#ifndef NEAP_SIM_CLUSTER_ENDPOINTS_H
#define NEAP_SIM_CLUSTER_ENDPOINTS_H

#include "cluster.h"

/**
 * Reports a violation if two writable primaries are behind a Service that says it reaches the primary. A Pod
 * that the Service has dropped keeps its clients' connections, and so counts, until it gives up the role.
 */
void sim_check_endpoints(sim_cluster *cluster);

#endif
