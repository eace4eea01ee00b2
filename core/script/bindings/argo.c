#include "argo.h"

#include <limits.h>
#include <string.h>
#include <time.h>

/* Local time is UTC here, so that a verdict does not depend on where neap runs. */

static time_t now_of(lua_State *L)
{
    return *(const time_t *)neap_sandbox_of(L)->host;
}

/* Scripts pass the pieces of a timestamp as they matched them, so strings count as numbers. */
static int date_field(lua_State *L, const char *key, int otherwise)
{
    lua_pushstring(L, key);
    if (lua_rawget(L, 1) == LUA_TNIL && otherwise >= 0)
        return otherwise;
    int is_number = 0;
    lua_Number value = lua_tonumberx(L, -1, &is_number);
    if (!is_number || !(value > INT_MIN / 2.0 && value < INT_MAX / 2.0))
        neap_raise(L, "the date's %s must be a number", key);
    return (int)value;
}

static int os_time(lua_State *L)
{
    if (lua_isnoneornil(L, 1)) {
        lua_pushinteger(L, now_of(L));
        return 1;
    }
    if (!lua_istable(L, 1))
        neap_raise(L, "the date must be a table, not %s", luaL_typename(L, 1));
    struct tm date = {0};
    date.tm_year = date_field(L, "year", -1) - 1900;
    date.tm_mon = date_field(L, "month", -1) - 1;
    date.tm_mday = date_field(L, "day", -1);
    date.tm_hour = date_field(L, "hour", 12);
    date.tm_min = date_field(L, "min", 0);
    date.tm_sec = date_field(L, "sec", 0);
    lua_pushinteger(L, timegm(&date));
    return 1;
}

static void push_date_table(lua_State *L, const struct tm *date)
{
    const struct {
        const char *key;
        lua_Integer value;
    } fields[] = {
        {"year", date->tm_year + 1900LL}, {"month", date->tm_mon + 1}, {"day", date->tm_mday},
        {"hour", date->tm_hour},          {"min", date->tm_min},       {"sec", date->tm_sec},
        {"wday", date->tm_wday + 1},      {"yday", date->tm_yday + 1},
    };
    lua_newtable(L);
    for (size_t i = 0; i < NEAP_COUNT(fields); i++) {
        lua_pushinteger(L, fields[i].value);
        lua_setfield(L, -2, fields[i].key);
    }
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "isdst");
}

static int os_date(lua_State *L)
{
    const char *format = lua_isnoneornil(L, 1) ? "%c" : neap_string_argument(L, 1, "the format", NULL);
    format += format[0] == '!';
    lua_Number seconds = lua_isnoneornil(L, 2) ? (lua_Number)now_of(L) : lua_tonumber(L, 2);
    time_t when = seconds > -1e15 && seconds < 1e15 ? (time_t)seconds : 0;
    struct tm date;
    if (!(lua_isnoneornil(L, 2) || lua_isnumber(L, 2)) || !gmtime_r(&when, &date))
        neap_raise(L, "the time must be a number of seconds");
    char text[1024];
    if (strcmp(format, "*t") == 0)
        push_date_table(L, &date);
    else
        lua_pushlstring(L, text, strftime(text, sizeof text, format, &date));
    return 1;
}

static int getn(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_pushinteger(L, luaL_len(L, 1));
    return 1;
}

/* Only the libraries that are globals already. */
static int require(lua_State *L)
{
    const char *name = luaL_checkstring(L, 1);
    if (lua_getglobal(L, name) != LUA_TTABLE)
        return luaL_error(L, "require: a health script has no module \"%s\"", name);
    return 1;
}

int neap_open_argo(lua_State *L)
{
    static const neap_binding os[] = {{"os.time", os_time}, {"os.date", os_date}, {0}};
    lua_newtable(L);
    neap_bind(L, os);
    lua_setglobal(L, "os");
    lua_getglobal(L, "table");
    lua_pushcfunction(L, getn);
    lua_setfield(L, -2, "getn");
    lua_getfield(L, -1, "unpack");
    lua_setglobal(L, "unpack");
    lua_register(L, "require", require);
    return 0;
}
