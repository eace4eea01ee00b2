#include "rollout.h"

#include "script/policy/versions.h"

#include <neap/format.h>
#include <neap/log.h>
#include <neap/record.h>
#include <neap/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static void put_first(neap_revisions *all, const neap_revision *from, const neap_revision_host *host)
{
    char id[17];
    neap_revision_id(id, from);
    neap_bound_revision *r = all->newest;
    while (r && strcmp(r->id, id) != 0)
        r = r->next;
    if (r)
        LL_DELETE(all->newest, r);
    else
        r = neap_revision_bind(from, host);
    r->wanted = true;
    LL_PREPEND(all->newest, r);
}

bool neap_revisions_set(neap_revisions *all, const neap_rollout *rollout, bool staged,
                        const neap_revision_host *host)
{
    const neap_bound_revision *before = all->newest;
    bool changed = all->staged != staged || all->max_unavailable != rollout->max_unavailable ||
                   all->percent != rollout->percent || !neap_same(all->selector, rollout->selector);
    all->staged = staged;
    all->max_unavailable = rollout->max_unavailable;
    all->percent = rollout->percent;
    free(all->selector);
    all->selector = neap_strdup(rollout->selector);

    for (neap_bound_revision *r = all->newest; r; r = r->next)
        r->wanted = false;
    for (size_t i = rollout->count; i-- > 0;)
        if (neap_policy_same_parents(rollout->revisions[i].policy, rollout->revisions[0].policy))
            put_first(all, &rollout->revisions[i], host);
    return changed || all->newest != before;
}

neap_bound_revision *neap_revisions_current(const neap_revisions *all)
{
    neap_bound_revision *partial = NULL;
    for (neap_bound_revision *r = all->newest; r; r = r->next) {
        if (r->level >= NEAP_REVISION_FIT)
            return r;
        if (r->level == NEAP_REVISION_PARTIAL && !partial)
            partial = r;
    }
    return partial;
}

void neap_revisions_reap(neap_revisions *all)
{
    const neap_bound_revision *current = neap_revisions_current(all);
    for (neap_bound_revision **link = &all->newest; *link;) {
        neap_bound_revision *r = *link;
        if (r->wanted || r == current || neap_revision_in_use(r)) {
            link = &r->next;
        } else {
            *link = r->next;
            neap_revision_free(r);
        }
    }
}

void neap_revisions_release(neap_revisions *all)
{
    for (neap_bound_revision *next; all->newest; all->newest = next) {
        next = all->newest->next;
        neap_revision_free(all->newest);
    }
    free(all->selector);
}

static void set_moving(neap_revisions *all, neap_parent *p, bool moving)
{
    all->moving += (size_t)moving - (size_t)p->placement.moving;
    p->placement.moving = moving;
}

static void set_waiting(neap_revisions *all, neap_parent *p, bool waiting)
{
    all->waiting += (size_t)waiting - (size_t)p->placement.awaits_turn;
    p->placement.awaits_turn = waiting;
}

static void set_revision(neap_parent *p, const char *id)
{
    snprintf(p->placement.revision, sizeof p->placement.revision, "%s", id);
}

static void set_move_error(neap_parent *p, const neap_plan *failed)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const char *text =
        failed ? neap_arena_printf(&arena, "%s stays on its revision, since the newest fails for it: %s",
                                   neap_parent_describe(p, &arena), failed->error)
               : NULL;
    if (text && !neap_same(text, p->placement.move_error))
        neap_log(NEAP_LOG_ERROR, "cannot move a parent", "policy", p->parents->policy, "error", text, NULL);
    free(p->placement.move_error);
    p->placement.move_error = neap_strdup(text);
    p->placement.ran_away = failed && failed->failure == NEAP_ERUNAWAY;
    neap_arena_release(&arena);
}

/* A parent with nothing to record keeps its revision only in memory. */
static const cJSON *note_revision(const neap_revisions *all, neap_parent *p, const cJSON *object,
                                  neap_arena *arena)
{
    const cJSON *record =
        neap_record_of(all->newest->policy, neap_store_kind(p->parents->store), object, arena);
    const char *id = neap_json_str(record, "/revision");
    if (id)
        set_revision(p, id);
    p->placement.finalized =
        neap_json_contains(neap_json_at(object, "/metadata/finalizers"),
                           neap_arena_printf(arena, NEAP_FINALIZER_PREFIX "%s", p->parents->policy));
    return record;
}

void neap_rollout_survey(neap_revisions *all)
{
    for (neap_parent *p = all->staged ? all->parents->first : NULL; p; p = p->hh.next) {
        const neap_object *object = neap_parent_object(p);
        p->placement.ran_away = false;
        if (!object || p->job || p->expectations.first)
            continue;
        neap_arena arena = NEAP_ARENA_INIT;
        const cJSON *record = note_revision(all, p, neap_object_parse(object, &arena), &arena);
        set_moving(all, p, neap_json_true(record, "/moving"));
        neap_arena_release(&arena);
    }
}

