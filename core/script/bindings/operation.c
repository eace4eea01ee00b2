/* op:progress, op:succeed and op:fail: what a policy says of a running operation. */
#include "kube/schema/operation.h"
#include "pass.h"

#include <string.h>

/* Takes `op` off the arguments. */
static cJSON *operation_of(lua_State *L, neap_script **script)
{
    const char *name = NULL;
    if (lua_istable(L, 1)) {
        lua_pushliteral(L, "name");
        name = lua_rawget(L, 1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
        lua_pop(L, 1);
    }
    cJSON *running = name ? neap_json_get(((neap_script *)neap_sandbox_of(L)->host)->operations, name) : NULL;
    *script = neap_method(L);
    if (!running)
        neap_raise(L, "op.name has been changed");
    return running;
}

static int progress(lua_State *L)
{
    neap_script *script = NULL;
    cJSON *running = operation_of(L, &script);
    cJSON *message = neap_message_argument(L, 1, "the message", script);
    if (!neap_json_get(running, "phase"))
        neap_json_set(script->arena, running, "message", message);
    return 0;
}

static cJSON *result_argument(lua_State *L, neap_script *script)
{
    static const neap_shape any_table = {.types = NEAP_IS_TABLE};
    if (lua_isnoneornil(L, 2))
        return NULL;
    cJSON *result = neap_shaped_argument(L, 2, "the result", &any_table, script->arena);
    size_t size = strlen(neap_json_text(&script->sandbox->scratch, result, NEAP_JSON_COMPACT));
    if (size > NEAP_MAX_STATE)
        neap_raise(L, "the result takes %zu bytes as JSON, and may take %d", size, NEAP_MAX_STATE);
    return result;
}

/* The first outcome stands. */
static int end_with(lua_State *L, const char *phase, bool needs_message)
{
    neap_script *script = NULL;
    cJSON *running = operation_of(L, &script);
    cJSON *message =
        needs_message || !lua_isnoneornil(L, 1) ? neap_message_argument(L, 1, "the message", script) : NULL;
    cJSON *result = result_argument(L, script);
    if (neap_json_get(running, "phase"))
        return 0;
    neap_json_remove(running, "message");
    neap_json_set_str(script->arena, running, "phase", phase);
    neap_json_set(script->arena, running, "message", message);
    neap_json_set(script->arena, running, "result", result);
    return 0;
}

static int succeed(lua_State *L)
{
    return end_with(L, NEAP_PHASE_SUCCEEDED, false);
}

static int fail(lua_State *L)
{
    return end_with(L, NEAP_PHASE_FAILED, true);
}

const neap_binding neap_operation_methods[] = {
    {"op:progress", progress}, {"op:succeed", succeed}, {"op:fail", fail}, {0}};
