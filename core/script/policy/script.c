/* Calling a policy's functions for one pass. */
#include "call.h"
#include "deadline.h"
#include "loaded.h"
#include "memory.h"
#include "script/bindings/pass.h"
#include "trace.h"

#include <neap/format.h>

#include <string.h>

/* The stack of a call, after its argument. */
enum {
    CONTEXT = 2
};

typedef struct call {
    neap_script *script;
    const char *section;
    bool held;
    cJSON *result;
} call;

/* Scripts may have given their tables metamethods, which must not run while the sandbox is held. */
static int raw_field(lua_State *L, int table, const char *key)
{
    table = lua_absindex(L, table);
    lua_pushstring(L, key);
    return lua_rawget(L, table);
}

static void set_in_context(lua_State *L, const char *key)
{
    lua_pushstring(L, key);
    lua_insert(L, -2);
    lua_rawset(L, CONTEXT);
}

static call *enter(lua_State *L)
{
    lua_getfield(L, LUA_REGISTRYINDEX, NEAP_CONTEXT_TABLE);
    return lua_touserdata(L, 1);
}

static void push_table(lua_State *L, const cJSON *object)
{
    if (cJSON_IsObject(object))
        neap_push_json(L, object);
    else
        lua_newtable(L);
}

static int fill_context(lua_State *L)
{
    neap_script *script = enter(L)->script;
    const neap_script_input *input = &script->input;
    neap_sandbox_hold(script->sandbox);
    neap_push_object(L, script, input->parent);
    if (raw_field(L, -1, "spec") == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
    }
    set_in_context(L, "spec");
    set_in_context(L, "parent");
    lua_pushstring(L, neap_json_str(input->parent, "/metadata/name"));
    set_in_context(L, "name");
    lua_pushstring(L, script->ns);
    set_in_context(L, "namespace");
    push_table(L, input->params);
    set_in_context(L, "params");
    push_table(L, input->memory);
    set_in_context(L, "memory");
    lua_newtable(L);
    set_in_context(L, "operations");
    lua_createtable(L, 0, 1);
    lua_pushstring(L, input->parent_id);
    lua_setfield(L, -2, NEAP_LABEL_PARENT);
    set_in_context(L, "selector");
    return 0;
}

void neap_script_push_context(lua_State *L, const neap_script *script, bool held)
{
    lua_getfield(L, LUA_REGISTRYINDEX, NEAP_CONTEXT_TABLE);
    lua_pushliteral(L, "component");
    lua_pushstring(L, script->component);
    lua_rawset(L, -3);
    lua_pushliteral(L, "held");
    lua_pushboolean(L, held);
    lua_rawset(L, -3);
}

/*
 * Calls the function `name` of the current component, or else of the policy or its `section`, and returns
 * with the sandbox held.
 */
static call *call_function(lua_State *L, const char *name)
{
    call *current = lua_touserdata(L, 1);
    const char *component = current->script->component;
    neap_script_push_context(L, current->script, current->held);

    lua_getfield(L, LUA_REGISTRYINDEX, NEAP_POLICY_TABLE);
    if (component) {
        lua_getfield(L, -1, "components");
        lua_getfield(L, -1, component);
    } else if (current->section) {
        lua_getfield(L, -1, current->section);
    }
    lua_getfield(L, -1, name);
    lua_pushvalue(L, CONTEXT);
    lua_call(L, 1, 1);
    neap_sandbox_hold(current->script->sandbox);
    return current;
}

static int call_validate(lua_State *L)
{
    call_function(L, "validate");
    if (lua_type(L, -1) == LUA_TSTRING || (lua_isboolean(L, -1) && !lua_toboolean(L, -1)))
        neap_raise(L, "validate returned a %s; to refuse a spec, call ctx:refuse", luaL_typename(L, -1));
    return 0;
}

static int call_desired(lua_State *L)
{
    neap_script *script = call_function(L, "desired")->script;
    script->output->objects = neap_returned_objects(L, script, "desired");
    return 0;
}

static void keep_those_with(cJSON *list, const char *pointer)
{
    for (cJSON *item = list->child, *next; item; item = next) {
        next = item->next;
        if (!neap_json_true(item, pointer))
            neap_json_detach(list, item);
    }
}

static int call_repair(lua_State *L)
{
    neap_script *script = call_function(L, "repair")->script;
    script->output->objects = neap_returned_objects(L, script, "repair");
    keep_those_with(script->output->objects, "/neap/repair");
    keep_those_with(script->output->acts, "/repair");
    return 0;
}

static int call_finalize(lua_State *L)
{
    neap_script *script = call_function(L, "finalize")->script;
    if (!lua_isboolean(L, -1) && !lua_isnil(L, -1))
        neap_raise(L, "finalize returned a %s, not true or false", luaL_typename(L, -1));
    script->output->done = lua_toboolean(L, -1);
    return 0;
}

