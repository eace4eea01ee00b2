#include "memo.h"

#include "pause.h"
#include "plan/basis.h"
#include "plan/rest.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_MS = 300 * 1000 /* then the policy runs again in any case */
};

typedef struct neap_memo_round {
    struct neap_memo_round *next;
    neap_arena arena; /* holds the round itself, and its footprint */
    neap_inputs inputs;
    neap_answers_sum answers;
    int64_t from_ms, until_ms;
    neap_footprint footprint;

    /* What it came to: at most one of these three. */
    char *questions; /* as JSON */
    neap_rest *rest;
    const neap_plan *plan;
    neap_arena plan_arena, answer_arena;
    size_t *spent;
} round;

static void drop_from(round **link)
{
    while (*link) {
        round *dropped = *link;
        *link = dropped->next;
        if (dropped->spent)
            *dropped->spent -= dropped->plan_arena.size + dropped->answer_arena.size;
        free(dropped->questions);
        free(dropped->rest);
        neap_arena_release(&dropped->plan_arena);
        neap_arena_release(&dropped->answer_arena);
        neap_arena_release(&dropped->arena);
    }
}

static round *new_round(const neap_plan *plan, const neap_pass *pass, neap_arena *arena)
{
    const neap_basis *basis = neap_plan_basis(plan);
    neap_arena own = NEAP_ARENA_INIT;
    round *made = NEAP_NEW(&own, round, 1);
    *made = (round){.arena = own, .from_ms = pass->now_ms, .until_ms = pass->now_ms + LONGEST_MS};
    if (basis->steady_until_ms < made->until_ms)
        made->until_ms = basis->steady_until_ms;
    made->footprint = neap_footprint_copy(neap_footprint_of(plan), &made->arena);
    if (plan->code == NEAP_EASK)
        made->questions = neap_strdup(neap_json_text(arena, plan->effects.questions, NEAP_JSON_COMPACT));
    made->inputs = neap_inputs_of(made->footprint, pass, arena);
    return made;
}

/* The pass that follows a raised fence always plans anew. */
static bool holds(const round *known, const neap_pass *pass, neap_answers_sum answers, neap_arena *arena)
{
    return known && (known->questions || known->rest || known->plan) && !pass->armed &&
           known->from_ms <= pass->now_ms && pass->now_ms < known->until_ms &&
           memcmp(&known->answers, &answers, sizeof answers) == 0 &&
           neap_inputs_same(known->inputs, neap_inputs_of(known->footprint, pass, arena), known->plan);
}

static const neap_plan *recall(const round *known, const neap_pass *pass, neap_arena *arena)
{
    neap_plan *plan = known->rest ? neap_rest_plan(known->rest, pass, arena) : NEAP_NEW(arena, neap_plan, 1);
    if (known->rest) {
        plan->reads = known->footprint.reads;
    } else if (known->plan) {
        *plan = *known->plan;
    } else {
        plan->code = NEAP_EASK;
        if (neap_json_parse(&plan->effects.questions, known->questions, strlen(known->questions), arena,
                            NULL) < 0)
            abort(); /* we wrote it: memory is corrupt */
    }
    plan->now_ms = pass->now_ms;
    return plan;
}

/* Only a parent that polls has passes for which nothing has changed. */
static bool may_recur(const neap_plan *plan)
{
    return !plan->missing_kinds && !neap_plan_basis(plan)->partial &&
           (plan->code == NEAP_EASK || plan->effects.requeue_ms >= 0);
}

const neap_plan *neap_memo_plan(neap_memo *memo, unsigned index, const neap_pass *pass,
                                neap_answers_sum answers, neap_arena *arena)
{
    round **link = &memo->first;
    memo->fresh = NULL;
    for (; *link && index > 0; index--)
        link = &(*link)->next;
    if (holds(*link, pass, answers, arena))
        return recall(*link, pass, arena);
    drop_from(link);
    const neap_plan *plan = neap_pause_plan(pass, arena);
    if (index == 0 && may_recur(plan) && neap_plan_basis(plan)->steady_until_ms > pass->now_ms) {
        *link = new_round(plan, pass, arena);
        (*link)->answers = answers;
        memo->fresh = *link;
    }
    return plan;
}

/* A whole plan is large, and serves only for a status that was put off. So one parent at a time keeps it. */
void neap_memo_settle(neap_memo *memo, const neap_plan *plan, neap_arena *plan_arena,
                      neap_arena *answer_arena, size_t *spent)
{
    if (!may_recur(plan))
        neap_memo_clear(memo);
    round *last = memo->fresh;
    if (last)
        last->rest = neap_rest_of(plan);
    if (!last || last->rest || *spent > 0)
        return;
    last->plan = plan;
    last->plan_arena = *plan_arena;
    last->answer_arena = *answer_arena;
    last->spent = spent;
    *spent += plan_arena->size + answer_arena->size;
    *plan_arena = *answer_arena = NEAP_ARENA_INIT;
}

void neap_memo_bind(neap_memo *memo, uint64_t binding)
{
    if (memo->binding != binding)
        neap_memo_clear(memo);
    memo->binding = binding;
}

void neap_memo_clear(neap_memo *memo)
{
    drop_from(&memo->first);
    memo->fresh = NULL;
}
