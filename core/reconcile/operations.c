#include "operations.h"

#include "kube/api/refusal.h"
#include "kube/schema/operation.h"
#include "plan/operations/outcome.h"
#include "request.h"
#include "work.h"

#include <neap/text.h>

enum {
    RETRY_MS = 1000
};

static void send_event(neap_work *w, const neap_step *step, const char *phase)
{
    const char *message = neap_json_str(step->body, "/1/value/message");
    bool started = neap_same(phase, NEAP_PHASE_RUNNING);
    if (!started && !neap_phase_is_final(phase))
        return;
    neap_events_send(&w->of.executor->events, w->plan,
                     neap_same(phase, NEAP_PHASE_FAILED) ? "Warning" : "Normal",
                     neap_arena_printf(&w->plan_arena, "Operation%s", started ? "Started" : phase),
                     neap_arena_printf(&w->plan_arena, "Operation %s (%s)%s%s", step->name,
                                       neap_json_str(step->live, "/spec/name"), message ? ": " : "",
                                       message ? message : ""));
}

static void succeeded(neap_work *w, const neap_step *step, const neap_reply *reply)
{
    const neap_source *source = neap_view_source(w->view, step->kind, NEAP_SOURCE_READ);
    bool deleted = step->verb == NEAP_PRUNE;
    const cJSON *object = deleted ? step->live : neap_reply_parse(reply, &w->plan_arena);
    neap_work_expect(w, (neap_expectation){source, step->ns, step->name,
                                           neap_json_str(object, "/metadata/resourceVersion"), deleted});
    const char *phase = neap_step_new_phase(step);
    neap_log_level level = phase || step->verb != NEAP_PATCH ? NEAP_LOG_INFO : NEAP_LOG_DEBUG;
    neap_work_log_step(w, step, level, phase ? "operation" : neap_verb_name(step->verb), NULL);
    if (phase)
        send_event(w, step, phase);
}

static void refused(neap_work *w, const neap_step *step, const neap_reply *reply, const neap_error *err)
{
    neap_refusal refusal = neap_refusal_of(reply);
    bool passing = neap_refusal_is_transient(refusal) || refusal == NEAP_REFUSAL_CONFLICT ||
                   refusal == NEAP_REFUSAL_NOT_FOUND;
    neap_work_log_step(w, step, NEAP_LOG_DEBUG, neap_verb_name(step->verb), err->message);
    if (passing && (step->live || refusal != NEAP_REFUSAL_NOT_FOUND))
        neap_work_retry_in(w, RETRY_MS);
    else if (!w->late_failure)
        w->late_failure = neap_arena_strdup(&w->arena, err->message);
}

static void replied(neap_work *w, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    const neap_observer *observer = &w->of.executor->options->observer;
    neap_error err = NEAP_ERROR_INIT;
    if (neap_step_check(step, reply, &err) < 0)
        refused(w, step, reply, &err);
    else
        succeeded(w, step, reply);
    if (observer->stepped)
        observer->stepped(observer->arg, w->plan, step, err.code ? &err : NULL);
}

neap_stage neap_stage_operations(neap_work *w)
{
    for (const neap_step *step = neap_plan_operation_writes(w->plan); step; step = step->next)
        if (neap_executor_may_write(w->of.executor))
            neap_calls_send(&w->calls, neap_step_request(w->of.policy, step, false, &w->plan_arena), replied,
                            step);
    return NEAP_STAGE_APPLY;
}
