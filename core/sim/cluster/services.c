#include "services.h"

#include "sim/apiserver/quota.h"

#include <neap/text.h>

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

static void serve_quota(sim_server *server, sim_entry *quota)
{
    sim_set_status(server, quota, sim_quota_status(server, quota));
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

static void serve_definition(sim_server *server, sim_entry *crd)
{
    if (!neap_json_at(crd->json, "/status/conditions"))
        sim_set_status(server, crd,
                       sim_json(server, "{'conditions':[{'type':'NamesAccepted','status':'True'},{'type':'"
                                        "Established','status':'True'}]}"));
}

static void serve_api(sim_server *server, sim_entry *api)
{
    if (!neap_json_at(api->json, "/status/conditions"))
        sim_set_status(server, api,
                       sim_json(server, "{'conditions':[{'type':'Available','status':'True'}]}"));
}

static const struct {
    const char *kind;
    void (*serve)(sim_server *server, sim_entry *entry);
} controllers[] = {
    {"policy/v1/PodDisruptionBudget", serve_budget},
    {"v1/Service", serve_balancer},
    {"networking.k8s.io/v1/Ingress", serve_ingress},
    {"v1/Namespace", serve_namespace},
    {"v1/ResourceQuota", serve_quota},
    {SIM_DEFINITION_KIND, serve_definition},
    {"apiregistration.k8s.io/v1/APIService", serve_api},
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
