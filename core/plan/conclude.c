/* The end of a pass: its new events, whether the parent is ready, and why not. */
#include "planner.h"

#include <string.h>

/* An event is new if the last pass did not ask for it, which the record knows across a restart. */
static cJSON *new_events(planner *p)
{
    struct neap_record *record = p->plan->record;
    cJSON *asked = neap_json_array(p->arena), *fresh = neap_json_array(p->arena);
    NEAP_JSON_EACH (event, p->plan->effects.events) {
        neap_digest digest = neap_digest_json(event);
        digest.hex[12] = '\0';
        if (neap_json_contains(asked, digest.hex))
            continue;
        neap_json_push(asked, neap_json_string(p->arena, digest.hex));
        if (!neap_json_contains(neap_json_get(record->stored, "events"), digest.hex))
            neap_json_push(fresh, neap_json_copy(p->arena, event));
    }
    neap_json_remove(record->next, "events");
    if (asked->child)
        neap_json_set(p->arena, record->next, "events", asked);
    return fresh;
}

static void record_component(planner *p, size_t index)
{
    const neap_component_state *state = &p->plan->components[index];
    neap_arena *arena = p->arena;
    cJSON *entry = neap_component_record(p, index);
    neap_json_remove(entry, "held");
    neap_json_remove(entry, "waiting");
    neap_json_remove(entry, "members");
    neap_json_remove(entry, "summary");
    neap_json_set_int(arena, entry, "order", (int64_t)index);
    neap_json_set(arena, entry, "ready", neap_json_bool(arena, state->ready && !p->plan->deleting));
    neap_json_set(arena, entry, "held", state->held ? neap_json_bool(arena, true) : NULL);
    neap_json_set_str(arena, entry, "waiting", state->waiting);
    if (neap_json_first(state->members))
        neap_json_set(arena, entry, "members", neap_json_copy(arena, state->members));
    if (neap_json_first(state->summary))
        neap_json_set(arena, entry, "summary", neap_json_copy(arena, state->summary));
}

static const char *first_wait(const planner *p)
{
    const neap_plan *plan = p->plan;
    const neap_component_state *found = NULL;
    for (size_t i = 0; i < plan->component_count; i++) {
        const neap_component_state *state = &plan->components[i];
        if (state->waiting && !p->progress[i].only_waits && (!found || (found->held && !state->held)))
            found = state;
    }
    if (found)
        return neap_arena_printf(p->arena, "%s: %s", found->name, found->waiting);
    for (const neap_step *step = plan->steps; step; step = step->next)
        if (step->verb == NEAP_PRUNE && !step->held && !neap_step_is_scratch(step))
            return neap_arena_printf(p->arena, "%s %s: %s", step->kind->name, step->name, step->reason);
    return plan->deleting ? "it is being deleted" : NULL;
}

/* The first trouble keeps the reason, but a mistake in the spec must not hide a dead node. */
static void add_trouble(planner *p, const char *reason, const char *message)
{
    neap_plan *plan = p->plan;
    if (!plan->degraded)
        neap_planner_degrade(p, reason, message);
    else if (message && !strstr(plan->degraded, message))
        plan->degraded = neap_arena_printf(p->arena, "%s. %s", plan->degraded, message);
}

static void heed_condition(planner *p, const cJSON *condition)
{
    const char *message = neap_json_str(condition, "/message"), *reason = neap_json_str(condition, "/reason");
    message = message && *message ? message : reason;
    bool holds = neap_json_is(condition, "/status", "True");
    if (holds && neap_json_is(condition, "/type", "Degraded"))
        add_trouble(p, reason, message);
    if (!holds && neap_json_is(condition, "/type", "Ready") && !p->plan->waiting)
        p->plan->waiting = message;
}

static void report_failure(planner *p, const neap_error *err)
{
    neap_plan *plan = p->plan;
    plan->failure = err->code;
    plan->waiting = plan->degraded = plan->error = neap_arena_strdup(p->arena, err->message);
    plan->degraded_reason = err->code == NEAP_EREFUSED   ? "InvalidSpec"
                            : err->code == NEAP_EINVALID ? "InvalidObject"
                                                         : "PolicyError";
    if (neap_access_reason(p, err))
        plan->degraded_reason = neap_access_reason(p, err);
}

void neap_plan_conclude(planner *p)
{
    neap_plan *plan = p->plan;
    plan->events = new_events(p);
    if (p->fallback->cause.code)
        report_failure(p, &p->fallback->cause);
    if (!plan->waiting)
        plan->waiting = first_wait(p);
    NEAP_JSON_EACH (condition, plan->effects.conditions)
        heed_condition(p, condition);
    plan->ready = !plan->waiting;
    for (size_t i = 0; i < plan->component_count; i++)
        record_component(p, i);
    if (p->pass->moving && (!plan->ready || plan->forecast))
        neap_json_set(p->arena, plan->record->next, "moving", neap_json_bool(p->arena, true));
}

void neap_plan_give_up(planner *p, const neap_error *err)
{
    neap_plan *plan = p->plan;
    report_failure(p, err);
    plan->code = err->code;
    if (err->code == NEAP_EASK || plan->missing_kinds)
        plan->failure = NEAP_OK;
    plan->steps = NULL;
    plan->anchor = NULL;
    plan->forecast = NULL;
    plan->desired = neap_json_array(p->arena);
    plan->events = neap_json_array(p->arena);
    plan->component_count = 0;
    plan->record->next = NULL;
}
