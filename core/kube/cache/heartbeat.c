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

const cJSON *neap_without_heartbeats(const neap_kind *kind, const cJSON *object, neap_arena *arena)
{
    const cJSON *named =
        neap_json_get(neap_json_at(object, "/metadata/annotations"), NEAP_ANNOTATION_HEARTBEAT);
    bool is_node = neap_kind_is(kind, "", "Node");
    if (!is_node && !cJSON_IsString(named))
        return NULL;
    cJSON *copy = neap_json_copy(arena, object), *annotations = neap_json_at(copy, "/metadata/annotations");
    if (is_node)
        drop_heartbeats(copy);
    char *rest = neap_arena_strdup(arena, cJSON_GetStringValue(named));
    for (const char *key; (key = strsep(&rest, ", "));)
        if (neap_json_get(annotations, key) && !strstr(key, "neap.dev/"))
            neap_json_set_str(arena, annotations, key, "");
    neap_json_remove_at(copy, "/metadata/resourceVersion");
    return copy;
}
