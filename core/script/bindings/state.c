#include "state.h"

#include "crypto.h"
#include "pass.h"
#include "script/sandbox/library.h"

static int fill(lua_State *L)
{
    neap_open_globals(L);
    neap_push_helpers(L);
    neap_open_crypto(L);
    neap_preload(L, "neap");
    return 0;
}

int neap_state_create(neap_sandbox **out, neap_region region, neap_error *err)
{
    if (neap_sandbox_open(out, region, NULL, err) < 0)
        return NEAP_ERROR;
    if (neap_sandbox_run(*out, fill, NULL) == NEAP_OK)
        return NEAP_OK;
    neap_fail(err, NEAP_ERROR, "cannot start Lua: %s", (*out)->message);
    neap_sandbox_close(*out);
    *out = NULL;
    return NEAP_ERROR;
}

void neap_open_context(lua_State *L)
{
    lua_createtable(L, 0, 8);
    lua_newtable(L);
    lua_newtable(L);
    neap_bind(L, neap_read_methods);
    neap_bind(L, neap_probe_methods);
    neap_bind(L, neap_act_methods);
    neap_bind(L, neap_report_methods);
    neap_bind(L, neap_time_methods);
    neap_bind(L, neap_forecast_methods);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, NEAP_CONTEXT_TABLE);
}
