/* The part of Lua's standard library that does no I/O and gives the same result every time. */
#include "convert.h"
#include "library.h"

#include <neap/log.h>

#include <lualib.h>

static const char *const allowed[] = {
    "_VERSION", "assert", "error",  "getmetatable", "ipairs",   "pcall", "rawequal", "rawget",
    "rawlen",   "rawset", "select", "tonumber",     "tostring", "type",  "xpcall",
};

static void add_value(lua_State *L, int index, neap_buf *line)
{
    neap_sandbox *sandbox = neap_sandbox_of(L);
    size_t length = 0;
    cJSON *json = NULL;
    if (lua_isstring(L, index)) {
        const char *text = lua_tolstring(L, index, &length);
        neap_buf_add(line, text, length);
    } else if (!lua_isnil(L, index) &&
               neap_try_json(&json, L, index, NULL, &sandbox->scratch, NULL) == NEAP_OK) {
        neap_json_print(line, json, NEAP_JSON_COMPACT);
    } else {
        neap_buf_puts(line, luaL_typename(L, index));
    }
}

int neap_lua_print(lua_State *L)
{
    neap_sandbox *sandbox = neap_sandbox_of(L);
    neap_buf *line = &sandbox->text;
    for (int i = 1; i <= lua_gettop(L) && line->length < sizeof sandbox->message; i++) {
        if (i > 1)
            neap_buf_putc(line, ' ');
        add_value(L, i, line);
    }
    if (sandbox->print) {
        sandbox->print(sandbox->host, neap_buf_text(line), line->length);
    } else if (sandbox->printed++ < NEAP_MAX_EFFECTS) {
        if (line->length > NEAP_MAX_MESSAGE)
            neap_buf_truncate(line, NEAP_MAX_MESSAGE);
        neap_log(NEAP_LOG_INFO, neap_buf_text(line), "script",
                 sandbox->sources ? sandbox->sources->origin : NULL, NULL);
    }
    return 0;
}

/* A finalizer would run inside our bindings, where nothing can stop it; and states are dropped, not closed.
 */
static int set_metatable(lua_State *L)
{
    if (lua_istable(L, 2)) {
        lua_pushliteral(L, "__gc");
        if (lua_rawget(L, 2) != LUA_TNIL)
            return luaL_error(L,
                              "setmetatable: __gc is not available, since a script's state is never closed");
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_argexpected(L, lua_istable(L, 2) || lua_isnil(L, 2), 2, "nil or table");
    if (luaL_getmetafield(L, 1, "__metatable") != LUA_TNIL)
        return luaL_error(L, "cannot change a protected metatable");
    lua_settop(L, 2);
    lua_setmetatable(L, 1);
    return 1;
}

/* Lua's base library fills the globals it finds, so it gets some that are then thrown away. */
static void open_base(lua_State *L)
{
    luaL_requiref(L, LUA_GNAME, luaopen_base, 0);
    lua_newtable(L);
    for (size_t i = 0; i < NEAP_COUNT(allowed); i++) {
        lua_getfield(L, -2, allowed[i]);
        lua_setfield(L, -2, allowed[i]);
    }
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, LUA_GNAME);
    lua_rawseti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
    lua_pushnil(L);
    lua_setfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
}

static void remove_field(lua_State *L, const char *name)
{
    lua_pushnil(L);
    lua_setfield(L, -2, name);
}

int neap_open_globals(lua_State *L)
{
    static const neap_binding bindings[] = {{"print", neap_lua_print}, {0}};
    open_base(L);
    luaL_requiref(L, LUA_TABLIBNAME, luaopen_table, 1);
    luaL_requiref(L, LUA_UTF8LIBNAME, luaopen_utf8, 1);
    luaL_requiref(L, LUA_STRLIBNAME, luaopen_string, 1);
    remove_field(L, "dump");
    luaL_requiref(L, LUA_MATHLIBNAME, luaopen_math, 1);
    remove_field(L, "random");
    remove_field(L, "randomseed");
    lua_register(L, "setmetatable", set_metatable);
    lua_pushglobaltable(L);
    neap_bind(L, bindings);
    neap_open_convert(L);
    neap_open_order(L);
    neap_open_require(L);
    return 0;
}
