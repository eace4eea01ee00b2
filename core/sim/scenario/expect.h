/* What a scenario expects of a step. */
#ifndef NEAP_SIM_SCENARIO_EXPECT_H
#define NEAP_SIM_SCENARIO_EXPECT_H

#include "trial.h"

/** Fails the run for each expectation that the finished step's report does not meet. */
void sim_expect(sim_trial *trial, const cJSON *step);

#endif
