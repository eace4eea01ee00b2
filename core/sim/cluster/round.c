#include "round.h"

#include "app.h"
#include "collector.h"
#include "endpoints.h"
#include "kubelet.h"
#include "nodes.h"
#include "services.h"
#include "volumes.h"
#include "workloads.h"

void sim_cluster_round(void *cluster)
{
    sim_run_collector(cluster);
    sim_run_nodes(cluster);
    sim_run_workloads(cluster);
    sim_apps_run(cluster);
    sim_run_kubelet(cluster);
    sim_run_volumes(cluster);
    sim_run_services(cluster);
    sim_check_endpoints(cluster);
}
