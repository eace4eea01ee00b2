/* Between Lua values and JSON. Tables are read raw, so no script runs meanwhile. */
#ifndef NEAP_SCRIPT_SANDBOX_CONVERT_H
#define NEAP_SCRIPT_SANDBOX_CONVERT_H

#include "path.h"
#include "sandbox.h"

/** Makes the metatable that marks lists. */
void neap_open_convert(lua_State *L);
void neap_mark_list(lua_State *L, int index);
bool neap_is_marked_list(lua_State *L, int index);

/** neap.null */
void neap_push_null(lua_State *L);
bool neap_is_null(lua_State *L, int index);

/** Pushes a value, without its objects' null members and without managedFields. NULL is nil. */
void neap_push_json(lua_State *L, const cJSON *node);
/** Pushes a value with nothing left out. */
void neap_push_json_exactly(lua_State *L, const cJSON *node);

/**
 * The value at `index` with keys sorted, or an error that gives the place of the fault from `path` on.
 * Assumes that the sandbox is held.
 */
int neap_try_json(cJSON **out, lua_State *L, int index, const neap_path *path, neap_arena *arena,
                  neap_error *err);
/** Likewise, raising the error. `what` names the value in it, and may be NULL. */
cJSON *neap_to_json(lua_State *L, int index, const char *what, neap_arena *arena);
/** Likewise for a probe, without those parts of its `pod` that say nothing of where to find it. */
cJSON *neap_probe_to_json(lua_State *L, int index, const neap_path *path, neap_arena *arena);
/**
 * Prints the value as canonical JSON into `out`, which is empty, if it is a small and ordinary one. Otherwise
 * it leaves `out` empty and returns false, and neap_to_json must judge the value.
 */
bool neap_plain_to_text(neap_buf *out, lua_State *L, int index);
/** For a policy's table: a function becomes a cJSON_Raw node, and components' hooks are left empty. */
int neap_declaration_to_json(cJSON **out, lua_State *L, int index, neap_arena *arena, neap_error *err);

#endif
