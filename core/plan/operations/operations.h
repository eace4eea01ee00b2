/*
 * A parent's Operations in a pass. What is running, with its state, is in the parent's record, so it is
 * stored before any step and behind the parent's resourceVersion. An Operation's status follows the record.
 */
#ifndef NEAP_PLAN_OPERATIONS_OPERATIONS_H
#define NEAP_PLAN_OPERATIONS_OPERATIONS_H

#include "plan/planner.h"

/** Finds the Operations, starts those whose turn it is, and shows them to the script, which must be running.
 */
int neap_operations_begin(planner *p, neap_error *err);
/** After the components: calls the operations and the schedules, and plans the writes to Operations. */
int neap_operations_advance(planner *p, neap_error *err);
/** If an operation or `schedules` made the attempt fail, changes `f` so that the next one does without it. */
bool neap_operations_blame(fallback *f, const planner *p, const neap_error *err);

#endif
