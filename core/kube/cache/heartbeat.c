#include "heartbeat.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

static void drop_heartbeats(cJSON *node)
{
    NEAP_JSON_EACH (condition, neap_json_at(node, "/status/conditions"))
        neap_json_remove(condition, "lastHeartbeatTime");
}

void neap_node_trim(cJSON *node)
{
    neap_json_remove_at(node, "/status/images");
    neap_json_remove_at(node, "/status/volumesAttached");
    neap_json_remove_at(node, "/status/volumesInUse");
    drop_heartbeats(node);
}

/* NULL if the object has no heartbeats. */
static const cJSON *substance(const neap_kind *kind, const neap_object *object, neap_arena *arena)
{
    cJSON *tree = neap_object_parse(object, arena);
    cJSON *annotations = neap_json_at(tree, "/metadata/annotations");
    const char *named = cJSON_GetStringValue(neap_json_get(annotations, NEAP_ANNOTATION_HEARTBEAT));
    if (neap_kind_is(kind, "", "Node"))
        drop_heartbeats(tree);
    else if (!named)
        return NULL;
    char *rest = neap_arena_strdup(arena, named ? named : "");
    for (const char *key; (key = strsep(&rest, ", "));)
        if (neap_json_get(annotations, key) && !strstr(key, "neap.dev/"))
            neap_json_set_str(arena, annotations, key, "");
    neap_json_remove_at(tree, "/metadata/resourceVersion");
    return tree;
}

bool neap_only_heartbeat(const neap_kind *kind, const neap_object *before, const neap_object *after)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const cJSON *now = before && after ? substance(kind, after, &arena) : NULL;
    bool same = now && neap_json_equal(now, substance(kind, before, &arena));
    neap_arena_release(&arena);
    return same;
}
