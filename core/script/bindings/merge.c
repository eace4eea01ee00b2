/* neap.merge. It works on Lua's own tables, so that functions pass through and a policy can be merged too. */
#include "script/sandbox/convert.h"
#include "script/sandbox/library.h"

typedef struct merge {
    lua_State *L;
    size_t values, depth;
} merge;

static void enter(merge *m)
{
    if (++m->depth > NEAP_JSON_MAX_DEPTH)
        neap_raise(m->L, "a table contains itself, or is nested over %d deep", NEAP_JSON_MAX_DEPTH);
    luaL_checkstack(m->L, LUA_MINSTACK, "too many nested tables");
}

static void count_value(merge *m)
{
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

/* Growing a table key by key costs more than counting them first. */
static void push_table_like(lua_State *L, int table)
{
    int length = (int)lua_rawlen(L, table), keys = 0;
    if (length == 0)
        for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
            keys++;
    lua_createtable(L, length, keys);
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
    push_table_like(L, value);
    int copy = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, value); lua_pop(L, 1)) {
        if (drop_nulls && neap_is_null(L, -1) && lua_type(L, -2) == LUA_TSTRING)
            continue;
        lua_pushvalue(L, -2);
        push_copy(m, copy + 2, drop_nulls);
        lua_rawset(L, copy);
    }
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
