/* The disruptions that a policy has not announced. They are found among its steps, and held there. */
#include "state.h"

#include <string.h>

static disruption about(const neap_forecaster *f, neap_step *step)
{
    return (disruption){
        .kind = step->kind->name,
        .ns = *step->ns && !neap_same(step->ns, f->p->ns) ? step->ns : NULL,
        .name = step->name,
        .component = step->component,
        .reason = step->reason,
        .target = neap_arena_printf(f->p->arena, "%s/%s/%s", step->kind->name, step->ns, step->name),
        .step = step,
    };
}

static bool disturbs_nobody(const neap_step *step)
{
    return neap_kind_is(step->kind, "batch", "Job") ||
           (neap_kind_is(step->kind, "", "Pod") && (neap_json_is(step->live, "/status/phase", "Succeeded") ||
                                                    neap_json_is(step->live, "/status/phase", "Failed")));
}

static bool is_permitted(const neap_forecaster *f, size_t index, const neap_step *step)
{
    NEAP_JSON_EACH (act, step->key ? f->p->progress[index].output.acts : NULL)
        if (neap_json_is(act, "/key", step->key + strlen(step->component) + 1))
            return neap_json_true(act, "/permitted");
    return false;
}

static bool patches_template(const neap_step *step)
{
    if (step->verb != NEAP_PATCH || !neap_is_workload(step->kind))
        return false;
    NEAP_JSON_EACH (operation, cJSON_IsArray(step->body) ? step->body : NULL)
        if (neap_has_prefix(neap_json_str(operation, "/path"), "/spec/template"))
            return true;
    return neap_json_at(step->body, "/spec/template") != NULL;
}

/* The member that a removal is about; for another action the primary, since it may be a switchover. */
static const cJSON *member_of(const neap_forecaster *f, size_t index, const neap_step *step)
{
    NEAP_JSON_EACH (row, f->p->plan->components[index].members)
        if (step->live ? neap_json_is(row, "/name", step->name) : neap_json_true(row, "/primary"))
            return row;
    return NULL;
}

static bool is_outdated(const cJSON *row)
{
    return cJSON_IsFalse(neap_json_get(row, "current"));
}

/* A policy that only reports its members does not say what they are to become: the spec and its revision do.
 */
static disruption restart_of(neap_forecaster *f, size_t index, const cJSON *row)
{
    neap_arena *arena = f->p->arena;
    const char *name = neap_json_str(row, "/name"), *cause = neap_forecast_cause(f);
    return (disruption){
        .verb = "restart",
        .kind = "Pod",
        .name = name,
        .component = f->p->plan->components[index].name,
        .reason = cause ? neap_arena_printf(arena, "it is outdated (%s)", cause) : "it is outdated",
        .target =
            neap_arena_printf(arena, "%s %s %s", name, neap_json_str(neap_forecast_tracking(f), "/spec"),
                              neap_json_str(f->p->plan->record->next, "/revision")),
        .primary = neap_json_true(row, "/primary"),
    };
}

static bool describe(disruption *d, neap_forecaster *f, size_t index, neap_step *step)
{
    *d = about(f, step);
    if (neap_workload_restart(d, f, step))
        return true;
    if (!(step->disruptive || patches_template(step)) || disturbs_nobody(step) ||
        is_permitted(f, index, step))
        return false;
    const char *detail = step->live ? neap_json_str(step->live, "/metadata/uid") : step->key;
    if (step->verb == NEAP_RECREATE)
        detail = neap_annotation(step->body, NEAP_ANNOTATION_APPLIED);
    d->target = neap_arena_printf(f->p->arena, "%s %s", d->target, detail ? detail : "");
    d->verb = step->verb == NEAP_RECREATE ? "recreate"
              : step->verb == NEAP_EVICT  ? "restart"
              : step->verb == NEAP_DELETE ? "delete"
                                          : "act";
    d->primary = neap_json_true(member_of(f, index, step), "/primary");
    return true;
}

static const char *judge(neap_forecaster *f, size_t index, disruption *d)
{
    const char *before = neap_refusal_before(f, index);
    return d->refusal = before ? before : neap_refusal_for(f, d);
}

