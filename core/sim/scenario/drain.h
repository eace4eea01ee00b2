/* Evictions by others than neap: single ones, and drains, which work as `kubectl drain` does. */
#ifndef NEAP_SIM_SCENARIO_DRAIN_H
#define NEAP_SIM_SCENARIO_DRAIN_H

#include "trial.h"

/** Asks once. The step's report says whether it was refused. */
void sim_evict_once(sim_trial *trial, sim_entry *pod);
/** Cordons the node, and evicts the Pods that it has now, but for a DaemonSet's, until they are gone. */
void sim_drain_start(sim_trial *trial, sim_entry *node);
/** Uncordons the node, and ends its drain. */
void sim_uncordon(sim_trial *trial, sim_entry *node);
/** Whether a drain is still trying or waiting. */
bool sim_drains_running(const sim_trial *trial);
/** Adds to the step's report how far each drain has come. */
void sim_drains_report(sim_trial *trial);
void sim_drains_stop(sim_trial *trial);

#endif
