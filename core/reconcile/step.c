#include "step.h"

#include "evict.h"
#include "kube/api/failure.h"
#include "kube/api/refusal.h"
#include "request.h"
#include "verify.h"

#include <neap/text.h>

/* Routine writes leave no Event: each would be another write. */
static const char *event_reason(const neap_step *step)
{
    switch (step->verb) {
    case NEAP_CREATE:
    case NEAP_ANNOTATE:
        return NULL;
    case NEAP_UPDATE:
        return step->drift ? "Repaired" : step->restarts ? "Restarting" : NULL;
    case NEAP_ADOPT:
        return "Adopted";
    case NEAP_RECREATE:
        return "Recreating";
    case NEAP_PRUNE:
        return "Pruned";
    case NEAP_DELETE:
        return "Deleted";
    case NEAP_EVICT:
        return "Evicted";
    case NEAP_PATCH:
    case NEAP_HTTP:
    case NEAP_EXEC:
        return "Acted";
    }
    return NULL;
}

static void announce(neap_work *w, const neap_step *step, const neap_error *err, bool first)
{
    const neap_observer *observer = &w->of.executor->options->observer;
    if (observer->stepped)
        observer->stepped(observer->arg, w->plan, step, err);
    bool noteworthy = step->key && w->age != NEAP_PLAN_CONFLICT;
    neap_log_level level = !err ? NEAP_LOG_INFO : noteworthy ? NEAP_LOG_WARN : NEAP_LOG_DEBUG;
    neap_work_log_step(w, step, level, neap_verb_name(step->verb), err ? err->message : NULL);
    const char *reason = event_reason(step);
    if (!err && reason && first && !w->plan->deleting)
        neap_events_send(
            &w->of.executor->events, w->plan, "Normal", reason,
            neap_arena_printf(&w->plan_arena, "%s %s: %s", step->kind->name, step->name, step->reason));
}

static void end_action(neap_work *w, const neap_step *step, cJSON *result, const neap_error *err)
{
    neap_json_set(&w->plan_arena, result, "ok", neap_json_bool(&w->plan_arena, !err));
    unsigned attempts = neap_actions_record(&w->of.carryover->actions, step, result, neap_work_now(w));
    neap_work_age(w, NEAP_PLAN_ACTED);
    announce(w, step, err, attempts == 1 || step->disruptive);
}

static void probe_answered(neap_work *w, const cJSON *answer, const void *about)
{
    const neap_step *step = about;
    neap_error err = NEAP_ERROR_INIT;
    long long status = neap_json_int(answer, "/status", 200), code = neap_json_int(answer, "/code", 0);
    const char *error = neap_json_str(answer, "/error");
    if (error)
        neap_fail(&err, NEAP_ERROR, "%s", error);
    else if (status < 200 || status > 299)
        neap_fail(&err, NEAP_ERROR, "it answered with status %lld", status);
    else if (code != 0)
        neap_fail(&err, NEAP_ERROR, "it exited with code %lld", code);
    if (!error || neap_json_is(answer, "/kind", NEAP_PROBE_FORBIDDEN))
        neap_fence_settle(&w->of.carryover->fence, w->plan, step, !err.code);
    end_action(w, step, neap_json_copy(&w->plan_arena, answer), err.code ? &err : NULL);
}

/* The source in which the step's effect will show, or NULL. */
static const neap_source *source_of(const neap_view *view, const neap_step *step)
{
    if (step->verb == NEAP_CREATE || step->verb == NEAP_ADOPT)
        return neap_view_source(view, step->kind, NEAP_SOURCE_OWNED);
    for (const neap_source *source = view->sources; source < view->sources + view->count; source++)
        if (source->kind == step->kind && source->store &&
            neap_store_get(source->store, step->ns, step->name))
            return source;
    return NULL;
}

static void expect(const neap_work *w, const neap_step *step, const char *version, bool change)
{
    const neap_source *source = source_of(w->view, step);
    if (source)
        neap_work_expect(w, (neap_expectation){source, step->ns, step->name, version, change});
}

