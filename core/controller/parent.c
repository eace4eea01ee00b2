/* What the controller keeps for each parent, and when its next pass is due. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    JOB_PRICE_MS = 125,
    CREDIT_MS = 100 * JOB_PRICE_MS,
    REST_MS =
        4 * JOB_PRICE_MS, /* earns several jobs in a row, since a status follows only one without steps */
};

parent *neap_parent_find(const service *s, const char *id)
{
    parent *p = NULL;
    HASH_FIND_STR(s->parents, id, p);
    return p;
}

parent *neap_parent_ensure(service *s, const char *ns, const char *name)
{
    char id[33];
    neap_parent_id(id, s->name, s->source.kind, ns, name);
    parent *p = neap_parent_find(s, id);
    if (p)
        return p;
    size_t ns_size = strlen(ns) + 1, name_size = strlen(name) + 1;
    p = neap_alloc(sizeof *p + ns_size + name_size);
    p->service = s;
    memcpy(p->id, id, sizeof id);
    memcpy(p->ns, ns, ns_size);
    p->name = memcpy(p->ns + ns_size, name, name_size);
    HASH_ADD_STR(s->parents, id, p);
    return p;
}

void neap_parent_free(parent *p)
{
    service *s = p->service;
    if (p->job)
        neap_job_cancel(p->job);
    neap_queue_remove(&s->controller->queue, &p->item);
    neap_parent_stop_timer(p);
    neap_parent_set_state(p, false, false);
    neap_expect_clear(p);
    neap_interest_clear(p, NULL);
    neap_action_retain(p, NULL);
    neap_rollout_forget(p);
    HASH_DEL(s->parents, p);
    free(p->taken);
    free(p);
}

const neap_object *neap_parent_object(const parent *p)
{
    return neap_store_get(p->service->source.store, p->ns, p->name);
}

void neap_parent_wake(parent *p, neap_priority priority)
{
    neap_controller *controller = p->service->controller;
    if (p->job) {
        if (priority == NEAP_REPAIR)
            neap_job_hurry(p->job);
        p->again = priority > p->again ? priority : p->again;
        return;
    }
    if (!controller->active && neap_parent_object(p))
        return; /* every parent is woken when a standby takes over */
    if (p->item.priority == NEAP_UNQUEUED)
        p->queued_ms = neap_loop_now(controller->loop);
    p->repairing |= priority == NEAP_REPAIR;
    neap_queue_add(&controller->queue, &p->item, p->repairing ? NEAP_REPAIR : priority);
    neap_controller_kick(controller);
}

static void set_unsettled(parent *p, bool unsettled)
{
    p->service->controller->unsettled += (size_t)unsettled - (size_t)p->unsettled;
    p->unsettled = unsettled;
}

static void timer_fired(void *arg)
{
    set_unsettled(arg, false);
    neap_parent_wake(arg, NEAP_CHANGE);
}

void neap_parent_wake_later(parent *p, int64_t delay_ms, bool unsettled)
{
    set_unsettled(p, unsettled);
    neap_timer_start(p->service->controller->loop, &p->timer, delay_ms, timer_fired, p);
}

/* A parent that never stops changing would otherwise keep the API server busy, and slow down all the others.
 */
void neap_parent_pace(parent *p)
{
    int64_t now = neap_loop_now(p->service->controller->loop);
    p->paid_until = (p->paid_until > now ? p->paid_until : now) + JOB_PRICE_MS;
    if (p->paid_until > now + CREDIT_MS)
        p->resting_until = now + REST_MS;
}

void neap_parent_stop_timer(parent *p)
{
    set_unsettled(p, false);
    neap_timer_stop(p->service->controller->loop, &p->timer);
}

void neap_parent_set_state(parent *p, bool ready, bool degraded)
{
    p->service->ready += (size_t)ready - (size_t)p->ready;
    p->service->degraded += (size_t)degraded - (size_t)p->degraded;
    p->assessed = true;
    p->ready = ready;
    p->degraded = degraded;
}

const char *neap_parent_describe(const parent *p, neap_arena *arena)
{
    return *p->ns ? neap_arena_printf(arena, "%s/%s", p->ns, p->name) : p->name;
}
