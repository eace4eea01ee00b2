/* Stand-ins for the controllers of claims, budgets, load balancers, nodes, namespaces and CRDs. */
#include "cluster.h"

#include <neap/text.h>

static bool in_use(sim_server *server, const sim_entry *claim)
{
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), claim->ns)) {
        if (neap_json_at(pod->json, "/spec/nodeName") &&
            neap_json_get(sim_pod_uses(server, pod, claim->kind->id), claim->name))
            return true;
    }
    return false;
}

static void serve_claim(sim_server *server, sim_entry *claim)
{
    neap_arena *arena = &server->scratch;
    const cJSON *wanted = neap_json_at(claim->json, "/spec/resources/requests");
    if (claim->deleting) {
        if (!in_use(server, claim))
            sim_drop_finalizer(server, claim, SIM_CLAIM_FINALIZER);
        return;
    }
    if (neap_json_equal(wanted, neap_json_at(claim->json, "/status/capacity")) ||
        neap_json_is(claim->json, "/status/phase", "Lost"))
        return;
    cJSON *object = sim_edit(server, claim), *spec = neap_json_ensure(arena, object, "/spec");
    cJSON *status = neap_json_set(arena, object, "status", sim_json(server, "{'phase':'Bound'}"));
    if (!neap_json_get(spec, "volumeName"))
        neap_json_set_str(arena, spec, "volumeName", neap_arena_printf(arena, "pvc-%s", claim->uid));
    neap_json_set(arena, status, "accessModes", neap_json_copy(arena, neap_json_get(spec, "accessModes")));
    neap_json_set(arena, status, "capacity", neap_json_copy(arena, wanted));
    sim_store(server, claim->kind, claim, object);
}

static void serve_budget(sim_server *server, sim_entry *budget)
{
    sim_budget count = sim_budget_of(server, budget);
    int allowed = count.healthy > count.desired ? (int)(count.healthy - count.desired) : 0;
    sim_set_status(server, budget,
                   sim_json(server,
                            "{'observedGeneration':%d,'disruptionsAllowed':%d,'currentHealthy':%d,'"
                            "desiredHealthy':%d,'expectedPods':%d}",
                            (int)neap_json_int(budget->json, "/metadata/generation", 1), allowed,
                            (int)count.healthy, (int)count.desired, (int)count.expected));
}

static void serve_balancer(sim_server *server, sim_entry *service)
{
    if (neap_json_is(service->json, "/spec/type", "LoadBalancer") &&
        !neap_json_at(service->json, "/status/loadBalancer/ingress"))
        sim_set_status(server, service,
                       sim_json(server, "{'loadBalancer':{'ingress':[{'ip':'203.0.113.%u'}]}}",
                                1 + sim_hash(service->name) % 250));
}

static void serve_ingress(sim_server *server, sim_entry *ingress)
{
    if (!neap_json_at(ingress->json, "/status/loadBalancer/ingress"))
        sim_set_status(server, ingress,
                       sim_json(server, "{'loadBalancer':{'ingress':[{'ip':'203.0.113.254'}]}}"));
}

static void serve_namespace(sim_server *server, sim_entry *ns)
{
    const char *phase = ns->deleting ? "Terminating" : "Active";
    if (!neap_json_is(ns->json, "/status/phase", phase))
        sim_set_status(server, ns, sim_json(server, "{'phase':'%s'}", phase));
}

static void serve_node(sim_server *server, sim_entry *node)
{
    if (!neap_json_first(neap_json_get(node->json, "status")))
        sim_set_status(server, node,
                       sim_json(server,
                                "{'conditions':[{'type':'Ready','status':'True'}],'addresses':[{'type':'"
                                "InternalIP','address':'192.0.2.%u'}]}",
                                1 + sim_hash(node->name) % 250));
}

static void serve_definition(sim_server *server, sim_entry *crd)
{
    if (!neap_json_at(crd->json, "/status/conditions"))
        sim_set_status(server, crd,
                       sim_json(server, "{'conditions':[{'type':'NamesAccepted','status':'True'},{'type':'"
                                        "Established','status':'True'}]}"));
}

static const struct {
    const char *kind;
    void (*serve)(sim_server *server, sim_entry *entry);
} controllers[] = {
    {"v1/PersistentVolumeClaim", serve_claim},
    {"policy/v1/PodDisruptionBudget", serve_budget},
    {"v1/Service", serve_balancer},
    {"networking.k8s.io/v1/Ingress", serve_ingress},
    {"v1/Node", serve_node},
    {"v1/Namespace", serve_namespace},
    {"apiextensions.k8s.io/v1/CustomResourceDefinition", serve_definition},
};

void sim_run_services(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    for (size_t i = 0; i < NEAP_COUNT(controllers); i++) {
        const neap_kind *kind = sim_kind(server, controllers[i].kind);
        if (!kind)
            continue;
        SIM_EACH (entry, sim_list(server, kind, NULL))
            controllers[i].serve(server, entry);
    }
}
