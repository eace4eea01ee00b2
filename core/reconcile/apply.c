/* Carrying out a plan: the parent's record, the steps that destroy nothing, and at last the status. */
#include "job.h"

#include <neap/fields.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_PARENT_WRITES = 6, /* in case admission keeps changing what was written */
    FREE_REPEATS = 5,
    /* Children often become ready just after they are written: then one status write will do. */
    SETTLE_MS = 500,
};

bool neap_execute_parent_written(job *j, const neap_reply *reply)
{
    parent *p = j->parent;
    neap_error err = NEAP_ERROR_INIT;
    if (neap_reply_check(reply, "patch",
                         neap_arena_printf(&j->plan_arena, "%s %s", p->service->source.kind->name, p->name),
                         &err) < 0) {
        if (reply->status == 404)
            j->conflict = true;
        else
            neap_job_refused(j, reply, &err);
        if (reply->status == 409)
            neap_expect_change(p, &p->service->tap, p->ns, p->name, p->seen);
        return false;
    }
    const cJSON *written = neap_job_parse(reply, &j->plan_arena);
    const char *version = neap_json_str(written, "/metadata/resourceVersion");
    if (!version) {
        j->conflict = true;
        return false;
    }
    j->current = written;
    j->parent_writes++;
    snprintf(p->seen, sizeof p->seen, "%s", version);
    neap_expect_version(p, &p->service->tap, p->ns, p->name, version);
    return true;
}

static void store_status(job *j);

static void status_written(job *j, const neap_reply *reply, const void *about)
{
    (void)about;
    if (neap_execute_parent_written(j, reply))
        store_status(j);
    else
        neap_job_end(j);
}

static void store_status(job *j)
{
    parent *p = j->parent;
    neap_parent_write write;
    if (j->parent_writes < MAX_PARENT_WRITES && neap_job_may_write(j) &&
        neap_write_after(&write, j->plan, j->current, j->failure.message ? &j->failure : NULL,
                         &j->plan_arena)) {
        neap_job_write_parent(j, &write, status_written);
        return;
    }
    bool ready = j->plan->ready && !j->failure.message;
    neap_parent_set_state(p, ready, j->plan->degraded || j->failure.message);
    if (ready)
        neap_rollout_set_moving(p, false);
    if (j->plan->code == NEAP_OK) { /* the record knows them now */
        free(p->taken);
        p->taken = NULL;
    }
    neap_job_end(j);
}

void neap_execute_status(job *j)
{
    const neap_plan *plan = j->plan;
    int64_t settling = j->parent->wrote_ms + SETTLE_MS - neap_loop_now(j->controller->loop);
    bool early = j->parent->wrote_ms && settling > 0 && !plan->ready && !plan->degraded && !plan->deleting;
    if (!j->conflict && (j->failure.message ? neap_job_failure_shows(j) : !j->changed && !early)) {
        store_status(j);
        return;
    }
    if (early)
        neap_job_retry_in(j, settling);
    neap_job_end(j);
}

static void next_step(job *j);

static void name_opponent(job *j, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    neap_arena *arena = &j->plan_arena;
    const char *ours = neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", j->plan->policy->name);
    const char *manager =
        neap_fields_owner(neap_job_parse(reply, arena), step->body, step->drift, ours, arena);
    neap_job_fail(j, "Contested",
                  neap_arena_printf(
                      arena, "%s %s: %s%s keeps changing %s; backing off (`ignore` would leave it to others)",
                      step->kind->name, step->name, manager ? "manager " : "someone", manager ? manager : "",
                      step->drift));
    next_step(j);
}

/* How long the same write to the same object must wait, because it has been needed so often. */
static int64_t repeat_delay(job *j, const neap_step *step)
{
    uint64_t key = neap_mix(neap_mix(neap_mix(step->verb, step->kind->id), step->ns), step->name);
    key = neap_mix(key + j->parent->uid, step->drift);
    if (step->verb == NEAP_CREATE || step->verb == NEAP_UPDATE) {
        key = neap_mix(key, neap_json_str(step->body, "/metadata/annotations/neap.dev~1applied"));
    } else {
        key = neap_mix(key, neap_json_str(step->live, "/metadata/uid"));
        NEAP_JSON_EACH (member, neap_json_get(step->body, "metadata"))
            if (!neap_same(member->string, "resourceVersion"))
                key = neap_mix(key, neap_json_text(&j->plan_arena, member, NEAP_JSON_COMPACT));
    }
    /* A write that is refused has the parent's own backoff, and its own message. */
    if (j->parent->failures > 0 && j->parent->refused)
        return 0;
    return neap_breaker_admit(&j->controller->breaker, key, FREE_REPEATS, neap_loop_now(j->controller->loop));
}

