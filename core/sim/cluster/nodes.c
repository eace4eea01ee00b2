#include "nodes.h"

#include "app.h"
#include "kubelet.h"
#include "pod.h"
#include "taints.h"

#include <neap/text.h>

enum {
    NODE_GRACE_MS = 50 * 1000, /* without a heartbeat for so long, a node is unreachable */
    ORPHAN_MS = 40 * 1000,     /* from a Node's deletion to that of its Pods */
};

static cJSON *ready_condition(const cJSON *status)
{
    NEAP_JSON_EACH (condition, neap_json_get(status, "conditions")) {
        if (neap_json_is(condition, "/type", "Ready"))
            return condition;
    }
    return NULL;
}

static void set_ready(sim_server *server, sim_entry *entry, const char *value, const char *reason)
{
    neap_arena *arena = &server->scratch;
    const cJSON *shown = ready_condition(neap_json_get(entry->json, "status"));
    if (!shown || neap_json_is(shown, "/status", value))
        return;
    cJSON *status = neap_json_copy(arena, neap_json_get(entry->json, "status"));
    cJSON *condition = ready_condition(status);
    neap_json_set_str(arena, condition, "status", value);
    neap_json_set_str(arena, condition, "reason", reason);
    neap_json_set_str(arena, condition, "lastTransitionTime", sim_timestamp(server));
    sim_set_status(server, entry, status);
}

static void mark_unreachable(sim_server *server, sim_entry *node, bool unreachable)
{
    set_ready(server, node, unreachable ? "Unknown" : "True",
              unreachable ? "NodeStatusUnknown" : "KubeletReady");
    sim_node_taint(server, node, SIM_TAINT_UNREACHABLE, "NoSchedule", unreachable);
    sim_node_taint(server, node, SIM_TAINT_UNREACHABLE, "NoExecute", unreachable);
    node->node.unreachable = unreachable;
}

static void watch_node(sim_cluster *cluster, sim_entry *node)
{
    sim_server *server = &cluster->server;
    if (!neap_json_first(neap_json_get(node->json, "status")))
        sim_set_status(server, node,
                       sim_json(server,
                                "{'conditions':[{'type':'Ready','status':'True'}],'addresses':[{'type':'"
                                "InternalIP','address':'192.0.2.%u'}]}",
                                1 + sim_hash(node->name) % 250));
    sim_node_taint(server, node, SIM_TAINT_CORDONED, "NoSchedule",
                   neap_json_true(node->json, "/spec/unschedulable"));
    bool unreachable = node->node.lost && sim_cluster_reached(cluster, node->node.lost_at + NODE_GRACE_MS);
    if (unreachable != node->node.unreachable)
        mark_unreachable(server, node, unreachable);
}

/* A model that cannot play a Pod which is cut off is told that it crashed. */
static void cut_off(sim_cluster *cluster, sim_entry *pod, bool cut)
{
    if (pod->pod.cut_off == cut)
        return;
    pod->pod.cut_off = cut;
    pod->pod.shown = SIM_NOTHING_SHOWN;
    if (pod->pod.running && !sim_app_cut_off(pod->pod.parent, pod, cut))
        sim_pod_stop(cluster, pod, false);
}

static void delete_pod(sim_server *server, const sim_entry *pod, bool force)
{
    sim_target target = sim_target_of(pod, SIM_CONTROLLER_MANAGER);
    sim_delete(server, &target, force ? sim_json(server, "{'gracePeriodSeconds':0}") : NULL);
}

static void enforce_taints(sim_cluster *cluster, const sim_entry *node, sim_entry *pod)
{
    sim_server *server = &cluster->server;
    int64_t patience = sim_taint_patience(node, neap_json_get(pod->json, "spec"), sim_pod_is_daemon(pod));
    if (patience >= 0 && !pod->pod.tainted)
        pod->pod.tainted_at = sim_now(server);
    pod->pod.tainted = patience >= 0;
    if (pod->deleting && node->node.unreachable && sim_node_tainted(node, SIM_TAINT_OUT_OF_SERVICE))
        delete_pod(server, pod, true);
    else if (!pod->deleting && pod->pod.tainted &&
             sim_cluster_reached(cluster, pod->pod.tainted_at + patience * 1000))
        delete_pod(server, pod, false);
}

static void watch_pod(sim_cluster *cluster, const sim_entry *node, sim_entry *pod)
{
    cut_off(cluster, pod, node->node.lost);
    if (node->gone && sim_cluster_reached(cluster, node->changed_at + ORPHAN_MS))
        delete_pod(&cluster->server, pod, true);
    if (node->gone)
        return;
    if (node->node.unreachable) {
        pod->pod.ready = false;
        set_ready(&cluster->server, pod, "False", NULL);
    }
    enforce_taints(cluster, node, pod);
}

void sim_run_nodes(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    SIM_EACH (node, sim_list(server, sim_kind(server, "v1/Node"), NULL))
        watch_node(cluster, node);
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        const sim_entry *node = sim_pod_node(server, pod);
        if (node)
            watch_pod(cluster, node, pod);
    }
}

void sim_node_set_lost(sim_cluster *cluster, sim_entry *node, bool lost)
{
    sim_server *server = &cluster->server;
    if (lost && !node->node.lost)
        node->node.lost_at = sim_now(server);
    node->node.lost = lost;
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        if (sim_pod_node(server, pod) == node)
            cut_off(cluster, pod, lost);
    }
    cluster->changed_at = sim_now(server);
    sim_cluster_wake(cluster, 0);
}
