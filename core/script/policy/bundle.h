/*
 * What a policy takes from disk beside its own Lua: files of its folder, and modules of its libraries.
 *
 * While the bundle is open, which is while the policy loads, it takes whatever is asked for. On closing it
 * takes what the text may ask for in a pass. After that nothing is read, so a policy that runs from its
 * folder sees exactly what it would see in a Policy.
 */
#ifndef NEAP_SCRIPT_POLICY_BUNDLE_H
#define NEAP_SCRIPT_POLICY_BUNDLE_H

#include "script/sandbox/sandbox.h"

typedef struct neap_bundle {
    neap_sources sources; /* first, so that its callbacks find the rest */
    const char *folder;   /* on disk, or NULL */
    const cJSON *libs;    /* a list of folders, or NULL */
    cJSON *asked;         /* by path: null, or why the file was not taken */
    bool open, listed;
    neap_arena *arena;
} neap_bundle;

/** Starts from copies of its arguments. */
void neap_bundle_open(neap_bundle *out, const neap_sources *sources, const char *folder, const cJSON *libs,
                      neap_arena *arena);
/** `parent_kind` tells sample inputs. What only the model asks for is taken if `with_model`. */
int neap_bundle_close(neap_bundle *bundle, const char *parent_kind, bool with_model, neap_error *err);

#endif
