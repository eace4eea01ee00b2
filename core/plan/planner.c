#include "planner.h"

enum {
    MAX_NOTICES = 25 /* as many Events as a parent gets in a burst */
};

neap_step *neap_planner_step(planner *p, neap_verb verb, const slot *at, const char *component,
                             const char *reason)
{
    neap_step *step = NEAP_NEW(p->arena, neap_step, 1);
    *step = (neap_step){
        .verb = verb,
        .component = component ? component : "",
        .kind = at->kind,
        .ns = at->ns,
        .name = at->name,
        .live = at->live,
        .reason = reason,
        .propagation = "Background",
    };
    *p->tail = step;
    p->tail = &step->next;
    return step;
}

void neap_planner_unready(planner *p, size_t component, const char *reason)
{
    neap_component_state *state = &p->plan->components[component];
    state->ready = false;
    if (!state->waiting)
        state->waiting = reason;
}

void neap_planner_degrade(planner *p, const char *reason, const char *message)
{
    if (p->plan->degraded)
        return;
    p->plan->degraded = message;
    p->plan->degraded_reason = reason;
}

void neap_planner_notice(planner *p, const char *reason, const char *message)
{
    if (++p->notice_count > MAX_NOTICES)
        return;
    cJSON *event = neap_json_push(p->notices, neap_json_object(p->arena));
    neap_json_set_str(p->arena, event, "type", "Warning");
    neap_json_set_str(p->arena, event, "reason", reason);
    neap_json_set_str(p->arena, event, "message", message);
}

void neap_planner_requeue(planner *p, int64_t delay_ms)
{
    if (p->requeue_ms < 0 || delay_ms < p->requeue_ms)
        p->requeue_ms = delay_ms;
}

int64_t neap_planner_now(planner *p)
{
    p->basis.steady_until_ms = 0;
    return p->pass->now_ms;
}

bool neap_planner_past(planner *p, int64_t time_ms)
{
    if (time_ms > p->pass->now_ms && time_ms < p->basis.steady_until_ms)
        p->basis.steady_until_ms = time_ms;
    return time_ms <= p->pass->now_ms;
}

bool neap_planner_reached(planner *p, int64_t time_ms)
{
    if (neap_planner_past(p, time_ms))
        return true;
    neap_planner_requeue(p, time_ms - p->pass->now_ms);
    return false;
}

bool neap_planner_glance(planner *p, const neap_source *source, const char *ns, const char *name)
{
    neap_read *glance = NEAP_NEW(p->arena, neap_read, 1);
    *glance = (neap_read){source, ns, name, NULL, p->basis.glances};
    p->basis.glances = glance;
    return source->store && neap_store_get(source->store, ns, name);
}

const cJSON *neap_planner_fetch(planner *p, const neap_kind *kind, const char *ns, const char *name)
{
    cJSON *question = neap_json_object(p->arena);
    cJSON *target = neap_json_ensure(p->arena, question, "/fetch");
    neap_json_set_str(p->arena, target, "kind", kind->id);
    neap_json_set_str(p->arena, target, "namespace", kind->namespaced ? ns : NULL);
    neap_json_set_str(p->arena, target, "name", name);

    const char *key = neap_question_key(p->arena, question);
    const cJSON *answer = neap_members_find(&p->answers, key);
    if (!answer)
        neap_json_add(p->arena, p->questions, key, question);
    return answer;
}

const char *neap_planner_describe(const planner *p, const slot *at)
{
    if (!*at->ns || neap_same(at->ns, p->ns))
        return neap_arena_printf(p->arena, "%s %s", at->kind->name, at->name);
    return neap_arena_printf(p->arena, "%s %s/%s", at->kind->name, at->ns, at->name);
}
