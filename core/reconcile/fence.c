#include "fence.h"

#include "kube/api/quota.h"
#include "kube/api/refusal.h"
#include "record.h"
#include "request.h"
#include "verify.h"

void neap_fence_begin(neap_fence *fence, neap_pass *pass)
{
    *fence = (neap_fence){
        .finished_step = fence->finished_step, .taken_step = fence->taken_step, .offered = fence->armed};
    pass->finished_step = fence->finished_step;
    pass->taken_step = fence->taken_step;
    pass->armed = fence->offered != 0;
}

bool neap_fence_is_armed(const neap_fence *fence)
{
    return fence->armed != 0;
}

void neap_fence_disarm(neap_fence *fence)
{
    fence->armed = 0;
}

static bool is_due(neap_work *w, const neap_step *step)
{
    if (step->held || !neap_step_destroys(step) || (w->failure.message && !step->repair))
        return false;
    return !step->key || neap_work_action_delay(w, step) == 0;
}

/* One disruption, or else the first of the prunes, which go together. A repair goes before the others. */
static const neap_step *choose(neap_work *w)
{
    const neap_step *best = NULL;
    for (const neap_step *step = w->plan->steps; step; step = step->next)
        if (is_due(w, step) && (!best || step->disruptive + step->repair > best->disruptive + best->repair))
            best = step;
    return best;
}

static uint64_t digest_of(neap_work *w, const neap_step *chosen, int64_t counter)
{
    uint64_t digest = (uint64_t)counter;
    for (const neap_step *step = chosen; step; step = chosen->disruptive ? NULL : step->next) {
        if (!is_due(w, step))
            continue;
        digest = neap_mix(neap_mix(neap_mix(digest + step->verb, step->kind->id), step->ns), step->name);
        digest = neap_mix(neap_mix(digest, step->key), neap_json_str(step->live, "/metadata/uid"));
    }
    return digest | 1;
}

static void successor_checked(neap_work *w, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    neap_error err = NEAP_ERROR_INIT;
    neap_refusal refusal = neap_refusal_of(reply);
    /* The name is still taken, and a quota still counts the object that has it. */
    if (refusal == NEAP_REFUSAL_CONFLICT ||
        (refusal == NEAP_REFUSAL_QUOTA && neap_quota_fits_in_place_of(reply, step->live)) ||
        neap_step_check(step, reply, &err) == NEAP_OK)
        return;
    neap_wrap(&err, "what would replace it is refused");
    neap_work_refused(w, reply, &err);
    w->of.carryover->fence.step = NULL;
}

neap_stage neap_stage_fence(neap_work *w)
{
    neap_fence *fence = &w->of.carryover->fence;
    const neap_step *step = fence->step = choose(w);
    if (!step)
        return NEAP_STAGE_CONCLUDE;
    if (w->of.executor->options->unfenced ||
        (fence->offered == digest_of(w, step, neap_fence_counter(w->plan)) &&
         !neap_fence_passed(w->plan, step))) {
        fence->counter = fence->finished_step;
        fence->finished_step = 0;
        return NEAP_STAGE_EVICT;
    }
    if (step->live && step->body)
        neap_calls_send(&w->calls, neap_step_request(w->of.policy, step, true, &w->plan_arena),
                        successor_checked, step);
    return NEAP_STAGE_RAISE;
}

neap_stage neap_stage_raise(neap_work *w)
{
    neap_fence *fence = &w->of.carryover->fence;
    if (!fence->step)
        return NEAP_STAGE_CONCLUDE;
    neap_parent_write write;
    bool inherited = neap_fence_unsettled(w->plan);
    int64_t counter = neap_write_fence(&write, w->plan, w->parent, fence->step, &w->plan_arena);
    fence->armed = digest_of(w, fence->step, counter);
    fence->counter = inherited ? 0 : counter;
    neap_parent_send(w, &write);
    return NEAP_STAGE_VERIFY;
}

static void disarm(neap_work *w)
{
    neap_fence_disarm(&w->of.carryover->fence);
}

neap_stage neap_stage_verify(neap_work *w)
{
    neap_fence *fence = &w->of.carryover->fence;
    if (w->parent_refused) {
        disarm(w);
        if (!neap_parent_write_less(w))
            return NEAP_STAGE_DONE;
        return w->scope == NEAP_WRITE_STATUS ? NEAP_STAGE_FENCE : NEAP_STAGE_CONCLUDE;
    }
    fence->finished_step = fence->counter; /* nothing is on its way yet, unless an earlier attempt is */
    neap_verify(w, disarm);
    return NEAP_STAGE_DONE;
}

static bool is_prune(const neap_step *step)
{
    return !step->held && step->verb == NEAP_PRUNE && !step->disruptive;
}

const neap_step *neap_fence_next(neap_fence *fence)
{
    const neap_step *step = fence->step, *next = step && !step->disruptive ? step->next : NULL;
    while (next && !is_prune(next))
        next = next->next;
    fence->step = next;
    return step;
}

/* A definite answer settles our own attempt. Success also settles any earlier one, which now has no target.
 */
void neap_fence_settle(neap_fence *fence, const neap_plan *plan, const neap_step *step, bool succeeded)
{
    if (!step->disruptive)
        return;
    fence->finished_step = succeeded ? neap_fence_counter(plan) : fence->counter;
    if (succeeded)
        fence->taken_step = fence->finished_step;
}
