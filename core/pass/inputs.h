/* Tells whether a round would still see what it saw. */
#ifndef NEAP_PASS_INPUTS_H
#define NEAP_PASS_INPUTS_H

#include <neap/plan.h>
#include <neap/text.h>

/** Where in the cache a round has looked. */
typedef struct neap_footprint {
    const char *parent_id; /* for the children */
    const neap_read *reads, *glances;
} neap_footprint;

/** Borrows from the plan. */
neap_footprint neap_footprint_of(const neap_plan *plan);
neap_footprint neap_footprint_copy(neap_footprint footprint, neap_arena *arena);

/** Of the pass and what is now in those places; but not of the policy, params, time, seed or answers. */
neap_digest neap_inputs_digest(neap_footprint footprint, const neap_pass *pass, neap_arena *arena);
/** The same in whatever order they arrived. */
neap_digest neap_answers_digest(const cJSON *answers);

#endif
