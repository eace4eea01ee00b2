/* Placing Pods: node selectors, required node affinity, and required anti-affinity between Pods. */
#include "cluster.h"

#include <neap/text.h>

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

static bool matches(sim_server *server, const cJSON *wanted, const cJSON *labels)
{
    const neap_selector *selector = NULL;
    return !wanted || (neap_selector_from_json(&selector, wanted, &server->scratch, NULL) == NEAP_OK &&
                       neap_selector_matches(selector, labels));
}

bool sim_node_suits(sim_server *server, const sim_entry *node, const cJSON *pod_spec)
{
    const cJSON *terms = neap_json_at(pod_spec, "/affinity/nodeAffinity/" REQUIRED "/nodeSelectorTerms");
    if (!matches(server, neap_json_get(pod_spec, "nodeSelector"), node->labels))
        return false;
    NEAP_JSON_EACH (term, terms) {
        if (!neap_json_get(term, "matchExpressions") || matches(server, term, node->labels))
            return true;
    }
    return !terms;
}

static const sim_entry *node_of(sim_server *server, const sim_entry *pod)
{
    const char *name = neap_json_str(pod->json, "/spec/nodeName");
    return name && !pod->pod.ended ? sim_get(server, sim_kind(server, "v1/Node"), NULL, name) : NULL;
}

static bool repelled(sim_server *server, const sim_entry *pod, const sim_entry *node)
{
    NEAP_JSON_EACH (term, neap_json_at(pod->json, "/spec/affinity/podAntiAffinity/" REQUIRED)) {
        const char *key = neap_json_str(term, "/topologyKey");
        const cJSON *domain = key ? neap_json_get(node->labels, key) : NULL;
        const cJSON *selector = neap_json_get(term, "labelSelector");
        if (!domain || !selector)
            continue;
        SIM_EACH (other, sim_list(server, pod->kind, pod->ns)) {
            const sim_entry *host = matches(server, selector, other->labels) ? node_of(server, other) : NULL;
            if (host && neap_json_equal(domain, neap_json_get(host->labels, key)))
                return true;
        }
    }
    return false;
}

const sim_entry *sim_choose_node(sim_cluster *cluster, const sim_entry *pod)
{
    sim_server *server = &cluster->server;
    sim_entry *best = NULL, *emptiest = NULL;
    SIM_EACH (node, sim_list(server, sim_kind(server, "v1/Node"), NULL)) {
        if (neap_json_true(node->json, "/spec/unschedulable"))
            continue;
        if (!emptiest || node->counter < emptiest->counter)
            emptiest = node;
        if ((!best || node->counter < best->counter) &&
            sim_node_suits(server, node, neap_json_get(pod->json, "spec")) && !repelled(server, pod, node))
            best = node;
    }
    if (!best && cluster->stand_in_nodes)
        best = emptiest;
    if (best)
        best->counter++;
    return best;
}