static void expect_change(const neap_work *w, const neap_step *step)
{
    expect(w, step, neap_json_str(step->live, "/metadata/resourceVersion"), true);
}

static void expect_effect(const neap_work *w, const neap_step *step, const neap_reply *reply)
{
    if (step->live && neap_step_destroys(step)) {
        expect_change(w, step);
        return;
    }
    neap_arena arena = NEAP_ARENA_INIT;
    const char *version = neap_json_str(neap_reply_parse(reply, &arena), "/metadata/resourceVersion");
    expect(w, step, version, false);
    if (step->kind == w->of.kind && neap_same(step->ns, w->of.ns) && neap_same(step->name, w->of.name))
        neap_work_expect(w, (neap_expectation){NULL, step->ns, step->name, version});
    neap_arena_release(&arena);
}

static void refused(neap_work *w, const neap_step *step, const neap_reply *reply, const neap_error *err)
{
    neap_refusal refusal = neap_refusal_of(reply);
    bool stale = step->live && (refusal == NEAP_REFUSAL_CONFLICT || refusal == NEAP_REFUSAL_NOT_FOUND);
    if (step->key && !stale) {
        cJSON *result = neap_json_object(&w->plan_arena);
        neap_json_set_str(&w->plan_arena, result, "error", err->message);
        neap_json_set_str(&w->plan_arena, result, "kind",
                          refusal == NEAP_REFUSAL_RIGHTS ? NEAP_PROBE_FORBIDDEN : NULL);
        end_action(w, step, result, err);
        return;
    }
    w->of.carryover->refused |= !neap_step_destroys(step);
    if (stale) {
        neap_work_age(w, NEAP_PLAN_CONFLICT);
        expect_change(w, step);
    } else {
        if (neap_step_destroys(step)) /* admission says 422 to a deletion too, and no object is invalid */
            neap_work_fail(w, "WriteFailed", err->message);
        neap_work_refused(w, reply, err);
        w->failed_ns = step->ns;
    }
    if (step->verb == NEAP_CREATE && refusal == NEAP_REFUSAL_CONFLICT)
        neap_carryover_add_taken(w->of.carryover, step);
    announce(w, step, err, false);
}

static void succeeded(neap_work *w, const neap_step *step, const neap_reply *reply)
{
    expect_effect(w, step, reply);
    neap_shapes_learn(w->shapes, step);
    neap_work_age(w, NEAP_PLAN_WRITTEN);
    w->of.carryover->wrote_ms = neap_work_now(w);
    if (step->key)
        end_action(w, step, neap_json_object(&w->plan_arena), NULL);
    else
        announce(w, step, NULL, true);
}

static void replied(neap_work *w, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    neap_error err = NEAP_ERROR_INIT;
    neap_refusal refusal = neap_refusal_of(reply);
    if (refusal != NEAP_REFUSAL_UNKNOWN)
        neap_fence_settle(&w->of.carryover->fence, w->plan, step, refusal == NEAP_REFUSAL_NONE);
    if (neap_step_check(step, reply, &err) < 0)
        refused(w, step, reply, &err);
    else
        succeeded(w, step, reply);
    /* It may have happened all the same, and the next pass must not plan from a cache that says otherwise. */
    if (refusal == NEAP_REFUSAL_UNKNOWN && step->live && neap_step_destroys(step))
        neap_verify(w, NULL);
}

void neap_step_run(neap_work *w, const neap_step *step)
{
    if (!neap_executor_may_write(w->of.executor))
        neap_work_age(w, NEAP_PLAN_CONFLICT);
    else if (step->verb == NEAP_HTTP || step->verb == NEAP_EXEC)
        neap_calls_probe(&w->calls, step->body, probe_answered, step);
    else if (step->live && neap_step_destroys(step) && neap_kind_is(step->kind, "", "Pod"))
        neap_remove_pod(w, step, replied);
    else
        neap_calls_send(&w->calls, neap_step_request(w->of.policy, step, false, &w->plan_arena), replied,
                        step);
}
