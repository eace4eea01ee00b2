#include "base/json/node.h"
#include "base/utf8.h"
#include "convert.h"
#include "members.h"

#include <neap/text.h>

#include <math.h>
#include <string.h>

typedef struct conversion {
    lua_State *L;
    neap_sandbox *sandbox;
    neap_arena *arena;
    neap_error *err;
    bool declaration;
    bool (*unread)(const neap_path *path); /* tables that are left empty, or NULL */
    size_t values, depth;
    const void *open[NEAP_JSON_MAX_DEPTH]; /* the tables that lead to the current value */
} conversion;

typedef struct census {
    size_t names, positions, others;
} census;

static int convert(cJSON **out, conversion *c, int index, const neap_path *path);

static census count_keys(lua_State *L, int table)
{
    census keys = {0};
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        if (lua_type(L, -2) == LUA_TSTRING)
            keys.names++;
        else if (lua_isinteger(L, -2))
            keys.positions++;
        else
            keys.others++;
    }
    return keys;
}

static int convert_list(cJSON **out, conversion *c, int table, size_t length, const neap_path *path)
{
    *out = neap_json_array(c->arena);
    for (size_t i = 1; i <= length; i++) {
        if (lua_rawgeti(c->L, table, (lua_Integer)i) == LUA_TNIL)
            return neap_fail_at(
                c->err, NEAP_PATH_AT(path, i),
                "is nil: a list must run from 1 without gaps, and a map's keys must be strings");
        cJSON *item = NULL;
        if (convert(&item, c, lua_gettop(c->L), NEAP_PATH_AT(path, i)) < 0)
            return NEAP_EINVALID;
        neap_json_push(*out, item);
        lua_pop(c->L, 1);
    }
    return NEAP_OK;
}

static int convert_member(cJSON *object, conversion *c, const neap_lua_member *entry, const neap_path *path)
{
    const char *key = entry->key, *end = key + entry->length;
    if (neap_skip_plain_ascii(key, end) == end)
        key = neap_arena_strndup(c->arena, key, entry->length);
    else if (neap_utf8_valid(key, entry->length))
        key = neap_json_bytes(c->arena, key, entry->length)->valuestring;
    else
        return neap_fail_at(c->err, path, "has a key that is not valid UTF-8");
    cJSON *value = NULL;
    if (convert(&value, c, entry->value, NEAP_PATH(path, key)) < 0 || !value)
        return NEAP_EINVALID;
    value->string = (char *)key;
    neap_json_link(object, value);
    return NEAP_OK;
}

/* The members are sorted, so the same fault is always the one reported. */
static int convert_object(cJSON **out, conversion *c, const neap_lua_member *members, size_t count,
                          const neap_path *path)
{
    *out = neap_json_object(c->arena);
    for (size_t i = 0; i < count; i++)
        if (convert_member(*out, c, &members[i], path) < 0)
            return NEAP_EINVALID;
    return NEAP_OK;
}

static int too_large(conversion *c, const neap_path *path)
{
    while (path && path->up)
        path = path->up;
    return neap_fail_at(c->err, path, "holds over %d values; a table counts each time that it appears",
                        NEAP_MAX_VALUES);
}

/* Anything but a map of a few names, which is what most tables are. */
static int convert_counted(cJSON **out, conversion *c, int table, const neap_path *path)
{
    census keys = count_keys(c->L, table);
    if (keys.others)
        return neap_fail_at(c->err, path, "has a key that is neither a string nor an integer");
    if (keys.names && keys.positions)
        return neap_fail_at(c->err, path, "mixes list entries and named keys");
    if (keys.positions || (!keys.names && neap_is_marked_list(c->L, table)))
        return convert_list(out, c, table, keys.positions, path);
    if (!lua_checkstack(c->L, (int)keys.names + NEAP_FEW_MEMBERS + LUA_MINSTACK))
        return too_large(c, path);
    neap_lua_member *members = NEAP_NEW(&c->sandbox->scratch, neap_lua_member, keys.names);
    neap_gather_members(members, &keys.names, keys.names, c->L, table);
    return convert_object(out, c, members, keys.names, path);
}

static int convert_table(cJSON **out, conversion *c, int table, const neap_path *path)
{
    const void *identity = lua_topointer(c->L, table);
    for (size_t i = 0; i < c->depth; i++)
        if (c->open[i] == identity)
            return neap_fail_at(c->err, path, "is a table that contains itself");
    if (c->depth == NEAP_JSON_MAX_DEPTH)
        return neap_fail_at(c->err, path, "is nested over %d deep", NEAP_JSON_MAX_DEPTH);
    if (!lua_checkstack(c->L, 2 * NEAP_FEW_MEMBERS + LUA_MINSTACK))
        return too_large(c, path);
    neap_lua_member few[NEAP_FEW_MEMBERS];
    size_t count = 0;
    int top = lua_gettop(c->L);
    c->open[c->depth++] = identity;
    int rc = neap_gather_members(few, &count, NEAP_FEW_MEMBERS, c->L, table) && count > 0
                 ? convert_object(out, c, few, count, path)
                 : convert_counted(out, c, table, path);
    c->depth--;
    lua_settop(c->L, top);
    return rc;
}

