#include "drain.h"

#include <neap/format.h>
#include <neap/plan.h>
#include <neap/text.h>

#include <strings.h>

const char *cli_drain_node(const cli_args *args)
{
    const char *given = cli_value(args, "drain");
    return strncasecmp(given, "node/", 5) == 0 ? given + 5 : given;
}

/* Marks the parent ids and the owners' uids of the Pods on the node. */
static neap_index tenants_of(const preview_inputs *live, const char *node, neap_arena *arena)
{
    neap_index tenants = {0};
    for (preview_document *pod = live->items; pod < live->items + live->count; pod++) {
        if (!neap_same(pod->kind->id, "v1/Pod") || !neap_json_is(pod->object, "/spec/nodeName", node))
            continue;
        const cJSON *id = neap_json_get(neap_json_at(pod->object, "/metadata/labels"), NEAP_LABEL_PARENT);
        if (cJSON_IsString(id))
            neap_index_put(&tenants, id->valuestring, pod, arena);
        NEAP_JSON_EACH (owner, neap_json_at(pod->object, "/metadata/ownerReferences")) {
            if (neap_json_str(owner, "/uid"))
                neap_index_put(&tenants, neap_json_str(owner, "/uid"), pod, arena);
        }
    }
    return tenants;
}

static bool is_tenant(const neap_index *tenants, const preview_workspace *workspace,
                      const preview_document *parent)
{
    const char *uid = neap_json_str(parent->object, "/metadata/uid");
    for (size_t i = 0; i < workspace->policy_count; i++) {
        char id[33];
        neap_parent_id(id, workspace->policies[i]->name, parent->kind,
                       neap_json_str(parent->object, "/metadata/namespace"),
                       neap_json_str(parent->object, "/metadata/name"));
        if (neap_index_get(tenants, id))
            return true;
    }
    return uid && neap_index_get(tenants, uid);
}

int cli_drain_narrow(preview_inputs *live, const preview_workspace *workspace, const preview_cluster *cluster,
                     const char *node, neap_error *err)
{
    neap_arena *arena = workspace->arena;
    const neap_kind *nodes = neap_kinds_find(workspace->kinds, "v1/Node"),
                    *volumes = neap_kinds_find(workspace->kinds, "v1/PersistentVolume");
    if (preview_cluster_list(live, cluster, nodes, NULL, NULL, arena, err) < 0)
        return neap_wrap(err, "--drain");
    if (!preview_inputs_find(live, preview_object_key(arena, nodes, NULL, node)))
        return neap_fail(err, NEAP_EINVALID, "--drain: the cluster has no Node/%s", node);
    neap_error refusal = NEAP_ERROR_INIT;
    if (preview_cluster_list(live, cluster, volumes, NULL, NULL, arena, &refusal) < 0)
        cluster->warn("taking every volume to be usable on every node: %s", refusal.message);
    neap_index tenants = tenants_of(live, node, arena);
    for (preview_document *each = live->items; each < live->items + live->count; each++)
        each->parent = each->parent && is_tenant(&tenants, workspace, each);
    return NEAP_OK;
}

void cli_drain_add_step(neap_scenario *scenario, const char *node)
{
    neap_arena *arena = scenario->arena;
    cJSON *drain = neap_json_push(scenario->steps, neap_json_object(arena));
    NEAP_JSON_EACH (step, scenario->steps) {
        if (!neap_json_get(step, "place"))
            neap_json_set(arena, step, "lenient", neap_json_bool(arena, true));
    }
    neap_json_set_str(arena, drain, "action", "drain");
    neap_json_set_str(arena, drain, "drain", node);
    neap_json_set_str(arena, drain, "place", "--drain");
    neap_json_set_str(arena, drain, "title", neap_arena_printf(arena, "drain %s", node));
    neap_json_set(arena, neap_json_ensure(arena, drain, "/expect"), "drained", neap_json_bool(arena, true));
}
