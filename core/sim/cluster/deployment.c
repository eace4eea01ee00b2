#include "workload.h"

#include <stdlib.h>
#include <sys/param.h>

static int rolling_limit(const sim_workload *workload, const char *name, bool round_up)
{
    const cJSON *limit = neap_json_get(neap_json_at(workload->spec, "/strategy/rollingUpdate"), name);
    return (int)sim_scaled(limit, workload->replicas, round_up,
                           (workload->replicas + (round_up ? 3 : 0)) / 4);
}

static void roll_deployment(const sim_workload *workload, int surge, int unavailable)
{
    int wanted = workload->replicas, excess = workload->updated - wanted;
    excess -= sim_workload_delete_pods(workload, excess, true, false);
    sim_workload_delete_pods(workload, excess, true, true);
    sim_workload_create_pods(workload, MIN(wanted - workload->updated, wanted + surge - workload->live));
    sim_workload_delete_pods(workload, workload->live, false, false);
    sim_workload_delete_pods(workload, workload->ready - (wanted - unavailable), false, true);
}

static long deletion_cost(const sim_entry *pod)
{
    const char *cost =
        neap_json_str(pod->json, "/metadata/annotations/controller.kubernetes.io~1pod-deletion-cost");
    return cost ? strtol(cost, NULL, 10) : 0;
}

/* Puts the Pods that cost least to delete first, and otherwise keeps their order. */
static void sort_by_deletion_cost(sim_entry **pods)
{
    for (size_t i = 0; pods[i]; i++) {
        sim_entry *pod = pods[i];
        size_t at = i;
        for (; at > 0 && deletion_cost(pods[at - 1]) > deletion_cost(pod); at--)
            pods[at] = pods[at - 1];
        pods[at] = pod;
    }
}

void sim_run_deployment(const sim_workload *workload)
{
    sort_by_deletion_cost(workload->pods);
    int surge = rolling_limit(workload, "maxSurge", true),
        unavailable = rolling_limit(workload, "maxUnavailable", false);
    bool recreates = neap_json_is(workload->spec, "/strategy/type", "Recreate");
    unavailable = recreates ? 0 : unavailable + (surge + unavailable == 0);
    if (recreates && (workload->live > workload->updated || workload->terminating)) {
        sim_workload_delete_pods(workload, workload->live, false, false);
        sim_workload_delete_pods(workload, workload->live, false, true);
    } else if (!neap_json_true(workload->spec, "/paused")) {
        roll_deployment(workload, surge, unavailable);
    }
    bool available = workload->ready >= workload->replicas - unavailable;
    bool complete = workload->updated_ready == workload->replicas && workload->live == workload->replicas;
    sim_set_status(workload->server, workload->entry,
                   sim_json(workload->server,
                            "{'observedGeneration':%d,'replicas':%d,'updatedReplicas':%d,'readyReplicas':%d,"
                            "'availableReplicas':%d,'conditions':[{'type':'Available','status':'%s'},"
                            "{'type':'Progressing','status':'True','reason':'%s'}]}",
                            workload->generation, workload->live, workload->updated, workload->ready,
                            workload->ready, available ? "True" : "False",
                            complete ? "NewReplicaSetAvailable" : "ReplicaSetUpdated"));
}
