/*
 * The fence. A disruption is recorded on the parent before it is sent, and no other follows until it is
 * settled: it has happened, or it no longer can. An earlier leader's request may still be on its way, but it
 * names the target's resourceVersion, so marking the target with a higher counter makes it fail.
 */
#include "history.h"
#include "planner.h"

#include <stdlib.h>

enum {
    REMOVAL_LIFETIME_S = 120, /* twice the API server's limit on a request */
    ACTION_SLACK_S = 15,
};

/* Of the step on record. */
typedef enum {
    UNSETTLED,
    TAKEN, /* or it may have been, and its target is gone */
    NOT_TAKEN,
} outcome;

/* Counters are stored where others can write, and must leave room to be raised. */
static int64_t plausible(int64_t counter)
{
    return counter >= 0 && counter < INT64_MAX / 2 ? counter : 0;
}

int64_t neap_fence_counter(const neap_plan *plan)
{
    return plausible(neap_json_int(plan->record->stored, "/fence/counter", 0));
}

static int64_t mark_on(const cJSON *live)
{
    const char *mark = neap_annotation(live, NEAP_ANNOTATION_FENCE);
    return mark ? plausible(strtoll(mark, NULL, 10)) : 0;
}

static cJSON *describe_step(const neap_plan *plan, const neap_step *step, neap_arena *arena)
{
    cJSON *entry = neap_json_object(arena);
    neap_json_set_str(arena, entry, "verb", neap_verb_name(step->verb));
    neap_json_set_str(arena, entry, "kind", step->kind->id);
    neap_json_set_str(arena, entry, "namespace", *step->ns ? step->ns : NULL);
    neap_json_set_str(arena, entry, "name", step->name);
    neap_json_set_str(arena, entry, "reason", step->reason);
    int64_t lifetime = REMOVAL_LIFETIME_S;
    if (step->live) {
        neap_json_set_str(arena, entry, "uid", neap_json_str(step->live, "/metadata/uid"));
    } else {
        neap_json_set_str(arena, entry, "key", step->key);
        lifetime = ACTION_SLACK_S + neap_json_int(neap_json_first(step->body), "/timeout", 10);
    }
    neap_json_set_str(arena, entry, "until", neap_time_format(plan->now_ms + lifetime * 1000, 0).text);
    for (const neap_history_note *note = plan->record->notes; note; note = note->next)
        if (note->step == step)
            neap_json_set_str(arena, neap_json_set(arena, entry, "entry", neap_json_copy(arena, note->entry)),
                              "time", neap_time_format(plan->now_ms, 0).text);
    return entry;
}

int64_t neap_write_fence(neap_parent_write *out, const neap_plan *plan, const cJSON *parent,
                         const neap_step *step, neap_arena *arena)
{
    int64_t counter = neap_fence_counter(plan) + 1;
    if (counter < mark_on(step->live))
        counter = mark_on(step->live);
    cJSON *record = neap_json_copy(arena, plan->record->next);
    cJSON *fence = neap_json_ensure(arena, record, "/fence");
    neap_json_set_int(arena, fence, "counter", counter);
    if (step->disruptive)
        neap_json_set(arena, fence, "step", describe_step(plan, step, arena));
    *out = neap_record_write(plan, parent, record, arena);
    return counter;
}

bool neap_fence_unsettled(const neap_plan *plan)
{
    return neap_json_at(plan->record->next, "/fence/step") != NULL;
}

bool neap_fence_passed(const neap_plan *plan, const neap_step *step)
{
    return mark_on(step->live) > neap_fence_counter(plan);
}

static bool is_recorded(const neap_step *step, const cJSON *recorded)
{
    if (!step->disruptive || step->held || !neap_json_is(recorded, "/name", step->name))
        return false;
    if (step->live)
        return neap_same(neap_json_str(recorded, "/uid"), neap_json_str(step->live, "/metadata/uid"));
    return neap_json_is(recorded, "/key", step->key);
}

/* Whoever may edit the parent may be able to edit its record, and must reach no further by that. */
static bool is_within_reach(const planner *p, const slot *target)
{
    return (*p->ns && neap_same(target->ns, p->ns)) ||
           neap_slot_find(p, target->kind, target->ns, target->name);
}

static bool find_target(slot *out, const planner *p, const cJSON *recorded)
{
    const char *id = neap_json_str(recorded, "/kind"), *name = neap_json_str(recorded, "/name");
    const neap_kind *kind = id && name ? neap_kinds_find(p->pass->view->kinds, id) : NULL;
    if (kind)
        *out = neap_slot_make(p, kind, neap_json_str(recorded, "/namespace"), name);
    return kind;
}

static bool has_gone(const cJSON *live, const cJSON *recorded)
{
    return !neap_json_is(live, "/metadata/uid", neap_json_str(recorded, "/uid")) ||
           neap_json_at(live, "/metadata/deletionTimestamp");
}

