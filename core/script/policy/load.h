/* Loading a policy with a team's modules. */
#ifndef NEAP_SCRIPT_POLICY_LOAD_H
#define NEAP_SCRIPT_POLICY_LOAD_H

#include <neap/policy.h>

/** What a load depended on in the policy's folder, beside the Lua files. */
typedef struct neap_reads {
    neap_arena *arena;  /* for the caller to set */
    const cJSON *paths; /* as keys: each file that was asked for, whether or not it could be read */
    bool listed;        /* which files there are mattered too */
} neap_reads;

/** As neap_policy_load. `libs` lists the folders of modules. `reads` is set even if it fails. Both may be
 * NULL. */
int neap_policy_load_with(neap_policy **out, const char *path_or_name, const cJSON *libs, neap_reads *reads,
                          neap_error *err);
/** The `libs` that it was loaded with. */
const cJSON *neap_policy_libs(const neap_policy *policy);
/** Where the module at `key` of its `files` is on disk, if it comes from one of them; or NULL. */
const char *neap_policy_borrowed(const neap_policy *policy, const char *key);
/** The path in the policy's folder for a key of its `files`; or NULL if that is Lua. */
const char *neap_policy_data_path(const char *key);

#endif
