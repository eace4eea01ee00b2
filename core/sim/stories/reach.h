/* What the stories could reach in the policies, and what they have: member conditions, hooks and waits. */
#ifndef NEAP_SIM_STORIES_REACH_H
#define NEAP_SIM_STORIES_REACH_H

#include <neap/plan.h>
#include <neap/sim.h>

typedef struct sim_reach {
    const neap_simulation *simulation;
    cJSON *goals;  /* [{sort, name, text?}]: a wait is reached by a message that contains its text */
    bool *reached; /* one for each, shared with child processes */
    size_t count;
} sim_reach;

/** Starts tracing the policies' hooks. `out` needs sim_reach_close even after a failure. */
int sim_reach_open(sim_reach *out, const neap_simulation *simulation, const neap_module *author,
                   neap_arena *arena, neap_error *err);
void sim_reach_close(sim_reach *reach);
void sim_reach_note(void *reach, const neap_plan *plan);
/** Adds `reached` and `missed`, each with lists of `conditions`, `hooks` and `waits`. */
void sim_reach_report(const sim_reach *reach, cJSON *report, neap_arena *arena);

#endif
