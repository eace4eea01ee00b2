#include "parent.h"

#include <stdlib.h>
#include <string.h>

neap_parent *neap_parents_find(const neap_parents *parents, const char *id)
{
    neap_parent *p = NULL;
    HASH_FIND_STR(parents->first, id, p);
    return p;
}

neap_parent *neap_parents_ensure(neap_parents *parents, const char *ns, const char *name)
{
    char id[33];
    neap_parent_id(id, parents->policy, neap_store_kind(parents->store), ns, name);
    neap_parent *p = neap_parents_find(parents, id);
    if (p)
        return p;
    size_t ns_size = strlen(ns) + 1, name_size = strlen(name) + 1;
    p = neap_alloc(sizeof *p + ns_size + name_size);
    p->parents = parents;
    p->schedule.scheduler = parents->scheduler;
    p->subscriptions.reader = p;
    memcpy(p->id, id, sizeof id);
    memcpy(p->ns, ns, ns_size);
    p->name = memcpy(p->ns + ns_size, name, name_size);
    HASH_ADD_STR(parents->first, id, p);
    return p;
}

void neap_parent_free(neap_parent *p)
{
    neap_schedule_clear(&p->schedule);
    neap_expectations_clear(&p->expectations);
    neap_subscriptions_clear(&p->subscriptions);
    neap_carryover_release(&p->carryover);
    neap_summary_release(&p->summary);
    HASH_DEL(p->parents->first, p);
    free(p->placement.move_error);
    free(p->runaway);
    free(p);
}

const neap_object *neap_parent_object(const neap_parent *p)
{
    return neap_store_get(p->parents->store, p->ns, p->name);
}

void neap_parent_wake(neap_parent *p, neap_priority priority)
{
    if (p->job) {
        if (priority == NEAP_REPAIR)
            neap_job_hurry(p->job);
        p->again = priority > p->again ? priority : p->again;
    } else if (p->parents->scheduler->active || !neap_parent_object(p)) {
        neap_schedule_enqueue(&p->schedule, priority); /* a standby wakes them all when it takes over */
    }
}

static void timer_fired(void *arg)
{
    neap_schedule_stop_timer(arg);
    neap_parent_wake(arg, NEAP_CHANGE);
}

void neap_parent_wake_later(neap_parent *p, int64_t delay_ms, bool unsettled)
{
    neap_schedule_set_timer(&p->schedule, delay_ms, unsettled, timer_fired);
}

const char *neap_parent_describe(const neap_parent *p, neap_arena *arena)
{
    return *p->ns ? neap_arena_printf(arena, "%s/%s", p->ns, p->name) : p->name;
}
