/* What an adoption leads to. */
#ifndef NEAP_PLAN_ADOPT_H
#define NEAP_PLAN_ADOPT_H

#include <neap/plan.h>

/** The Pod template, before defaults, that the workload which `step` adopts will be given; or NULL. */
cJSON *neap_adopted_template(const neap_plan *plan, const neap_step *step, neap_arena *arena);

#endif
