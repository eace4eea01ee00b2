#include "trace.h"

#include "loaded.h"

#include <string.h>
#include <utlist.h>

enum {
    FILTER_SIZE = 1024
};

typedef struct listing {
    const neap_policy *policy;
    neap_arena *arena;
    neap_hook *hooks;
} listing;

/* Only one pass runs at a time. */
static const neap_hook *traced;
static bool maybe_traced[FILTER_SIZE]; /* by `slot_of`, so that most calls need no search */

static size_t slot_of(const void *function)
{
    return (uintptr_t)function / 16 % FILTER_SIZE;
}

static void list_hooks_on_top(lua_State *L, listing *list, const char *component)
{
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING || !lua_isfunction(L, -1))
            continue;
        neap_hook *hook = NEAP_NEW(list->arena, neap_hook, 1);
        hook->name = neap_arena_printf(list->arena, "%s.%s", component, lua_tostring(L, -2));
        hook->function = lua_topointer(L, -1);
        LL_APPEND(list->hooks, hook);
    }
}

static int list_hooks(lua_State *L)
{
    listing *list = lua_touserdata(L, 1);
    for (size_t i = 0; i < list->policy->component_count; i++) {
        const char *component = list->policy->components[i].name;
        lua_settop(L, 0);
        lua_getfield(L, LUA_REGISTRYINDEX, NEAP_POLICY_TABLE);
        lua_getfield(L, -1, "components");
        lua_getfield(L, -1, component);
        if (lua_getfield(L, -1, "hooks") != LUA_TTABLE)
            continue;
        neap_sandbox_hold(neap_sandbox_of(L));
        list_hooks_on_top(L, list, component);
        neap_sandbox_release(neap_sandbox_of(L));
    }
    return 0;
}

static int by_name(const neap_hook *one, const neap_hook *other)
{
    return strcmp(one->name, other->name);
}

int neap_policy_hooks(neap_hook **out, const neap_policy *policy, neap_arena *arena, neap_error *err)
{
    listing list = {policy, arena};
    neap_sandbox *sandbox = NULL;
    int rc = neap_sandbox_open(&sandbox, NEAP_REGION_POLICY, &((const neap_loaded *)policy)->image, err);
    if (rc == NEAP_OK && neap_sandbox_run(sandbox, list_hooks, &list) != NEAP_OK)
        rc = neap_fail(err, NEAP_EPOLICY, "policy %s: %s", policy->name, sandbox->message);
    neap_sandbox_close(sandbox);
    LL_SORT(list.hooks, by_name);
    *out = list.hooks;
    return rc;
}

void neap_policy_trace(neap_policy *policy, const neap_hook *hooks)
{
    ((neap_loaded *)policy)->traced = hooks;
}

static void on_call(lua_State *L, lua_Debug *frame)
{
    lua_getinfo(L, "f", frame);
    const void *function = lua_topointer(L, -1);
    lua_pop(L, 1);
    for (const neap_hook *hook = maybe_traced[slot_of(function)] ? traced : NULL; hook; hook = hook->next) {
        if (hook->function == function)
            *hook->called = true;
    }
}

/* Tracing slows every call, so it stops once there is nothing left to find. */
void neap_trace_attach(neap_sandbox *sandbox, const neap_hook *hooks)
{
    while (hooks && *hooks->called)
        hooks = hooks->next;
    traced = hooks;
    if (hooks)
        memset(maybe_traced, 0, sizeof maybe_traced);
    for (const neap_hook *hook = hooks; hook; hook = hook->next)
        maybe_traced[slot_of(hook->function)] |= !*hook->called;
    if (hooks)
        lua_sethook(sandbox->state, on_call, LUA_MASKCALL, 0);
}
