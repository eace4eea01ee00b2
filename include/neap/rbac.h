/* The permissions that a controller needs to serve a policy. */
#ifndef NEAP_RBAC_H
#define NEAP_RBAC_H

#include <neap/kind.h>
#include <neap/policy.h>

/**
 * `*out` holds a list of PolicyRules by namespace, with "" for those that must hold in the whole cluster.
 * `ns` is the one namespace that the controller serves, or NULL. Fails if `kinds` lacks one of the policy's.
 * With `ns`, an optional read of a cluster-scoped kind is left out.
 */
int neap_rbac_of(cJSON **out, const neap_policy *policy, const neap_kinds *kinds, const char *ns,
                 neap_arena *arena, neap_error *err);

#endif
