/* The report of a run: its timeline, where each step ended, and what is left. */
#ifndef NEAP_SIM_SCENARIO_JOURNAL_H
#define NEAP_SIM_SCENARIO_JOURNAL_H

#include "trial.h"

void sim_journal_open(sim_trial *trial);
void sim_journal_begin_step(sim_trial *trial, const char *title);
void sim_journal_end_step(sim_trial *trial);
void sim_journal_close(sim_trial *trial);
/** Adds to the timeline. `about` and `reason` may be NULL. Returns the entry, or NULL before the first step.
 */
cJSON *sim_note(sim_trial *trial, const char *actor, const char *verb, const sim_entry *about,
                const char *reason);
void sim_note_change(sim_trial *trial, const sim_entry *entry, const cJSON *before);
void sim_note_step(void *arg, const neap_plan *plan, const neap_step *step, const neap_error *err);
/** Records a failure, and ends the run. */
void sim_fail(sim_outcome *outcome, neap_arena *arena, const char *check, const char *format, ...)
    NEAP_PRINTF(4, 5);
/** What a person must see to, or NULL. */
const char *sim_why_degraded(const sim_parent *parent);
/** The list as "[a, b]". */
const char *sim_list_text(neap_arena *arena, const cJSON *names);
/** The forecast in the parent's record, in the server's scratch arena; or NULL. */
const cJSON *sim_forecast_of(sim_trial *trial, const sim_parent *parent);

#endif
