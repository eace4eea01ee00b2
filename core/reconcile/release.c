#include "release.h"

#include "plan/reduced.h"
#include "record.h"

static bool selects(const char *text, const cJSON *object, neap_arena *arena)
{
    const neap_selector *selector = NULL;
    neap_selector_parse(&selector, text, arena, NULL);
    return neap_selector_matches(selector, neap_json_at(object, "/metadata/labels"));
}

static void found(neap_work *w, const neap_reply *reply, const void *about)
{
    (void)about;
    neap_arena *arena = &w->plan_arena;
    neap_error err = NEAP_ERROR_INIT;
    neap_parent_write write;
    cJSON *object = NULL;
    if (neap_fetch_read(&object, reply, w->of.kind->plural, arena, &err) < 0)
        neap_work_refused(w, reply, &err);
    else if (object && !selects(w->of.release->parent_selector, object, arena) &&
             selects(w->of.executor->options->selector, object, arena) &&
             neap_write_release(&write, w->of.release, object, arena))
        neap_parent_send(w, &write);
}

neap_stage neap_stage_release(neap_work *w)
{
    w->of.carryover->last_error = 0;
    neap_fence_disarm(&w->of.carryover->fence);
    if (w->of.release->parent_selector && !w->of.executor->options->dry_run)
        neap_calls_get(&w->calls, w->of.kind, w->of.ns, w->of.name, found, NULL);
    return NEAP_STAGE_RELEASED;
}

neap_stage neap_stage_released(neap_work *w)
{
    if (w->parent_writes)
        neap_log(NEAP_LOG_INFO, "no longer selected; its children stay", "policy", w->of.policy, "parent",
                 neap_work_describe(w, &w->arena), NULL);
    return NEAP_STAGE_DONE;
}

neap_stage neap_stage_unserved(neap_work *w)
{
    neap_pass pass = {.now_ms = neap_loop_wall(w->of.executor->loop)};
    neap_fence_disarm(&w->of.carryover->fence);
    if (!w->of.host->prepare(w->of.arg, &pass, &w->plan_arena))
        return NEAP_STAGE_DONE;
    w->plan = neap_plan_without_policy(&pass, &w->plan_arena);
    w->parent = pass.parent;
    w->scope = NEAP_WRITE_CONDITIONS;
    neap_work_fail(w, "NotServed", w->of.unserved);
    return NEAP_STAGE_STATUS;
}
