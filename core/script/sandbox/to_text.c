/* Canonical JSON straight from Lua's tables. A member's Pod is hashed twice in each pass, and needs no tree.
 */
#include "base/json/print.h"
#include "convert.h"
#include "members.h"

#include <inttypes.h>

enum {
    DEEPEST = 32
};

typedef struct writer {
    lua_State *L;
    neap_buf *out;
} writer;

static bool write_value(const writer *w, int index, int depth);

static bool write_members(const writer *w, const neap_lua_member *members, size_t count, int depth)
{
    neap_buf_putc(w->out, '{');
    for (size_t i = 0; i < count; i++) {
        if (!neap_json_print_bytes(w->out, members[i].key, members[i].length, ':') ||
            !write_value(w, members[i].value, depth))
            return false;
    }
    w->out->length -= count > 0;
    neap_buf_add(w->out, "},", 2);
    return true;
}

static bool write_list(const writer *w, int table, int depth)
{
    lua_State *L = w->L;
    int key = lua_gettop(L) + 1;
    lua_Integer count = 0;
    neap_buf_putc(w->out, '[');
    for (lua_pushnil(L); lua_next(L, table); lua_settop(L, key)) {
        if (!lua_isinteger(L, key) || lua_tointeger(L, key) != ++count || !write_value(w, key + 1, depth))
            return false;
    }
    w->out->length -= count > 0;
    neap_buf_add(w->out, "],", 2);
    return true;
}

static bool write_table(const writer *w, int table, int depth)
{
    lua_State *L = w->L;
    neap_lua_member members[NEAP_FEW_MEMBERS];
    size_t count = 0;
    int top = lua_gettop(L);
    if (depth > DEEPEST || !lua_checkstack(L, 2 * NEAP_FEW_MEMBERS + LUA_MINSTACK))
        return false;
    bool named = neap_gather_members(members, &count, NEAP_FEW_MEMBERS, L, table) &&
                 (count > 0 || !neap_is_marked_list(L, table));
    bool written = named ? write_members(w, members, count, depth) : write_list(w, table, depth);
    lua_settop(L, top);
    return written;
}

/* Each value is followed by a comma, which the end of its container takes back. */
static bool write_value(const writer *w, int index, int depth)
{
    lua_State *L = w->L;
    int type = lua_type(L, index);
    size_t length = 0;
    if (w->out->length > NEAP_MAX_VALUES) /* so it is within every limit */
        return false;
    if (type == LUA_TTABLE)
        return write_table(w, index, depth + 1);
    if (type == LUA_TSTRING) {
        const char *bytes = lua_tolstring(L, index, &length);
        return length <= NEAP_MAX_VALUES && neap_json_print_bytes(w->out, bytes, length, ',');
    }
    if (type == LUA_TBOOLEAN)
        neap_buf_puts(w->out, lua_toboolean(L, index) ? "true," : "false,");
    else if (lua_isinteger(L, index))
        neap_buf_printf(w->out, "%" PRId64 ",", (int64_t)lua_tointeger(L, index));
    else
        return false;
    return true;
}

bool neap_plain_to_text(neap_buf *out, lua_State *L, int index)
{
    bool written = write_value(&(writer){L, out}, index, 0);
    neap_buf_truncate(out, written ? out->length - 1 : 0);
    return written;
}
