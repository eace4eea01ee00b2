/* What Argo CD's health scripts, which are written for Lua 5.1, expect beyond our usual globals. */
#ifndef NEAP_SCRIPT_BINDINGS_ARGO_H
#define NEAP_SCRIPT_BINDINGS_ARGO_H

#include "script/sandbox/sandbox.h"

/** Adds them. While scripts run, the sandbox's `host` must point to the time, as a time_t. */
int neap_open_argo(lua_State *L);

#endif
