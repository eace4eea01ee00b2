/* Steps as people see them. */
#include "base/mask.h"
#include "compare.h"
#include "planner.h"
#include "tidy.h"

#include <string.h>

const char *neap_verb_name(neap_verb verb)
{
    static const char *const names[] = {
        [NEAP_CREATE] = "create", [NEAP_UPDATE] = "update",     [NEAP_ANNOTATE] = "annotate",
        [NEAP_ADOPT] = "adopt",   [NEAP_RECREATE] = "recreate", [NEAP_PRUNE] = "prune",
        [NEAP_DELETE] = "delete", [NEAP_EVICT] = "evict",       [NEAP_PATCH] = "patch",
        [NEAP_HTTP] = "http",     [NEAP_EXEC] = "exec",
    };
    return names[verb];
}

bool neap_step_destroys(const neap_step *step)
{
    return step->disruptive || step->verb == NEAP_PRUNE;
}

static cJSON *project(neap_arena *arena, const cJSON *live, const cJSON *desired, const cJSON *fields,
                      const neap_schema *schema);

static cJSON *project_object(neap_arena *arena, const cJSON *live, const cJSON *desired, const cJSON *fields,
                             const neap_schema *schema)
{
    bool whole = fields && !fields->child && neap_schema_type_of(schema) == NEAP_SCHEMA_MAP &&
                 neap_schema_atomic(schema);
    cJSON *out = neap_json_object(arena);
    neap_members in_desired = {.object = desired}, in_live = {.object = live};
    neap_fields_index in_fields = {.fields = fields, .arena = arena};
    NEAP_JSON_EACH (member, live) {
        const cJSON *wanted = neap_members_find(&in_desired, member->string);
        const cJSON *owned =
            wanted && !wanted->child ? NULL : neap_fields_index_member(&in_fields, member->string);
        if (wanted || owned || whole)
            neap_json_add(arena, out, member->string,
                          project(arena, member, wanted, owned, neap_schema_field(schema, member->string)));
    }
    NEAP_JSON_EACH (member, desired)
        if (neap_value_is_zero(member) && !neap_members_find(&in_live, member->string) &&
            neap_fields_index_member(&in_fields, member->string))
            neap_json_add(arena, out, member->string, neap_json_copy(arena, member));
    neap_members_free(&in_desired);
    neap_members_free(&in_live);
    neap_fields_index_free(&in_fields);
    return out;
}

static cJSON *project_list(neap_arena *arena, const cJSON *live, const cJSON *desired, const cJSON *fields,
                           const neap_schema *schema)
{
    bool shared = neap_schema_list_key(schema, 0) && neap_json_first(fields);
    cJSON *out = neap_json_array(arena);
    neap_fields_index in_fields = {.fields = fields, .list = schema, .arena = arena};
    const cJSON *next = neap_json_first(desired);
    NEAP_JSON_EACH (item, live) {
        const cJSON *wanted = neap_value_next_counterpart(desired, item, schema, &next);
        const cJSON *owned = neap_fields_index_item(&in_fields, item);
        if (wanted || owned || !shared)
            neap_json_push(out, project(arena, item, wanted, owned, neap_schema_items(schema)));
    }
    neap_fields_index_free(&in_fields);
    return out;
}

/* The part of `live` that is wanted or owned: without defaults, and without what others have added. */
static cJSON *project(neap_arena *arena, const cJSON *live, const cJSON *desired, const cJSON *fields,
                      const neap_schema *schema)
{
    if (!desired && !neap_json_first(fields))
        return neap_json_copy(arena, live);
    if (cJSON_IsObject(live))
        return project_object(arena, live, desired, fields, schema);
    if (cJSON_IsArray(live))
        return project_list(arena, live, desired, fields, schema);
    return neap_json_copy(arena, desired && neap_value_within(desired, live, schema) ? desired : live);
}

static const cJSON *applied_fields(const cJSON *live, neap_arena *arena)
{
    const char *policy = neap_label(live, NEAP_LABEL_POLICY);
    return policy ? neap_fields_of(live, neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", policy), "Apply",
                                   NULL)
                  : NULL;
}

cJSON *neap_object_tidy(cJSON *object)
{
    static const char *const noise[] = {"uid",        "resourceVersion", "managedFields",
                                        "generation", "ownerReferences", "creationTimestamp"};
    if (!cJSON_IsObject(object))
        return object;
    cJSON *metadata = neap_json_get(object, "metadata");
    for (size_t i = 0; i < NEAP_COUNT(noise); i++)
        neap_json_remove(metadata, noise[i]);
    neap_json_remove(neap_json_get(metadata, "annotations"),
                     "kubectl.kubernetes.io/last-applied-configuration");
    neap_bookkeeping_strip(object);
    if (metadata && !metadata->child)
        neap_json_detach(object, metadata);
    neap_json_sort(object);
    return object;
}

/* Arguments, queries, headers and bodies are where policies put passwords. */
static cJSON *outline_probe(const cJSON *request, neap_arena *arena)
{
    static const char *const shown[] = {"container", "method", "port"};
    cJSON *out = neap_json_object(arena);
    for (size_t i = 0; i < NEAP_COUNT(shown); i++)
        neap_json_set(arena, out, shown[i], neap_json_copy(arena, neap_json_get(request, shown[i])));
    const char *path = neap_json_str(request, "/path");
    neap_json_set_str(arena, out, "path", path ? neap_arena_strndup(arena, path, strcspn(path, "?")) : NULL);
    neap_json_set_str(arena, out, "program", neap_json_str(request, "/command/0"));
    return out;
}

void neap_step_sides(cJSON **before, cJSON **after, const neap_step *step, neap_arena *arena)
{
    const cJSON *live = step->live, *fields = applied_fields(live, arena);
    *before = *after = NULL;
    switch (step->verb) {
    case NEAP_UPDATE:
    case NEAP_RECREATE:
        *before = project(arena, live, step->body, fields, step->kind->schema);
        *after = neap_json_copy(arena, step->body);
        break;
    case NEAP_CREATE:
    case NEAP_PATCH:
        *after = neap_json_copy(arena, step->body);
        break;
    case NEAP_ANNOTATE:
    case NEAP_ADOPT:
        *before = project(arena, live, step->body, NULL, step->kind->schema);
        *after = neap_json_merge_patch(arena, neap_json_object(arena), step->body);
        break;
    case NEAP_PRUNE:
        *before = project(arena, live, NULL, fields, step->kind->schema);
        neap_json_remove(*before, "status");
        break;
    case NEAP_HTTP:
    case NEAP_EXEC:
        *after = outline_probe(neap_json_first(step->body), arena);
        break;
    case NEAP_DELETE:
    case NEAP_EVICT:
        break;
    }
    neap_object_tidy(*before);
    neap_object_tidy(*after);
    if (neap_kind_is(step->kind, "", "Secret"))
        neap_mask_difference(*before, *after, arena);
}
