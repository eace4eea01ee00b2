#include "loaded.h"
#include "script/bindings/state.h"
#include "script/sandbox/convert.h"
#include "script/sandbox/library.h"

#include <neap/module.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

#define LIBRARY_PREFIX "<neap>/lib/" /* of the path of one of neap's own modules */
#define MODULE_TABLE "neap.module"   /* in the registry */

struct neap_module {
    neap_loaded *owner;
    const char *path;
    cJSON *functions;   /* their names */
    neap_bundle bundle; /* what only the module needs is no part of the policy */
    neap_image image;
    neap_arena arena;
};

typedef struct call {
    neap_returned *out;
    const char *function;
    const cJSON *const *arguments;
    int count;
    neap_arena *arena;
} call;

static int run_module(lua_State *L)
{
    neap_module *module = lua_touserdata(L, 1);
    const char *extends = module->owner->extends;
    bool found =
        neap_has_prefix(module->path, LIBRARY_PREFIX)
            ? neap_run_file(L, "lib", module->path + strlen(LIBRARY_PREFIX))
            : neap_run_file(L, NULL, module->path) || (extends && neap_run_file(L, extends, module->path));
    if (!found)
        neap_sandbox_abandon(neap_sandbox_of(L), NEAP_ENOTFOUND, "there is no such file");
    if (!lua_istable(L, -1))
        neap_raise(L, "the file must return a table of functions");
    neap_sandbox_hold(neap_sandbox_of(L));
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        if (lua_type(L, -2) == LUA_TSTRING && lua_isfunction(L, -1))
            neap_json_push(module->functions, neap_json_string(&module->arena, lua_tostring(L, -2)));
    lua_setfield(L, LUA_REGISTRYINDEX, MODULE_TABLE);
    return 0;
}

static int run(const neap_module *module, neap_sandbox *sandbox, lua_CFunction body, void *arg,
               neap_error *err)
{
    sandbox->sources = &module->bundle.sources;
    neap_code code = neap_sandbox_run(sandbox, body, arg);
    if (code != NEAP_OK)
        neap_fail(err, code, "policy %s: %s: %s", module->owner->policy.name, module->path, sandbox->message);
    return code;
}

int neap_module_load(neap_module **out, neap_policy *policy, const char *path, neap_error *err)
{
    neap_module *module = neap_alloc(sizeof *module);
    module->owner = (neap_loaded *)neap_policy_retain(policy);
    module->path = neap_arena_strdup(&module->arena, path);
    module->functions = neap_json_array(&module->arena);
    const neap_bundle *shared = &module->owner->bundle;
    neap_bundle_open(&module->bundle, &shared->sources, shared->folder, shared->libs, &module->arena);
    neap_sandbox *sandbox = NULL;
    int rc = neap_state_create(&sandbox, NEAP_REGION_MODULE, err);
    if (rc == NEAP_OK)
        rc = run(module, sandbox, run_module, module, err);
    if (rc == NEAP_OK)
        rc = neap_bundle_close(&module->bundle, policy->parent_kind, true, err);
    if (rc == NEAP_OK)
        module->image = neap_sandbox_save(sandbox);
    else
        neap_module_free(module);
    neap_sandbox_close(sandbox);
    *out = rc == NEAP_OK ? module : NULL;
    return rc;
}

void neap_module_free(neap_module *module)
{
    if (!module)
        return;
    neap_policy_free(&module->owner->policy);
    free(module->image.bytes);
    neap_arena_release(&module->arena);
    free(module);
}

bool neap_module_has(const neap_module *module, const char *function)
{
    return neap_json_contains(module->functions, function);
}

static int call_function(lua_State *L)
{
    enum {
        FIRST = 2,
        TABLE
    };
    const call *current = lua_touserdata(L, 1);
    luaL_checkstack(L, current->count + LUA_MINSTACK, "too many arguments");
    neap_push_json(L, current->count > 0 ? current->arguments[0] : NULL);
    lua_getfield(L, LUA_REGISTRYINDEX, MODULE_TABLE);
    if (lua_getfield(L, TABLE, current->function) != LUA_TFUNCTION)
        neap_raise(L, "there is no function \"%s\"", current->function);
    if (current->count > 0)
        lua_pushvalue(L, FIRST);
    for (int i = 1; i < current->count; i++)
        neap_push_json(L, current->arguments[i]);
    lua_call(L, current->count, LUA_MULTRET);

    luaL_checkstack(L, LUA_MINSTACK, "too many results");
    neap_sandbox_hold(neap_sandbox_of(L));
    const char *what = neap_arena_printf(&neap_sandbox_of(L)->scratch, "%s()", current->function);
    current->out->values = neap_json_array(current->arena);
    for (int i = TABLE + 1; i <= lua_gettop(L); i++)
        neap_json_push(current->out->values, neap_to_json(L, i, what, current->arena));
    if (!lua_isnil(L, FIRST))
        current->out->first = neap_to_json(L, FIRST, "argument", current->arena);
    return 0;
}

int neap_module_call(neap_returned *out, const neap_module *module, const char *function,
                     const cJSON *const *arguments, size_t count, neap_arena *arena, neap_error *err)
{
    *out = (neap_returned){0};
    neap_sandbox *sandbox = NULL;
    int rc = neap_sandbox_open(&sandbox, NEAP_REGION_MODULE, &module->image, err);
    if (rc < 0)
        return rc;
    sandbox->results = arena;
    rc = run(module, sandbox, call_function, &(call){out, function, arguments, (int)count, arena}, err);
    neap_sandbox_close(sandbox);
    return rc;
}
