/* Writes to the parent. The record is status.neap on a kind that the policy defines, and an annotation on
 * others. */
#include "compare.h"
#include "planner.h"

#include <neap/transport.h>

#include <string.h>

static const char *annotation_key(const neap_policy *policy, neap_arena *arena)
{
    return neap_arena_printf(arena, NEAP_RECORD_PREFIX "%s", policy->name);
}

const cJSON *neap_record_find(const neap_policy *policy, const cJSON *parent, neap_arena *arena)
{
    if (policy->crd)
        return neap_json_at(parent, "/status/neap");
    const char *text = neap_annotation(parent, annotation_key(policy, arena));
    cJSON *record = NULL;
    return text && neap_json_parse(&record, text, strlen(text), arena, NULL) == NEAP_OK ? record : NULL;
}

const cJSON *neap_record_of(const neap_policy *policy, const neap_kind *kind, const cJSON *parent,
                            neap_arena *arena)
{
    const cJSON *record = neap_record_find(policy, parent, arena);
    const char *name = neap_json_str(parent, "/metadata/name");
    if (!record || !name)
        return NULL;
    /* One that came along when someone copied the parent under another name is not this parent's. */
    char id[33];
    neap_parent_id(id, policy->name, kind,
                   kind->namespaced ? neap_json_str(parent, "/metadata/namespace") : "", name);
    bool later_format = neap_json_int(record, "/version", 0) > NEAP_FORMAT_VERSION;
    return later_format || neap_json_is(record, "/parent", id) ? record : NULL;
}

static void add_operation(neap_arena *arena, cJSON *patch, const char *op, const char *path, cJSON *value)
{
    cJSON *operation = neap_json_push(patch, neap_json_object(arena));
    neap_json_set_str(arena, operation, "op", op);
    neap_json_set_str(arena, operation, "path", path);
    neap_json_set(arena, operation, "value", value);
}

static const char *status_subresource(const neap_plan *plan)
{
    return plan->parent_kind->has_status ? "status" : NULL;
}

static neap_parent_write replace_status(const neap_plan *plan, const cJSON *parent, cJSON *status,
                                        neap_arena *arena)
{
    cJSON *patch = neap_json_array(arena);
    add_operation(arena, patch, "replace", "/metadata/resourceVersion",
                  neap_json_copy(arena, neap_json_at(parent, "/metadata/resourceVersion")));
    add_operation(arena, patch, "add", "/status", status);
    return (neap_parent_write){NEAP_TYPE_JSON_PATCH, status_subresource(plan), patch};
}

static neap_parent_write apply_status(const neap_plan *plan, const cJSON *parent, cJSON *status,
                                      neap_arena *arena)
{
    cJSON *metadata = neap_json_object(arena);
    neap_json_set_str(arena, metadata, "name", neap_json_str(parent, "/metadata/name"));
    cJSON *body = neap_metadata_patch(arena, parent, metadata);
    neap_json_set_str(arena, body, "apiVersion", plan->parent_kind->api_version);
    neap_json_set_str(arena, body, "kind", plan->parent_kind->name);
    neap_json_set(arena, body, "status", status);
    return (neap_parent_write){NEAP_TYPE_APPLY, status_subresource(plan), body};
}

static neap_parent_write patch_metadata(const cJSON *parent, cJSON *metadata, neap_arena *arena)
{
    return (neap_parent_write){NEAP_TYPE_MERGE_PATCH, NULL, neap_metadata_patch(arena, parent, metadata)};
}

neap_parent_write neap_record_write(const neap_plan *plan, const cJSON *parent, const cJSON *record,
                                    neap_arena *arena)
{
    if (plan->policy->crd) {
        const cJSON *live = neap_json_get(parent, "status");
        cJSON *status = cJSON_IsObject(live) ? neap_json_copy(arena, live) : neap_json_object(arena);
        neap_json_set(arena, status, "neap", neap_json_copy(arena, record));
        return replace_status(plan, parent, status, arena);
    }
    cJSON *metadata = neap_json_object(arena);
    neap_json_set(arena, neap_json_ensure(arena, metadata, "/annotations"),
                  annotation_key(plan->policy, arena),
                  record ? neap_json_string(arena, neap_json_text(arena, record, NEAP_JSON_CANONICAL))
                         : neap_json_null(arena));
    return patch_metadata(parent, metadata, arena);
}

static bool set_finalizer(neap_parent_write *out, const neap_policy *policy, const cJSON *parent, bool wanted,
                          neap_arena *arena)
{
    const char *ours = neap_arena_printf(arena, NEAP_FINALIZER_PREFIX "%s", policy->name);
    const cJSON *live = neap_json_at(parent, "/metadata/finalizers");
    if (neap_json_contains(live, ours) == wanted)
        return false;
    cJSON *metadata = neap_json_object(arena);
    cJSON *finalizers = neap_json_set(arena, metadata, "finalizers", neap_json_array(arena));
    NEAP_JSON_EACH (finalizer, live)
        if (!neap_json_is(finalizer, "", ours))
            neap_json_push(finalizers, neap_json_copy(arena, finalizer));
    if (wanted)
        neap_json_push(finalizers, neap_json_string(arena, ours));
    *out = patch_metadata(parent, metadata, arena);
    return true;
}

bool neap_write_release(neap_parent_write *out, const neap_policy *policy, const cJSON *parent,
                        neap_arena *arena)
{
    return set_finalizer(out, policy, parent, false, arena);
}

