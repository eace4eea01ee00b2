#include "pod.h"

#include <neap/text.h>

/* Where a Pod's spec names objects of a kind: the key of the reference, and the key of the name in it. */
static const struct {
    const char *kind, *reference, *name;
} references[] = {
    {"v1/ConfigMap", "configMap", "name"},
    {"v1/ConfigMap", "configMapRef", "name"},
    {"v1/ConfigMap", "configMapKeyRef", "name"},
    {"v1/Secret", "secret", "secretName"},
    {"v1/Secret", "secret", "name"},
    {"v1/Secret", "secretRef", "name"},
    {"v1/Secret", "secretKeyRef", "name"},
    {"v1/PersistentVolumeClaim", "persistentVolumeClaim", "claimName"},
};

static void collect_uses(neap_arena *arena, cJSON *names, const cJSON *value, const char *kind)
{
    NEAP_JSON_EACH (part, value) {
        if (!cJSON_IsObject(part) && !cJSON_IsArray(part))
            continue;
        for (size_t i = 0; part->string && i < NEAP_COUNT(references); i++) {
            if (strcmp(part->string, references[i].reference) != 0 || strcmp(kind, references[i].kind) != 0)
                continue;
            const char *name = neap_json_str(neap_json_get(part, references[i].name), "");
            if (name)
                neap_json_set(arena, names, name, neap_json_bool(arena, neap_json_true(part, "/optional")));
        }
        collect_uses(arena, names, part, kind);
    }
}

cJSON *sim_pod_uses(sim_server *server, const sim_entry *pod, const char *kind_id)
{
    cJSON *names = neap_json_object(&server->scratch);
    collect_uses(&server->scratch, names, neap_json_get(pod->json, "spec"), kind_id);
    return names;
}

const sim_entry *sim_pod_node(sim_server *server, sim_entry *pod)
{
    if (pod->pod.node && !pod->pod.node->gone)
        return pod->pod.node;
    const char *name = neap_json_str(pod->json, "/spec/nodeName");
    const sim_entry *node = name ? sim_get(server, sim_kind(server, "v1/Node"), NULL, name) : NULL;
    if (node)
        pod->pod.node = node;
    return pod->pod.node;
}

bool sim_pod_is_daemon(const sim_entry *pod)
{
    NEAP_JSON_EACH (reference, neap_json_at(pod->json, "/metadata/ownerReferences")) {
        if (neap_json_is(reference, "/kind", "DaemonSet") && neap_json_true(reference, "/controller"))
            return true;
    }
    return false;
}

bool sim_pod_serves(const sim_entry *pod)
{
    return pod->pod.answers && !pod->pod.cut_off && !pod->pod.hung;
}

bool sim_pod_is_primary(const sim_entry *pod)
{
    return pod->pod.running && !pod->pod.cut_off &&
           (neap_same(pod->pod.role, "primary") || neap_same(pod->pod.role, "leader"));
}
