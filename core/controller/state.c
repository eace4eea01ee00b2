/* What a controller says of itself, and of a policy's parents. */
#include "controller.h"
#include "observe/metrics.h"
#include "worker.h"

#include <neap/text.h>

#include <string.h>

bool neap_controller_synced(const neap_controller *controller)
{
    for (const neap_served *s = controller->served; s; s = s->next)
        if (!neap_served_synced(s))
            return false;
    return true;
}

bool neap_controller_serves(const neap_controller *controller, const char *name)
{
    const neap_served *s = neap_controller_find(controller, name);
    return s && s->synced && neap_revisions_current(&s->revisions);
}

bool neap_controller_drained(const neap_controller *controller)
{
    return controller->executor.running == 0 && controller->executor.events.count == 0;
}

bool neap_controller_idle(const neap_controller *controller)
{
    return neap_controller_synced(controller) && neap_controller_drained(controller) &&
           controller->scheduler.unsettled == 0 && neap_queue_empty(&controller->scheduler.queue);
}

static void count_parent(neap_policy_state *out, const neap_served *s, const neap_parent *p)
{
    const char *error = p->placement.move_error;
    out->ready += p->ready;
    out->degraded += p->summary.degraded != NULL;
    out->queued += p->schedule.item.priority != NEAP_UNQUEUED;
    out->running += p->job != NULL;
    out->unassessed += !p->assessed;
    out->updated += neap_rollout_home(&s->revisions, p) == s->revisions.newest && neap_parent_object(p);
    out->finalizers += p->placement.finalized;
    /* One that fails on its own revision too says nothing about the new one. */
    if (error && !p->summary.degraded && (!out->move_error || strcmp(error, out->move_error) < 0))
        out->move_error = error;
}

bool neap_controller_state(neap_policy_state *out, const neap_controller *controller, const char *name)
{
    const neap_served *s = neap_controller_find(controller, name);
    if (!s)
        return false;
    *out = (neap_policy_state){
        .synced = neap_served_synced(s),
        .parents = s->synced ? neap_store_count(s->parents.store) : 0,
        .moving = s->revisions.moving,
        .error = neap_served_error(s),
    };
    for (const neap_parent *p = s->parents.first; p; p = p->hh.next)
        count_parent(out, s, p);
    return true;
}

size_t neap_controller_parents_on(const neap_controller *controller, const char *name, const char *id)
{
    const neap_served *s = neap_controller_find(controller, name);
    size_t count = 0;
    for (const neap_parent *p = s ? s->parents.first : NULL; p; p = p->hh.next) {
        const neap_bound_revision *home = neap_rollout_home(&s->revisions, p),
                                  *used = neap_worker_revision(p);
        count += ((used && neap_same(used->id, id)) || neap_same(home->id, id)) && neap_parent_object(p);
    }
    return count;
}

cJSON *neap_controller_parents(const neap_controller *controller, const char *name, neap_parent_filter filter,
                               size_t limit, neap_arena *arena)
{
    const neap_served *s = neap_controller_find(controller, name);
    cJSON *found = neap_json_object(arena), *names = neap_json_array(arena);
    for (const neap_parent *p = s ? s->parents.first : NULL; p; p = p->hh.next)
        if (filter == NEAP_PARENTS_MOVING ? p->placement.moving : p->placement.finalized)
            neap_json_add(arena, found, neap_parent_describe(p, arena), neap_json_null(arena));
    neap_json_sort(found);
    for (const cJSON *item = found->child; item && limit > 0; item = item->next, limit--)
        neap_json_push(names, neap_json_string(arena, item->string));
    return names;
}

static parent_totals add_up(const neap_served *s, int64_t wall_ms, neap_arena *arena)
{
    parent_totals totals = {0};
    for (const neap_parent *p = s ? s->parents.first : NULL; p; p = p->hh.next) {
        const neap_summary *summary = &p->summary;
        int64_t waited_s = summary->waiting_since ? (wall_ms - summary->waiting_since) / 1000 : 0;
        neap_member_counts_add(&totals.members, &summary->members);
        if (waited_s > (int64_t)totals.longest_wait_s)
            totals.longest_wait_s = (uint64_t)waited_s;
        totals.pending_restarts += summary->pending_restarts;
        if (!summary->degraded && !summary->unavailable && !summary->deferred && !summary->gauges)
            continue;
        singled *t = NEAP_NEW(arena, singled, 1);
        *t = (singled){neap_parent_describe(p, arena), summary, totals.singled};
        totals.singled = t;
    }
    return totals;
}

void neap_metrics_print(neap_buf *out, neap_metrics *metrics, const neap_controller *controller)
{
    neap_arena arena = NEAP_ARENA_INIT;
    int64_t wall_ms = neap_loop_wall(controller->scheduler.loop);
    for (figures *f = metrics->policies; f; f = f->next) {
        if (!neap_controller_state(&f->state, controller, f->policy))
            f->state = (neap_policy_state){0};
        f->totals = add_up(neap_controller_find(controller, f->policy), wall_ms, &arena);
    }
    neap_metrics_write(out, metrics);
    neap_arena_release(&arena);
}
