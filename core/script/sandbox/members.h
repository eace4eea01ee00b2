/* A table's named members, in the order in which JSON has them. */
#ifndef NEAP_SCRIPT_SANDBOX_MEMBERS_H
#define NEAP_SCRIPT_SANDBOX_MEMBERS_H

#include <lua.h>
#include <stdbool.h>

#define NEAP_FEW_MEMBERS 24

typedef struct neap_lua_member {
    const char *key;
    size_t length;
    int value; /* its place on the Lua stack */
} neap_lua_member;

/**
 * Leaves the values on the stack, which needs `room` + NEAP_FEW_MEMBERS + 2 free slots. False, with nothing
 * left there, if there are over `room` members or a key is no string.
 */
bool neap_gather_members(neap_lua_member *members, size_t *count, size_t room, lua_State *L, int table);

#endif
