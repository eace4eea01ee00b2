#include "private.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <string.h>

static bool is_unfilled(const cJSON *node)
{
    return cJSON_IsString(node) && strstr(node->valuestring, "${");
}

static bool has_values(const cJSON *map)
{
    NEAP_JSON_EACH (value, map)
        if (!is_unfilled(value) && !neap_same(neap_json_str(value, ""), ""))
            return true;
    return false;
}

/* One whose name is still to be filled in is a template for a child of the same kind. */
static bool is_parent(const cJSON *object, const char *parent_kind, neap_arena *arena)
{
    const char *version = neap_json_str(object, "/apiVersion"), *kind = neap_json_str(object, "/kind");
    return version && kind && !is_unfilled(neap_json_at(object, "/metadata/name")) &&
           neap_same(neap_arena_printf(arena, "%s/%s", version, kind), parent_kind);
}

static const char *find_in(const cJSON *objects, const char *parent_kind, neap_arena *arena)
{
    NEAP_JSON_EACH (object, objects) {
        if (neap_json_is(object, "/kind", "Secret") &&
            (has_values(neap_json_get(object, "data")) || has_values(neap_json_get(object, "stringData"))))
            return "a Secret";
        if (neap_json_is(object, "/kind", "Config") && neap_json_first(neap_json_get(object, "users")))
            return "a kubeconfig";
        if (is_parent(object, parent_kind, arena))
            return "a sample input";
        const char *found = find_in(neap_json_get(object, "items"), parent_kind, arena);
        if (found)
            return found;
    }
    return NULL;
}

const char *neap_private_part(const char *text, size_t length, const char *parent_kind)
{
    static const char key[] = "PRIVATE KEY-----";
    const char *found = NULL;
    if (memmem(text, length, key, strlen(key)))
        return "a private key";
    neap_arena arena = NEAP_ARENA_INIT;
    neap_error ignored;
    cJSON *documents = NULL;
    if (neap_yaml_parse(&documents, text, length, "", &arena, &ignored) == NEAP_OK)
        found = find_in(documents, parent_kind, &arena);
    neap_arena_release(&arena);
    return found;
}
