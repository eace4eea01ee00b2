/* Plans that write less to their parent, for when the server refuses the whole or nothing serves the parent.
 */
#ifndef NEAP_PLAN_REDUCED_H
#define NEAP_PLAN_REDUCED_H

#include <neap/plan.h>

/** A copy that leaves the record as it is stored, but for the fence. */
const neap_plan *neap_plan_keeping_record(const neap_plan *plan, neap_arena *arena);
/** A copy that changes only the parent's conditions. */
const neap_plan *neap_plan_conditions_only(const neap_plan *plan, neap_arena *arena);
/** The same for the parent of a pass, without running the policy. */
const neap_plan *neap_plan_without_policy(const neap_pass *pass, neap_arena *arena);
/** For `upcoming` in neap_pass. NULL unless the plan has a forecast under a window or an approval. */
const cJSON *neap_plan_upcoming(const neap_plan *plan, neap_arena *arena);

#endif
