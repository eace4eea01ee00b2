#include "record.h"

#include "kube/api/refusal.h"
#include "plan/reduced.h"

#include <neap/text.h>

#include <stdio.h>

enum {
    MAX_PARENT_WRITES = 6, /* in case admission keeps changing what was written */
    /* Children often become ready just after they are written: then one status write will do. */
    SETTLE_MS = 500,
    MAX_ACTING_MS = 10 * 1000, /* then the status is written although an action has just run */
    PATIENCE = 3,              /* jobs with a transient failure before the status shows it */
};

static void parent_refused(neap_work *w, const neap_reply *reply, const neap_error *err)
{
    neap_refusal refusal = neap_refusal_of(reply);
    if (refusal == NEAP_REFUSAL_NOT_FOUND)
        neap_work_age(w, NEAP_PLAN_CONFLICT);
    else
        neap_work_refused(w, reply, err);
    if (refusal == NEAP_REFUSAL_CONFLICT)
        neap_work_expect(w, (neap_expectation){NULL, w->of.ns, w->of.name, w->of.carryover->seen, true});
}

static void parent_written(neap_work *w, const neap_reply *reply, const void *about)
{
    (void)about;
    neap_error err = NEAP_ERROR_INIT;
    const char *what = neap_arena_printf(&w->plan_arena, "%s %s", w->of.kind->name, w->of.name);
    w->parent_refused = true;
    if (neap_reply_check(reply, "patch", what, &err) < 0) {
        parent_refused(w, reply, &err);
        return;
    }
    const cJSON *written = neap_reply_parse(reply, &w->plan_arena);
    const char *version = neap_json_str(written, "/metadata/resourceVersion");
    if (!version) {
        neap_work_age(w, NEAP_PLAN_CONFLICT);
        return;
    }
    w->parent_refused = false;
    w->parent = written;
    w->parent_writes++;
    snprintf(w->of.carryover->seen, sizeof w->of.carryover->seen, "%s", version);
    neap_work_expect(w, (neap_expectation){NULL, w->of.ns, w->of.name, version});
}

void neap_parent_send(neap_work *w, const neap_parent_write *write)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, w->of.kind, w->of.ns, w->of.name);
    if (write->subresource)
        neap_buf_printf(&path, "/%s", write->subresource);
    neap_buf_printf(&path, "?fieldManager=neap%%2F%s%s", w->of.policy,
                    neap_same(write->patch_type, NEAP_TYPE_APPLY) ? "&force=true" : "");
    neap_request request = {.method = "PATCH",
                            .path = path.data,
                            .content_type = write->patch_type,
                            .body = neap_json_text(&w->plan_arena, write->body, NEAP_JSON_COMPACT)};
    neap_calls_send(&w->calls, request, parent_written, NULL);
    neap_buf_free(&path);
}

bool neap_parent_write_less(neap_work *w)
{
    if (neap_work_is_stopped(w) || w->scope == NEAP_WRITE_CONDITIONS)
        return false;
    w->scope++;
    w->plan = w->scope == NEAP_WRITE_STATUS ? neap_plan_keeping_record(w->plan, &w->plan_arena)
                                            : neap_plan_conditions_only(w->plan, &w->plan_arena);
    w->parent_refused = false;
    w->parent_writes = 0;
    w->repair_only = true;
    return true;
}

static void anchor_written(neap_work *w, const neap_reply *reply, const void *about)
{
    (void)about;
    neap_error err = NEAP_ERROR_INIT;
    if (neap_refusal_of(reply) == NEAP_REFUSAL_CONFLICT ||
        neap_reply_check(reply, "create", "controllerrevisions.apps", &err) == NEAP_OK) {
        w->of.carryover->anchored = true;
    } else {
        neap_work_refused(w, reply, &err);
        w->parent_refused = true;
    }
}

neap_stage neap_stage_anchor(neap_work *w)
{
    const cJSON *anchor = w->plan->anchor;
    if (!anchor || w->of.carryover->anchored)
        return NEAP_STAGE_RECORD;
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, neap_kinds_of(w->view->kinds, anchor), w->of.ns, NULL);
    neap_request request = {.method = "POST",
                            .path = neap_buf_finish(&path, &w->plan_arena),
                            .content_type = NEAP_TYPE_JSON,
                            .body = neap_json_text(&w->plan_arena, anchor, NEAP_JSON_COMPACT)};
    neap_calls_send(&w->calls, request, anchor_written, NULL);
    return NEAP_STAGE_RECORD;
}

neap_stage neap_stage_record(neap_work *w)
{
    neap_parent_write write;
    if (w->parent_refused)
        return neap_parent_write_less(w) ? NEAP_STAGE_APPLY : NEAP_STAGE_DONE;
    if (!neap_write_before(&write, w->plan, w->parent, &w->plan_arena))
        return NEAP_STAGE_OPERATIONS;
    if (w->parent_writes >= MAX_PARENT_WRITES) {
        neap_work_fail(w, "WriteFailed", "the parent does not keep neap's record or finalizer");
        w->parent_refused = true;
    } else {
        neap_parent_send(w, &write);
    }
    return NEAP_STAGE_RECORD;
}

static bool has_acted_for_long(neap_work *w)
{
    neap_carryover *carryover = w->of.carryover;
    if (w->age != NEAP_PLAN_ACTED)
        return false;
    if (!carryover->acting_ms)
        carryover->acting_ms = neap_work_now(w);
    return neap_work_now(w) - carryover->acting_ms >= MAX_ACTING_MS;
}

neap_stage neap_stage_conclude(neap_work *w)
{
    const neap_plan *plan = w->plan;
    const neap_carryover *carryover = w->of.carryover;
    if (w->late_failure)
        neap_work_fail(w, "WriteFailed", w->late_failure);
    int64_t settling = carryover->wrote_ms + SETTLE_MS - neap_work_now(w);
    bool early = carryover->wrote_ms && settling > 0 && !plan->ready && !plan->degraded && !plan->deleting;
    bool due = w->failure.message ? !w->transient || carryover->failures >= PATIENCE
                                  : (w->age == NEAP_PLAN_CURRENT && !early) || has_acted_for_long(w);
    if (due && w->age != NEAP_PLAN_CONFLICT)
        return NEAP_STAGE_STATUS;
    if (early)
        neap_work_retry_in(w, settling);
    return NEAP_STAGE_DONE;
}

static void assess(neap_work *w)
{
    const neap_plan *plan = w->plan;
    w->of.carryover->acting_ms = 0;
    w->result.assessed = true;
    w->result.ready = plan->ready && !w->failure.message;
    w->result.degraded_reason = w->failure.message ? w->failure.reason
                                : plan->degraded   ? plan->degraded_reason
                                                   : NULL;
}

neap_stage neap_stage_status(neap_work *w)
{
    neap_parent_write write;
    if (w->parent_refused && !neap_parent_write_less(w))
        return NEAP_STAGE_DONE;
    if (w->parent_writes < MAX_PARENT_WRITES && neap_executor_may_write(w->of.executor) &&
        neap_write_after(&write, w->plan, w->parent, w->failure.message ? &w->failure : NULL,
                         &w->plan_arena)) {
        neap_parent_send(w, &write);
        return NEAP_STAGE_STATUS;
    }
    assess(w);
    if (w->plan->code == NEAP_OK && w->scope == NEAP_WRITE_ALL) /* the record knows them now */
        neap_carryover_clear_taken(w->of.carryover);
    return NEAP_STAGE_DONE;
}
