/* Operations in a scenario: the step `do`, and the expectation `operation`. */
#ifndef NEAP_SIM_SCENARIO_OPERATIONS_H
#define NEAP_SIM_SCENARIO_OPERATIONS_H

#include "trial.h"

/** Creates the Operation that a step's `do` describes, as `neap do` would. */
int sim_operation_request(sim_trial *trial, const cJSON *asked, const sim_entry *entry, neap_error *err);

/** Whether an Operation that no schedule made is unfinished, and waits for no window or approval. */
bool sim_operations_running(const sim_trial *trial);
/** Whether any is, or a schedule has a slot within that time. */
bool sim_operations_due(const sim_trial *trial, int64_t within_ms);
/** The names of the parent's unfinished Operations that no schedule made. */
cJSON *sim_operations_of(const sim_parent *parent);
/** Whether a destructive one is unfinished. A person then answers for what neap does to the parent. */
bool sim_operation_destroys(const sim_parent *parent);
/** An object has changed. What a destructive operation has set going may break an invariant at any later
 * time. */
void sim_operation_note(sim_trial *trial, const sim_entry *entry, const cJSON *before);
/** Whether it is an Operation that a schedule made. */
bool sim_is_scheduled(const sim_entry *entry);

/** Adds the latest requested Operation to the report of a step that made it or expects something of it. */
void sim_operation_report(sim_trial *trial, const cJSON *step);
/** Why the step's report is not as the step expects, or NULL. `usual` is its report without faults, or NULL.
 */
const char *sim_operation_unmet(const sim_trial *trial, const cJSON *step, const cJSON *usual);

#endif
