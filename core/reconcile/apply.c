#include "apply.h"

#include "kube/api/refusal.h"
#include "step.h"

#include <neap/fields.h>
#include <neap/format.h>
#include <neap/text.h>

enum {
    FREE_REPEATS = 5
};

static bool is_budget(const neap_step *step)
{
    return (step->verb == NEAP_CREATE || step->verb == NEAP_UPDATE) &&
           neap_kind_is(step->kind, "policy", "PodDisruptionBudget");
}

/* A new Pod counts for the budget as soon as it is ready, and an action may be a switchover. */
static bool needs_budget(const neap_step *step)
{
    return step->key || (step->verb == NEAP_CREATE && neap_kind_is(step->kind, "", "Pod"));
}

static void name_other_writer(neap_work *w, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    neap_arena *arena = &w->plan_arena;
    const char *ours = neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", w->plan->policy->name);
    const char *manager =
        neap_fields_owner(neap_reply_parse(reply, arena), step->body, step->drift, ours, arena);
    neap_work_fail(
        w, "Contested",
        neap_arena_printf(arena,
                          "%s %s: %s%s keeps changing %s; backing off (`ignore` would leave it to others)",
                          step->kind->name, step->name, manager ? "manager " : "someone",
                          manager ? manager : "", step->drift));
}

/* How long the same write to the same object must wait, because it has been needed so often. */
static int64_t repeat_delay(neap_work *w, const neap_step *step)
{
    uint64_t key = neap_mix(neap_mix(neap_mix(step->verb, step->kind->id), step->ns), step->name);
    key = neap_mix(key + w->of.carryover->uid, step->drift);
    if (step->verb == NEAP_CREATE || step->verb == NEAP_UPDATE) {
        key = neap_mix(key, neap_json_str(step->body, "/metadata/annotations/neap.dev~1applied"));
    } else {
        key = neap_mix(key, neap_json_str(step->live, "/metadata/uid"));
        NEAP_JSON_EACH (member, neap_json_get(step->body, "metadata"))
            if (!neap_same(member->string, "resourceVersion"))
                key = neap_mix(key, neap_json_text(&w->plan_arena, member, NEAP_JSON_COMPACT));
    }
    return neap_breaker_admit(&w->of.executor->writes, key, FREE_REPEATS, neap_work_now(w));
}

/* A failure stops what may build on it, but neither repairs nor work in other namespaces. */
static bool may_follow(const neap_work *w, const neap_step *step)
{
    if (step->repair)
        return true;
    return !w->repair_only && !w->transient &&
           (!w->failed_ns || (!step->key && !neap_same(step->ns, w->failed_ns)));
}

/* A budget closes and opens again for each member of a roll, and must not be late for that. */
static bool is_policys_change(const neap_step *step)
{
    static const char applied[] = "/metadata/annotations/neap.dev~1applied";
    return step->live && !step->drift &&
           !neap_same(neap_json_str(step->live, applied), neap_json_str(step->body, applied));
}

/* False if the write must wait, and then the failure says why. */
static bool admit_write(neap_work *w, const neap_apply *apply, const neap_step *step)
{
    /* A write that is refused has the parent's own backoff, and its own message. */
    bool exempt = apply->backing_off || (is_budget(step) && is_policys_change(step));
    int64_t delay = exempt ? 0 : repeat_delay(w, step);
    if (delay == 0)
        return true;
    neap_work_retry_in(w, delay);
    if (step->drift) {
        neap_calls_get(&w->calls, step->kind, step->ns, step->name, name_other_writer, step);
        return false;
    }
    w->failed_ns = step->ns;
    neap_work_fail(w, "Contested",
                   neap_arena_printf(&w->plan_arena, "%s %s does not stay as it is written (%s); backing off",
                                     step->kind->name, step->name, step->reason));
    return false;
}

neap_apply neap_apply_begin(neap_work *w)
{
    neap_carryover *carryover = w->of.carryover;
    neap_apply apply = {.cursor = w->plan->steps,
                        .backing_off = carryover->failures > 0 && carryover->refused};
    carryover->refused = false;
    return apply;
}

static bool may_run(neap_work *w, const neap_step *step)
{
    return !step->held && !neap_step_destroys(step) && may_follow(w, step) &&
           (!step->key || neap_work_action_delay(w, step) == 0);
}

/* The next budget that comes later in the plan than the first step that needs one. */
static const neap_step *next_budget(neap_apply *apply)
{
    const neap_step *step = apply->looks_ahead ? apply->ahead : apply->cursor;
    while (step && (step->held || !is_budget(step)))
        step = step->next;
    apply->looks_ahead = true;
    apply->ahead = step ? step->next : NULL;
    return step;
}

/* In the plan's order, but for the budgets. NULL at the end. */
static const neap_step *next_step(neap_work *w, neap_apply *apply)
{
    for (const neap_step *step = apply->cursor; step; step = step->next) {
        apply->cursor = step;
        if (!may_run(w, step) || (apply->looks_ahead && is_budget(step)))
            continue;
        const neap_step *budget = needs_budget(step) ? next_budget(apply) : NULL;
        if (!budget)
            apply->cursor = step->next;
        return budget ? budget : step;
    }
    return NULL;
}

neap_stage neap_stage_apply(neap_work *w, neap_apply *apply)
{
    if (neap_work_is_stopped(w) || w->age == NEAP_PLAN_ACTED)
        return NEAP_STAGE_CONCLUDE;
    const neap_step *step = next_step(w, apply);
    if (!step)
        return w->age == NEAP_PLAN_CURRENT ? NEAP_STAGE_FENCE : NEAP_STAGE_CONCLUDE;
    if (step->key || admit_write(w, apply, step))
        neap_step_run(w, step);
    return NEAP_STAGE_APPLY;
}

/* A prune that fails does not keep the others. */
neap_stage neap_stage_evict(neap_work *w)
{
    const neap_step *step = neap_fence_next(&w->of.carryover->fence);
    if (!step || neap_work_is_stopped(w))
        return NEAP_STAGE_CONCLUDE;
    neap_step_run(w, step);
    return NEAP_STAGE_EVICT;
}

void neap_apply_only_log(neap_work *w)
{
    uint64_t digest = 0;
    for (const neap_step *step = w->plan->steps; step; step = step->next)
        digest = neap_mix(neap_mix(neap_mix(digest + step->verb, step->name), step->reason), step->held);
    for (const neap_step *step = w->plan->steps; step && digest != w->of.carryover->logged; step = step->next)
        neap_work_log_step(w, step, NEAP_LOG_INFO,
                           neap_arena_printf(&w->plan_arena, "would %s", neap_verb_name(step->verb)), NULL);
    w->of.carryover->logged = digest;
}
