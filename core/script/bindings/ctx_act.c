/* ctx:act and ctx:removed: steps that a policy adds to the plan, and what came of them. */
#include "request.h"

#include <string.h>

static const neap_shape action_fields[] = {
    {"key", NEAP_IS_STRING, .required = true, .syntax = &neap_not_empty},
    {"reason", NEAP_IS_STRING, .required = true, .syntax = &neap_not_empty},
    {"http", NEAP_IS_TABLE},
    {"exec", NEAP_IS_TABLE},
    {"patch", NEAP_IS_TABLE},
    {"evict", NEAP_IS_STRING | NEAP_IS_TABLE},
    {"delete", NEAP_IS_TABLE},
    {"disruptive", NEAP_IS_BOOLEAN},
    {"repair", NEAP_IS_BOOLEAN},
    {"permitted", NEAP_IS_BOOLEAN},
    {0},
};
static const neap_shape action_shape = {.types = NEAP_IS_TABLE, .fields = action_fields};

static cJSON *request_of(lua_State *L, neap_script *script, cJSON *table, const neap_path *path)
{
    if (strcmp(path->key, "http") == 0)
        return neap_http_request(L, script, table, "POST", path);
    if (strcmp(path->key, "exec") == 0)
        return neap_exec_request(L, script, table, path);
    if (strcmp(path->key, "patch") == 0)
        return neap_patch_request(L, script, table, path);
    if (strcmp(path->key, "evict") == 0)
        return neap_evict_request(L, script, table, path);
    return neap_delete_request(L, script, table, path);
}

/* What a patch writes to a Secret is as secret as what one holds. */
static void note_patched_secret(neap_script *script, const cJSON *patch)
{
    if (neap_json_is(patch, "/kind", "v1/Secret"))
        neap_mask_learn_values(&script->masker, neap_json_get(patch, "body"));
}

static int act(lua_State *L)
{
    neap_script *script = neap_component_method(L);
    neap_arena *scratch = &script->sandbox->scratch;
    const neap_path *path = NEAP_PATH(NULL, "action");
    cJSON *table = neap_shaped_argument(L, 1, path->key, &action_shape, scratch);
    const char *key = neap_json_str(table, "/key");
    NEAP_JSON_EACH (earlier, script->output->acts)
        if (neap_json_is(earlier, "/key", key))
            neap_raise(L, "the key \"%s\" is used twice in one pass", key);

    cJSON *what = neap_only_one_of(L, table, NEAP_CHOICES("http", "exec", "patch", "evict", "delete"),
                                   "http, exec, patch, evict and delete", path);
    const char *type = what->string;
    cJSON *request = request_of(L, script, what, NEAP_PATH(path, type));
    neap_json_remove(table, type);
    cJSON *action = neap_json_copy(script->arena, table);
    neap_json_add(script->arena, action, type, request);
    note_patched_secret(script, request);
    neap_add_effect(L, script->output->acts, action);

    neap_push_result(
        L, script,
        neap_json_get(script->input.results, neap_arena_printf(scratch, "%s/%s", script->component, key)));
    return 1;
}

static int removed(lua_State *L)
{
    const neap_script *script = neap_method(L);
    const char *uid = lua_isnoneornil(L, 1) ? NULL : neap_string_argument(L, 1, "the uid", NULL);
    lua_pushboolean(L, uid && neap_json_contains(script->input.removed, uid));
    return 1;
}

const neap_binding neap_act_methods[] = {{"ctx:act", act}, {"ctx:removed", removed}, {0}};