/* `acts` says that a step is about to restart one of them. */
static const char *add_members(neap_forecaster *f, size_t index, bool acts)
{
    const char *first = NULL;
    for (int primary = 0; primary <= 1; primary++) {
        NEAP_JSON_EACH (row, f->p->plan->components[index].members) {
            if (!is_outdated(row) || neap_json_true(row, "/primary") != primary)
                continue;
            disruption d = restart_of(f, index, row);
            const char *refusal =
                acts || neap_forecast_covers(f, &d) ? judge(f, index, neap_forecast_add(f, d)) : NULL;
            first = first ? first : refusal;
        }
    }
    return first;
}

/* An action builds on its component's objects. */
static void hold_actions(neap_forecaster *f, size_t index, const char *refusal)
{
    for (neap_step *step = *f->unread; step; step = step->next)
        if (step->key && !step->repair && !step->held && !is_permitted(f, index, step))
            step->held = refusal;
}

static void hold(neap_forecaster *f, size_t index, neap_step *step, const char *refusal)
{
    if (!refusal || step->held)
        return;
    step->held = refusal;
    if (!step->key)
        hold_actions(f, index, refusal);
    if (step->restarts)
        neap_workload_defer(f, step);
}

const char *neap_backstop_component(neap_forecaster *f, size_t index)
{
    const char *first = NULL;
    bool reports_only = !f->components[index].announced, acts = false;
    for (neap_step *step = *f->unread; step; step = step->next) {
        disruption d;
        if (step->repair || neap_step_is_scratch(step) ||
            (step->verb != NEAP_UPDATE && step->verb < NEAP_RECREATE) || !describe(&d, f, index, step))
            continue;
        const cJSON *row = step->key && reports_only ? member_of(f, index, step) : NULL;
        if (is_outdated(row))
            d = restart_of(f, index, row);
        acts |= is_outdated(row);
        const char *refusal = judge(f, index, is_outdated(row) ? &d : neap_forecast_add(f, d));
        hold(f, index, step, refusal);
        first = first ? first : refusal;
    }
    const char *refusal = reports_only ? add_members(f, index, acts) : NULL;
    return first ? first : refusal;
}

/* What a kind of someone else's stands for is unknown, and may be a whole database. */
static bool is_minor(const neap_step *step)
{
    const neap_kind *kind = step->kind;
    return kind->builtin && !step->disruptive && !neap_same(kind->group, "apps") &&
           !neap_kind_is(kind, "", "Namespace") && !neap_kind_is(kind, "", "PersistentVolume") &&
           !neap_same(kind->name, "CustomResourceDefinition");
}

/* A component that waits may leave out objects that it will return again. */
static bool is_in_doubt(const neap_forecaster *f, const neap_step *step)
{
    for (size_t i = 0; i < f->p->plan->component_count; i++)
        if (neap_same(f->p->plan->components[i].name, step->component))
            return f->p->progress[i].waits && !f->p->progress[i].only_waits;
    return false;
}

static bool is_news(const neap_forecaster *f, const neap_step *step)
{
    return step->verb == NEAP_PRUNE && !neap_step_is_scratch(step) &&
           !neap_kind_is(step->kind, "apps", "ControllerRevision") && !disturbs_nobody(step) &&
           !neap_asked(step->live, NEAP_ANNOTATION_PROTECT) && !is_in_doubt(f, step);
}

void neap_backstop_prunes(neap_forecaster *f)
{
    const char *refusal = NULL;
    for (neap_step *step = *f->unread; step; step = step->next) {
        if (!is_news(f, step))
            continue;
        disruption *d = neap_forecast_add(f, about(f, step));
        d->verb = "delete";
        d->minor = is_minor(step);
        d->refusal = d->minor ? NULL : neap_refusal_for(f, d);
        refusal = refusal ? refusal : d->refusal;
    }
    /* What is left of a workload that stays may still be in use. */
    for (neap_step *step = refusal ? *f->unread : NULL; step; step = step->next)
        if (step->verb == NEAP_PRUNE && !step->held && is_news(f, step))
            step->held = refusal;
}
