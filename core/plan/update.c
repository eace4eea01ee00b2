/* A desired child that exists: whether it is in sync, and what would make it so. */
#include "compare.h"
#include "planner.h"

#include <string.h>

static neap_step *add_step(planner *p, neap_verb verb, const slot *at, const char *reason, const cJSON *body)
{
    const char *component = p->plan->components[at->desired->component].name;
    neap_step *step = neap_planner_step(p, verb, at, component, reason);
    step->body = body;
    step->repair = at->desired->repair || p->progress[at->desired->component].unchanged;
    return step;
}

/* Where a pointer into the desired object leads, there and in the live one, whose lists may be in another
 * order. */
typedef struct target {
    cJSON *parent, *desired;
    const cJSON *live, *fields;
    const neap_schema *schema;
    const char *token;
    bool atomic; /* it lies inside a value that is replaced as a whole */
} target;

static target follow(const planner *p, const slot *at, cJSON *object, const char *pointer)
{
    target t = {.desired = object, .live = at->live, .schema = at->kind->schema};
    t.fields = neap_fields_of(at->live, p->manager, "Apply", NULL);
    for (const char *token; (token = neap_pointer_next(&pointer, p->arena));) {
        bool whole = t.fields && !t.fields->child;
        t.atomic |= t.schema ? neap_schema_atomic(t.schema) : cJSON_IsArray(t.desired);
        t.parent = t.desired;
        t.token = token;
        t.desired = neap_pointer_step(t.parent, token);
        if (cJSON_IsArray(t.parent)) {
            bool keyed = t.desired && neap_schema_list_key(t.schema, 0);
            t.live = keyed ? neap_value_counterpart(t.live, t.desired, 0, t.schema)
                           : neap_pointer_step(t.live, token);
            t.fields = whole ? t.fields : neap_fields_item(t.fields, t.live, t.schema, p->arena);
            t.schema = neap_schema_items(t.schema);
        } else {
            t.live = neap_pointer_step(t.live, token);
            t.fields = whole ? t.fields : neap_fields_member(t.fields, token);
            t.schema = neap_schema_field(t.schema, token);
        }
    }
    return t;
}

static bool changed_at(const planner *p, const slot *at, const char *pointer)
{
    target t = follow(p, at, at->desired->object, pointer);
    if (!t.desired)
        return t.live && t.fields;
    return !neap_value_within(t.desired, t.live, t.schema) || neap_fields_exceed(t.fields, t.desired);
}

/* Stored digests are exact. Values, which admission may have changed, decide only for a pointer without one.
 */
static const char *recreate_cause(const planner *p, const slot *at)
{
    const char *text = neap_annotation(at->live, NEAP_ANNOTATION_RECREATE);
    cJSON *stored = NULL;
    if (text && neap_json_parse(&stored, text, strlen(text), p->arena, NULL) < 0)
        stored = NULL;
    NEAP_JSON_EACH (digest, neap_recreate_digests(p, at->desired)) {
        const cJSON *before = neap_json_get(stored, digest->string);
        if (before ? !neap_json_equal(before, digest) : changed_at(p, at, digest->string))
            return digest->string;
    }
    return NULL;
}

static neap_step *recreate(planner *p, const slot *at, const char *pointer)
{
    cJSON *body = neap_json_copy(p->arena, at->desired->object);
    neap_bookkeeping_stamp(p, at, body);
    neap_step *step =
        add_step(p, NEAP_RECREATE, at, neap_arena_printf(p->arena, "%s has changed", pointer), body);
    step->repair = false;
    step->disruptive = true;
    if (at->desired->orphan)
        step->propagation = "Orphan";
    return step;
}

static const char *find_drift(const planner *p, const slot *at)
{
    cJSON *object = at->desired->object;
    if (neap_json_first(at->desired->ignore)) {
        object = neap_json_copy(p->arena, object);
        NEAP_JSON_EACH (pointer, at->desired->ignore)
            neap_json_remove_at(object, pointer->valuestring);
    }
    if (neap_json_at(at->live, "/metadata/managedFields") || !p->pass->view->offline)
        return neap_fields_drift(neap_fields_of(at->live, p->manager, "Apply", NULL), object, at->live,
                                 at->kind, p->arena);
    /* A file from `kubectl get` or `neap render` has no managedFields, so values must do. */
    NEAP_JSON_EACH (member, object)
        if (!neap_value_within(member, neap_json_get(at->live, member->string),
                               neap_schema_field(at->kind->schema, member->string)))
            return neap_arena_printf(p->arena, "/%s", member->string);
    return NULL;
}

/* Leaving out a field that we still own would reset it, so such a field is sent as it is. */
static void leave_to_others(const planner *p, const slot *at, cJSON *body, const char *pointer)
{
    target t = follow(p, at, body, pointer);
    if (t.live && (t.fields || t.atomic) && cJSON_IsObject(t.parent))
        neap_json_set(p->arena, t.parent, t.token, neap_json_copy(p->arena, t.live));
    else if (t.desired)
        neap_json_detach(t.parent, t.desired);
}

static neap_step *apply(planner *p, const slot *at, const char *reason)
{
    cJSON *body = neap_json_copy(p->arena, at->desired->object);
    NEAP_JSON_EACH (pointer, at->desired->ignore)
        leave_to_others(p, at, body, pointer->valuestring);
    neap_bookkeeping_stamp(p, at, body);
    cJSON *metadata = neap_json_get(body, "metadata");
    neap_json_set_str(p->arena, metadata, "uid", neap_json_str(at->live, "/metadata/uid"));
    neap_json_set_str(p->arena, metadata, "resourceVersion",
                      neap_json_str(at->live, "/metadata/resourceVersion"));
    return add_step(p, NEAP_UPDATE, at, reason, body);
}

