/* What the methods of `ctx` share. */
#include "pass.h"

neap_script *neap_method(lua_State *L)
{
    if (!lua_istable(L, 1) || luaL_getmetafield(L, 1, "__index") == LUA_TNIL)
        neap_raise(L, "call it with a colon, not a dot");
    lua_pop(L, 1);
    lua_remove(L, 1);
    return neap_sandbox_of(L)->host;
}

neap_script *neap_component_method(lua_State *L)
{
    neap_script *script = neap_method(L);
    if (!script->output)
        neap_raise(L, "only a component may call it, not `status` or `validate`");
    return script;
}

cJSON *neap_shaped_argument(lua_State *L, int index, const char *what, const neap_shape *shape,
                            neap_arena *arena)
{
    neap_error err;
    cJSON *value = neap_to_json(L, index, what, arena);
    neap_raise_if(L, neap_shape_check(value, shape, NEAP_PATH(NULL, what), &err), &err);
    return value;
}

/* More than is shown is kept at first, so that a secret that crosses the cut can still be recognised. */
static cJSON *message_of(const char *text, size_t length, neap_arena *arena)
{
    size_t kept = (size_t)2 * NEAP_MAX_MESSAGE;
    return neap_json_bytes(arena, text, length < kept ? length : kept);
}

cJSON *neap_message_argument(lua_State *L, int index, const char *what, neap_script *script)
{
    size_t length = 0;
    const char *text = neap_string_argument(L, index, what, &length);
    return message_of(text, length, script->arena);
}

void neap_add_effect(lua_State *L, cJSON *list, cJSON *effect)
{
    if (neap_json_count(list) == NEAP_MAX_EFFECTS)
        neap_raise(L, "called over %d times in one pass", NEAP_MAX_EFFECTS);
    neap_json_push(list, effect);
}

void neap_script_print(void *host, const char *text, size_t length)
{
    neap_script *script = host;
    if (script->lines < NEAP_MAX_EFFECTS)
        neap_json_push(script->effects.logs, message_of(text, length, script->arena));
    else if (script->lines == NEAP_MAX_EFFECTS)
        neap_json_push(script->effects.logs, neap_json_string(script->arena, "further lines are left out"));
    script->lines++;
}

void neap_push_object(lua_State *L, neap_script *script, const cJSON *object)
{
    neap_mask_learn_object(&script->masker, object);
    neap_push_json(L, object);
}

void neap_push_result(lua_State *L, neap_script *script, const cJSON *result)
{
    neap_mask_learn_object(&script->masker, neap_json_get(result, "object"));
    neap_push_json(L, result);
}
