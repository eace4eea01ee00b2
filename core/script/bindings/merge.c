/* neap.merge. It works on Lua's own tables, so that functions pass through and a policy can be merged too. */
#include "script/sandbox/convert.h"
#include "script/sandbox/library.h"

enum {
    FEW_KEYS = 24,
    POLL_EVERY = 64, /* values */
};

typedef struct merge {
    lua_State *L;
    size_t values, depth;
} merge;

static void enter(merge *m)
{
    if (++m->depth > NEAP_JSON_MAX_DEPTH)
        neap_raise(m->L, "a table contains itself, or is nested over %d deep", NEAP_JSON_MAX_DEPTH);
    luaL_checkstack(m->L, 2 * FEW_KEYS + LUA_MINSTACK, "too many nested tables");
}

static void count_value(merge *m)
{
    if (m->values % POLL_EVERY == 0)
        neap_sandbox_poll(neap_sandbox_of(m->L));
    if (++m->values > NEAP_MAX_VALUES)
        neap_raise(m->L, "the tables hold over %d values; a table counts each time that it appears",
                   NEAP_MAX_VALUES);
}

static bool is_list(lua_State *L, int table)
{
    return lua_rawlen(L, table) > 0 || neap_is_marked_list(L, table);
}

static bool is_empty(lua_State *L, int table)
{
    lua_pushnil(L);
    if (!lua_next(L, table))
        return true;
    lua_pop(L, 2);
    return false;
}

/* Pushes the `name` of a list's entry, or nil. */
static bool push_name(lua_State *L, int list, lua_Integer position)
{
    if (lua_rawgeti(L, list, position) == LUA_TTABLE) {
        lua_pushliteral(L, "name");
        lua_rawget(L, -2);
    } else {
        lua_pushnil(L);
    }
    lua_remove(L, -2);
    return lua_type(L, -1) == LUA_TSTRING;
}

static bool all_named(lua_State *L, int list)
{
    bool named = true;
    for (lua_Integer i = (lua_Integer)lua_rawlen(L, list); named && i > 0; i--) {
        named = push_name(L, list, i);
        lua_pop(L, 1);
    }
    return named;
}

static void push_copy(merge *m, int value, bool drop_nulls);

/* Sets the key and value on top of the stack in `copy`, and pops them. */
static void copy_entry(merge *m, int copy, int value, bool drop_nulls)
{
    lua_State *L = m->L;
    int type = lua_type(L, value);
    if (type == LUA_TTABLE) {
        push_copy(m, value, drop_nulls);
        lua_replace(L, value);
    } else if (type == LUA_TLIGHTUSERDATA && drop_nulls && neap_is_null(L, value) &&
               lua_type(L, value - 1) == LUA_TSTRING) {
        lua_pop(L, 2);
        return;
    } else {
        count_value(m);
    }
    lua_rawset(L, copy);
}

/* Counts the keys. The first FEW_KEYS stay on the stack with their values, and the last of those once more.
 */
static int gather_entries(lua_State *L, int table)
{
    int keys = 0;
    for (lua_pushnil(L); keys < FEW_KEYS && lua_next(L, table); keys++)
        lua_pushvalue(L, -2);
    if (keys < FEW_KEYS)
        return keys;
    for (lua_pushvalue(L, -1); lua_next(L, table); lua_pop(L, 1))
        keys++;
    return keys;
}

/* Pushes a deep copy. In what is laid over, a null means "absent" at any depth. */
static void push_copy(merge *m, int value, bool drop_nulls)
{
    lua_State *L = m->L;
    count_value(m);
    if (!lua_istable(L, value)) {
        lua_pushvalue(L, value);
        return;
    }
    enter(m);
    lua_pushnil(L);
    int copy = lua_gettop(L), length = (int)lua_rawlen(L, value), keys = gather_entries(L, value);
    lua_createtable(L, length, keys > length ? keys - length : 0); /* growing it key by key costs more */
    lua_replace(L, copy);
    int rest = copy + 2 * FEW_KEYS + 1;
    while (keys >= FEW_KEYS && lua_next(L, value)) {
        lua_pushvalue(L, rest);
        lua_insert(L, rest);
        copy_entry(m, copy, rest + 2, drop_nulls);
    }
    for (int i = keys < FEW_KEYS ? keys : FEW_KEYS; i > 0; i--)
        copy_entry(m, copy, copy + 2 * i, drop_nulls);
    if (lua_getmetatable(L, value))
        lua_setmetatable(L, copy);
    m->depth--;
}

static void lay_over(merge *m, int over);

static void merge_members(merge *m, int target, int over)
{
    lua_State *L = m->L;
    for (lua_pushnil(L); lua_next(L, over); lua_pop(L, 1)) {
        int value = lua_gettop(L);
        lua_pushvalue(L, value - 1);
        if (neap_is_null(L, value)) {
            lua_pushnil(L);
        } else {
            lua_pushvalue(L, value - 1);
            lua_rawget(L, target);
            lay_over(m, value);
        }
        lua_rawset(L, target);
    }
}

/* Each name of the target is matched once, so that entries that share one, as volumeMounts may, all stay. */
static void merge_entries(merge *m, int target, int over)
{
    lua_State *L = m->L;
    lua_Integer length = (lua_Integer)lua_rawlen(L, target), count = (lua_Integer)lua_rawlen(L, over);
    lua_newtable(L);
    int positions = lua_gettop(L);
    for (lua_Integer i = length; i > 0; i--) {
        push_name(L, target, i);
        lua_pushinteger(L, i);
        lua_rawset(L, positions);
    }
    for (lua_Integer i = 1; i <= count; i++) {
        push_name(L, over, i);
        lua_pushvalue(L, -1);
        lua_Integer position = lua_rawget(L, positions) == LUA_TNIL ? ++length : lua_tointeger(L, -1);
        lua_pop(L, 1);
        lua_pushnil(L);
        lua_rawset(L, positions);
        lua_rawgeti(L, over, i);
        lua_rawgeti(L, target, position);
        lay_over(m, positions + 1);
        lua_rawseti(L, target, position);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

/* Lays the value at `over` on the one on top of the stack, which is ours to change or to replace. */
static void lay_over(merge *m, int over)
{
    lua_State *L = m->L;
    int target = lua_gettop(L);
    bool tables = lua_istable(L, target) && lua_istable(L, over);
    enter(m);
    if (tables && !is_list(L, target) && !is_list(L, over)) {
        count_value(m);
        merge_members(m, target, over);
    } else if (tables && is_list(L, target) && (is_list(L, over) || is_empty(L, over)) &&
               all_named(L, target) && all_named(L, over)) {
        count_value(m);
        merge_entries(m, target, over);
    } else {
        push_copy(m, over, true);
        lua_replace(L, target);
    }
    m->depth--;
}

int neap_lua_merge(lua_State *L)
{
    merge m = {.L = L};
    int count = lua_gettop(L);
    for (int i = 1; i <= count; i++)
        if (!lua_istable(L, i) && !lua_isnil(L, i))
            neap_raise(L, "argument %d must be a table or nil, not %s", i, luaL_typename(L, i));
    if (lua_istable(L, 1))
        push_copy(&m, 1, false);
    else
        lua_newtable(L);
    for (int i = 2; i <= count; i++)
        if (lua_istable(L, i))
            lay_over(&m, i);
    return 1;
}
