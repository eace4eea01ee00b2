/* Looking for a story in which a policy fails. docs/explore.md has the report. */
#ifndef NEAP_SIM_STORIES_SEARCH_H
#define NEAP_SIM_STORIES_SEARCH_H

#include <neap/sim.h>

typedef struct sim_search {
    size_t stories;
    size_t faults; /* schedules for each story */
    uint64_t seed;
} sim_search;

/**
 * The report is that of the first story that fails, shrunk, or else of the simulation alone; with
 * `exploration`. It is the same for the same arguments, on any number of cores. Forks.
 */
int sim_search_run(cJSON **report, const neap_simulation *simulation, const sim_search *search,
                   neap_arena *arena, neap_error *err);

#endif