static bool is_ignored(const planner *p, const slot *at, const char *map, const char *key)
{
    const char *prefix = neap_arena_printf(p->arena, "/metadata/%s", map);
    NEAP_JSON_EACH (pointer, at->desired->ignore) {
        if (!neap_has_prefix(pointer->valuestring, prefix))
            continue;
        const char *rest = pointer->valuestring + strlen(prefix);
        if (!*rest || neap_same(neap_pointer_next(&rest, p->arena), key))
            return true;
    }
    return false;
}

static neap_fields_index owned_of_map(const planner *p, const slot *at, const char *operation,
                                      const char *map)
{
    const cJSON *metadata =
        neap_fields_member(neap_fields_of(at->live, p->manager, operation, NULL), "metadata");
    return (neap_fields_index){.fields = neap_fields_member(metadata, map), .arena = p->arena};
}

/* Adds to the patch `metadata` the labels or annotations that differ, and removes ours that are not wanted.
 */
static void sync_map(const planner *p, const slot *at, const char *map, cJSON *metadata)
{
    neap_arena *arena = p->arena;
    neap_members wanted = {.object = neap_json_get(neap_json_get(at->desired->object, "metadata"), map)};
    neap_members live = {.object = neap_json_get(neap_json_get(at->live, "metadata"), map)};
    neap_fields_index applied = owned_of_map(p, at, "Apply", map),
                      patched = owned_of_map(p, at, "Update", map);

    cJSON *changes = neap_json_object(arena);
    NEAP_JSON_EACH (entry, wanted.object)
        if (!neap_json_equal(entry, neap_members_find(&live, entry->string)) &&
            !is_ignored(p, at, map, entry->string))
            neap_json_add(arena, changes, entry->string, neap_json_copy(arena, entry));
    NEAP_JSON_EACH (entry, live.object) {
        const char *key = entry->string;
        if (!neap_members_find(&wanted, key) && !neap_is_bookkeeping(key) &&
            (neap_fields_index_member(&applied, key) || neap_fields_index_member(&patched, key)) &&
            !is_ignored(p, at, map, key))
            neap_json_add(arena, changes, key, neap_json_null(arena));
    }
    if (changes->child)
        neap_json_set(arena, metadata, map, changes);
    neap_members_free(&wanted);
    neap_members_free(&live);
    neap_fields_index_free(&applied);
    neap_fields_index_free(&patched);
}

static neap_step *annotate(planner *p, const slot *at, bool with_policy_metadata)
{
    cJSON *metadata = neap_json_object(p->arena);
    if (with_policy_metadata) {
        sync_map(p, at, "labels", metadata);
        sync_map(p, at, "annotations", metadata);
    }
    bool only_bookkeeping = !metadata->child;
    neap_bookkeeping_mend(p, at, at->live, metadata);
    if (!metadata->child)
        return NULL;

    const char *protect = neap_annotation(at->live, NEAP_ANNOTATION_PROTECT);
    const char *reason = "its labels or annotations differ";
    if (at->restored)
        reason = neap_arena_printf(p->arena, "it was restored from the namespace %s", p->origin);
    else if (!protect != !at->desired->protect)
        reason = protect ? "it is no longer protected" : "it is now protected";
    else if (only_bookkeeping)
        reason =
            neap_json_get(metadata, "ownerReferences") ? "its ownerReference differs" : "neap's marks differ";
    neap_step *step =
        add_step(p, NEAP_ANNOTATE, at, reason, neap_metadata_patch(p->arena, at->live, metadata));
    step->repair |= only_bookkeeping;
    return step;
}

/* Only the TTL is sent to a Job that may differ from the desired one in what cannot be changed. */
static neap_step *start_ttl(planner *p, const slot *at, bool changed)
{
    const char *reason = "it has finished, so its TTL may run";
    neap_step *step = NULL;
    if (at->desired->update == UPDATE_APPLY && !changed) {
        step = apply(p, at, reason);
    } else {
        cJSON *patch = neap_metadata_patch(p->arena, at->live, neap_json_object(p->arena));
        neap_once_put_ttl(p, patch, neap_json_at(at->desired->object, "/spec/ttlSecondsAfterFinished"));
        step = add_step(p, NEAP_ANNOTATE, at, reason, patch);
    }
    step->repair = true;
    return step;
}

/* An apply cannot remove a reference that another manager owns, and two controllers are refused. */
static bool has_stale_reference(const planner *p, const cJSON *live)
{
    NEAP_JSON_EACH (reference, neap_json_at(live, "/metadata/ownerReferences"))
        if (p->uid && neap_names_parent(p, reference) && !neap_json_is(reference, "/uid", p->uid))
            return true;
    return false;
}

neap_step *neap_plan_update(planner *p, slot *at)
{
    const child *desired = at->desired;
    bool changed = !neap_same(neap_annotation(at->live, NEAP_ANNOTATION_APPLIED), desired->hash.hex);
    if (at->restored || has_stale_reference(p, at->live))
        return annotate(p, at, false);

    const char *pointer = changed && desired->update != UPDATE_ONCE ? recreate_cause(p, at) : NULL;
    if (pointer)
        return recreate(p, at, pointer);
    if (neap_once_lacks_ttl(at))
        return start_ttl(p, at, changed);
    if (desired->update != UPDATE_APPLY)
        return annotate(p, at, true);
    neap_step *reclaim = neap_plan_reclaim(p, at);
    if (reclaim)
        return reclaim;
    if (changed)
        return apply(p, at, "its desired state has changed");

    const char *drift = find_drift(p, at);
    if (!drift)
        return annotate(p, at, false);
    neap_step *step = apply(p, at, neap_arena_printf(p->arena, "%s was changed by someone else", drift));
    step->drift = drift;
    step->repair = true;
    return step;
}
