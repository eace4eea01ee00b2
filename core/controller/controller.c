#include "controller.h"

#include "worker.h"

#include <neap/text.h>

#include <stdlib.h>
#include <utlist.h>

enum {
    MAX_BUSY = 16, /* enough to fill the transport */
    MAX_HURRIED = 8,
    MAX_ASKING = 16, /* each will soon hold a plan, whether there is a place for its requests or not */
    TICK_MS = 5,     /* then the loop's other work gets its turn */
    TICK_PASSES = 32,
    WITHDRAWAL_POLL_MS = 500,
    LONGEST_WITHDRAWAL_MS = 5 * 60 * 1000,
};

/* Repairs have places of their own, for when other work has taken all the rest. */
static neap_parent *next_parent(neap_controller *controller)
{
    neap_queue *queue = &controller->scheduler.queue;
    if (controller->executor.busy < MAX_BUSY && controller->executor.asking < MAX_ASKING)
        return (neap_parent *)neap_queue_pop(queue);
    return controller->executor.hurried < MAX_HURRIED ? (neap_parent *)neap_queue_pop_from(queue, NEAP_REPAIR)
                                                      : NULL;
}

static void tick(void *arg)
{
    neap_controller *controller = arg;
    neap_scheduler *scheduler = &controller->scheduler;
    for (neap_served *s = controller->served; s; s = s->next)
        neap_revisions_reap(&s->revisions);
    int64_t until = neap_loop_now(scheduler->loop) + TICK_MS;
    for (int passes = 0; scheduler->active; passes++) {
        if (passes == TICK_PASSES || neap_loop_now(scheduler->loop) > until) {
            neap_scheduler_kick(scheduler);
            return;
        }
        neap_parent *p = next_parent(controller);
        if (!p)
            return;
        neap_worker_start(p, &controller->executor);
    }
}

static void room_freed(void *arg)
{
    neap_scheduler *scheduler = arg;
    if (!neap_queue_empty(&scheduler->queue))
        neap_scheduler_kick(scheduler);
}

neap_controller *neap_controller_new(const neap_controller_options *options)
{
    neap_controller *controller = neap_alloc(sizeof *controller);
    neap_executor *executor = &controller->executor;
    controller->options = *options;
    controller->cache = neap_cache_new(options->transport);
    controller->scheduler = (neap_scheduler){options->transport->loop, tick, controller, true};
    executor->options = executor->events.options = &controller->options;
    executor->loop = options->transport->loop;
    executor->freed = room_freed;
    executor->arg = &controller->scheduler;
    return controller;
}

static void retire(neap_served **list, neap_served *s)
{
    LL_DELETE(*list, s);
    for (neap_parent *p = s->parents.first; p; p = p->hh.next)
        neap_worker_cancel(p);
    neap_served_free(s);
}

void neap_controller_free(neap_controller *controller)
{
    if (!controller)
        return;
    while (controller->served)
        retire(&controller->served, controller->served);
    while (controller->withdrawn)
        retire(&controller->withdrawn, controller->withdrawn);
    neap_timer_stop(controller->scheduler.loop, &controller->withdrawal);
    neap_events_cancel(&controller->executor.events);
    neap_timer_stop(controller->scheduler.loop, &controller->scheduler.tick);
    neap_cache_free(controller->cache);
    free(controller);
}

neap_served *neap_controller_find(const neap_controller *controller, const char *name)
{
    neap_served *s = controller->served;
    while (s && !neap_same(s->name, name))
        s = s->next;
    return s;
}

void neap_controller_retire(neap_controller *controller, const char *name)
{
    neap_served *s = neap_controller_find(controller, name);
    if (s)
        retire(&controller->served, s);
    for (neap_served *next, *old = controller->withdrawn; old; old = next) {
        next = old->next;
        if (neap_same(old->name, name))
            retire(&controller->withdrawn, old);
    }
}

static bool has_told_all(const neap_served *s)
{
    for (const neap_parent *p = s->parents.first; p; p = p->hh.next)
        if (!p->assessed && neap_parent_object(p))
            return false;
    return true;
}

static void end_withdrawals(void *arg)
{
    neap_controller *controller = arg;
    neap_loop *loop = controller->scheduler.loop;
    for (neap_served *next, *s = controller->withdrawn; s; s = next) {
        next = s->next;
        if (has_told_all(s) || !controller->scheduler.active || neap_loop_now(loop) >= s->retire_ms)
            retire(&controller->withdrawn, s);
    }
    if (controller->withdrawn)
        neap_timer_start(loop, &controller->withdrawal, WITHDRAWAL_POLL_MS, end_withdrawals, controller);
}

void neap_controller_withdraw(neap_controller *controller, const char *name, const char *message)
{
    neap_served *s = neap_controller_find(controller, name);
    if (!s)
        return;
    LL_DELETE(controller->served, s);
    LL_PREPEND(controller->withdrawn, s);
    s->withdrawn = neap_arena_strdup(&s->arena, message);
    s->retire_ms = neap_loop_now(controller->scheduler.loop) + LONGEST_WITHDRAWAL_MS;
    for (neap_parent *p = s->parents.first; p; p = p->hh.next) {
        neap_worker_cancel(p);
        p->assessed = false;
    }
    neap_served_wake_all(s);
    end_withdrawals(controller);
}

static void serve(neap_controller *controller, const neap_rollout *rollout, bool staged)
{
    const neap_policy *newest = rollout->revisions[0].policy;
    neap_served *s = neap_controller_find(controller, newest->name);
    if (!s || !neap_served_fits(s, newest)) {
        neap_controller_retire(controller, newest->name);
        s = neap_served_new(newest, &controller->options, controller->cache, &controller->scheduler);
        LL_APPEND(controller->served, s);
    }
    neap_served_roll(s, rollout, staged);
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
    bool starting = active && !controller->scheduler.active;
    controller->scheduler.active = active;
    for (neap_served *s = controller->served; s && starting; s = s->next)
        neap_served_wake_all(s);
}
