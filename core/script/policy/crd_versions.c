/* What `parent.scale` and `parent.versions` add to a CustomResourceDefinition. */
#include "loaded.h"
#include "script/sandbox/shape.h"

#include <neap/text.h>

#include <ctype.h>
#include <string.h>

enum {
    MAX_WARNING = 256
};

static bool is_field_path(const char *path, const char *root)
{
    return neap_has_prefix(path, root) && neap_is_word(path, "._-") && !strstr(path, "..") &&
           path[strlen(path) - 1] != '.';
}

/* Whether the schema of the parent admits a value of that type at `path`. */
static bool admits(const cJSON *schema, const char *path, const char *type, neap_arena *arena)
{
    char *rest = neap_arena_strdup(arena, path + 1);
    for (const char *name; (name = strsep(&rest, "."));) {
        const cJSON *inner = neap_json_get(neap_json_get(schema, "properties"), name);
        if (!inner && neap_json_true(schema, "/x-kubernetes-preserve-unknown-fields"))
            return true;
        schema = inner ? inner : neap_json_get(schema, "additionalProperties");
    }
    return neap_json_is(schema, "/type", type);
}

static bool is_written_by_neap(const char *path)
{
    static const char *const fields[] = {".status.neap", ".status.conditions", ".status.observedGeneration"};
    for (size_t i = 0; i < NEAP_COUNT(fields); i++)
        if (neap_has_prefix(path, fields[i]) && strchr(".", path[strlen(fields[i])]))
            return true;
    return false;
}

static int add_scale(cJSON *version, const cJSON *scale, const neap_path *at, neap_arena *arena,
                     neap_error *err)
{
    static const struct {
        const char *key, *stored_as, *type, *root, *other_root, *example;
    } paths[] = {
        {"spec", "specReplicasPath", "integer", ".spec.", ".spec.", ".spec.replicas"},
        {"status", "statusReplicasPath", "integer", ".status.", ".status.", ".status.replicas"},
        {"selector", "labelSelectorPath", "string", ".status.", ".spec.", ".status.selector"},
    };
    for (size_t i = 0; i < NEAP_COUNT(paths); i++) {
        const char *path = neap_json_str(neap_json_get(scale, paths[i].key), "");
        const neap_path *place = NEAP_PATH(at, paths[i].key);
        if (!path)
            continue;
        if (!is_field_path(path, paths[i].root) && !is_field_path(path, paths[i].other_root))
            return neap_fail_at(err, place, "must be the path of a field, such as \"%s\", not \"%s\"",
                                paths[i].example, path);
        if (is_written_by_neap(path))
            return neap_fail_at(err, place, "names %s, which is neap's own", path);
        if (!admits(neap_json_at(version, "/schema/openAPIV3Schema"), path, paths[i].type, arena))
            return neap_fail_at(err, place, "names %s, which is no %s field of parent.spec", path,
                                paths[i].type);
        neap_json_set_str(arena, neap_json_ensure(arena, version, "/subresources/scale"), paths[i].stored_as,
                          path);
    }
    return NEAP_OK;
}

static bool is_one_short_line(const char *text)
{
    for (const char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            return false;
    return *text && strlen(text) <= MAX_WARNING;
}

static int mark_version(cJSON *version, const cJSON *entry, const neap_path *at, neap_arena *arena,
                        neap_error *err)
{
    const char *warning = neap_json_str(entry, "/deprecationWarning");
    bool served = !cJSON_IsFalse(neap_json_get(entry, "served"));
    if (!served && neap_json_true(version, "/storage"))
        return neap_fail_at(err, at, "is the version of parent.apiVersion, so it must be served");
    if (warning && !neap_json_true(entry, "/deprecated"))
        return neap_fail_at(err, at, "has a deprecationWarning, which needs deprecated = true");
    if (warning && !is_one_short_line(warning))
        return neap_fail_at(err, at, "has a deprecationWarning that is not one line of 1 to %d bytes",
                            MAX_WARNING);
    neap_json_set(arena, version, "served", neap_json_bool(arena, served));
    if (neap_json_true(entry, "/deprecated"))
        neap_json_set(arena, version, "deprecated", neap_json_bool(arena, true));
    neap_json_set_str(arena, version, "deprecationWarning", warning);
    return NEAP_OK;
}

static int add_versions(cJSON *versions, const cJSON *entries, const neap_path *at, neap_arena *arena,
                        neap_error *err)
{
    const cJSON *plain = neap_json_copy(arena, versions->child);
    cJSON *seen = neap_json_array(arena);
    NEAP_JSON_EACH (entry, entries) {
        const char *name = neap_json_str(entry, cJSON_IsString(entry) ? "" : "/name");
        if (neap_json_contains(seen, name))
            return neap_fail_at(err, at, "names %s twice", name);
        if (!islower((unsigned char)*name))
            return neap_fail_at(err, at, "names %s, but a version starts with a letter", name);
        neap_json_push(seen, neap_json_string(arena, name));
        cJSON *version = versions->child;
        if (!neap_json_is(version, "/name", name)) {
            version = neap_json_push(versions, neap_json_copy(arena, plain));
            neap_json_set_str(arena, version, "name", name);
            neap_json_set(arena, version, "storage", neap_json_bool(arena, false));
        }
        if (mark_version(version, entry, NEAP_PATH(at, name), arena, err) < 0)
            return NEAP_EINVALID;
    }
    return NEAP_OK;
}

int neap_policy_crd_versions(cJSON *versions, const cJSON *parent, neap_arena *arena, neap_error *err)
{
    const neap_path *at = NEAP_PATH(NULL, "parent");
    if (add_scale(versions->child, neap_json_get(parent, "scale"), NEAP_PATH(at, "scale"), arena, err) < 0)
        return NEAP_EINVALID;
    return add_versions(versions, neap_json_get(parent, "versions"), NEAP_PATH(at, "versions"), arena, err);
}
