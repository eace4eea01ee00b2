/* The actions of a scenario's steps. */
#ifndef NEAP_SIM_SCENARIO_ACT_H
#define NEAP_SIM_SCENARIO_ACT_H

#include "trial.h"

/** Does the step's action. An error names the step's place. */
int sim_act(sim_trial *trial, const cJSON *step, neap_error *err);
/** The object that "Kind/name" means in a step, or NULL. */
sim_entry *sim_find(sim_trial *trial, const cJSON *step, const char *reference);

#endif
