#include "node.h"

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

static const cJSON *substance(const neap_object *object, neap_arena *arena)
{
    cJSON *node = neap_object_parse(object, arena);
    neap_json_remove_at(node, "/metadata/resourceVersion");
    drop_heartbeats(node);
    return node;
}

bool neap_node_only_beat(const neap_object *before, const neap_object *after)
{
    neap_arena arena = NEAP_ARENA_INIT;
    bool same = before && after && neap_json_equal(substance(before, &arena), substance(after, &arena));
    neap_arena_release(&arena);
    return same;
}