/* A failure stops what may build on it, but neither repairs nor work in other namespaces. */
static bool may_follow(const job *j, const neap_step *step)
{
    if (step->repair)
        return true;
    return !j->repair_only && (!j->failed_ns || (!step->key && !neap_same(step->ns, j->failed_ns)));
}

static void next_step(job *j)
{
    while (j->cursor && !j->conflict && !j->transient && !j->acted) {
        const neap_step *step = j->cursor;
        j->cursor = step->next;
        if (step->held || neap_step_destroys(step) || !may_follow(j, step))
            continue;
        int64_t delay = step->key ? neap_action_delay(j->parent, step) : repeat_delay(j, step);
        if (delay == 0) {
            neap_step_run(j, step, next_step);
            return;
        }
        neap_job_retry_in(j, delay);
        if (step->drift) {
            neap_job_get(j, step->kind, step->ns, step->name, name_opponent, step);
            return;
        }
        if (!step->key) {
            j->failed_ns = step->ns;
            neap_job_fail(j, "Contested",
                          neap_arena_printf(&j->plan_arena,
                                            "%s %s does not stay as it is written (%s); backing off",
                                            step->kind->name, step->name, step->reason));
        }
    }
    j->parent->refused = j->refused;
    if (j->changed || j->conflict || j->transient)
        neap_execute_status(j);
    else
        neap_disrupt(j);
}

static void store_record(job *j);

static void record_written(job *j, const neap_reply *reply, const void *about)
{
    (void)about;
    if (neap_execute_parent_written(j, reply))
        store_record(j);
    else
        neap_job_end(j);
}

static void store_record(job *j)
{
    neap_parent_write write;
    if (!neap_write_before(&write, j->plan, j->current, &j->plan_arena)) {
        j->cursor = j->plan->steps;
        next_step(j);
    } else if (j->parent_writes < MAX_PARENT_WRITES) {
        neap_job_write_parent(j, &write, record_written);
    } else {
        neap_job_fail(j, "WriteFailed", "the parent does not keep neap's record or finalizer");
        neap_job_end(j);
    }
}

static void anchor_written(job *j, const neap_reply *reply, const void *about)
{
    (void)about;
    neap_error err = NEAP_ERROR_INIT;
    if (reply->status == 409 ||
        neap_reply_check(reply, "create", "controllerrevisions.apps", &err) == NEAP_OK) {
        j->parent->anchored = true;
        store_record(j);
    } else {
        neap_job_refused(j, reply, &err);
        neap_job_end(j);
    }
}

static void store_anchor(job *j)
{
    const cJSON *anchor = j->plan->anchor;
    if (!anchor || j->parent->anchored) {
        store_record(j);
        return;
    }
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, neap_kinds_of(j->controller->options.kinds, anchor), j->parent->ns, NULL);
    neap_request request = {.method = "POST",
                            .path = neap_buf_finish(&path, &j->plan_arena),
                            .content_type = NEAP_TYPE_JSON,
                            .body = neap_json_text(&j->plan_arena, anchor, NEAP_JSON_COMPACT)};
    neap_job_send(j, &request, anchor_written, NULL);
}

/* Each set of steps is logged once, however many passes find it. */
static void only_log(job *j)
{
    uint64_t digest = 0;
    for (const neap_step *step = j->plan->steps; step; step = step->next)
        digest = neap_mix(neap_mix(neap_mix(digest + step->verb, step->name), step->reason), step->held);
    for (const neap_step *step = j->plan->steps; step && digest != j->parent->logged; step = step->next)
        neap_step_log(j, step, NEAP_LOG_INFO,
                      neap_arena_printf(&j->plan_arena, "would %s", neap_verb_name(step->verb)), NULL);
    j->parent->logged = digest;
    store_status(j);
}

void neap_execute(job *j)
{
    if (j->controller->options.dry_run)
        only_log(j);
    else if (!neap_job_may_write(j)) {
        neap_job_retry_in(j, 1000);
        neap_job_end(j);
    } else if (j->plan->code != NEAP_OK)
        store_status(j);
    else
        neap_preflight(j, store_anchor);
}
