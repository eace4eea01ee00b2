#include "scene.h"

#include "script/policy/operations.h"
#include "sim/scenario/journal.h"
#include "sim/scenario/operations.h"

#include <neap/format.h>
#include <neap/text.h>

#define CLAIM "v1/PersistentVolumeClaim"

static bool is_leaving(sim_server *server, const sim_entry *pod, const char *claim_name)
{
    const sim_entry *claim = sim_get(server, sim_kind(server, CLAIM), pod->ns, claim_name);
    return claim && neap_json_is(claim->json, "/metadata/annotations/neap.dev~1phase", "leaving");
}

/* The data of the ConfigMaps that the Pod uses and that people keep, by name. */
static cJSON *inputs_of(sim_server *server, const sim_entry *pod)
{
    cJSON *inputs = neap_json_object(&server->scratch);
    NEAP_JSON_EACH (use, sim_pod_uses(server, pod, "v1/ConfigMap")) {
        const sim_entry *map = sim_get(server, sim_kind(server, "v1/ConfigMap"), pod->ns, use->string);
        if (map && !neap_json_get(map->labels, NEAP_LABEL_PARENT) && neap_json_get(map->json, "data"))
            neap_json_add(&server->scratch, inputs, map->name,
                          neap_json_copy(&server->scratch, neap_json_get(map->json, "data")));
    }
    return inputs;
}

static void add_pod(sim_server *server, cJSON *pods, const sim_entry *pod)
{
    neap_arena *arena = &server->scratch;
    cJSON *shown = neap_json_push(pods, neap_json_object(arena));
    cJSON *claims = neap_json_set(arena, shown, "claims", neap_json_array(arena));
    neap_json_set_str(arena, shown, "name", pod->name);
    neap_json_set_str(arena, shown, "node", neap_json_str(pod->json, "/spec/nodeName"));
    neap_json_set_str(arena, shown, "uid", pod->uid);
    neap_json_set(arena, shown, "ready", neap_json_bool(arena, pod->pod.ready));
    neap_json_set(arena, shown, "inputs", inputs_of(server, pod));
    if (neap_json_at(pod->json, "/spec/nodeSelector"))
        neap_json_set(arena, shown, "selector",
                      neap_json_copy(arena, neap_json_at(pod->json, "/spec/nodeSelector")));
    neap_json_set(arena, shown, "primary", neap_json_bool(arena, sim_pod_is_primary(pod)));
    NEAP_JSON_EACH (claim, sim_pod_uses(server, pod, CLAIM)) {
        neap_json_push(claims, neap_json_string(arena, claim->string));
        if (is_leaving(server, pod, claim->string))
            neap_json_set(arena, shown, "leaving", neap_json_bool(arena, true));
    }
}

static cJSON *pods_of(sim_parent *parent)
{
    sim_server *server = &parent->cluster->server;
    cJSON *pods = neap_json_array(&server->scratch);
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        if (!pod->deleting && !pod->pod.ended && sim_parent_of(parent->cluster, pod) == parent)
            add_pod(server, pods, pod);
    }
    return pods;
}

static cJSON *as_written(sim_server *server, const sim_entry *entry)
{
    static const char *const kept[] = {"/metadata/name", "/metadata/namespace", "/metadata/labels",
                                       "/metadata/annotations"};
    neap_arena *arena = &server->scratch;
    cJSON *object = sim_edit(server, entry), *metadata = neap_json_object(arena);
    for (size_t i = 0; i < NEAP_COUNT(kept); i++) {
        const cJSON *field = neap_json_at(object, kept[i]);
        if (field)
            neap_json_set(arena, metadata, field->string, neap_json_copy(arena, field));
    }
    neap_json_set(arena, object, "metadata", metadata);
    neap_json_remove(object, "status");
    return object;
}

static const cJSON *schema_of(const sim_parent *parent)
{
    const char *version = parent->entry->kind->version;
    NEAP_JSON_EACH (served, neap_json_at(parent->policy->crd, "/spec/versions")) {
        if (neap_json_is(served, "/name", version))
            return neap_json_at(served, "/schema/openAPIV3Schema/properties/spec");
    }
    return NULL;
}

static void add_if_any(neap_arena *arena, cJSON *scene, const char *key, const cJSON *value)
{
    if (value)
        neap_json_set(arena, scene, key, neap_json_copy(arena, value));
}

const cJSON *sim_scene_of(sim_trial *trial, sim_parent *parent)
{
    sim_server *server = &parent->cluster->server;
    neap_arena *arena = &server->scratch;
    const sim_entry *entry = parent->entry;
    const cJSON *state = parent->state;
    const cJSON *offers = neap_json_first(sim_app_suppose(parent, &state, "offers", NULL, NULL));
    cJSON *scene = neap_json_object(arena);
    if (!entry->gone && !entry->deleting)
        neap_json_set(arena, scene, "parent", as_written(server, entry));
    add_if_any(arena, scene, "schema", schema_of(parent));
    add_if_any(arena, scene, "forecast", sim_forecast_of(trial, parent));
    add_if_any(arena, scene, "operations", neap_policy_operations(parent->policy));
    neap_json_set(arena, scene, "running", sim_operations_of(parent));
    neap_json_set_int(arena, scene, "now", neap_loop_wall(server->loop) / 1000);
    neap_json_set(arena, scene, "offers",
                  cJSON_IsArray(offers) ? neap_json_copy(arena, offers) : neap_json_array(arena));
    neap_json_set(arena, scene, "pods", pods_of(parent));
    neap_json_set(arena, scene, "alone", neap_json_bool(arena, HASH_COUNT(parent->cluster->parents) == 1));
    neap_json_set(arena, scene, "ready", neap_json_bool(arena, parent->ready));
    neap_json_set(arena, scene, "refused", neap_json_bool(arena, parent->failed));
    return scene;
}
