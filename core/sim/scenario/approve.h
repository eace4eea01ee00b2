/* The step `approve`. */
#ifndef NEAP_SIM_SCENARIO_APPROVE_H
#define NEAP_SIM_SCENARIO_APPROVE_H

#include "trial.h"

/** Approves the forecasts that `entry` has published, or if it is NULL those of every parent. */
int sim_approve(sim_trial *trial, const sim_entry *entry, neap_error *err);

#endif
