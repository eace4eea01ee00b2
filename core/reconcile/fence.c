/*
 * Steps that delete or disrupt. They take two jobs. The first records the step under the parent's
 * resourceVersion, which proves that the parent was current, and has the cache catch up with fresh reads. The
 * second plans anew, with new probes, and acts only if it comes to the very same step.
 */
#include "job.h"

#include <string.h>

static bool is_due(job *j, const neap_step *step)
{
    if (step->held || !neap_step_destroys(step) || (j->failure.message && !step->repair))
        return false;
    int64_t delay = step->key ? neap_action_delay(j->parent, step) : 0;
    if (delay > 0)
        neap_job_retry_in(j, delay);
    return delay == 0;
}

/* One disruption, or else the first of the prunes, which go together. A repair goes before other disruptions.
 */
static const neap_step *choose(job *j)
{
    const neap_step *best = NULL;
    for (const neap_step *step = j->plan->steps; step; step = step->next)
        if (is_due(j, step) && (!best || step->disruptive + step->repair > best->disruptive + best->repair))
            best = step;
    return best;
}

static uint64_t digest_of(job *j, const neap_step *chosen, int64_t counter)
{
    uint64_t digest = (uint64_t)counter;
    for (const neap_step *step = chosen; step; step = chosen->disruptive ? NULL : step->next) {
        if (!is_due(j, step))
            continue;
        digest = neap_mix(neap_mix(neap_mix(digest + step->verb, step->kind->id), step->ns), step->name);
        digest = neap_mix(neap_mix(digest, step->key), neap_json_str(step->live, "/metadata/uid"));
    }
    return digest | 1;
}

/* One that cannot be deleted does not keep the others. */
static void next_prune(job *j)
{
    const neap_step *step = j->cursor;
    while (step && (step->held || step->verb != NEAP_PRUNE || step->disruptive))
        step = step->next;
    if (!step || j->conflict || j->transient) {
        neap_execute_status(j);
        return;
    }
    j->cursor = step->next;
    neap_step_run(j, step, next_prune);
}

static void go(job *j)
{
    if (j->cursor->disruptive)
        neap_step_run(j, j->cursor, neap_execute_status);
    else
        next_prune(j);
}

static void verified(job *j)
{
    j->parent->armed = j->armed;
    neap_job_end(j);
}

static void fenced(job *j, const neap_reply *reply, const void *about)
{
    (void)about;
    if (!neap_execute_parent_written(j, reply)) {
        neap_job_end(j);
        return;
    }
    j->parent->finished_step = j->counter; /* nothing is on its way yet, unless an earlier attempt is */
    neap_verify(j, verified);
}

static void raise_fence(job *j)
{
    neap_parent_write write;
    bool inherited = neap_fence_unsettled(j->plan);
    int64_t counter = neap_write_fence(&write, j->plan, j->current, j->cursor, &j->plan_arena);
    j->armed = digest_of(j, j->cursor, counter);
    j->counter = inherited ? 0 : counter;
    neap_job_write_parent(j, &write, fenced);
}

static void successor_checked(job *j, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    neap_error err = NEAP_ERROR_INIT;
    /* A quota counts the object that is still there. */
    bool acceptable = reply->status == 409 || (reply->status == 403 && strstr(reply->body, "exceeded quota"));
    if (acceptable || neap_step_check(step, reply, &err) == NEAP_OK) {
        raise_fence(j);
        return;
    }
    neap_wrap(&err, "what would replace it is refused");
    neap_job_refused(j, reply, &err);
    neap_execute_status(j);
}

void neap_disrupt(job *j)
{
    const neap_step *step = j->cursor = choose(j);
    if (!step) {
        neap_execute_status(j);
    } else if (j->controller->options.unfenced ||
               (j->armed == digest_of(j, step, neap_fence_counter(j->plan)) &&
                !neap_fence_passed(j->plan, step))) {
        j->counter = j->parent->finished_step;
        j->parent->finished_step = 0;
        go(j);
    } else if (step->live && step->body) {
        neap_request request = neap_step_request(j, step, true, &j->plan_arena);
        neap_job_send(j, &request, successor_checked, step);
    } else {
        raise_fence(j);
    }
}