static const neap_shape any_table = {.types = NEAP_IS_TABLE};

static int call_status(lua_State *L)
{
    call *current = call_function(L, "status");
    current->result = neap_shaped_argument(L, -1, "status()", &any_table, current->script->arena);
    neap_mask_tree(&current->script->masker, current->result);
    return 0;
}

/* Member sets keep a record of each member, and so have a limit of their own. */
typedef struct memory_size {
    size_t members, rest;
} memory_size;

static memory_size measure_memory(neap_arena *arena, const cJSON *memory)
{
    const cJSON *sets = neap_json_get(memory, "members");
    size_t members = cJSON_IsObject(sets) ? strlen(neap_json_text(arena, sets, NEAP_JSON_COMPACT)) : 0;
    return (memory_size){members, strlen(neap_json_text(arena, memory, NEAP_JSON_COMPACT)) - members};
}

static int read_memory(lua_State *L)
{
    call *current = enter(L);
    neap_sandbox *sandbox = current->script->sandbox;
    neap_sandbox_hold(sandbox);
    if (raw_field(L, CONTEXT, "memory") == LUA_TNIL)
        return 0;
    cJSON *memory = neap_shaped_argument(L, -1, "ctx.memory", &any_table, current->script->arena);
    if (!neap_json_first(memory))
        return 0;
    memory_size size = measure_memory(&sandbox->scratch, memory);
    if (size.rest > NEAP_MAX_MEMORY)
        neap_raise(L, "ctx.memory takes %zu bytes as JSON, and may take %d", size.rest, NEAP_MAX_MEMORY);
    if (size.members > NEAP_MAX_MEMBERS_MEMORY)
        neap_raise(L, "ctx.memory.members takes %zu bytes as JSON, and may take %d", size.members,
                   NEAP_MAX_MEMBERS_MEMORY);
    current->result = memory;
    return 0;
}

/* The entry of ctx.memory that `section` names. */
static int read_memory_entry(lua_State *L)
{
    call *current = enter(L);
    neap_sandbox_hold(current->script->sandbox);
    if (raw_field(L, CONTEXT, "memory") == LUA_TTABLE && raw_field(L, -1, current->section) != LUA_TNIL) {
        lua_createtable(L, 0, 1);
        lua_insert(L, -2);
        lua_setfield(L, -2, current->section);
        current->result = neap_shaped_argument(L, -1, "ctx.memory", &any_table, current->script->arena);
    }
    return 0;
}

/* Masks each entry of `list`, or what `pointer` leads to in each. */
static void mask_each(neap_script *script, const cJSON *list, const char *pointer)
{
    NEAP_JSON_EACH (entry, list)
        neap_mask_message(&script->masker, neap_json_at(entry, pointer), NEAP_MAX_MESSAGE);
}

/* After each call, since a value may be said first and put in a Secret afterwards. */
static void mask_effects(neap_script *script)
{
    mask_each(script, script->effects.logs, "");
    mask_each(script, script->effects.events, "/message");
    mask_each(script, script->effects.conditions, "/message");
    if (!script->output)
        return;
    mask_each(script, script->output->waits, "");
    mask_each(script, script->output->acts, "/reason");
    mask_each(script, script->output->members, "/note");
    mask_each(script, script->output->objects, "/neap/protect");
}

static int report_failure(neap_script *script, neap_code code, neap_error *err)
{
    const char *text = script->sandbox->message;
    cJSON *message = neap_json_bytes(script->arena, text, strlen(text));
    neap_mask_message(&script->masker, message, NEAP_MAX_MESSAGE);
    neap_fail(err, code, "%s", message->valuestring);
    if (code == NEAP_EREFUSED)
        return code;
    if (script->component)
        neap_wrap(err, "component %s", script->component);
    neap_wrap(err, "policy %s", script->policy->name);
    return code;
}

int neap_script_call(neap_script *script, lua_CFunction body, void *arg, neap_error *err)
{
    neap_code code = neap_sandbox_run(script->sandbox, body, arg);
    mask_effects(script);
    if (code != NEAP_OK)
        report_failure(script, code, err);
    script->component = NULL;
    script->output = NULL;
    return code;
}

static int run(lua_CFunction body, call *current, neap_error *err)
{
    return neap_script_call(current->script, body, current, err);
}

