/* Moving parents from one revision of a policy to the next, a few at a time. The records hold its state. */
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>

void neap_rollout_set_moving(parent *p, bool moving)
{
    p->service->rollout.moving += (size_t)moving - (size_t)p->moving;
    p->moving = moving;
}

static void set_waiting(parent *p, bool waiting)
{
    p->service->rollout.waiting += (size_t)waiting - (size_t)p->awaits_turn;
    p->awaits_turn = waiting;
}

static void set_objection(parent *p, const neap_plan *failed)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const char *text =
        failed ? neap_arena_printf(&arena, "%s stays on its revision, since the newest fails for it: %s",
                                   neap_parent_describe(p, &arena), failed->error)
               : NULL;
    if (text && !neap_same(text, p->objection))
        neap_log(NEAP_LOG_ERROR, "cannot move a parent", "policy", p->service->name, "error", text, NULL);
    free(p->objection);
    p->objection = neap_strdup(text);
    p->shuns = failed && failed->failure == NEAP_ERUNAWAY;
    neap_arena_release(&arena);
}

/* A parent with nothing to record keeps its revision only in memory. */
static const cJSON *note_revision(parent *p, const cJSON *object, neap_arena *arena)
{
    const cJSON *record =
        neap_record_of(p->service->revisions->policy, p->service->source.kind, object, arena);
    const char *id = neap_json_str(record, "/revision");
    if (id)
        snprintf(p->revision, sizeof p->revision, "%s", id);
    p->finalized = neap_json_contains(neap_json_at(object, "/metadata/finalizers"),
                                      neap_arena_printf(arena, NEAP_FINALIZER_PREFIX "%s", p->service->name));
    return record;
}

void neap_rollout_survey(service *s)
{
    for (parent *p = s->rollout.staged ? s->parents : NULL; p; p = p->hh.next) {
        const neap_object *object = neap_parent_object(p);
        p->shuns = false;
        if (!object || p->job || p->expectations)
            continue;
        neap_arena arena = NEAP_ARENA_INIT;
        neap_rollout_set_moving(
            p, neap_json_true(note_revision(p, neap_object_parse(object, &arena), &arena), "/moving"));
        neap_arena_release(&arena);
    }
}

static bool has_room(const service *s)
{
    const struct rollout *rollout = &s->rollout;
    size_t limit = rollout->max_unavailable;
    if (rollout->percent)
        limit = limit * neap_store_count(s->source.store) / 100;
    return rollout->moving == 0 || rollout->moving < limit;
}

static bool is_canary(const service *s, const cJSON *object, neap_arena *arena)
{
    const neap_selector *selector = NULL;
    neap_selector_parse(&selector, s->rollout.selector, arena, NULL);
    return neap_selector_matches(selector, neap_json_at(object, "/metadata/labels"));
}

revision *neap_rollout_home(const parent *p)
{
    revision *oldest = p->service->revisions;
    for (revision *r = oldest; r; r = r->next) {
        if (neap_same(r->id, p->revision))
            return r;
        oldest = r->wanted ? r : oldest;
    }
    return oldest;
}

/* One that an earlier revision has made unavailable has nothing to lose, and a new one has nothing yet. */
static bool has_nothing_to_lose(const parent *p, const cJSON *record)
{
    const neap_policy *policy = p->service->revisions->policy;
    return p->moving || (!record && !p->revision[0] && (policy->crd || policy->owns_count));
}

revision *neap_rollout_choose(revision **fallback, parent *p, const cJSON *object, neap_arena *arena)
{
    const service *s = p->service;
    *fallback = NULL;
    set_waiting(p, false);
    if (!s->rollout.staged)
        return neap_service_current(s);

    const cJSON *record = note_revision(p, object, arena);
    if (neap_json_true(record, "/moving"))
        neap_rollout_set_moving(p, true);
    revision *newest = s->revisions, *home = neap_rollout_home(p);
    if (p->shuns && home != newest)
        return home->ready ? home : NULL;
    bool may_move = home != newest && newest->ready && is_canary(s, object, arena);
    if (may_move && !has_nothing_to_lose(p, record)) {
        *fallback = home;
        return newest;
    }
    set_objection(p, NULL);
    revision *chosen = may_move ? newest : home;
    if (!record)
        snprintf(p->revision, sizeof p->revision, "%s", chosen->id);
    return chosen->ready ? chosen : NULL;
}

static bool changes_something(const neap_plan *plan)
{
    for (size_t i = 0; i < plan->component_count; i++)
        NEAP_JSON_EACH (member, plan->components[i].members)
            if (cJSON_IsFalse(neap_json_get(member, "current")))
                return true;
    return plan->steps != NULL;
}

static bool take_turn(parent *p, const neap_plan *plan)
{
    if (plan->paused)
        return false; /* it would hold a turn and never use it */
    if (has_room(p->service))
        neap_rollout_set_moving(p, true);
    set_waiting(p, !p->moving);
    return p->moving;
}

bool neap_rollout_admit(parent *p, const revision *tried, const neap_plan *plan)
{
    if (tried != p->service->revisions)
        return false; /* it was superseded while the pass waited for answers, and another pass follows */
    set_objection(p, plan->error ? plan : NULL);
    if (p->objection || (changes_something(plan) && !take_turn(p, plan)))
        return false;
    snprintf(p->revision, sizeof p->revision, "%s", tried->id);
    return true;
}

static void offer_turn(service *s)
{
    if (!s->rollout.staged || !s->rollout.waiting || !has_room(s))
        return;
    parent *next = s->parents;
    while (!next->awaits_turn)
        next = next->hh.next;
    set_waiting(next, false);
    neap_parent_wake(next, NEAP_CHANGE);
}

void neap_rollout_advance(parent *p, const cJSON *object, neap_arena *arena)
{
    if (p->service->rollout.staged && object)
        note_revision(p, object, arena);
    offer_turn(p->service);
}

void neap_rollout_forget(parent *p)
{
    neap_rollout_set_moving(p, false);
    set_waiting(p, false);
    set_objection(p, NULL);
    offer_turn(p->service);
}
