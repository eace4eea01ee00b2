/* Sorted `pairs` and `next`, and a stable `table.sort`: a list built in another order would restart Pods. */
#include "library.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct table_key {
    int type;
    lua_Integer position; /* among the keys as Lua gave them */
    union {
        long double number; /* holds every integer and every float exactly */
        uintptr_t identity;
        struct {
            const char *bytes;
            size_t length;
        };
    } __attribute__((packed, aligned(8))); /* Lua's userdata are aligned no further */
} table_key;

static table_key key_at(lua_State *L, int index)
{
    table_key key = {.type = lua_type(L, index)};
    if (key.type == LUA_TSTRING) {
        size_t length = 0;
        key.bytes = lua_tolstring(L, index, &length);
        key.length = length;
    } else if (key.type == LUA_TNUMBER) {
        key.number = lua_isinteger(L, index) ? (long double)lua_tointeger(L, index) : lua_tonumber(L, index);
    } else if (key.type == LUA_TBOOLEAN) {
        key.identity = (uintptr_t)lua_toboolean(L, index);
    } else {
        key.identity = (uintptr_t)lua_topointer(L, index);
    }
    return key;
}

/* Booleans, then numbers, then strings by their bytes, then the rest. */
static int compare_keys(const void *left, const void *right)
{
    const table_key *a = left, *b = right;
    if (a->type != b->type)
        return a->type - b->type;
    if (a->type == LUA_TNUMBER)
        return (a->number > b->number) - (a->number < b->number);
    if (a->type != LUA_TSTRING)
        return (a->identity > b->identity) - (a->identity < b->identity);
    int order = memcmp(a->bytes, b->bytes, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

/* A walk is a userdata whose user value is a list of the table's keys, which keeps them alive. */
typedef struct walk {
    size_t next, count;
    table_key keys[];
} walk;

static walk *push_walk(lua_State *L, int table)
{
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
        count++;
    walk *sorted = lua_newuserdatauv(L, sizeof *sorted + count * sizeof(table_key), 1);
    sorted->next = sorted->count = 0;
    lua_createtable(L, (int)count, 0);
    for (lua_pushnil(L); lua_next(L, table);) {
        table_key *key = &sorted->keys[sorted->count++];
        *key = key_at(L, -2);
        key->position = (lua_Integer)sorted->count;
        lua_copy(L, -2, -1);
        lua_rawseti(L, -3, key->position);
    }
    lua_setiuservalue(L, -2, 1);
    neap_sandbox_hold(neap_sandbox_of(L));
    qsort(sorted->keys, sorted->count, sizeof(table_key), compare_keys);
    neap_sandbox_release(neap_sandbox_of(L));
    return sorted;
}

/* Returns the next key that still has a value, and that value. */
static int advance(lua_State *L, int table, int walk_index)
{
    walk *sorted = lua_touserdata(L, walk_index);
    lua_getiuservalue(L, walk_index, 1);
    while (sorted->next < sorted->count) {
        lua_rawgeti(L, -1, sorted->keys[sorted->next++].position);
        lua_pushvalue(L, -1);
        if (lua_rawget(L, table) != LUA_TNIL)
            return 2;
        lua_pop(L, 2);
    }
    lua_pushnil(L);
    return 1;
}

static int step(lua_State *L)
{
    return advance(L, lua_upvalueindex(1), lua_upvalueindex(2));
}

void neap_push_iterator(lua_State *L, int index)
{
    lua_pushvalue(L, index);
    push_walk(L, lua_gettop(L));
    lua_pushcclosure(L, step, 2);
}

static int sorted_pairs(lua_State *L)
{
    luaL_checkany(L, 1);
    if (luaL_getmetafield(L, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(L, 1);
        lua_call(L, 1, 3);
        return 3;
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    neap_push_iterator(L, 1);
    lua_pushvalue(L, 1);
    lua_pushnil(L);
    return 3;
}

static int first_entry(lua_State *L)
{
    table_key least = {.type = INT_MAX};
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
        table_key key = key_at(L, -2);
        if (compare_keys(&key, &least) < 0) {
            least = key;
            lua_copy(L, -2, 2);
        }
    }
    if (lua_isnil(L, 2))
        return 1;
    lua_pushvalue(L, 2);
    lua_rawget(L, 1);
    return 2;
}

/* Its upvalue keeps the walk of each table that is being gone through, so that a whole loop sorts once. */
static int sorted_next(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    lua_pushvalue(L, 1);
    if (lua_isnil(L, 2)) {
        lua_pushnil(L);
        lua_rawset(L, lua_upvalueindex(1));
        return first_entry(L);
    }
    table_key last = key_at(L, 2);
    lua_rawget(L, lua_upvalueindex(1));
    walk *sorted = lua_touserdata(L, 3);
    if (!sorted || sorted->next == 0 || compare_keys(&sorted->keys[sorted->next - 1], &last) != 0) {
        lua_pop(L, 1);
        sorted = push_walk(L, 1);
        while (sorted->next < sorted->count && compare_keys(&sorted->keys[sorted->next], &last) <= 0)
            sorted->next++;
        lua_pushvalue(L, 1);
        lua_pushvalue(L, 3);
        lua_rawset(L, lua_upvalueindex(1));
    }
    return advance(L, 1, 3);
}

/* The stack of table.sort. */
enum {
    LIST = 1,
    BEFORE,
    SPARE
};

/* Whether the value on top of the stack must come before the one below it. */
static bool top_comes_first(lua_State *L)
{
    if (lua_isnil(L, BEFORE))
        return lua_compare(L, -1, -2, LUA_OPLT);
    lua_pushvalue(L, BEFORE);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -4);
    lua_call(L, 2, 1);
    bool first = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return first;
}

static void merge_sort(lua_State *L, lua_Integer low, lua_Integer high)
{
    if (low >= high)
        return;
    lua_Integer middle = low + (high - low) / 2;
    merge_sort(L, low, middle);
    merge_sort(L, middle + 1, high);
    for (lua_Integer i = low; i <= middle; i++) {
        lua_geti(L, LIST, i);
        lua_rawseti(L, SPARE, i - low + 1);
    }
    for (lua_Integer left = low, right = middle + 1, out = low; left <= middle; out++) {
        lua_rawgeti(L, SPARE, left - low + 1);
        if (right <= high)
            lua_geti(L, LIST, right);
        if (right <= high && top_comes_first(L)) {
            right++;
        } else {
            lua_settop(L, SPARE + 1);
            left++;
        }
        lua_seti(L, LIST, out);
        lua_settop(L, SPARE);
    }
}

static int stable_sort(lua_State *L)
{
    luaL_checktype(L, LIST, LUA_TTABLE);
    if (!lua_isnoneornil(L, BEFORE))
        luaL_checktype(L, BEFORE, LUA_TFUNCTION);
    lua_settop(L, BEFORE);
    lua_newtable(L);
    merge_sort(L, 1, luaL_len(L, LIST));
    return 0;
}

void neap_open_order(lua_State *L)
{
    lua_register(L, "pairs", sorted_pairs);

    lua_newtable(L);
    lua_newtable(L);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_pushcclosure(L, sorted_next, 1);
    lua_setglobal(L, "next");

    lua_getglobal(L, "table");
    lua_pushcfunction(L, stable_sort);
    lua_setfield(L, -2, "sort");
    lua_pop(L, 1);
}