static neap_script *new_script(const neap_policy *policy, const neap_script_input *input)
{
    neap_arena *arena = input->reader->arena;
    const char *ns = neap_json_str(input->parent, "/metadata/namespace");
    neap_script *script = NEAP_NEW(arena, neap_script, 1);
    *script = (neap_script){
        .policy = policy,
        .input = *input,
        .arena = arena,
        .ns = ns && *ns ? ns : NULL,
        .effects = {.questions = neap_json_object(arena),
                    .conditions = neap_json_array(arena),
                    .events = neap_json_array(arena),
                    .logs = neap_json_array(arena),
                    .requeue_ms = -1,
                    .gauges = neap_json_object(arena)},
        .masker = {arena, NEAP_MASK_STARS},
        .loose_draws = neap_json_array(arena),
        .deadline_ms = INT64_MAX,
    };
    neap_mask_public(&script->masker, policy->name);
    neap_mask_public(&script->masker, ns);
    neap_mask_public(&script->masker, neap_json_str(input->parent, "/metadata/name"));
    return script;
}

int neap_script_begin(neap_script **out, const neap_policy *policy, const neap_script_input *input,
                      neap_error *err)
{
    const neap_loaded *loaded = (const neap_loaded *)policy;
    neap_script *script = *out = new_script(policy, input);
    int rc = neap_sandbox_open(&script->sandbox, NEAP_REGION_POLICY, &loaded->image, err);
    if (rc < 0)
        return rc;
    script->sandbox->sources = &loaded->bundle.sources;
    script->sandbox->results = script->arena;
    script->sandbox->host = script;
    script->sandbox->print = neap_script_print;
    neap_trace_attach(script->sandbox, loaded->traced);
    return run(fill_context, &(call){.script = script}, err);
}

static void select_component(neap_output *out, neap_script *script, size_t component)
{
    neap_arena *arena = script->arena;
    *out = (neap_output){
        .objects = neap_json_array(arena), .waits = neap_json_array(arena), .acts = neap_json_array(arena)};
    script->component = script->policy->components[component].name;
    script->output = out;
}

int neap_script_validate(neap_script *script, neap_error *err)
{
    call current = {.script = script, .section = "parent"};
    return script->policy->validates ? run(call_validate, &current, err) : NEAP_OK;
}

int neap_script_desired(neap_output *out, neap_script *script, size_t component, bool held, neap_error *err)
{
    select_component(out, script, component);
    return run(call_desired, &(call){.script = script, .held = held}, err);
}

int neap_script_repair(neap_output *out, neap_script *script, size_t component, neap_error *err)
{
    select_component(out, script, component);
    return run(call_repair, &(call){.script = script, .held = true}, err);
}

int neap_script_finalize(neap_output *out, neap_script *script, size_t component, neap_error *err)
{
    select_component(out, script, component);
    return run(call_finalize, &(call){.script = script}, err);
}

int neap_script_status(cJSON **out, neap_script *script, neap_error *err)
{
    call current = {.script = script};
    int rc = script->policy->has_status ? run(call_status, &current, err) : NEAP_OK;
    *out = current.result;
    return rc;
}

int neap_script_memory(cJSON **out, neap_script *script, neap_error *err)
{
    call current = {.script = script};
    int rc = run(read_memory, &current, err);
    *out = current.result;
    return rc;
}

/* An entry that is too large must leave room for the others. */
static bool is_modest(neap_arena *arena, const cJSON *entry_in_table)
{
    memory_size size = measure_memory(arena, entry_in_table);
    return size.members <= NEAP_MAX_MEMBERS_MEMORY && size.rest <= NEAP_MAX_MEMORY / 2;
}

cJSON *neap_script_salvage_memory(neap_script *script, const cJSON *stored)
{
    neap_arena *arena = script->arena;
    cJSON *memory = neap_json_copy(arena, stored);
    if (!cJSON_IsObject(stored))
        return memory;
    NEAP_JSON_EACH (entry, stored) {
        call current = {.script = script, .section = entry->string};
        neap_error err = NEAP_ERROR_INIT;
        if (run(read_memory_entry, &current, &err) == NEAP_OK && current.result &&
            is_modest(arena, current.result))
            neap_json_set(arena, memory, entry->string,
                          neap_json_copy(arena, neap_json_get(current.result, entry->string)));
    }
    return measure_memory(arena, memory).rest <= (size_t)2 * NEAP_MAX_MEMORY ? memory
                                                                             : neap_json_copy(arena, stored);
}

const neap_effects *neap_script_effects(const neap_script *script)
{
    return &script->effects;
}

void neap_script_set_waiter(neap_script *script, neap_waiter waiter)
{
    script->waiter = waiter;
}

int64_t neap_script_deadline(const neap_script *script)
{
    return script->loose_draws->child ? 0 : script->deadline_ms;
}

void neap_script_end(neap_script *script)
{
    if (!script)
        return;
    neap_sandbox_close(script->sandbox);
    script->sandbox = NULL;
}