static int convert_number(cJSON **out, conversion *c, int index, const neap_path *path)
{
    lua_Number number = lua_tonumber(c->L, index);
    if (!isfinite(number))
        return neap_fail_at(c->err, path, "is %s, which JSON cannot hold",
                            isnan(number) ? "NaN" : "infinite");
    *out = lua_isinteger(c->L, index) ? neap_json_integer(c->arena, lua_tointeger(c->L, index))
                                      : neap_json_number(c->arena, number);
    return NEAP_OK;
}

static int convert_string(cJSON **out, conversion *c, int index, const neap_path *path)
{
    size_t length = 0;
    const char *bytes = lua_tolstring(c->L, index, &length);
    *out = neap_json_verbatim(c->arena, bytes, length);
    if (*out)
        return NEAP_OK;
    if (!neap_utf8_valid(bytes, length))
        return neap_fail_at(c->err, path, "is not valid UTF-8: binary data needs neap.base64.encode");
    *out = neap_json_bytes(c->arena, bytes, length);
    return NEAP_OK;
}

/* Whether the path is components.NAME.hooks. */
static bool is_hooks(const neap_path *path)
{
    return path && neap_same(path->key, "hooks") && path->up && path->up->up && !path->up->up->up &&
           neap_same(path->up->up->key, "components");
}

/* Whether the path leads deeper into a probe's Pod than its names and its address lie. */
static bool is_pod_detail(const neap_path *path)
{
    const neap_path *part = path ? path->up : NULL;
    return part && part->up && neap_same(part->up->key, "pod") &&
           (neap_same(part->key, "metadata") || neap_same(part->key, "spec") ||
            neap_same(part->key, "status"));
}

static int convert(cJSON **out, conversion *c, int index, const neap_path *path)
{
    neap_sandbox_poll(c->sandbox);
    if (++c->values > NEAP_MAX_VALUES)
        return too_large(c, path);
    int type = lua_type(c->L, index);
    if (type == LUA_TSTRING)
        return convert_string(out, c, index, path);
    if (type == LUA_TNUMBER)
        return convert_number(out, c, index, path);
    if (type == LUA_TTABLE && !(c->unread && c->unread(path)))
        return convert_table(out, c, index, path);
    if (type == LUA_TTABLE) {
        *out = neap_json_object(c->arena);
    } else if (type == LUA_TBOOLEAN) {
        *out = neap_json_bool(c->arena, lua_toboolean(c->L, index));
    } else if (lua_isnoneornil(c->L, index) || neap_is_null(c->L, index)) {
        *out = neap_json_null(c->arena);
    } else if (type == LUA_TFUNCTION && c->declaration) {
        *out = neap_json_null(c->arena);
        (*out)->type = cJSON_Raw;
    } else {
        return neap_fail_at(c->err, path, "is a %s, which JSON cannot hold", lua_typename(c->L, type));
    }
    return NEAP_OK;
}

static int start(cJSON **out, conversion *c, int index, const neap_path *path)
{
    c->sandbox = neap_sandbox_of(c->L);
    int top = lua_gettop(c->L);
    int rc = convert(out, c, lua_absindex(c->L, index), path);
    lua_settop(c->L, top);
    return rc;
}

int neap_try_json(cJSON **out, lua_State *L, int index, const neap_path *path, neap_arena *arena,
                  neap_error *err)
{
    return start(out, &(conversion){.L = L, .arena = arena, .err = err}, index, path);
}

cJSON *neap_to_json(lua_State *L, int index, const char *what, neap_arena *arena)
{
    neap_error err;
    cJSON *json = NULL;
    neap_raise_if(L, neap_try_json(&json, L, index, what ? NEAP_PATH(NULL, what) : NULL, arena, &err), &err);
    return json;
}

cJSON *neap_probe_to_json(lua_State *L, int index, const neap_path *path, neap_arena *arena)
{
    neap_error err;
    cJSON *json = NULL;
    conversion c = {.L = L, .arena = arena, .err = &err, .unread = is_pod_detail};
    neap_raise_if(L, start(&json, &c, index, path), &err);
    return json;
}

int neap_declaration_to_json(cJSON **out, lua_State *L, int index, neap_arena *arena, neap_error *err)
{
    conversion c = {.L = L, .arena = arena, .err = err, .declaration = true, .unread = is_hooks};
    return start(out, &c, index, NULL);
}
