#include "convert.h"

#include <string.h>

/* Their addresses are neap.null, and the key of the lists' metatable in the registry. */
static char null, list_mark;

void neap_open_convert(lua_State *L)
{
    lua_newtable(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &list_mark);
}

void neap_mark_list(lua_State *L, int index)
{
    index = lua_absindex(L, index);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &list_mark);
    lua_setmetatable(L, index);
}

bool neap_is_marked_list(lua_State *L, int index)
{
    if (!lua_getmetatable(L, index))
        return false;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &list_mark);
    bool marked = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return marked;
}

void neap_push_null(lua_State *L)
{
    lua_pushlightuserdata(L, &null);
}

bool neap_is_null(lua_State *L, int index)
{
    return lua_touserdata(L, index) == &null;
}

/* In JSON trees NUL is C0 80, and C0 occurs in nothing else. */
static void push_text(lua_State *L, const char *text)
{
    const char *nul = strchrnul(text, 0xC0);
    if (!*nul) {
        lua_pushlstring(L, text, (size_t)(nul - text));
        return;
    }
    luaL_Buffer raw;
    luaL_buffinit(L, &raw);
    for (; *text; text++) {
        bool encoded = text[0] == '\xC0' && text[1] == '\x80';
        luaL_addchar(&raw, encoded ? '\0' : *text);
        text += encoded;
    }
    luaL_pushresult(&raw);
}

static void push_value(lua_State *L, const cJSON *node, bool exactly);

static void push_list(lua_State *L, const cJSON *list, bool exactly)
{
    lua_createtable(L, (int)neap_json_count(list), 0);
    lua_Integer length = 0;
    NEAP_JSON_EACH (item, list) {
        push_value(L, item, exactly);
        lua_rawseti(L, -2, ++length);
    }
    neap_mark_list(L, -1);
}

static void push_object(lua_State *L, const cJSON *object, bool exactly)
{
    bool metadata = object->string && strcmp(object->string, "metadata") == 0;
    lua_createtable(L, 0, (int)neap_json_count(object));
    NEAP_JSON_EACH (member, object) {
        if (!exactly && (cJSON_IsNull(member) || (metadata && strcmp(member->string, "managedFields") == 0)))
            continue;
        push_text(L, member->string);
        push_value(L, member, exactly);
        lua_rawset(L, -3);
    }
}

static void push_value(lua_State *L, const cJSON *node, bool exactly)
{
    if (cJSON_IsString(node)) {
        push_text(L, node->valuestring);
    } else if (cJSON_IsObject(node) || cJSON_IsArray(node)) {
        luaL_checkstack(L, 6, "too many nested tables");
        (cJSON_IsObject(node) ? push_object : push_list)(L, node, exactly);
    } else if (neap_json_is_integer(node)) {
        lua_pushinteger(L, neap_json_int(node, "", 0));
    } else if (cJSON_IsNumber(node)) {
        lua_pushnumber(L, node->valuedouble);
    } else if (cJSON_IsBool(node)) {
        lua_pushboolean(L, cJSON_IsTrue(node));
    } else if (node) {
        neap_push_null(L);
    } else {
        lua_pushnil(L);
    }
}

void neap_push_json(lua_State *L, const cJSON *node)
{
    push_value(L, node, false);
}

void neap_push_json_exactly(lua_State *L, const cJSON *node)
{
    push_value(L, node, true);
}
