/* The actions that a parent's passes keep asking for: the last result of each, and when it may run again. */
#ifndef NEAP_RECONCILE_ACTIONS_H
#define NEAP_RECONCILE_ACTIONS_H

#include <neap/plan.h>

/** Zeroed, it is empty. */
typedef struct neap_actions {
    struct action *first;
    uint8_t idle_jobs; /* in a row that ran none of them */
} neap_actions;

/** As neap_pass wants them. */
cJSON *neap_actions_results(const neap_actions *actions, neap_arena *arena);
/** Forgets the actions that `steps` no longer asks for, or aims elsewhere. NULL forgets all. */
void neap_actions_retain(neap_actions *actions, const neap_step *steps);
/** How long until the step may run again; 0 if it may now. */
int64_t neap_actions_delay(const neap_actions *actions, const neap_step *step, int64_t now_ms);
/**
 * An action that has run yields: it waits until a job has had nothing left to do but the status. Otherwise
 * one that is due again whenever a slow pass ends would be all that ever runs.
 */
void neap_actions_end_job(neap_actions *actions, bool acted, bool reported);
/** Returns the number of attempts so far. */
unsigned neap_actions_record(neap_actions *actions, const neap_step *step, const cJSON *result,
                             int64_t now_ms);

#endif
