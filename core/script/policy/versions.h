/* The versions of a kind that a policy defines. They share one schema, so only `apiVersion` tells them apart.
 */
#ifndef NEAP_SCRIPT_POLICY_VERSIONS_H
#define NEAP_SCRIPT_POLICY_VERSIONS_H

#include <neap/kind.h>
#include <neap/policy.h>

/** Whether both have the same parent kind, or define one kind and store it in different versions. */
bool neap_policy_same_parents(const neap_policy *a, const neap_policy *b);

/** The entry of the CRD's `versions` in which `object` is written, served or not. NULL for another kind. */
const cJSON *neap_policy_version_of(const neap_policy *policy, const cJSON *object);

/** The id of the kind in each served version, the policy's own first. */
cJSON *neap_policy_served_kinds(const neap_policy *policy, neap_arena *arena);

/** What the API server tells whoever sends `object`, or NULL if its version is not deprecated. */
const char *neap_policy_deprecation(const neap_policy *policy, const cJSON *object, neap_arena *arena);

/** Rewrites a parent of any version of the policy's kind in the policy's own. False if nothing changed. */
bool neap_policy_convert(const neap_policy *policy, cJSON *object, neap_arena *arena);

/** The version through which to write to `parent`: that in which it was read. NULL if the kind is unknown. */
const neap_kind *neap_policy_kind_for(const neap_policy *policy, const neap_kinds *kinds,
                                      const cJSON *parent);

#endif
