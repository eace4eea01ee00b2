/* A desired child that the cache does not show. */
#include "planner.h"

enum {
    RECHECK_MS = 30000
}; /* no watch covers an object that is not ours */

static void block(planner *p, const slot *at, const char *reason, const char *message)
{
    neap_planner_degrade(p, reason, message);
    neap_planner_unready(p, at->desired->component, message);
    p->progress[at->desired->component].waits = true;
    p->progress[at->desired->component].blocked = message;
    neap_planner_requeue(p, RECHECK_MS);
}

/* Recorded so that later passes look before they try to create, also after a restart. */
static void record_taken(planner *p, const slot *at)
{
    cJSON *taken = neap_json_ensure(p->arena, p->plan->record->next, "/taken");
    neap_json_add(p->arena, taken, at->key, neap_json_bool(p->arena, true));
}

static neap_step *meet_stranger(planner *p, slot *at, const cJSON *live)
{
    if (!p->origin && !p->sighted)
        p->sighted = neap_origin_of(p, at, live);
    const char *what = neap_planner_describe(p, at), *owner = neap_other_owner(p, at, live);
    if (at->desired->adopt && !owner)
        return neap_plan_adopt(p, at, live);
    at->foreign = true;
    record_taken(p, at);
    block(p, at, "NotOurs",
          owner ? neap_arena_printf(p->arena, "%s exists and belongs to %s", what, owner)
                : neap_arena_printf(p->arena, "%s exists and is not ours; `adopt = true` would take it over",
                                    what));
    return NULL;
}

static neap_step *create(planner *p, const slot *at)
{
    const child *desired = at->desired;
    bool again = p->progress[desired->component].unchanged;
    neap_step *step = neap_planner_step(p, NEAP_CREATE, at, p->plan->components[desired->component].name,
                                        again ? "it is missing" : "it does not exist yet");
    cJSON *body = neap_json_copy(p->arena, desired->object);
    neap_bookkeeping_stamp(p, at, body);
    /* Ignored if the object is absent, and a conflict if it is there: a create never overwrites. */
    neap_json_set_str(p->arena, neap_json_get(body, "metadata"), "resourceVersion", "1");
    step->body = body;
    step->repair = again || desired->repair;
    return step;
}

neap_step *neap_plan_create(planner *p, slot *at)
{
    if (neap_once_done(at))
        return NULL;
    const char *earlier = at->once;

    const neap_source *source = neap_view_source(p->pass->view, at->kind, NEAP_SOURCE_OWNED);
    /* Where one name is taken others may be, and to find each by a refused create would take a pass apiece.
     */
    bool suspect = earlier || at->desired->adopt || neap_json_first(p->pass->taken) ||
                   neap_members_find(&p->taken, at->key) || neap_planner_glance(p, source, at->ns, at->name);
    if (!suspect)
        return create(p, at);

    const char *what = neap_planner_describe(p, at);
    const cJSON *answer = neap_planner_fetch(p, at->kind, at->ns, at->name);
    const cJSON *live = neap_json_get(answer, "object");
    const char *error = answer ? neap_json_str(answer, "/error") : "it has not been read yet";
    if (error) {
        at->foreign = true;
        block(p, at, "ReadFailed", neap_arena_printf(p->arena, "%s: %s", what, error));
    } else if (cJSON_IsObject(live)) {
        if (!neap_is_ours(p, at, live))
            return meet_stranger(p, at, live);
        at->live = live;
    } else if (earlier) {
        block(p, at, "ObjectLost",
              neap_arena_printf(p->arena,
                                "%s was created once and is gone; restore it, or allow a new one with the "
                                "annotation " NEAP_ANNOTATION_CREATE_AGAIN "=%s/%s",
                                what, at->kind->name, at->name));
    } else {
        return create(p, at);
    }
    return NULL;
}

static const slot *foreign_claim(const planner *p, const neap_step *step)
{
    const cJSON *volumes = neap_json_at(step->body, "/spec/template/spec/volumes");
    NEAP_JSON_EACH (volume, volumes ? volumes : neap_json_at(step->body, "/spec/volumes")) {
        const char *name = neap_json_str(volume, "/persistentVolumeClaim/claimName");
        if (!name)
            continue;
        const neap_kind *kind = neap_kinds_find(p->pass->view->kinds, "v1/PersistentVolumeClaim");
        const slot *claim = neap_slot_find(p, kind, step->ns, name);
        if (claim && claim->foreign)
            return claim;
    }
    return NULL;
}

void neap_plan_guard_claims(planner *p)
{
    for (neap_step *step = p->plan->steps; step; step = step->next) {
        const slot *claim =
            step->verb == NEAP_CREATE || step->verb == NEAP_UPDATE ? foreign_claim(p, step) : NULL;
        if (claim)
            step->held = neap_arena_printf(p->arena, "the claim %s is not known to be ours", claim->name);
    }
}
