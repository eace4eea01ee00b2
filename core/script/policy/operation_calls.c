/* Calling a policy's operations and schedules in a pass. */
#include "call.h"
#include "loaded.h"
#include "operations.h"
#include "script/bindings/pass.h"

#include <neap/text.h>

#include <string.h>

/* In the registry: each running operation's `op`, by name. A script can change ctx.operations. */
#define RUNNING "neap.operations"

typedef struct request {
    neap_script *script;
    const char *name;
    cJSON *result;
} request;

/* Pushes the `key` of the policy, or of a component. */
static int push_declared(lua_State *L, const char *component, const char *key)
{
    lua_getfield(L, LUA_REGISTRYINDEX, NEAP_POLICY_TABLE);
    if (!neap_same(component, "")) {
        lua_getfield(L, -1, "components");
        lua_getfield(L, -1, component);
    }
    return lua_getfield(L, -1, key);
}

static void push_run(lua_State *L, const neap_script *script, const char *name)
{
    int place = lua_gettop(L) + 1;
    const cJSON *declared = neap_json_get(neap_policy_operations(script->policy), name);
    push_declared(L, neap_json_str(declared, "/component"), "operations");
    lua_getfield(L, -1, name);
    lua_getfield(L, -1, "run");
    lua_replace(L, place);
    lua_settop(L, place);
}

static void push_operation(lua_State *L, const neap_script *script, const cJSON *running)
{
    neap_push_json(L, running);
    push_run(L, script, running->string);
    lua_setfield(L, -2, "run");
    if (lua_getfield(L, -1, "state") == LUA_TNIL) {
        lua_newtable(L);
        lua_setfield(L, -3, "state");
    }
    lua_pop(L, 1);
    lua_createtable(L, 0, 1);
    lua_newtable(L);
    neap_bind(L, neap_operation_methods);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
}

static int offer(lua_State *L)
{
    const request *asked = lua_touserdata(L, 1);
    neap_sandbox_hold(asked->script->sandbox);
    lua_newtable(L);
    lua_getfield(L, LUA_REGISTRYINDEX, NEAP_CONTEXT_TABLE);
    lua_getfield(L, -1, "operations");
    NEAP_JSON_EACH (running, asked->script->operations) {
        push_operation(L, asked->script, running);
        lua_pushvalue(L, -1);
        lua_setfield(L, 2, running->string);
        lua_setfield(L, -2, running->string);
    }
    lua_settop(L, 2);
    lua_setfield(L, LUA_REGISTRYINDEX, RUNNING);
    return 0;
}

int neap_script_offer_operations(neap_script *script, cJSON *running, neap_error *err)
{
    script->operations = running;
    return neap_script_call(script, offer, &(request){script}, err);
}

static void read_state(lua_State *L, neap_script *script, cJSON *running, int op)
{
    static const neap_shape any_table = {.types = NEAP_IS_TABLE};
    neap_json_remove(running, "state");
    lua_pushliteral(L, "state");
    if (lua_rawget(L, op) == LUA_TNIL)
        return;
    cJSON *state = neap_shaped_argument(L, -1, "op.state", &any_table, script->arena);
    size_t size = strlen(neap_json_text(&script->sandbox->scratch, state, NEAP_JSON_COMPACT));
    if (size > NEAP_MAX_STATE)
        neap_raise(L, "op.state takes %zu bytes as JSON, and may take %d", size, NEAP_MAX_STATE);
    neap_json_set(script->arena, running, "state", state->child ? state : NULL);
}

static int call_run(lua_State *L)
{
    enum {
        OP = 3
    };
    const request *asked = lua_touserdata(L, 1);
    neap_script *script = asked->script;
    cJSON *running = neap_json_get(script->operations, asked->name);
    lua_getfield(L, LUA_REGISTRYINDEX, RUNNING);
    lua_getfield(L, -1, asked->name);
    push_run(L, script, asked->name);
    neap_script_push_context(L, script, false);
    lua_pushvalue(L, OP);
    lua_call(L, 2, 1);
    neap_sandbox_hold(script->sandbox);
    if (lua_isboolean(L, -1) || lua_isstring(L, -1))
        neap_raise(L, "run returned a %s; to end an operation, call op:succeed or op:fail",
                   luaL_typename(L, -1));
    if (!lua_isnil(L, -1))
        script->output->objects = neap_returned_objects(L, script, "run");
    read_state(L, script, running, OP);
    return 0;
}

int neap_script_operation(neap_output *out, neap_script *script, const char *name, neap_error *err)
{
    neap_arena *arena = script->arena;
    cJSON *running = neap_json_get(script->operations, name);
    *out = (neap_output){
        .objects = neap_json_array(arena), .waits = neap_json_array(arena), .acts = neap_json_array(arena)};
    int rc = NEAP_OK;
    if (!neap_json_get(running, "phase")) {
        script->component = neap_arena_printf(arena, NEAP_OPERATION_COMPONENT "%s", name);
        script->output = out;
        rc = neap_script_call(script, call_run, &(request){script, name}, err);
    }
    neap_mask_message(&script->masker, neap_json_get(running, "message"), NEAP_MAX_MESSAGE);
    neap_mask_tree(&script->masker, neap_json_get(running, "result"));
    return rc;
}

static int call_schedules(lua_State *L)
{
    static const neap_shape shape = {.types = NEAP_IS_TABLE, .each = &neap_schedule_shape};
    request *asked = lua_touserdata(L, 1);
    neap_script *script = asked->script;
    if (push_declared(L, asked->name, "schedules") == LUA_TFUNCTION) {
        neap_script_push_context(L, script, false);
        lua_call(L, 1, 1);
    }
    neap_sandbox_hold(script->sandbox);
    if (lua_isnil(L, -1))
        return 0;
    neap_error err;
    asked->result = neap_shaped_argument(L, -1, "schedules()", &shape, script->arena);
    neap_raise_if(
        L, neap_policy_check_schedules(script->policy, asked->result, NEAP_PATH(NULL, "schedules()"), &err),
        &err);
    return 0;
}

int neap_script_schedules(cJSON **out, neap_script *script, neap_error *err)
{
    const cJSON *schedulers = ((const neap_loaded *)script->policy)->schedulers;
    *out = schedulers ? neap_json_object(script->arena) : NULL;
    NEAP_JSON_EACH (owner, schedulers) {
        request asked = {script, owner->valuestring};
        if (neap_script_call(script, call_schedules, &asked, err) < 0)
            return err->code;
        NEAP_JSON_EACH (schedule, asked.result)
            if (!neap_json_get(*out, schedule->string))
                neap_json_add(script->arena, *out, schedule->string, neap_json_copy(script->arena, schedule));
    }
    return NEAP_OK;
}
