#include "convert.h"

#include <neap/text.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_MEMBERS = 16
};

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

typedef struct member {
    const char *key;
    size_t length;
    int value; /* its place on the Lua stack */
} member;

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

static int compare_members(const void *left, const void *right)
{
    const member *a = left, *b = right;
    if (a->key[0] != b->key[0])
        return (uint8_t)a->key[0] - (uint8_t)b->key[0];
    int order = memcmp(a->key, b->key, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static void sort_members(member *members, size_t count)
{
    if (count > FEW_MEMBERS) {
        qsort(members, count, sizeof *members, compare_members);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        member moved = members[i];
        size_t at = i;
        for (; at > 0 && compare_members(&members[at - 1], &moved) > 0; at--)
            members[at] = members[at - 1];
        members[at] = moved;
    }
}

/* Leaves the values on the stack, and returns how many they are. */
static size_t gather_members(member *members, lua_State *L, int table)
{
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); count++) {
        members[count].key = lua_tolstring(L, -2, &members[count].length);
        lua_insert(L, -2);
        members[count].value = lua_gettop(L) - 1;
    }
    return count;
}

static int convert_member(cJSON *object, conversion *c, const member *entry, const neap_path *path)
{
    if (!neap_utf8_valid(entry->key, entry->length))
        return neap_fail_at(c->err, path, "has a key that is not valid UTF-8");
    const char *key = entry->key;
    if (strlen(key) != entry->length)
        key = neap_json_bytes(c->arena, key, entry->length)->valuestring;
    cJSON *value = NULL;
    if (convert(&value, c, entry->value, NEAP_PATH(path, key)) < 0)
        return NEAP_EINVALID;
    neap_json_add(c->arena, object, key, value);
    return NEAP_OK;
}

static int convert_object(cJSON **out, conversion *c, int table, size_t count, const neap_path *path)
{
    member few[FEW_MEMBERS];
    member *members = count <= FEW_MEMBERS ? few : NEAP_NEW(&c->sandbox->scratch, member, count);
    int top = lua_gettop(c->L);
    count = gather_members(members, c->L, table);
    sort_members(members, count); /* first, so that the same fault is always the one reported */
    *out = neap_json_object(c->arena);
    for (size_t i = 0; i < count; i++)
        if (convert_member(*out, c, &members[i], path) < 0)
            return NEAP_EINVALID;
    lua_settop(c->L, top);
    return NEAP_OK;
}

static int too_large(conversion *c, const neap_path *path)
{
    while (path && path->up)
        path = path->up;
    return neap_fail_at(c->err, path, "holds over %d values; a table counts each time that it appears",
                        NEAP_MAX_VALUES);
}

static int convert_table(cJSON **out, conversion *c, int table, const neap_path *path)
{
    const void *identity = lua_topointer(c->L, table);
    for (size_t i = 0; i < c->depth; i++)
        if (c->open[i] == identity)
            return neap_fail_at(c->err, path, "is a table that contains itself");
    if (c->depth == NEAP_JSON_MAX_DEPTH)
        return neap_fail_at(c->err, path, "is nested over %d deep", NEAP_JSON_MAX_DEPTH);
    census keys = count_keys(c->L, table);
    if (keys.others)
        return neap_fail_at(c->err, path, "has a key that is neither a string nor an integer");
    if (keys.names && keys.positions)
        return neap_fail_at(c->err, path, "mixes list entries and named keys");
    if (!lua_checkstack(c->L, (int)keys.names + LUA_MINSTACK))
        return too_large(c, path);
    c->open[c->depth++] = identity;
    int rc = keys.positions || (!keys.names && neap_is_marked_list(c->L, table))
                 ? convert_list(out, c, table, keys.positions, path)
                 : convert_object(out, c, table, keys.names, path);
    c->depth--;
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
