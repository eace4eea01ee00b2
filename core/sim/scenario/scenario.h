/* Steps that a program writes. */
#ifndef NEAP_SIM_SCENARIO_SCENARIO_H
#define NEAP_SIM_SCENARIO_SCENARIO_H

#include <neap/sim.h>

/** Checks a step as a scenario file would have it, and appends it. `path` stands for the file in messages. */
int sim_scenario_add_step(neap_scenario *scenario, const cJSON *written, const char *path, neap_error *err);
/** The steps again as a file would have them, with the objects in place of the files that they came from. */
cJSON *sim_scenario_written(const neap_scenario *scenario, neap_arena *arena);

#endif
