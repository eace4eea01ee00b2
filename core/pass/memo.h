/*
 * What the rounds of a parent's last pass came to. A round is a function of its inputs, so while those stay
 * the same the next pass takes its questions, or its plan, from here. Every probe is still sent.
 */
#ifndef NEAP_PASS_MEMO_H
#define NEAP_PASS_MEMO_H

#include "inputs.h"

/** Zeroed, it is empty. */
typedef struct neap_memo {
    uint64_t binding;
    struct neap_memo_round *first;
    struct neap_memo_round *fresh; /* the one just planned, or NULL */
} neap_memo;

/** Before each round. `binding` stands for the policy, params and view; another one empties the memo. */
void neap_memo_bind(neap_memo *memo, uint64_t binding);
/** As neap_pause_plan, for the round with that index. The plan lasts until the next call, and uses `arena`.
 */
const neap_plan *neap_memo_plan(neap_memo *memo, unsigned index, const neap_pass *pass,
                                neap_answers_sum answers, neap_arena *arena);
/**
 * Ends a pass with its plan, which lies in the two arenas. To keep a plan that writes something, the memo
 * takes their contents until the next pass. `*spent` counts those bytes, for all who share it.
 */
void neap_memo_settle(neap_memo *memo, const neap_plan *plan, neap_arena *plan_arena,
                      neap_arena *answer_arena, size_t *spent);
void neap_memo_clear(neap_memo *memo);

#endif
