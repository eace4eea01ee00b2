/* The check that a member comes back whose Pod was taken by someone other than neap. */
#ifndef NEAP_SIM_SCENARIO_REPAIR_H
#define NEAP_SIM_SCENARIO_REPAIR_H

#include "trial.h"

/** Takes note of a Pod that has ended or was deleted, and of one that takes its place. */
void sim_repair_note(sim_trial *trial, const sim_entry *entry, const cJSON *before);
/** Fails the run if a member is still away although nothing keeps it. Assumes that the run has settled. */
void sim_repair_check(sim_trial *trial);

#endif