static bool has_room(const neap_revisions *all)
{
    size_t limit = all->max_unavailable;
    if (all->percent)
        limit = limit * neap_store_count(all->parents->store) / 100;
    return all->moving == 0 || all->moving < limit;
}

static bool is_canary(const neap_revisions *all, const cJSON *object, neap_arena *arena)
{
    const neap_selector *selector = NULL;
    neap_selector_parse(&selector, all->selector, arena, NULL);
    return neap_selector_matches(selector, neap_json_at(object, "/metadata/labels"));
}

neap_bound_revision *neap_rollout_home(const neap_revisions *all, const neap_parent *p)
{
    neap_bound_revision *oldest = all->newest;
    for (neap_bound_revision *r = oldest; r; r = r->next) {
        if (neap_same(r->id, p->placement.revision))
            return r;
        oldest = r->wanted ? r : oldest;
    }
    return oldest;
}

/* One that an earlier revision has made unavailable has nothing to lose, and a new one has nothing yet. */
static bool has_nothing_to_lose(const neap_policy *policy, const neap_parent *p, const cJSON *record)
{
    return p->placement.moving ||
           (!record && !p->placement.revision[0] && (policy->crd || policy->owns_count));
}

static neap_bound_revision *choose_staged(neap_bound_revision **trial_home, neap_revisions *all,
                                          neap_parent *p, neap_arena *arena)
{
    const cJSON *object = neap_object_parse(neap_parent_object(p), arena);
    const cJSON *record = note_revision(all, p, object, arena);
    if (neap_json_true(record, "/moving"))
        set_moving(all, p, true);
    neap_bound_revision *newest = all->newest, *home = neap_rollout_home(all, p);
    if (p->placement.ran_away && home != newest)
        return home;
    bool no_worse = newest->level >= NEAP_REVISION_FIT ||
                    (newest->level == NEAP_REVISION_PARTIAL && home->level == NEAP_REVISION_PARTIAL);
    bool may_move = home != newest && no_worse && is_canary(all, object, arena);
    if (may_move && !has_nothing_to_lose(newest->policy, p, record)) {
        *trial_home = home;
        return newest;
    }
    set_move_error(p, NULL);
    neap_bound_revision *chosen = may_move ? newest : home;
    if (!record)
        set_revision(p, chosen->id);
    return chosen;
}

neap_bound_revision *neap_rollout_choose(neap_bound_revision **home, neap_revisions *all, neap_parent *p)
{
    *home = NULL;
    set_waiting(all, p, false);
    if (!all->staged)
        return neap_revisions_current(all);
    neap_arena arena = NEAP_ARENA_INIT;
    neap_bound_revision *chosen = choose_staged(home, all, p, &arena);
    neap_arena_release(&arena);
    return chosen->level != NEAP_REVISION_LISTING ? chosen : NULL;
}

static bool changes_something(const neap_plan *plan)
{
    for (size_t i = 0; i < plan->component_count; i++)
        NEAP_JSON_EACH (member, plan->components[i].members)
            if (cJSON_IsFalse(neap_json_get(member, "current")))
                return true;
    return plan->steps || neap_json_int(plan->forecast, "/total", 0) > 0;
}

static bool take_turn(neap_revisions *all, neap_parent *p, const neap_plan *plan)
{
    if (plan->paused || neap_json_get(plan->forecast, "waiting"))
        return false; /* it would hold a turn and never use it */
    if (has_room(all))
        set_moving(all, p, true);
    set_waiting(all, p, !p->placement.moving);
    return p->placement.moving;
}

bool neap_rollout_admit(neap_revisions *all, neap_parent *p, const neap_bound_revision *tried,
                        const neap_plan *plan)
{
    if (tried != all->newest)
        return false; /* it was superseded while the pass waited for answers, and another pass follows */
    set_move_error(p, plan->error ? plan : NULL);
    if (plan->error || (changes_something(plan) && !take_turn(all, p, plan)))
        return false;
    set_revision(p, tried->id);
    return true;
}

static void offer_turn(neap_revisions *all)
{
    if (!all->staged || !all->waiting || !has_room(all))
        return;
    neap_parent *next = all->parents->first;
    while (!next->placement.awaits_turn)
        next = next->hh.next;
    set_waiting(all, next, false);
    neap_parent_wake(next, NEAP_CHANGE);
}

void neap_rollout_advance(neap_revisions *all, neap_parent *p, const neap_job_result *result)
{
    neap_arena arena = NEAP_ARENA_INIT;
    if (result->ready && !result->plan->forecast)
        set_moving(all, p, false);
    if (all->staged && result->parent)
        note_revision(all, p, result->parent, &arena);
    neap_arena_release(&arena);
    offer_turn(all);
}

void neap_rollout_forget(neap_revisions *all, neap_parent *p)
{
    set_moving(all, p, false);
    set_waiting(all, p, false);
    offer_turn(all);
}
