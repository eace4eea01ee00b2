#include "taints.h"

#include <neap/text.h>

enum {
    DEFAULT_TOLERATION_S = 300
};

static const cJSON *taints_of(const sim_entry *node)
{
    return neap_json_at(node->json, "/spec/taints");
}

static cJSON *find(const cJSON *taints, const char *key, const char *effect)
{
    NEAP_JSON_EACH (taint, taints) {
        if (neap_json_is(taint, "/key", key) && (!effect || neap_json_is(taint, "/effect", effect)))
            return taint;
    }
    return NULL;
}

bool sim_node_tainted(const sim_entry *node, const char *key)
{
    return find(taints_of(node), key, NULL) != NULL;
}

void sim_node_taint(sim_server *server, sim_entry *node, const char *key, const char *effect, bool present)
{
    if ((find(taints_of(node), key, effect) != NULL) == present)
        return;
    neap_arena *arena = &server->scratch;
    cJSON *object = sim_edit(server, node), *spec = neap_json_ensure(arena, object, "/spec");
    cJSON *taints = neap_json_remove(spec, "taints");
    taints = cJSON_IsArray(taints) ? taints : neap_json_array(arena);
    if (present)
        neap_json_push(taints, sim_json(server, "{'key':'%s','effect':'%s','timeAdded':'%s'}", key, effect,
                                        sim_timestamp(server)));
    else
        neap_json_detach(taints, find(taints, key, effect));
    if (neap_json_first(taints))
        neap_json_set(arena, spec, "taints", taints);
    sim_store(server, node->kind, node, object);
}

static bool agrees(const cJSON *toleration, const cJSON *taint, const char *pointer)
{
    return neap_same(neap_json_str(toleration, pointer), neap_json_str(taint, pointer));
}

static bool open_or_agrees(const cJSON *toleration, const cJSON *taint, const char *pointer)
{
    return neap_same(neap_json_str(toleration, pointer), "") || agrees(toleration, taint, pointer);
}

static const cJSON *toleration_of(const cJSON *pod_spec, const cJSON *taint)
{
    NEAP_JSON_EACH (toleration, neap_json_get(pod_spec, "tolerations")) {
        if (open_or_agrees(toleration, taint, "/key") && open_or_agrees(toleration, taint, "/effect") &&
            (neap_json_is(toleration, "/operator", "Exists") || agrees(toleration, taint, "/value")))
            return toleration;
    }
    return NULL;
}

/* What Kubernetes adds to a Pod's own tolerations: for a while to every Pod, for ever to a DaemonSet's. */
static int64_t seconds_tolerated(const cJSON *pod_spec, const cJSON *taint, bool daemon)
{
    const char *key = neap_json_str(taint, "/key");
    const cJSON *own = toleration_of(pod_spec, taint);
    bool outage = neap_json_is(taint, "/effect", "NoExecute") &&
                  (neap_same(key, SIM_TAINT_UNREACHABLE) || neap_same(key, SIM_TAINT_NOT_READY));
    if (daemon && (outage || neap_same(key, SIM_TAINT_CORDONED)))
        return -1;
    if (own)
        return neap_json_int(own, "/tolerationSeconds", -1);
    return outage ? DEFAULT_TOLERATION_S : 0;
}

const char *sim_taint_against(const sim_entry *node, const cJSON *pod_spec, bool daemon)
{
    NEAP_JSON_EACH (taint, taints_of(node)) {
        if (!neap_json_is(taint, "/effect", "PreferNoSchedule") &&
            !seconds_tolerated(pod_spec, taint, daemon))
            return neap_json_str(taint, "/key");
    }
    return NULL;
}

int64_t sim_taint_patience(const sim_entry *node, const cJSON *pod_spec, bool daemon)
{
    int64_t least = -1;
    NEAP_JSON_EACH (taint, taints_of(node)) {
        int64_t seconds =
            neap_json_is(taint, "/effect", "NoExecute") ? seconds_tolerated(pod_spec, taint, daemon) : -1;
        if (seconds >= 0 && seconds <= INT32_MAX && (least < 0 || seconds < least))
            least = seconds;
    }
    return least;
}