/* What became of a recorded removal that nobody wants any more. Adds the step that settles it, if need be. */
static outcome call_off(planner *p, const cJSON *recorded)
{
    slot target = {0};
    if (!find_target(&target, p, recorded) || !is_within_reach(p, &target))
        return UNSETTLED;
    const cJSON *answer = neap_planner_fetch(p, target.kind, target.ns, target.name);
    if (!answer || neap_json_get(answer, "error"))
        return UNSETTLED;
    target.live = neap_json_get(answer, "object");
    int64_t counter = neap_fence_counter(p->plan);
    if (has_gone(target.live, recorded))
        return TAKEN;
    if (mark_on(target.live) > counter)
        return NOT_TAKEN;

    cJSON *metadata = neap_json_object(p->arena);
    neap_json_set_str(p->arena, neap_json_ensure(p->arena, metadata, "/annotations"), NEAP_ANNOTATION_FENCE,
                      neap_arena_printf(p->arena, "%lld", (long long)counter + 1));
    neap_step *step =
        neap_planner_step(p, NEAP_ANNOTATE, &target, "", "a recorded disruption of it is called off");
    step->body = neap_metadata_patch(p->arena, target.live, metadata);
    step->repair = true;
    return UNSETTLED;
}

/* What this process knows of the step on record, which is nothing if another has recorded it. */
static outcome witnessed(const planner *p)
{
    int64_t counter = neap_fence_counter(p->plan);
    if (p->pass->finished_step != counter)
        return UNSETTLED;
    return p->pass->taken_step == counter ? TAKEN : NOT_TAKEN;
}

/* Nobody saw the end of a step that can no longer arrive, so its target must tell. */
static outcome after_expiry(planner *p, const cJSON *recorded)
{
    slot target = {0};
    if (!neap_json_str(recorded, "/uid") || !find_target(&target, p, recorded))
        return NOT_TAKEN;
    const slot *own = neap_slot_find(p, target.kind, target.ns, target.name);
    cJSON *cached = NULL;
    if (!own)
        neap_reader_get(&cached, &p->reader, target.kind, target.ns, target.name, NULL);
    return has_gone(own ? own->live : cached, recorded) ? TAKEN : NOT_TAKEN;
}

static outcome outcome_of(planner *p, const cJSON *recorded, bool wanted_again, int64_t until)
{
    outcome seen = witnessed(p);
    if (until <= neap_planner_now(p))
        return seen == UNSETTLED ? after_expiry(p, recorded) : seen;
    if (seen != UNSETTLED && !(wanted_again && p->pass->armed))
        return seen;
    return !wanted_again && neap_json_str(recorded, "/uid") ? call_off(p, recorded) : UNSETTLED;
}

cJSON *neap_fence_removed(const planner *p)
{
    const cJSON *fence = neap_json_get(p->plan->record->stored, "fence");
    cJSON *uids = neap_json_array(p->arena);
    neap_json_push(uids, neap_json_string(p->arena, neap_json_str(fence, "/removed")));
    if (witnessed(p) != NOT_TAKEN)
        neap_json_push(uids, neap_json_string(p->arena, neap_json_str(fence, "/step/uid")));
    return uids;
}

/* Nothing tells what became of an action whose answer no process has seen. */
static void chronicle(planner *p, const cJSON *recorded, outcome end)
{
    bool unseen = end == NOT_TAKEN && neap_json_get(recorded, "key") && witnessed(p) == UNSETTLED;
    cJSON *entry = neap_json_get(recorded, "entry");
    if (unseen && cJSON_IsObject(entry))
        neap_json_set(p->arena, entry, "unconfirmed", neap_json_bool(p->arena, true));
    if (unseen || end == TAKEN)
        neap_history_append(p->plan->record->next, entry, neap_planner_now(p), p->arena);
}

void neap_plan_settle(planner *p)
{
    const struct neap_record *record = p->plan->record;
    cJSON *fence = neap_json_set(p->arena, record->next, "fence",
                                 neap_json_copy(p->arena, neap_json_get(record->stored, "fence")));
    const cJSON *recorded = neap_json_get(fence, "step");
    if (!recorded)
        return;

    const neap_step *again = p->plan->steps;
    while (again && !is_recorded(again, recorded))
        again = again->next;
    const char *until_text = neap_json_str(recorded, "/until");
    int64_t until = 0;
    if (until_text && !neap_time_parse(&until, until_text))
        until = 0;
    outcome end = outcome_of(p, recorded, again != NULL, until);
    if (end == TAKEN)
        neap_json_set_str(p->arena, fence, "removed", neap_json_str(recorded, "/uid"));
    if (end != UNSETTLED) {
        chronicle(p, recorded, end);
        neap_json_remove(fence, "step");
        return;
    }

    for (neap_step *step = p->plan->steps; step; step = step->next)
        if (step->disruptive && step != again && !step->held)
            step->held = "an earlier disruption is not settled yet";
    neap_planner_requeue(p, until - neap_planner_now(p));
}
