/* Counting and naming a policy's parents. */
#include "reconcile/job.h"

#include <string.h>

void neap_roster_count(neap_policy_state *out, const service *s)
{
    for (const parent *p = s->parents; p; p = p->hh.next) {
        out->queued += p->item.priority != NEAP_UNQUEUED;
        out->running += p->job != NULL;
        out->unassessed += !p->assessed;
        out->updated += neap_rollout_home(p) == s->revisions && neap_parent_object(p);
        out->finalizers += p->finalized;
        /* One that fails on its own revision too says nothing about the new one. */
        if (p->objection && !p->degraded && (!out->objection || strcmp(p->objection, out->objection) < 0))
            out->objection = p->objection;
    }
}

size_t neap_controller_parents_on(const neap_controller *controller, const char *name, const char *id)
{
    const service *s = neap_controller_service(controller, name);
    size_t count = 0;
    for (const parent *p = s ? s->parents : NULL; p; p = p->hh.next) {
        const revision *home = neap_rollout_home(p);
        bool arriving =
            p->job && p->job->revision && !p->job->fallback && neap_same(p->job->revision->id, id);
        count += (arriving || neap_same(home->id, id)) && neap_parent_object(p);
    }
    return count;
}

cJSON *neap_controller_parents(const neap_controller *controller, const char *name, neap_parent_filter filter,
                               size_t limit, neap_arena *arena)
{
    const service *s = neap_controller_service(controller, name);
    cJSON *found = neap_json_object(arena), *names = neap_json_array(arena);
    for (const parent *p = s ? s->parents : NULL; p; p = p->hh.next)
        if (filter == NEAP_PARENTS_MOVING ? p->moving : p->finalized)
            neap_json_add(arena, found, neap_parent_describe(p, arena), neap_json_null(arena));
    neap_json_sort(found);
    for (const cJSON *item = found->child; item && limit > 0; item = item->next, limit--)
        neap_json_push(names, neap_json_string(arena, item->string));
    return names;
}
