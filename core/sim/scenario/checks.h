/* What must hold in every run, judged by the cluster's own state and never by the controller's view of it. */
#ifndef NEAP_SIM_SCENARIO_CHECKS_H
#define NEAP_SIM_SCENARIO_CHECKS_H

#include "trial.h"

void sim_check_change(sim_trial *trial, const sim_entry *entry, const cJSON *before);
void sim_check_settled(sim_trial *trial);

#endif
