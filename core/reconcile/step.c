/* Running one step, and what follows from its outcome. */
#include "job.h"

#include <stdlib.h>
#include <string.h>

void neap_step_log(const job *j, const neap_step *step, neap_log_level level, const char *message,
                   const char *error)
{
    if (!neap_log_enabled(level))
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    bool elsewhere = *step->ns && !neap_same(step->ns, j->parent->ns);
    neap_log(level, message, "policy", j->plan->policy->name, "parent",
             neap_parent_describe(j->parent, &arena), "component", step->component, "kind", step->kind->name,
             "namespace", elsewhere ? step->ns : NULL, "name", step->name, "reason", step->reason, "held",
             step->held, "error", error, NULL);
    neap_arena_release(&arena);
}

/* Routine writes leave no Event: each would be another write. */
static const char *event_reason(const neap_step *step)
{
    switch (step->verb) {
    case NEAP_CREATE:
    case NEAP_ANNOTATE:
        return NULL;
    case NEAP_UPDATE:
        return step->drift ? "Repaired" : NULL;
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

static void announce(job *j, const neap_step *step, const neap_error *err, bool first)
{
    const neap_observer *observer = &j->controller->options.observer;
    if (observer->stepped)
        observer->stepped(observer->arg, j->plan, step, err);
    neap_log_level level = !err ? NEAP_LOG_INFO : step->key && !j->conflict ? NEAP_LOG_WARN : NEAP_LOG_DEBUG;
    neap_step_log(j, step, level, neap_verb_name(step->verb), err ? err->message : NULL);
    const char *reason = event_reason(step);
    if (!err && reason && first && !j->plan->deleting)
        neap_event_send(
            j->controller, j->plan, "Normal", reason,
            neap_arena_printf(&j->plan_arena, "%s %s: %s", step->kind->name, step->name, step->reason));
}

static void end_action(job *j, const neap_step *step, cJSON *result, const neap_error *err)
{
    neap_json_set(&j->plan_arena, result, "ok", neap_json_bool(&j->plan_arena, !err));
    unsigned attempts = neap_action_record(j->parent, step, result);
    j->changed = j->acted = true;
    announce(j, step, err, attempts == 1 || step->disruptive);
}

/* A definite answer settles our own attempt. Success also settles any earlier one, which now has no target.
 */
static void settle_fence(const job *j, const neap_step *step, bool succeeded)
{
    if (step->disruptive)
        j->parent->finished_step = succeeded ? neap_fence_counter(j->plan) : j->counter;
    if (step->disruptive && succeeded)
        j->parent->taken_step = j->parent->finished_step;
}

static void probe_answered(job *j, const cJSON *answer, const void *about)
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
    if (!error)
        settle_fence(j, step, !err.code);
    end_action(j, step, neap_json_copy(&j->plan_arena, answer), err.code ? &err : NULL);
    j->resume(j);
}

static tap *tap_of(const job *j, const neap_step *step)
{
    if (step->verb == NEAP_CREATE || step->verb == NEAP_ADOPT)
        return neap_revision_tap(j->revision,
                                 neap_view_source(&j->revision->view, step->kind, NEAP_SOURCE_OWNED));
    return neap_revision_tap_for(j->revision, step->kind, step->ns, step->name);
}

static void expect_change(const job *j, const neap_step *step)
{
    neap_expect_change(j->parent, tap_of(j, step), step->ns, step->name,
                       neap_json_str(step->live, "/metadata/resourceVersion"));
}

static void expect_effect(job *j, const neap_step *step, const neap_reply *reply)
{
    if (step->live && neap_step_destroys(step)) {
        expect_change(j, step);
        return;
    }
    neap_arena arena = NEAP_ARENA_INIT;
    const char *version = neap_json_str(neap_job_parse(reply, &arena), "/metadata/resourceVersion");
    parent *p = j->parent;
    neap_expect_version(p, tap_of(j, step), step->ns, step->name, version);
    if (step->kind == p->service->source.kind && neap_same(step->ns, p->ns) && neap_same(step->name, p->name))
        neap_expect_version(p, &p->service->tap, p->ns, p->name, version);
    neap_arena_release(&arena);
}

static void note_taken(job *j, const neap_step *step)
{
    neap_arena *arena = &j->plan_arena;
    cJSON *taken = j->pass.taken ? neap_json_copy(arena, j->pass.taken) : neap_json_array(arena);
    cJSON *target = neap_json_object(arena);
    neap_json_set_str(arena, target, "kind", step->kind->id);
    neap_json_set_str(arena, target, "namespace", step->ns);
    neap_json_set_str(arena, target, "name", step->name);
    NEAP_JSON_EACH (known, taken)
        if (neap_json_equal(known, target))
            return;
    neap_json_push(taken, target);
    free(j->parent->taken);
    j->parent->taken = neap_strdup(neap_json_text(arena, taken, NEAP_JSON_COMPACT));
}

static void refused(job *j, const neap_step *step, const neap_reply *reply, const neap_error *err)
{
    bool stale = step->live && (reply->status == 409 || reply->status == 404);
    if (step->key && !stale) {
        cJSON *result = neap_json_object(&j->plan_arena);
        neap_json_set_str(&j->plan_arena, result, "error", err->message);
        end_action(j, step, result, err);
        return;
    }
    j->refused = true;
    if (stale) {
        j->conflict = true;
        expect_change(j, step);
    } else {
        if (neap_step_destroys(step)) /* admission says 422 to a deletion too, and no object is invalid */
            neap_job_fail(j, "WriteFailed", err->message);
        neap_job_refused(j, reply, err);
        j->failed_ns = step->ns;
    }
    if (step->verb == NEAP_CREATE && reply->status == 409)
        note_taken(j, step);
    announce(j, step, err, false);
}

static void replied(job *j, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    neap_error err = NEAP_ERROR_INIT;
    if (reply->status > 0 && reply->status < 500)
        settle_fence(j, step, reply->status < 300);
    if (neap_step_check(step, reply, &err) < 0) {
        refused(j, step, reply, &err);
    } else {
        expect_effect(j, step, reply);
        neap_preflight_learn(j, step);
        j->changed = true;
        j->parent->wrote_ms = neap_loop_now(j->controller->loop);
        if (step->key)
            end_action(j, step, neap_json_object(&j->plan_arena), NULL);
        else
            announce(j, step, NULL, true);
    }
    /* It may have happened all the same, and the next pass must not plan from a cache that says otherwise. */
    if ((reply->status == 0 || reply->status >= 500) && step->live && neap_step_destroys(step))
        neap_verify(j, j->resume);
    else
        j->resume(j);
}

void neap_step_run(job *j, const neap_step *step, void (*then)(job *j))
{
    j->resume = then;
    if (!neap_job_may_write(j)) {
        j->conflict = true;
        then(j);
    } else if (step->verb == NEAP_HTTP || step->verb == NEAP_EXEC) {
        neap_job_probe(j, step->body, probe_answered, step);
    } else if (step->live && neap_step_destroys(step) && neap_kind_is(step->kind, "", "Pod")) {
        neap_remove_pod(j, step, replied);
    } else {
        neap_request request = neap_step_request(j, step, false, &j->plan_arena);
        neap_job_send(j, &request, replied, step);
    }
}
