/* From a policy's `owns` and `reads` to the sources of its view, one at a time. */
#ifndef NEAP_PLAN_DECLARE_H
#define NEAP_PLAN_DECLARE_H

#include <neap/plan.h>

/** All but the store. `rule` is NULL for an owned kind. */
int neap_source_declare(neap_source *out, const neap_kind *kind, const neap_policy *policy,
                        const neap_read_rule *rule, neap_arena *arena, neap_error *err);

#endif
