#include "runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BUSY = 16, /* enough to fill the transport */
    MAX_HURRIED = 8,
    TICK_MS = 5, /* then the loop's other work gets its turn */
    TICK_PASSES = 32,
};

/* Repairs have places of their own, for when other work has taken all the rest. */
static parent *next_parent(neap_controller *controller)
{
    if (controller->busy < MAX_BUSY)
        return (parent *)neap_queue_pop(&controller->queue);
    return controller->hurried < MAX_HURRIED ? (parent *)neap_queue_pop_from(&controller->queue, NEAP_REPAIR)
                                             : NULL;
}

static void tick(void *arg)
{
    neap_controller *controller = arg;
    for (service *s = controller->services; s; s = s->next)
        neap_service_reap(s);
    int64_t until = neap_loop_now(controller->loop) + TICK_MS;
    for (int passes = 0; controller->active; passes++) {
        if (passes == TICK_PASSES || neap_loop_now(controller->loop) > until) {
            neap_controller_kick(controller);
            return;
        }
        parent *p = next_parent(controller);
        if (!p)
            return;
        neap_job_start(p);
    }
}

void neap_controller_kick(neap_controller *controller)
{
    if (!neap_timer_running(&controller->tick))
        neap_timer_start(controller->loop, &controller->tick, 0, tick, controller);
}

neap_controller *neap_controller_new(const neap_controller_options *options)
{
    neap_controller *controller = neap_alloc(sizeof *controller);
    controller->options = *options;
    controller->loop = options->transport->loop;
    controller->cache = neap_cache_new(options->transport);
    controller->active = true;
    return controller;
}

void neap_controller_free(neap_controller *controller)
{
    if (!controller)
        return;
    while (controller->services)
        neap_controller_retire(controller, controller->services->name);
    neap_event_cancel_all(controller);
    neap_timer_stop(controller->loop, &controller->tick);
    neap_cache_free(controller->cache);
    free(controller);
}

service *neap_controller_service(const neap_controller *controller, const char *name)
{
    service *s = controller->services;
    while (s && !neap_same(s->name, name))
        s = s->next;
    return s;
}

void neap_controller_retire(neap_controller *controller, const char *name)
{
    service *s = neap_controller_service(controller, name);
    if (!s)
        return;
    LL_DELETE(controller->services, s);
    neap_service_free(s);
}

static void serve(neap_controller *controller, const neap_rollout *rollout, bool staged)
{
    const neap_policy *newest = rollout->revisions[0].policy;
    service *s = neap_controller_service(controller, newest->name);
    if (!s || !neap_service_fits(s, newest)) {
        neap_controller_retire(controller, newest->name);
        s = neap_service_new(controller, newest);
        LL_APPEND(controller->services, s);
    }
    bool changed = s->rollout.staged != staged || s->rollout.max_unavailable != rollout->max_unavailable ||
                   s->rollout.percent != rollout->percent ||
                   !neap_same(s->rollout.selector, rollout->selector);
    s->rollout.staged = staged;
    s->rollout.max_unavailable = rollout->max_unavailable;
    s->rollout.percent = rollout->percent;
    free(s->rollout.selector);
    s->rollout.selector = neap_strdup(rollout->selector);

    const revision *before = s->revisions;
    neap_service_set_revisions(s, rollout->revisions, rollout->count);
    if (changed || s->revisions != before)
        neap_service_start_afresh(s);
    neap_controller_kick(controller);
}

void neap_controller_serve(neap_controller *controller, neap_policy *policy, const cJSON *params)
{
    serve(controller, &(neap_rollout){.revisions = &(neap_revision){policy, params}, .count = 1}, false);
}

int neap_controller_roll(neap_controller *controller, const neap_rollout *rollout, neap_error *err)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const neap_selector *selector = NULL;
    int rc = neap_selector_parse(&selector, rollout->selector, &arena, err);
    neap_arena_release(&arena);
    if (rc == NEAP_OK)
        serve(controller, rollout, true);
    return rc;
}

void neap_controller_set_active(neap_controller *controller, bool active)
{
    bool starting = active && !controller->active;
    controller->active = active;
    for (service *s = controller->services; s && starting; s = s->next)
        neap_service_wake_all(s);
}

static bool is_synced(const service *s)
{
    return s->synced && s->revisions->ready;
}

bool neap_controller_synced(const neap_controller *controller)
{
    for (const service *s = controller->services; s; s = s->next)
        if (!is_synced(s))
            return false;
    return true;
}

bool neap_controller_drained(const neap_controller *controller)
{
    return controller->running == 0 && controller->event_count == 0;
}

bool neap_controller_idle(const neap_controller *controller)
{
    return neap_controller_synced(controller) && neap_controller_drained(controller) &&
           controller->unsettled == 0 && neap_queue_empty(&controller->queue);
}

bool neap_controller_state(neap_policy_state *out, const neap_controller *controller, const char *name)
{
    const service *s = neap_controller_service(controller, name);
    if (!s)
        return false;
    *out = (neap_policy_state){
        .synced = is_synced(s),
        .parents = s->synced ? neap_store_count(s->source.store) : 0,
        .ready = s->ready,
        .degraded = s->degraded,
        .moving = s->rollout.moving,
        .error = neap_service_error(s),
    };
    neap_roster_count(out, s);
    return true;
}