static bool differs(const cJSON *a, const cJSON *b, const char *key)
{
    return !neap_json_equal(neap_json_get(a, key), neap_json_get(b, key));
}

/* Whether acting on `next` would be unsafe, or would repeat itself after a crash, while only `stored` is
 * kept. */
static bool must_precede_steps(const cJSON *next, const cJSON *stored)
{
    if (differs(neap_json_get(next, "operations"), neap_json_get(stored, "operations"), "running") ||
        differs(next, stored, "memory") || differs(next, stored, "accepted") ||
        (neap_json_get(next, "forecast") &&
         !neap_json_is(stored, "/forecast/id", neap_json_str(next, "/forecast/id"))) ||
        (neap_json_get(next, "intents") && differs(next, stored, "intents")) ||
        (neap_json_get(next, "origin") &&
         (differs(next, stored, "origin") || differs(next, stored, "parent"))) ||
        (neap_json_true(next, "/spread") && !neap_json_true(stored, "/spread")) ||
        (neap_json_true(next, "/moving") && differs(next, stored, "revision")))
        return true;
    const cJSON *hint = NULL;
    NEAP_JSON_EACH (life, neap_json_get(next, "once"))
        if (neap_has_prefix(life->valuestring, LIFE_DONE) &&
            !neap_json_equal(life, neap_json_get_near(neap_json_get(stored, "once"), life->string, &hint)))
            return true;
    NEAP_JSON_EACH (component, neap_json_get(next, "components"))
        if (neap_json_true(component, "/finalized") &&
            !neap_json_true(neap_json_get(neap_json_get(stored, "components"), component->string),
                            "/finalized"))
            return true;
    return false;
}

bool neap_write_before(neap_parent_write *out, const neap_plan *plan, const cJSON *parent, neap_arena *arena)
{
    const struct neap_record *record = plan->record;
    if (record->untouchable || !record->next)
        return false;
    if (record->finalizer && !plan->deleting && set_finalizer(out, plan->policy, parent, true, arena))
        return true;
    if (!(plan->steps || record->operation_writes) ||
        !must_precede_steps(record->next, neap_record_find(plan->policy, parent, arena)))
        return false;
    *out = neap_record_write(plan, parent, record->next, arena);
    return true;
}

static bool worth_keeping(const cJSON *record)
{
    static const char *const keys[] = {"kinds",  "memory",     "once",     "taken",  "events",
                                       "fence",  "anchor",     "moving",   "spread", "accepted",
                                       "origin", "operations", "tracking", "history"};
    for (size_t i = 0; i < NEAP_COUNT(keys); i++)
        if (neap_json_get(record, keys[i]))
            return true;
    NEAP_JSON_EACH (component, neap_json_get(record, "components"))
        if (neap_json_get(component, "members") || neap_json_get(component, "finalized"))
            return true;
    return false;
}

static cJSON *whole_status(const neap_plan *plan, const cJSON *parent, const neap_failure *failure,
                           int64_t generation, neap_arena *arena)
{
    cJSON *status = neap_status_build(plan, parent, failure, generation, arena);
    if (plan->policy->crd && plan->record->next)
        neap_json_set(arena, status, "neap", neap_json_copy(arena, plan->record->next));
    return status;
}

static bool status_in_sync(const neap_plan *plan, const cJSON *parent, const cJSON *status, neap_arena *arena)
{
    const cJSON *live = neap_json_get(parent, "status");
    if (plan->policy->crd)
        return neap_json_equal(status, live);
    const char *manager = neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", plan->policy->name);
    const cJSON *owned =
        neap_fields_member(neap_fields_of(parent, manager, "Apply", status_subresource(plan)), "status");
    return neap_value_within(status, live, neap_schema_field(plan->parent_kind->schema, "status")) &&
           !neap_fields_exceed(owned, status);
}

static bool write_status(neap_parent_write *out, const neap_plan *plan, const cJSON *parent,
                         const neap_failure *failure, neap_arena *arena)
{
    int64_t generation = neap_json_int(parent, "/metadata/generation", 0);
    cJSON *status = whole_status(plan, parent, failure, generation, arena);
    if (status_in_sync(plan, parent, status, arena))
        return false;
    if (generation && !plan->parent_kind->has_status) /* then this very write raises the generation */
        status = whole_status(plan, parent, failure, generation + 1, arena);
    *out = plan->policy->crd ? replace_status(plan, parent, status, arena)
                             : apply_status(plan, parent, status, arena);
    return true;
}

bool neap_write_after(neap_parent_write *out, const neap_plan *plan, const cJSON *parent,
                      const neap_failure *failure, neap_arena *arena)
{
    const struct neap_record *record = plan->record;
    if (record->untouchable)
        return false;
    if (record->next && !record->finalizer && !failure) {
        bool removing = set_finalizer(out, plan->policy, parent, false, arena);
        if (removing || plan->deleting)
            return removing;
    }
    if (record->next && !plan->policy->crd) {
        const cJSON *wanted = worth_keeping(record->next) ? record->next : NULL;
        if (!neap_json_equal(wanted, neap_record_find(plan->policy, parent, arena))) {
            *out = neap_record_write(plan, parent, wanted, arena);
            return true;
        }
    }
    return (plan->policy->crd || plan->policy->has_status) && write_status(out, plan, parent, failure, arena);
}
