#include "work.h"

#include "kube/api/refusal.h"

#include <neap/text.h>

enum {
    PATIENCE_MS = 15 * 1000 /* with a transient failure, before repairs go on in spite of it */
};

int64_t neap_work_now(const neap_work *w)
{
    return neap_loop_now(w->of.executor->loop);
}

void neap_work_age(neap_work *w, neap_plan_age age)
{
    if (age > w->age)
        w->age = age;
}

void neap_work_fail(neap_work *w, const char *reason, const char *message)
{
    if (!w->failure.message)
        w->failure = (neap_failure){reason, neap_arena_strdup(&w->arena, message)};
}

void neap_work_refused(neap_work *w, const neap_reply *reply, const neap_error *err)
{
    neap_refusal refusal = neap_refusal_of(reply);
    if (refusal == NEAP_REFUSAL_CONFLICT) {
        neap_work_age(w, NEAP_PLAN_CONFLICT);
        return;
    }
    w->transient |= neap_refusal_is_transient(refusal);
    if (reply->retry_after > 0)
        w->result.pause_ms = (int64_t)reply->retry_after * 1000;
    neap_work_fail(w, refusal == NEAP_REFUSAL_INVALID ? "InvalidObject" : "WriteFailed", err->message);
}

int64_t neap_work_patience(const neap_work *w)
{
    int64_t since = w->of.carryover->stalled_ms;
    return since ? since + PATIENCE_MS - neap_work_now(w) : PATIENCE_MS;
}

bool neap_work_is_stopped(const neap_work *w)
{
    return w->age == NEAP_PLAN_CONFLICT || (w->transient && neap_work_patience(w) > 0);
}

void neap_work_retry_in(neap_work *w, int64_t delay_ms)
{
    if (w->result.retry_ms < 0 || delay_ms < w->result.retry_ms)
        w->result.retry_ms = delay_ms;
}

int64_t neap_work_action_delay(neap_work *w, const neap_step *step)
{
    int64_t delay = neap_actions_delay(&w->of.carryover->actions, step, neap_work_now(w));
    if (delay > 0)
        neap_work_retry_in(w, delay);
    return delay;
}

void neap_work_expect(const neap_work *w, neap_expectation expectation)
{
    if (expectation.name && expectation.version)
        w->of.host->expect(w->of.arg, &expectation);
}

const char *neap_work_describe(const neap_work *w, neap_arena *arena)
{
    return *w->of.ns ? neap_arena_printf(arena, "%s/%s", w->of.ns, w->of.name) : w->of.name;
}

void neap_work_log_step(const neap_work *w, const neap_step *step, neap_log_level level, const char *message,
                        const char *error)
{
    if (!neap_log_enabled(level))
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    bool elsewhere = *step->ns && !neap_same(step->ns, w->of.ns);
    neap_log(level, message, "policy", w->plan->policy->name, "parent", neap_work_describe(w, &arena),
             "component", step->component, "kind", step->kind->name, "namespace", elsewhere ? step->ns : NULL,
             "name", step->name, "reason", step->reason, "held", step->held, "error", error, NULL);
    neap_arena_release(&arena);
}
