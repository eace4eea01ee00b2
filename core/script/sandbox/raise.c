/* Reporting misuse to a script. */
#include "sandbox.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void neap_raise(lua_State *L, const char *format, ...)
{
    char message[2 * NEAP_MAX_MESSAGE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    lua_settop(L, 0);
    lua_pushstring(L, message);
    lua_error(L);
    abort(); /* lua_error does not return, but is not declared so */
}

void neap_raise_if(lua_State *L, int rc, const neap_error *err)
{
    if (rc < 0)
        neap_raise(L, "%s", err->message);
}

const char *neap_string_argument(lua_State *L, int index, const char *what, size_t *length)
{
    if (lua_type(L, index) != LUA_TSTRING)
        neap_raise(L, "%s must be a string, not %s", what,
                   lua_isnone(L, index) ? "nil" : luaL_typename(L, index));
    size_t size = 0;
    const char *text = lua_tolstring(L, index, &size);
    if (length)
        *length = size;
    else if (strlen(text) != size)
        neap_raise(L, "%s must not hold a NUL", what);
    return text;
}
