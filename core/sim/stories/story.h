/*
 * One story: the simulation's own steps, then moves, then an ending. A move is {step, undo?, late?, edit?}.
 * The ending plays each `undo`, the `late` ones last, and expects that nothing is stuck.
 */
#ifndef NEAP_SIM_STORIES_STORY_H
#define NEAP_SIM_STORIES_STORY_H

#include "reach.h"

typedef struct sim_teller {
    const neap_simulation *simulation;
    const neap_module *author; /* neap.explore */
    sim_reach *reach;
    size_t faults; /* schedules to run for each story */
} sim_teller;

typedef struct sim_story {
    uint64_t seed;
    cJSON *moves;      /* those that the cluster took */
    cJSON *steps;      /* as in a scenario file, without the simulation's own */
    const char *check; /* that failed, or NULL */
    bool edited;       /* the policy accepted an edit of the spec */
} sim_story;

typedef struct sim_telling sim_telling;

/** Plays the simulation's own steps, which all stories share. On success `*out` must be finished or
 * abandoned. */
int sim_story_begin(sim_telling **out, const sim_teller *teller, neap_arena *arena, neap_error *err);
/** Plays `moves`, without those that cannot be made; or if that is NULL, moves that follow from the seed. */
int sim_story_finish(sim_story *out, sim_telling *begun, uint64_t seed, const cJSON *moves, neap_error *err);
void sim_story_abandon(sim_telling *begun);
/** Runs a story's steps as the scenario that they are, for a whole report. */
int sim_story_replay(cJSON **report, const sim_teller *teller, const sim_story *story, neap_arena *arena,
                     neap_error *err);

#endif
