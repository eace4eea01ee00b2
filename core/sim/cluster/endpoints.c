#include "endpoints.h"

#include "app.h"
#include "pod.h"

#include <neap/text.h>

static bool selects(const sim_entry *service, const sim_entry *pod)
{
    const cJSON *selector = neap_json_at(service->json, "/spec/selector");
    NEAP_JSON_EACH (label, selector) {
        if (!neap_json_equal(label, neap_json_get(pod->labels, label->string)))
            return false;
    }
    return neap_json_first(selector) && pod->pod.ready && !pod->deleting;
}

static bool is_behind(const sim_entry *service, sim_entry *pod)
{
    if (!sim_pod_is_primary(pod))
        return false;
    bool selected = selects(service, pod);
    if (selected && !pod->pod.reached_by)
        pod->pod.reached_by = service->name;
    return selected || neap_same(pod->pod.reached_by, service->name);
}

static void check(sim_cluster *cluster, const sim_entry *service)
{
    sim_server *server = &cluster->server;
    const sim_entry *first = NULL;
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), service->ns)) {
        if (!is_behind(service, pod) || cJSON_IsFalse(neap_json_get(sim_app_view(pod), "writable")))
            continue;
        if (first) {
            cluster->violated(cluster->arg, pod->pod.parent,
                              neap_arena_printf(&server->scratch,
                                                "Service %s has two writable primaries behind it, %s and %s",
                                                service->name, first->name, pod->name));
            return;
        }
        first = pod;
    }
}

void sim_check_endpoints(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    SIM_EACH (service, sim_list(server, sim_kind(server, "v1/Service"), NULL)) {
        if (neap_json_is(service->json, "/metadata/annotations/neap.dev~1reaches", "primary"))
            check(cluster, service);
    }
}
