/* The controller under test: starting it, crashing it, and following its plans. */
#ifndef NEAP_SIM_SCENARIO_CONTROLLER_H
#define NEAP_SIM_SCENARIO_CONTROLLER_H

#include "trial.h"

void sim_controller_start(sim_trial *trial);
/** The controller dies before its next reply, and another starts so much later. */
void sim_controller_crash(sim_trial *trial, int64_t downtime_ms);

#endif
