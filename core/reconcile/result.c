#include "result.h"

#include "plan/operations/outcome.h"

enum {
    LONGEST_RETRY_MS = 60 * 1000
};

static bool was_degraded(const neap_plan *plan, const char *reason)
{
    NEAP_JSON_EACH (condition, neap_json_at(plan->parent, "/status/conditions"))
        if (neap_json_is(condition, "/type", "Degraded"))
            return neap_json_is(condition, "/reason", reason);
    return false;
}

static bool goes_on(const neap_work *w)
{
    return w->age != NEAP_PLAN_CURRENT || neap_fence_is_armed(&w->of.carryover->fence);
}

/* Logs a fault, and records an Event, when it first appears. */
static void report(neap_work *w)
{
    const neap_plan *plan = w->plan;
    neap_failure fault = w->failure;
    if (!fault.message && plan)
        fault = (neap_failure){plan->degraded_reason, plan->degraded};
    uint64_t digest = fault.message ? neap_mix(0, fault.message) : 0;
    if (digest == w->of.carryover->last_error || (!digest && goes_on(w)))
        return;
    w->of.carryover->last_error = digest;
    const char *who = neap_work_describe(w, &w->arena);
    if (!digest) {
        neap_log(NEAP_LOG_INFO, "recovered", "policy", w->of.policy, "parent", who, NULL);
        return;
    }
    neap_log(w->transient ? NEAP_LOG_WARN : NEAP_LOG_ERROR, w->transient ? "will retry" : "degraded",
             "policy", w->of.policy, "parent", who, "reason", fault.reason, "error", fault.message, NULL);
    if (plan && !w->transient && !was_degraded(plan, fault.reason))
        neap_events_send(&w->of.executor->events, plan, "Warning", fault.reason, fault.message);
}

static uint8_t counted(uint8_t count, bool more)
{
    return more ? count + (count < UINT8_MAX) : 0;
}

static void back_off(neap_work *w, bool failed)
{
    neap_carryover *carryover = w->of.carryover;
    bool armed = neap_fence_is_armed(&carryover->fence), conflict = w->age == NEAP_PLAN_CONFLICT;
    if (failed || (!conflict && !armed))
        carryover->failures = counted(carryover->failures, failed);
    if (!armed)
        carryover->conflicts = counted(carryover->conflicts, conflict);
    if (failed)
        neap_work_retry_in(w, neap_backoff(carryover->failures, 250, LONGEST_RETRY_MS));
    if (!w->transient || !carryover->stalled_ms)
        carryover->stalled_ms = w->transient ? neap_work_now(w) : 0;
    if (w->transient && neap_work_patience(w) > 0)
        neap_work_retry_in(w, neap_work_patience(w));
    if (conflict)
        neap_work_retry_in(w, neap_backoff(carryover->conflicts, 2, 5000));
}

void neap_result_complete(neap_work *w)
{
    neap_job_result *result = &w->result;
    const neap_plan *plan = result->plan = w->plan;
    bool failed = w->failure.message || (plan && plan->failure != NEAP_OK);
    report(w);
    back_off(w, failed);
    neap_actions_end_job(&w->of.carryover->actions, w->age == NEAP_PLAN_ACTED, result->assessed);
    result->unsettled = result->retry_ms >= 0;
    if (plan && plan->code == NEAP_OK && plan->effects.requeue_ms >= 0)
        neap_work_retry_in(w, plan->effects.requeue_ms);
    if (plan && neap_plan_schedule_delay(plan) >= 0)
        neap_work_retry_in(w, neap_plan_schedule_delay(plan));
    result->parent = plan ? w->parent : NULL;
    result->changed = w->age == NEAP_PLAN_WRITTEN || w->age == NEAP_PLAN_ACTED;
    result->end = failed                  ? NEAP_PASS_FAILED
                  : goes_on(w)            ? NEAP_PASS_AGAIN
                  : result->retry_ms >= 0 ? NEAP_PASS_LATER
                                          : NEAP_PASS_DONE;
}
