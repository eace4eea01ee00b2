/* What is left of a plan that has nothing to do. It is small enough to keep for every parent. */
#ifndef NEAP_PLAN_REST_H
#define NEAP_PLAN_REST_H

#include <neap/plan.h>

typedef struct neap_rest neap_rest;

/** NULL unless the plan is sound, and writes nothing: no step, Event, record or status. free() releases it.
 */
neap_rest *neap_rest_of(const neap_plan *plan);
/** The plan for a later pass with the same inputs. It lacks `desired` and `reads`. */
neap_plan *neap_rest_plan(const neap_rest *rest, const neap_pass *pass, neap_arena *arena);

#endif
