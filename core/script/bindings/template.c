/* neap.template. Like neap.merge, it works on Lua's own tables. */
#include "script/sandbox/convert.h"
#include "script/sandbox/library.h"

#include <neap/text.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ESCAPE_HINT "; write $${ for a literal ${"

enum {
    VALUE = 1,
    VARIABLES,
    SHOWN = 60,      /* bytes of a name in a message */
    SUGGESTED = 256, /* keys that are compared with an unknown name */
};

typedef struct filler {
    lua_State *L;
    size_t values, depth;
} filler;

/* One `${name}`. */
typedef struct blank {
    const neap_path *path; /* of its string */
    const char *text, *text_end;
    const char *name;
    size_t length;
} blank;

static _Noreturn void complain(const filler *f, const blank *b, const char *cause)
{
    neap_arena *scratch = &neap_sandbox_of(f->L)->scratch;
    size_t line = 1;
    for (const char *c = b->text; c < b->name; c++)
        line += *c == '\n';
    bool has_lines = !b->path || memchr(b->text, '\n', (size_t)(b->text_end - b->text));
    const char *place = has_lines ? neap_arena_printf(scratch, " on line %zu", line) : "";
    neap_error err;
    neap_fail_at(&err, b->path, "has ${%.*s%s%s, %s", (int)(b->length < SHOWN ? b->length : SHOWN), b->name,
                 b->name[b->length] == '}' ? "}" : "", place, cause);
    neap_raise(f->L, "%s", err.message);
}

static size_t name_length(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("_-.", name[length])))
        length++;
    return length;
}

/* `at` is the dollar. */
static void read_blank(const filler *f, blank *b, const char *at)
{
    b->name = at + 2;
    b->length = name_length(b->name);
    if (b->length > 0 && b->name[b->length] == '}')
        return;
    b->length = strcspn(b->name, "}\n");
    complain(f, b, "which is no name such as ${a.b}" ESCAPE_HINT);
}

static _Noreturn void complain_unknown(const filler *f, const blank *b, const char *part, size_t length)
{
    lua_State *L = f->L;
    neap_arena *scratch = &neap_sandbox_of(L)->scratch;
    const char *known[SUGGESTED];
    size_t count = 0;
    if (lua_istable(L, -1))
        neap_push_iterator(L, -1);
    for (; lua_isfunction(L, -1) && count < NEAP_COUNT(known); lua_pop(L, 1)) {
        lua_pushvalue(L, -1);
        lua_call(L, 0, 1);
        if (lua_isnil(L, -1))
            break;
        if (lua_type(L, -1) == LUA_TSTRING)
            known[count++] = lua_tostring(L, -1);
    }
    const char *meant = neap_suggest(neap_arena_strndup(scratch, part, length), known, count);
    const char *hint = meant             ? neap_arena_printf(scratch, "; did you mean \"%s\"?", meant)
                       : part == b->name ? ESCAPE_HINT
                                         : "";
    complain(f, b, neap_arena_printf(scratch, "which is an unknown name%s", hint));
}

/* Pushes a member of the table on top of the stack. A number is a place in a list, unless it is a key. */
static int push_member(lua_State *L, const char *part, size_t length)
{
    lua_pushlstring(L, part, length);
    int type = lua_rawget(L, -2);
    if (type != LUA_TNIL || length == 0 || strspn(part, "0123456789") != length)
        return type;
    lua_pop(L, 1);
    return lua_rawgeti(L, -1, strtoll(part, NULL, 10));
}

static void push_variable(const filler *f, const blank *b)
{
    lua_State *L = f->L;
    lua_pushvalue(L, VARIABLES);
    for (const char *part = b->name; part <= b->name + b->length; part++) {
        size_t length = strcspn(part, ".}");
        if (!lua_istable(L, -1))
            complain(f, b, "which is an unknown name");
        if (push_member(L, part, length) == LUA_TNIL) {
            lua_pop(L, 1);
            complain_unknown(f, b, part, length);
        }
        lua_remove(L, -2);
        part += length;
    }
}

/* Turns the variable on top of the stack into its text, as JSON would write it. */
static void make_text(const filler *f, const blank *b)
{
    lua_State *L = f->L;
    neap_arena *scratch = &neap_sandbox_of(L)->scratch;
    int type = lua_type(L, -1);
    if (type == LUA_TSTRING)
        return;
    if (type != LUA_TNUMBER && type != LUA_TBOOLEAN)
        complain(f, b,
                 neap_arena_printf(scratch, "which is %s%s, and so must stand alone",
                                   neap_is_null(L, -1) ? "" : "a ",
                                   neap_is_null(L, -1) ? "null" : luaL_typename(L, -1)));
    const char *name = neap_arena_printf(scratch, "${%.*s}", (int)b->length, b->name);
    lua_pushstring(
        L, neap_json_text(scratch, neap_to_json(L, lua_gettop(L), name, scratch), NEAP_JSON_CANONICAL));
    lua_remove(L, -2);
}

