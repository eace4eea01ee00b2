/* From a policy's `owns` and `reads` to the sources of its view, one at a time. */
#ifndef NEAP_PLAN_DECLARE_H
#define NEAP_PLAN_DECLARE_H

#include <neap/plan.h>

#define NEAP_CRD_KIND "apiextensions.k8s.io/v1/CustomResourceDefinition"

/** All but the store. `rule` is NULL for an owned kind. */
int neap_source_declare(neap_source *out, const neap_kind *kind, const neap_policy *policy,
                        const neap_read_rule *rule, neap_arena *arena, neap_error *err);

/** Empties a source whose kind cannot be listed. `why` is borrowed; an optional read does without it, unless
 * it is of Operations. */
void neap_source_withhold(neap_source *source, const neap_read_rule *rule, const neap_error *why);
/** Such a source for a kind of which only the id is known. */
neap_source neap_source_unknown(const char *id, const neap_read_rule *rule, const neap_error *why,
                                neap_arena *arena);
/** As neap_view_declare, with such a source for each kind that is not known. */
int neap_view_declare_known(neap_view *view, const neap_policy *policy, size_t spare, neap_arena *arena,
                            neap_error *err);
/** Whether that may be the kind of a CRD that the policy makes, and so be missing until it has a parent. */
bool neap_policy_may_define(const neap_policy *policy, const char *id);

#endif
