/* What a plan says of its parent's Operations, for the executor and for people. */
#ifndef NEAP_PLAN_OPERATIONS_OUTCOME_H
#define NEAP_PLAN_OPERATIONS_OUTCOME_H

#include <neap/plan.h>

/** The writes to Operations. They follow the record's, and none waits for another or holds up a step. */
const neap_step *neap_plan_operation_writes(const neap_plan *plan);
/** [{name, operation, phase, message?, result?}] for the Operations that have not yet shown an outcome. */
const cJSON *neap_plan_operations(const neap_plan *plan);
/** How long until a schedule is to be looked at, or -1. */
int64_t neap_plan_schedule_delay(const neap_plan *plan);

/** The phase that such a write moves its Operation to; NULL if it is any other step. */
const char *neap_step_new_phase(const neap_step *step);
/** The operation that it is about, or "unknown" for a name that the policy does not have. */
const char *neap_step_operation(const neap_step *step);

#endif
