/*
 * What probes and actions are aimed at. Each function takes a table as a script wrote it, and gives it in the
 * form of transport.h or script.h, checked and with its defaults, in the pass's arena. Each may raise.
 */
#ifndef NEAP_SCRIPT_BINDINGS_REQUEST_H
#define NEAP_SCRIPT_BINDINGS_REQUEST_H

#include "pass.h"

/** `given`, or else the parent's; NULL if the kind has no namespaces. */
const char *neap_namespace_for(lua_State *L, const neap_script *script, const neap_kind *kind,
                               const char *given);

cJSON *neap_http_request(lua_State *L, neap_script *script, cJSON *table, const char *method,
                         const neap_path *path);
cJSON *neap_exec_request(lua_State *L, neap_script *script, cJSON *table, const neap_path *path);

/** These give {kind, namespace?, name}, and `uid` if the table is an object that has one. */
cJSON *neap_fetch_request(lua_State *L, neap_script *script, cJSON *table, const neap_path *path);
cJSON *neap_delete_request(lua_State *L, neap_script *script, cJSON *table, const neap_path *path);
cJSON *neap_evict_request(lua_State *L, neap_script *script, const cJSON *pod, const neap_path *path);
cJSON *neap_patch_request(lua_State *L, neap_script *script, cJSON *table, const neap_path *path);

/** The one member of `table` whose key is among `keys`, which end with NULL. `listed` names them in errors.
 */
cJSON *neap_only_one_of(lua_State *L, const cJSON *table, const char *const *keys, const char *listed,
                        const neap_path *path);

#endif
