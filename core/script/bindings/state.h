/* What a new Lua state is filled with. */
#ifndef NEAP_SCRIPT_BINDINGS_STATE_H
#define NEAP_SCRIPT_BINDINGS_STATE_H

#include "script/sandbox/sandbox.h"

/** Opens a sandbox with a new state, which has the allowed globals and the module "neap". */
int neap_state_create(neap_sandbox **out, neap_region region, neap_error *err);
/** Makes `ctx`, with its methods. */
void neap_open_context(lua_State *L);

#endif
