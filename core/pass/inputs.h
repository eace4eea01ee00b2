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

/** Of a pass and what is in the places of a footprint; not of the policy, params, time, seed or answers. */
typedef struct neap_inputs {
    neap_digest substance; /* leaves out heartbeats */
    uint64_t versions;     /* of the objects */
} neap_inputs;

neap_inputs neap_inputs_of(neap_footprint footprint, const neap_pass *pass, neap_arena *arena);
/** What is to be written needs `exactly`, since it names the versions that it expects. */
bool neap_inputs_same(neap_inputs a, neap_inputs b, bool exactly);

/** A digest of answers, in whatever order they arrive. Zeroed, it has none. */
typedef struct neap_answers_sum {
    uint64_t words[4];
} neap_answers_sum;

/** `answer` is a member, under its key. `heartbeats` has pointers to what does not count in its body. */
void neap_answers_add(neap_answers_sum *sum, const cJSON *answer, const cJSON *heartbeats);

#endif
