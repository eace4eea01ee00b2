/* `require`, over text that is already in memory: a policy's own files and the built-in ones. */
#include "library.h"

#include <neap/policy.h>
#include <neap/text.h>

#include <string.h>

/* In the registry: what each file returned, by its name in messages. */
#define MODULES "neap.modules"
/* Likewise: the built-in folder that each chunk came from. The policy's own chunks have no entry. */
#define FOLDERS "neap.folders"
#define EXTENDED "neap.extended"

#define SHIPPED_PREFIX "neap.policies."
#define LIBRARY_FOLDER "lib"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"

static char loading; /* its address stands for a module that has not returned yet */

void neap_load_text(lua_State *L, const char *text, const char *name)
{
    if (neap_has_prefix(text, "\xEF\xBB\xBF"))
        text += 3;
    if (neap_has_prefix(text, "#!"))
        text += strcspn(text, "\n");
    if (text[0] == LUA_SIGNATURE[0])
        neap_raise(L, "%s:1: a Lua file must be source text, and this starts with an escape character", name);
    if (luaL_loadbufferx(L, text, strlen(text), lua_pushfstring(L, "@%s", name), "t") != LUA_OK)
        lua_error(L);
    lua_remove(L, -2);
}

/* Pushes the file's name in messages, and returns its text or NULL. */
static const char *find_file(lua_State *L, const char *folder, const char *path)
{
    const neap_sources *sources = neap_sandbox_of(L)->sources;
    if (folder) {
        const char *text = neap_builtin_file(lua_pushfstring(L, "%s/%s", folder, path));
        lua_pushfstring(L, "<neap>/%s", lua_tostring(L, -1));
        lua_remove(L, -2);
        const char *pinned =
            neap_json_str(neap_json_get(sources ? sources->files : NULL, lua_tostring(L, -1)), "");
        return pinned ? pinned : text;
    }
    if (sources->main && strcmp(path, "policy.lua") == 0)
        lua_pushstring(L, sources->main);
    else if (neap_json_get(sources->places, path))
        lua_pushstring(L, neap_json_get(sources->places, path)->valuestring);
    else
        lua_pushfstring(L, "%s/%s", sources->origin, path);
    return neap_json_str(neap_json_get(sources->files, path), "");
}

static void remember(lua_State *L, const char *table, const char *key)
{
    lua_getfield(L, LUA_REGISTRYINDEX, table);
    lua_insert(L, -2);
    lua_setfield(L, -2, key);
    lua_pop(L, 1);
}

static int recall(lua_State *L, const char *table, const char *key)
{
    lua_getfield(L, LUA_REGISTRYINDEX, table);
    int type = lua_getfield(L, -1, key);
    lua_remove(L, -2);
    return type;
}

static void run_module(lua_State *L, const char *folder, const char *name, const char *text)
{
    neap_load_text(L, text, name);
    lua_pushstring(L, folder);
    remember(L, FOLDERS, name);
    lua_pushlightuserdata(L, &loading);
    remember(L, MODULES, name);
    lua_call(L, 0, 1);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        lua_pushboolean(L, true);
    }
    lua_pushvalue(L, -1);
    remember(L, MODULES, name);
}

bool neap_run_file(lua_State *L, const char *shipped, const char *path)
{
    const char *text = find_file(L, shipped, path), *name = lua_tostring(L, -1);
    if (!text) {
        lua_pop(L, 1);
        return false;
    }
    if (recall(L, MODULES, name) == LUA_TNIL) {
        lua_pop(L, 1);
        run_module(L, shipped, name, text);
    } else if (lua_touserdata(L, -1) == &loading) {
        luaL_error(L, "require: %s requires itself through other files, or failed before", name);
    }
    lua_remove(L, -2);
    return true;
}

static bool run_named(lua_State *L, const char *folder, const char *name)
{
    const char *stem = luaL_gsub(L, name, ".", "/");
    return neap_run_file(L, folder, lua_pushfstring(L, "%s.lua", stem)) ||
           neap_run_file(L, folder, lua_pushfstring(L, "%s/init.lua", stem));
}

/* `name` is "postgres" or "postgres.schema". */
static bool run_shipped(lua_State *L, const char *name)
{
    size_t length = strcspn(name, "./");
    const char *policy = lua_pushlstring(L, name, length);
    if (!neap_builtin_file(lua_pushfstring(L, "%s/policy.lua", policy)))
        return false;
    if (!name[length] && !neap_extended_policy(L)) {
        lua_pushstring(L, policy);
        lua_setfield(L, LUA_REGISTRYINDEX, EXTENDED);
    }
    return run_named(L, policy, name[length] ? name + length + 1 : "policy");
}

/* The built-in folder of the nearest Lua function on the stack, or NULL if it is the policy's own. */
static const char *folder_of_caller(lua_State *L)
{
    lua_Debug frame;
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "S", &frame);
        if (frame.source[0] == '@') {
            recall(L, FOLDERS, frame.source + 1);
            return lua_tostring(L, -1);
        }
    }
    return NULL;
}

static bool is_module_name(const char *name, size_t length)
{
    return length > 0 && strspn(name, NAME_CHARACTERS) == length && !strchr("./", name[0]) &&
           !strstr(name, "..");
}

/* Raises unless the module is now among the policy's files. */
static void find_elsewhere(lua_State *L, const char *name)
{
    neap_sandbox *sandbox = neap_sandbox_of(L);
    neap_error err;
    neap_sandbox_hold(sandbox);
    int rc = sandbox->sources->find_module(sandbox->sources, name, &err);
    neap_sandbox_release(sandbox);
    if (rc < 0)
        luaL_error(L, "require: %s", err.message);
}

static int require(lua_State *L)
{
    size_t length = 0;
    const char *name = luaL_checklstring(L, 1, &length);
    if (!is_module_name(name, length))
        return luaL_error(L,
                          "require: \"%s\" is not a module's name: a policy can load only neap's modules "
                          "and the files in its own folder",
                          name);
    if (neap_has_prefix(name, "neap") && !strchr(name, '/') && recall(L, MODULES, name) != LUA_TNIL)
        return 1; /* preloaded */
    if (neap_has_prefix(name, "neap.")) {
        if (neap_has_prefix(name, SHIPPED_PREFIX) ? run_shipped(L, name + strlen(SHIPPED_PREFIX))
                                                  : run_named(L, LIBRARY_FOLDER, name))
            return 1;
        return luaL_error(L, "require: neap has no module \"%s\"", name);
    }
    const char *folder = folder_of_caller(L);
    if (run_named(L, folder, name))
        return 1;
    if (!folder)
        find_elsewhere(L, name);
    if (run_named(L, folder, name))
        return 1;
    return luaL_error(L, "require: there is no %s.lua in the policy's folder", luaL_gsub(L, name, ".", "/"));
}

const char *neap_extended_policy(lua_State *L)
{
    lua_getfield(L, LUA_REGISTRYINDEX, EXTENDED);
    const char *name = lua_tostring(L, -1);
    lua_pop(L, 1);
    return name;
}

void neap_open_require(lua_State *L)
{
    lua_newtable(L);
    lua_setfield(L, LUA_REGISTRYINDEX, FOLDERS);
    lua_newtable(L);
    lua_setfield(L, LUA_REGISTRYINDEX, MODULES);
    lua_register(L, "require", require);
}

void neap_preload(lua_State *L, const char *name)
{
    remember(L, MODULES, name);
}
