#include "scheduler.h"
#include "taints.h"
#include "workload.h"

static bool has_pod_on(const sim_workload *workload, const sim_entry *node)
{
    SIM_EACH (pod, workload->pods) {
        if (neap_json_is(pod->json, "/spec/nodeName", node->name))
            return true;
    }
    return false;
}

void sim_run_daemonset(const sim_workload *workload)
{
    sim_server *server = workload->server;
    const neap_kind *nodes = sim_kind(server, "v1/Node");
    const cJSON *spec = neap_json_at(workload->spec, "/template/spec");
    int wanted = 0;
    SIM_EACH (node, sim_list(server, nodes, NULL)) {
        if (!sim_node_suits(server, node, spec) || sim_taint_against(node, spec, true))
            continue;
        wanted++;
        if (has_pod_on(workload, node))
            continue;
        cJSON *pod = sim_workload_pod(workload, NULL);
        neap_json_set_str(&server->scratch, neap_json_ensure(&server->scratch, pod, "/spec"), "nodeName",
                          node->name);
        sim_workload_create(workload, "v1/Pod", pod);
    }
    SIM_EACH (pod, workload->pods) {
        const sim_entry *node = sim_get(server, nodes, NULL, neap_json_str(pod->json, "/spec/nodeName"));
        if (!node || !sim_node_suits(server, node, spec))
            sim_workload_delete(workload, pod);
    }
    if (!neap_json_is(workload->spec, "/updateStrategy/type", "OnDelete")) {
        int unavailable = (int)sim_scaled(
            neap_json_at(workload->spec, "/updateStrategy/rollingUpdate/maxUnavailable"), wanted, true, 1);
        sim_workload_delete_pods(workload, workload->live, false, false);
        sim_workload_delete_pods(workload, workload->ready - (wanted - unavailable), false, true);
    }
    sim_set_status(
        server, workload->entry,
        sim_json(server,
                 "{'observedGeneration':%d,'desiredNumberScheduled':%d,'currentNumberScheduled':%d,"
                 "'updatedNumberScheduled':%d,'numberReady':%d,'numberAvailable':%d,'numberMisscheduled':0}",
                 workload->generation, wanted, workload->live, workload->updated, workload->ready,
                 workload->ready));
}
