#include "snapshot.h"

#include <neap/text.h>

#include <inttypes.h>
#include <string.h>

typedef struct source {
    const cJSON *object;
    const char *file;
} source;

bool preview_is_snapshot(const cJSON *object)
{
    return neap_json_is(object, "/apiVersion", "neap.dev/v1") && neap_json_is(object, "/kind", "Snapshot");
}

/* `node` gives the line; if it is NULL, the snapshot does. */
static int invalid(const source *entry, const cJSON *node, const char *what, const char *expected,
                   neap_error *err)
{
    return neap_fail(err, NEAP_EINVALID, "%s:%d: snapshot: %s must be %s", entry->file,
                     (node ? node : entry->object)->valueint, what, expected);
}

static int check_collection(const source *entry, const char *key, bool list, bool of_text, neap_error *err)
{
    const cJSON *field = neap_json_get(entry->object, key);
    const char *expected = list ? (of_text ? "a list of strings" : "a list of objects")
                                : (of_text ? "a map of strings" : "a map of objects");
    if (list ? !cJSON_IsArray(field) : !cJSON_IsObject(field))
        return invalid(entry, field, key, expected, err);
    NEAP_JSON_EACH (item, field)
        if (of_text ? !cJSON_IsString(item) : !cJSON_IsObject(item))
            return invalid(entry, item, key, expected, err);
    return NEAP_OK;
}

static int check_shape(const source *entry, neap_error *err)
{
    static const struct {
        const char *key;
        bool list, of_text;
    } collections[] = {
        {"params", false, true},  {"policies", false, true}, {"kinds", true, false},
        {"parents", true, false}, {"objects", true, false},  {"answers", false, false},
        {"checks", false, false}, {"doubts", true, true},
    };
    const cJSON *snapshot = entry->object;
    const char *time = neap_json_str(snapshot, "/time");
    int64_t version = neap_json_int(snapshot, "/version", 0), epoch_ms = 0;
    if (version < 1)
        return invalid(entry, neap_json_get(snapshot, "version"), "version", "a positive integer", err);
    if (version > PREVIEW_SNAPSHOT_VERSION)
        return neap_fail(err, NEAP_EINVALID, "%s:%d: snapshot: version %" PRId64 " needs a newer neap",
                         entry->file, neap_json_get(snapshot, "version")->valueint, version);
    if (!time || !neap_time_parse(&epoch_ms, time))
        return invalid(entry, neap_json_get(snapshot, "time"), "time", "an RFC 3339 time", err);
    if (!neap_json_str(snapshot, "/seed"))
        return invalid(entry, neap_json_get(snapshot, "seed"), "seed", "a string", err);
    for (size_t i = 0; i < NEAP_COUNT(collections); i++)
        if (check_collection(entry, collections[i].key, collections[i].list, collections[i].of_text, err) < 0)
            return err->code;
    return NEAP_OK;
}

const char *preview_snapshot_answer_key(neap_arena *arena, const neap_policy *policy, const cJSON *parent,
                                        const char *key)
{
    return neap_arena_printf(arena, "%s %s %.16s", policy->name, preview_object_label(arena, parent),
                             neap_digest_of(key, strlen(key)).hex);
}

void preview_snapshot_warn(const preview_workspace *workspace, const cJSON *snapshot)
{
    NEAP_JSON_EACH (doubt, neap_json_get(snapshot, "doubts"))
        workspace->warn("without Secrets' values the snapshot cannot vouch for %s", doubt->valuestring);
}

cJSON *preview_snapshot_kind(const neap_kind *kind, neap_arena *arena)
{
    cJSON *description = neap_json_object(arena);
    neap_json_set_str(arena, description, "apiVersion", kind->api_version);
    neap_json_set_str(arena, description, "kind", kind->name);
    neap_json_set_str(arena, description, "plural", kind->plural);
    neap_json_set(arena, description, "namespaced", neap_json_bool(arena, kind->namespaced));
    neap_json_set(arena, description, "status", neap_json_bool(arena, kind->has_status));
    neap_json_set(arena, description, "schema", neap_json_copy(arena, kind->openapi));
    return description;
}

static int load_kinds(preview_workspace *workspace, const source *entry, neap_error *err)
{
    NEAP_JSON_EACH (description, neap_json_get(entry->object, "kinds")) {
        neap_kind kind = {
            .api_version = neap_json_str(description, "/apiVersion"),
            .name = neap_json_str(description, "/kind"),
            .plural = neap_json_str(description, "/plural"),
            .namespaced = neap_json_true(description, "/namespaced"),
            .has_status = neap_json_true(description, "/status"),
            .openapi = neap_json_get(description, "schema"),
        };
        if (!kind.api_version || !kind.name || !kind.plural)
            return invalid(entry, description, "a kind", "given by apiVersion, kind and plural", err);
        if (!neap_kinds_of(workspace->kinds, description))
            neap_kinds_add(workspace->kinds, &kind);
    }
    return NEAP_OK;
}

/* A server has admitted these objects, and stand-ins for secrets might not pass their schemas. */
static int load_objects(preview_inputs *inputs, const preview_workspace *workspace, const source *entry,
                        bool parents, neap_error *err)
{
    NEAP_JSON_EACH (object, neap_json_get(entry->object, parents ? "parents" : "objects")) {
        const neap_kind *kind = neap_kinds_of(workspace->kinds, object);
        if (!kind)
            return invalid(entry, object, "an object", "of a built-in kind or one of `kinds`", err);
        if (neap_kind_check_metadata(kind, object, err) < 0)
            return neap_wrap(err, "%s:%d: snapshot", entry->file, object->valueint);
        preview_document document = {neap_json_copy(workspace->arena, object), kind, .parent = parents};
        preview_inputs_put(inputs, &document, workspace->arena);
    }
    return NEAP_OK;
}

int preview_snapshot_load(preview_inputs *inputs, preview_workspace *workspace, const cJSON *snapshot,
                          const char *file, neap_error *err)
{
    const source *entry = &(source){snapshot, file};
    if (inputs->snapshot)
        return neap_fail(err, NEAP_EINVALID, "%s:%d: only one snapshot can be given", entry->file,
                         entry->object->valueint);
    if (check_shape(entry, err) < 0 || load_kinds(workspace, entry, err) < 0 ||
        load_objects(inputs, workspace, entry, true, err) < 0 ||
        load_objects(inputs, workspace, entry, false, err) < 0)
        return err->code;
    NEAP_JSON_EACH (param, neap_json_get(entry->object, "params"))
        if (!neap_json_get(workspace->params, param->string))
            neap_json_set_str(workspace->arena, workspace->params, param->string, param->valuestring);
    NEAP_JSON_EACH (defaults, neap_json_get(entry->object, "defaults"))
        preview_workspace_learn_defaults(workspace, defaults->string, defaults);
    inputs->snapshot = entry->object;
    return NEAP_OK;
}