static void push_text(const filler *f, blank *b)
{
    luaL_Buffer out;
    luaL_buffinit(f->L, &out);
    const char *at = b->text;
    for (const char *open; (open = memmem(at, (size_t)(b->text_end - at), "${", 2));) {
        neap_sandbox_poll(neap_sandbox_of(f->L));
        luaL_addlstring(&out, at, (size_t)(open - at));
        if (open > at && open[-1] == '$') {
            luaL_addchar(&out, '{');
            at = open + 2;
            continue;
        }
        read_blank(f, b, open);
        push_variable(f, b);
        make_text(f, b);
        luaL_addvalue(&out);
        at = b->name + b->length + 1;
    }
    luaL_addlstring(&out, at, (size_t)(b->text_end - at));
    luaL_pushresult(&out);
}

static void push_copy(filler *f, int value, const neap_path *path, bool fills);

static void push_string(filler *f, int string, const neap_path *path, bool is_key)
{
    lua_State *L = f->L;
    size_t length = 0;
    const char *text = lua_tolstring(L, string, &length);
    blank b = {path, text, text + length};
    if (!memchr(text, '$', length)) {
        lua_pushvalue(L, string);
    } else if (!is_key && neap_has_prefix(text, "${") && name_length(text + 2) + 3 == length) {
        read_blank(f, &b, text);
        push_variable(f, &b);
        push_copy(f, lua_gettop(L), path, false);
        lua_remove(L, -2);
    } else {
        push_text(f, &b);
    }
}

/* Copies the key and the value on top of the stack into `target`. */
static void copy_member(filler *f, int target, const neap_path *above, bool fills)
{
    lua_State *L = f->L;
    int key = lua_gettop(L) - 1;
    bool named = lua_type(L, key) == LUA_TSTRING;
    const neap_path path = {above, named ? lua_tostring(L, key) : NULL,
                            named ? 0 : (size_t)lua_tointeger(L, key)};
    if (named && fills)
        push_string(f, key, &path, true);
    else
        lua_pushvalue(L, key);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, target) != LUA_TNIL) {
        neap_error err;
        neap_raise_if(L, neap_fail_at(&err, &path, "is the same key as another, once it is filled in"), &err);
    }
    lua_pop(L, 1);
    push_copy(f, key + 1, &path, fills);
    lua_rawset(L, target);
}

/* In the order of `pairs`, so that of two mistakes the same one is always reported. */
static void push_table(filler *f, int table, const neap_path *path, bool fills)
{
    lua_State *L = f->L;
    if (++f->depth > NEAP_JSON_MAX_DEPTH)
        neap_raise(L, "a table contains itself, or is nested over %d deep", NEAP_JSON_MAX_DEPTH);
    luaL_checkstack(L, LUA_MINSTACK, "too many nested tables");
    lua_newtable(L);
    int target = lua_gettop(L);
    if (neap_is_marked_list(L, table))
        neap_mark_list(L, target);
    for (neap_push_iterator(L, table);; lua_pop(L, 2)) {
        lua_pushvalue(L, target + 1);
        lua_call(L, 0, 2);
        if (lua_isnil(L, -2))
            break;
        copy_member(f, target, path, fills);
    }
    lua_settop(L, target);
    f->depth--;
}

/* What has been filled in is copied with `fills` false, and so stays data. */
static void push_copy(filler *f, int value, const neap_path *path, bool fills)
{
    neap_sandbox_poll(neap_sandbox_of(f->L));
    if (++f->values > NEAP_MAX_VALUES)
        neap_raise(f->L, "the result would hold over %d values", NEAP_MAX_VALUES);
    if (lua_istable(f->L, value))
        push_table(f, value, path, fills);
    else if (fills && lua_type(f->L, value) == LUA_TSTRING)
        push_string(f, value, path, false);
    else
        lua_pushvalue(f->L, value);
}

int neap_lua_template(lua_State *L)
{
    lua_settop(L, VARIABLES);
    if (lua_isnil(L, VALUE))
        neap_raise(L, "the value must be a string or a table, not nil");
    if (!lua_istable(L, VARIABLES))
        neap_raise(L, "the variables must be a table, not %s", luaL_typename(L, VARIABLES));
    push_copy(&(filler){.L = L}, VALUE, NULL, true);
    return 1;
}
