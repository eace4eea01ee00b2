/* The cluster that a scenario leaves behind. */
#ifndef NEAP_SIM_SCENARIO_SETTLE_H
#define NEAP_SIM_SCENARIO_SETTLE_H

#include <neap/sim.h>

typedef struct sim_settled {
    cJSON *objects; /* as the server holds them: with managedFields, and with Secrets' values */
    int64_t now_ms; /* the model's date at the end */
} sim_settled;

int sim_settle(sim_settled *out, const neap_simulation *simulation, neap_arena *arena, neap_error *err);

#endif
