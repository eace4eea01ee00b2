/* What every script finds in its state. */
#ifndef NEAP_SCRIPT_SANDBOX_LIBRARY_H
#define NEAP_SCRIPT_SANDBOX_LIBRARY_H

#include "sandbox.h"

/** Fills a new state's globals. */
int neap_open_globals(lua_State *L);
/** Replaces `pairs`, `next` and `table.sort` with ones whose order is always the same. */
void neap_open_order(lua_State *L);
/** Pushes a function that returns the next key and value of the table at `index`, in order, at each call. */
void neap_push_iterator(lua_State *L, int index);
/** Adds `require`. */
void neap_open_require(lua_State *L);
/** Makes the value on top of the stack the module `name`. */
void neap_preload(lua_State *L, const char *name);
/** Pushes the module "neap". */
void neap_push_helpers(lua_State *L);

/** `print`, `neap.merge`, `neap.template` and `neap.file`: bindings. */
int neap_lua_print(lua_State *L);
int neap_lua_merge(lua_State *L);
int neap_lua_template(lua_State *L);
int neap_lua_file(lua_State *L);

/** Pushes the function compiled from `text`, or raises. `name` is its file in messages. */
void neap_load_text(lua_State *L, const char *text, const char *name);

/**
 * Runs a file once, and pushes what it returned. `path` is in the sandbox's sources; or if `shipped` is not
 * NULL, in the built-in policy of that name. False, with nothing pushed, if there is no such file.
 */
bool neap_run_file(lua_State *L, const char *shipped, const char *path);

/** The first shipped policy that was required, or NULL. It lives as long as the state. */
const char *neap_extended_policy(lua_State *L);

#endif
