#include "seed.h"

#include "script/policy/versions.h"
#include "taints.h"

#include <neap/text.h>

enum {
    STAND_IN_NODES = 3
};

static void ensure_namespace(sim_server *server, const char *name)
{
    sim_target target = {.kind = sim_kind(server, "v1/Namespace"), .manager = "kubectl"};
    if (name && !sim_get(server, target.kind, NULL, name))
        sim_create(server, &target,
                   sim_json(server,
                            "{'metadata':{'name':'%s','labels':{'kubernetes.io/metadata.name':'%s'}}}", name,
                            name));
}

static void resume_pod(sim_server *server, sim_entry *entry)
{
    sim_pod *pod = &entry->pod;
    pod->exit_code = neap_json_is(entry->json, "/status/phase", "Failed");
    pod->ended = pod->exit_code || neap_json_is(entry->json, "/status/phase", "Succeeded");
    pod->running = pod->answers = pod->ready = sim_pod_ready(entry);
    pod->started = pod->running || pod->ended || neap_json_is(entry->json, "/status/phase", "Running");
    pod->crashed = !pod->running && neap_json_at(entry->json, "/status/phase");
    pod->restarts = (int)neap_json_int(entry->json, "/status/containerStatuses/0/restartCount", 0);
    pod->ip = neap_arena_strdup(&server->arena, neap_json_str(entry->json, "/status/podIP"));
    pod->started_at = INT32_MIN;
}

static void put(sim_server *server, const cJSON *given)
{
    const neap_kind *kind = neap_kinds_of(server->kinds, given);
    cJSON *object = neap_json_copy(&server->scratch, given), *metadata = neap_json_get(object, "metadata");
    const char *uid = neap_json_str(metadata, "/uid");
    ensure_namespace(server, neap_json_str(metadata, "/namespace"));
    sim_entry *entry =
        sim_get(server, kind, neap_json_str(metadata, "/namespace"), neap_json_str(metadata, "/name"));
    if (entry)
        uid = entry->uid;
    else if (!uid || !*uid || sim_by_uid(server, uid))
        uid = sim_new_uid(server);
    neap_json_set_str(&server->scratch, metadata, "uid", uid);
    entry = sim_store(server, kind, entry, object);
    if (sim_is(entry, "v1/Pod"))
        resume_pod(server, entry);
    if (sim_is(entry, "v1/Node") && sim_node_tainted(entry, SIM_TAINT_UNREACHABLE))
        entry->node = (sim_node){.lost = true, .unreachable = true, .lost_at = INT32_MIN};
}

static bool scenario_has_nodes(const neap_scenario *scenario)
{
    NEAP_JSON_EACH (item, neap_json_get(neap_json_first(scenario->steps), "apply")) {
        if (neap_json_is(item, "/object/kind", "Node"))
            return true;
    }
    return false;
}

void sim_seed(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    NEAP_JSON_EACH (object, cluster->setup->existing) {
        put(server, object);
        sim_server_sweep(server);
    }
    ensure_namespace(server, "default");
    cluster->stand_in_nodes = !*sim_list(server, sim_kind(server, "v1/Node"), NULL) &&
                              !scenario_has_nodes(cluster->setup->scenario);
    for (int i = 1; cluster->stand_in_nodes && i <= STAND_IN_NODES; i++)
        sim_seed_apply(cluster,
                       sim_json(server,
                                "{'apiVersion':'v1','kind':'Node','metadata':{'name':'node-%d','labels':{"
                                "'kubernetes.io/hostname':'node-%d','kubernetes.io/os':'linux',"
                                "'topology.kubernetes.io/zone':'zone-%d'}}}",
                                i, i, i));
}

sim_result sim_seed_apply(sim_cluster *cluster, const cJSON *object)
{
    static const char *const servers[] = {"uid", "resourceVersion", "generation", "creationTimestamp",
                                          "managedFields"};
    sim_server *server = &cluster->server;
    cJSON *body = neap_json_copy(&server->scratch, object), *metadata = neap_json_get(body, "metadata");
    for (size_t i = 0; i < NEAP_COUNT(servers); i++)
        neap_json_remove(metadata, servers[i]);
    for (size_t i = 0; i < cluster->setup->policy_count; i++)
        neap_policy_convert(cluster->setup->policies[i], body, &server->scratch);
    sim_target target = {.kind = neap_kinds_of(server->kinds, body),
                         .ns = neap_json_str(metadata, "/namespace"),
                         .name = neap_json_str(metadata, "/name"),
                         .manager = "kubectl",
                         .force = true};
    ensure_namespace(server, target.ns);

    /* A custom object's spec becomes exactly the one given, whoever wrote the fields that it had. */
    const sim_entry *entry = sim_get(server, target.kind, target.ns, target.name);
    if (entry && !target.kind->builtin && neap_json_get(body, "spec")) {
        cJSON *replacement = sim_edit(server, entry);
        neap_json_set(&server->scratch, replacement, "spec",
                      neap_json_copy(&server->scratch, neap_json_get(body, "spec")));
        sim_result result = sim_replace(server, &target, replacement);
        if (SIM_FAILED(result))
            return result;
    }
    return sim_apply(server, &target, body);
}
