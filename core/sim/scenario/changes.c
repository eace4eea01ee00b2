#include "changes.h"

#include "base/index.h"
#include "base/mask.h"
#include "plan/tidy.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

typedef struct life {
    const sim_event *before, *after; /* its last event before the stretch, and within it */
    struct life *next;
} life;

/* The cluster's own doings, and a workload's Pods, which its template stands for. */
static bool is_noise(const sim_event *event)
{
    static const char *const kinds[] = {"Event", "Lease", "Namespace", "Node", "PersistentVolume", "Pod"};
    for (size_t i = 0; i < NEAP_COUNT(kinds); i++)
        if (event->kind->builtin && neap_same(event->kind->name, kinds[i]))
            return !neap_json_get(event->labels, NEAP_LABEL_PARENT);
    return neap_kind_is(event->kind, "apps", "ControllerRevision");
}

static cJSON *parse(const sim_event *event, neap_arena *arena)
{
    cJSON *object = NULL;
    if (!event || event->removed ||
        neap_json_parse(&object, event->text, strlen(event->text), arena, NULL) < 0)
        return NULL;
    return object;
}

static const char *applied_hash(const cJSON *object)
{
    return neap_json_str(
        neap_json_get(neap_json_at(object, "/metadata/annotations"), NEAP_ANNOTATION_APPLIED), "");
}

/* Without its revision and its node, members that change alike compare alike. */
static void strip_child(cJSON *child)
{
    cJSON *annotations = neap_json_at(child, "/metadata/annotations");
    for (cJSON *entry = neap_json_first(annotations), *next; entry; entry = next) {
        next = entry->next;
        if (neap_has_prefix(entry->string, NEAP_KEY_PREFIX))
            neap_json_detach(annotations, entry);
    }
    if (neap_json_is(child, "/kind", "Pod"))
        neap_json_remove_at(child, "/spec/nodeName");
}

static cJSON *strip(cJSON *object)
{
    neap_json_remove(object, "status");
    neap_json_remove_at(object, "/metadata/finalizers");
    if (applied_hash(object))
        strip_child(object);
    return neap_object_tidy(object);
}

static void add_change(cJSON *changes, const life *object, neap_arena *arena)
{
    const sim_event *event = object->after;
    cJSON *before = parse(object->before, arena), *after = parse(event, arena);
    bool only_by_others = applied_hash(before) && neap_same(applied_hash(before), applied_hash(after));
    if (only_by_others || neap_json_equal(strip(before), strip(after)))
        return;
    if (neap_kind_is(event->kind, "", "Secret"))
        neap_mask_difference(before, after, arena);
    cJSON *change = neap_json_push(changes, neap_json_object(arena));
    neap_json_set_str(arena, change, "kind", event->kind->name);
    neap_json_set_str(arena, change, "namespace", *event->ns ? event->ns : NULL);
    neap_json_set_str(arena, change, "name", event->name);
    neap_json_set(arena, change, "before", before);
    neap_json_set(arena, change, "after", after);
}

cJSON *sim_changes_since(const sim_server *server, size_t from, neap_arena *arena)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_index lives = {0};
    life *first = NULL, **tail = &first;
    for (size_t i = 0; i < server->history_count; i++) {
        const sim_event *event = &server->history[i];
        if (is_noise(event))
            continue;
        const char *key = neap_arena_printf(&scratch, "%s/%s/%s/%s", event->kind->group, event->kind->name,
                                            event->ns, event->name);
        life *object = neap_index_get(&lives, key);
        if (!object) {
            object = NEAP_NEW(&scratch, life, 1);
            neap_index_put(&lives, key, object, &scratch);
        }
        if (i >= from && !object->after) {
            *tail = object;
            tail = &object->next;
        }
        *(i < from ? &object->before : &object->after) = event;
    }
    cJSON *changes = neap_json_array(arena);
    for (const life *object = first; object; object = object->next)
        add_change(changes, object, arena);
    neap_arena_release(&scratch);
    return changes;
}
