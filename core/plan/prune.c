/* Children that no component wants any more. */
#include "planner.h"

#include "script/policy/operations.h"

static const char *hold_reason(const planner *p)
{
    if (p->plan->paused)
        return "the parent is paused";
    for (size_t i = 0; i < p->plan->component_count; i++) {
        const progress *state = &p->progress[i];
        if (state->waits || (state->held && !state->unchanged))
            return neap_arena_printf(p->arena, "component %s is waiting", p->plan->components[i].name);
    }
    return NULL;
}

static bool is_running_job(const planner *p, const slot *at)
{
    return neap_kind_is(at->kind, "batch", "Job") &&
           neap_health_of(at->live, NULL, 0, p->arena).status == NEAP_PROGRESSING;
}

bool neap_step_is_scratch(const neap_step *step)
{
    return !step->key && neap_has_prefix(step->component, NEAP_OPERATION_COMPONENT);
}

void neap_plan_prune(planner *p)
{
    const char *held = hold_reason(p);
    for (const slot *at = p->slots; at; at = at->hh.next) {
        if (at->desired || !at->live || (at->restored && !neap_describes_origin(at)) || neap_is_kept(at) ||
            neap_json_at(at->live, "/metadata/deletionTimestamp"))
            continue;
        const char *component = neap_annotation(at->live, NEAP_ANNOTATION_COMPONENT);
        neap_step *step = neap_planner_step(p, NEAP_PRUNE, at, component, "the policy no longer returns it");
        step->held = is_running_job(p, at) ? "the Job is still running" : held;
        if (neap_step_is_scratch(step)) {
            step->reason = "its operation no longer needs it";
            step->held = p->plan->paused ? held : p->scratch_held;
        }
        step->disruptive =
            neap_kind_is(at->kind, "", "Pod") || neap_kind_is(at->kind, "", "PersistentVolumeClaim");
    }
}
