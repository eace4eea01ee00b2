#include "members.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int compare_members(const void *left, const void *right)
{
    const neap_lua_member *a = left, *b = right;
    if (a->key[0] != b->key[0])
        return (uint8_t)a->key[0] - (uint8_t)b->key[0];
    int order = memcmp(a->key, b->key, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static void sort_members(neap_lua_member *members, size_t count)
{
    if (count > NEAP_FEW_MEMBERS) {
        qsort(members, count, sizeof *members, compare_members);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        neap_lua_member moved = members[i];
        size_t at = i;
        for (; at > 0 && compare_members(&members[at - 1], &moved) > 0; at--)
            members[at] = members[at - 1];
        members[at] = moved;
    }
}

bool neap_gather_members(neap_lua_member *members, size_t *count, size_t room, lua_State *L, int table)
{
    int top = lua_gettop(L), key = top + 1;
    bool tight = room > NEAP_FEW_MEMBERS;
    size_t found = 0;
    for (lua_pushnil(L); lua_next(L, table); found++, key += tight ? 1 : 2) {
        if (found == room || lua_type(L, key) != LUA_TSTRING) {
            lua_settop(L, top);
            return false;
        }
        members[found].key = lua_tolstring(L, key, &members[found].length);
        members[found].value = tight ? key : key + 1;
        if (tight)
            lua_insert(L, key);
        else
            lua_pushvalue(L, key); /* quicker, but takes a slot more */
    }
    sort_members(members, found);
    *count = found;
    return true;
}
