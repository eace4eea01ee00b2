/* The forecast as people see it, and what it waits for. */
#include "state.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_STEPS = 20,
    MAX_REASON = 300,
    MAX_CLAIMS = 8,
};

static void set_flag(neap_arena *arena, cJSON *object, const char *key, bool value)
{
    neap_json_set(arena, object, key, value ? neap_json_bool(arena, true) : NULL);
}

static cJSON *describe_step(neap_forecaster *f, const disruption *d)
{
    neap_arena *arena = f->p->arena;
    cJSON *step = neap_json_object(arena);
    const char *reason = neap_forecast_mask(f, d->reason ? d->reason : "");
    neap_json_set_str(arena, step, "verb", d->verb);
    neap_json_set_str(arena, step, "kind", d->kind);
    neap_json_set_str(arena, step, "namespace", d->ns);
    neap_json_set_str(arena, step, "name", d->name);
    neap_json_set_str(arena, step, "component", d->component);
    neap_json_set(arena, step, "reason", neap_json_bytes(arena, reason, strnlen(reason, MAX_REASON)));
    set_flag(arena, step, "primary", d->primary);
    if (d->pods)
        neap_json_set_int(arena, step, "pods", d->pods);
    cJSON *claims = neap_json_array(arena);
    NEAP_JSON_EACH (claim, d->deletes)
        if (neap_json_count(claims) < MAX_CLAIMS)
            neap_json_push(claims, neap_json_copy(arena, claim));
    neap_json_set(arena, step, "deletes", claims->child ? claims : NULL);
    return step;
}

/* A primary that is alone, or stops with all the others, has nobody to move to. */
static bool moves_primary(const neap_forecaster *f, const disruption *d)
{
    for (size_t i = 0; d->primary && i < f->p->plan->component_count; i++)
        if (neap_same(f->p->plan->components[i].name, d->component))
            return !neap_same(d->verb, "stop") && neap_json_count(f->p->plan->components[i].members) != 1;
    return d->primary;
}

static void list_steps(neap_forecaster *f, cJSON *forecast)
{
    neap_arena *arena = f->p->arena;
    cJSON *steps = neap_json_array(arena);
    int64_t total = 0, restarts = 0, deletions = 0;
    bool moves = false;
    for (const disruption *d = f->first; d; d = d->next) {
        if (d->unlisted)
            continue;
        if (total++ < MAX_STEPS)
            neap_json_push(steps, describe_step(f, d));
        if (neap_same(d->verb, "restart"))
            restarts += d->pods ? d->pods : 1;
        deletions += neap_same(d->verb, "delete") + neap_same(d->verb, "recreate") +
                     neap_same(d->verb, "remove") + (int64_t)neap_json_count(d->deletes);
        moves |= moves_primary(f, d);
    }
    neap_json_set_int(arena, forecast, "total", total);
    neap_json_set_int(arena, forecast, "restarts", restarts);
    neap_json_set_int(arena, forecast, "deletions", deletions);
    set_flag(arena, forecast, "primaryMoves", moves);
    neap_json_set(arena, forecast, "steps", steps);
}

static const char *approve_command(const planner *p)
{
    char *kind = neap_arena_strdup(p->arena, p->plan->parent_kind->name);
    for (char *c = kind; *c; c++)
        *c = (char)tolower((uint8_t)*c);
    return neap_arena_printf(p->arena, "neap approve %s/%s%s%s", kind, p->name, *p->ns ? " -n " : "", p->ns);
}

static cJSON *set_waiting(const planner *p, cJSON *forecast, const char *reason, const char *what)
{
    cJSON *waiting = neap_json_ensure(p->arena, forecast, "/waiting");
    neap_json_set_str(p->arena, waiting, "reason", reason);
    neap_json_set_str(
        p->arena, waiting, "message",
        neap_arena_printf(p->arena, "the forecast %s %s", neap_json_str(forecast, "/id"), what));
    return waiting;
}

static void explain_wait(neap_forecaster *f, cJSON *forecast, bool lacks_approval)
{
    planner *p = f->p;
    const rules *r = neap_rules_of(f);
    const char *until = neap_arena_strdup(p->arena, neap_time_format(r->opening_ms, 0).text);
    if (r->invalid) {
        set_waiting(p, forecast, "InvalidWindow", neap_arena_printf(p->arena, "waits, since %s", r->invalid));
    } else if (lacks_approval || !r->opening_ms) {
        set_waiting(p, forecast, "AwaitingApproval",
                    neap_arena_printf(p->arena, "waits for an approval%s: %s%s%s",
                                      r->window ? ", and then for the window" : "", approve_command(p),
                                      r->doubt ? ". " : "", r->doubt ? r->doubt : ""));
    } else {
        const char *what =
            neap_arena_printf(p->arena, "waits for the window \"%s\", which opens at %s", r->window, until);
        neap_json_set_str(p->arena, set_waiting(p, forecast, "AwaitingWindow", what), "until", until);
    }
}

/* It waits once nothing is left that may go on. */
static void add_wait(neap_forecaster *f, cJSON *forecast, bool approved)
{
    bool refused = false, proceeds = false, lacks_approval = false;
    for (const disruption *d = f->first; d; d = d->next) {
        if (d->minor || d->unlisted)
            continue;
        bool is_next = !refused || neap_same(d->verb, "stop");
        lacks_approval |= is_next && d->refusal && !approved && neap_needs_approval(f, d);
        refused |= d->refusal != NULL;
        proceeds |= !d->refusal && !(refused && d->step && d->step->verb == NEAP_PRUNE);
    }
    if (refused && !proceeds)
        explain_wait(f, forecast, lacks_approval);
}

cJSON *neap_forecast_describe(neap_forecaster *f, const char *id)
{
    neap_arena *arena = f->p->arena;
    const rules *r = neap_rules_of(f);
    bool approved = neap_is_approved(f, id);
    cJSON *forecast = neap_json_object(arena);
    neap_json_set_str(arena, forecast, "id", id);
    list_steps(f, forecast);
    if (r->approval)
        neap_json_set_str(arena, forecast, "approval", r->approval == APPROVAL_ALL ? "all" : "primary");
    set_flag(arena, forecast, "approved", approved);
    neap_json_set_str(arena, forecast, "window", r->window);
    add_wait(f, forecast, approved);
    neap_heed_window(f);
    return forecast;
}

cJSON *neap_forecast_adopt(neap_forecaster *f, const cJSON *upcoming)
{
    planner *p = f->p;
    cJSON *forecast = neap_json_copy(p->arena, neap_json_get(upcoming, "forecast"));
    f->tracking = neap_json_copy(p->arena, neap_json_get(upcoming, "tracking"));
    set_flag(p->arena, f->tracking, "upcoming", true);
    if (!neap_json_get(forecast, "waiting"))
        set_waiting(p, forecast, "AwaitingTurn",
                    neap_arena_printf(p->arena,
                                      "waits for its turn to move to the policy's newest revision; see: "
                                      "kubectl describe policies.neap.dev %s",
                                      p->pass->policy->name));
    neap_heed_window(f);
    return forecast;
}
