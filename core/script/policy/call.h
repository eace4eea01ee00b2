/* For the files beside script.c that call further functions of a policy. */
#ifndef NEAP_SCRIPT_POLICY_CALL_H
#define NEAP_SCRIPT_POLICY_CALL_H

#include "script/sandbox/sandbox.h"

#include <neap/script.h>

/** Runs `body` in the script's sandbox. It masks the effects and the error, and leaves the current component.
 */
int neap_script_call(neap_script *script, lua_CFunction body, void *arg, neap_error *err);
/** Pushes `ctx`, made ready for a call of the current component. */
void neap_script_push_context(lua_State *L, const neap_script *script, bool held);

#endif
