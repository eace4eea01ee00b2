/*
 * Judging by outcome. An act is harmful if the model's `outcome` is worse with it than without it. Both are
 * worked out on copies of the model's state, so the run itself is not changed.
 */
#ifndef NEAP_SIM_SCENARIO_HARM_H
#define NEAP_SIM_SCENARIO_HARM_H

#include "trial.h"

/** Something has just happened to the application that neap cannot know of until it looks again. */
void sim_harm_surprise(sim_trial *trial);
/** neap has just deleted a Pod or a claim. */
void sim_harm_check_deletion(sim_trial *trial, const sim_entry *entry);
/** Kubernetes has just deleted a Pod, perhaps to roll or shrink a workload that neap made. */
void sim_harm_check_rollout(sim_trial *trial, const sim_entry *pod);
/** Someone else has just evicted a Pod. */
void sim_harm_check_eviction(sim_trial *trial, const sim_entry *pod);
/** A request of neap's has changed the application, whose state was `before`. */
void sim_harm_check_request(sim_trial *trial, sim_parent *parent, const cJSON *before);
/** Whether acknowledged data is gone. In a run that has not failed, a fault did that. */
bool sim_harm_has_losses(sim_parent *parent);
/** Adds to the step's report what cannot serve now, if anything. */
void sim_harm_report(sim_trial *trial);
/** How many elections the models of all parents have counted so far. */
int64_t sim_harm_elections(sim_trial *trial);

#endif
