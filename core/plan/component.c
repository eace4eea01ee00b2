/* One component: whether it is held, the steps for its objects, and whether it is ready. */
#include "planner.h"

#include "script/policy/deadline.h"

static const char *hold_reason(const planner *p, size_t index)
{
    if (neap_fallback_hold(p->fallback))
        return neap_fallback_hold(p->fallback);
    if (p->plan->paused)
        return "the parent is paused";
    const neap_component *component = &p->pass->policy->components[index];
    for (size_t i = 0; i < component->after_count; i++) {
        size_t before = component->after[i];
        if (!p->plan->components[before].ready)
            return neap_arena_printf(p->arena, "it comes after %s, which is not ready",
                                     p->plan->components[before].name);
        if (p->progress[before].held)
            return p->progress[before].held;
    }
    return NULL;
}

/* A `once` object counts by name alone, since what the policy returns for it may differ in every pass. */
static neap_digest state_digest(slot *const *slots, size_t count)
{
    neap_buf text = NEAP_BUF_INIT;
    for (size_t i = 0; i < count; i++) {
        const child *desired = slots[i]->desired;
        neap_buf_puts(&text, desired->update == UPDATE_ONCE ? slots[i]->key : desired->hash.hex);
        neap_buf_putc(&text, '\n');
    }
    neap_digest digest = neap_digest_of(neap_buf_text(&text), text.length);
    neap_buf_free(&text);
    digest.hex[16] = '\0';
    return digest;
}

/* The policy cannot need the address of a load balancer that it did not ask for. */
static bool is_exposed_by_others(const slot *at)
{
    return neap_kind_is(at->kind, "", "Service") && neap_json_is(at->live, "/spec/type", "LoadBalancer") &&
           !neap_json_is(at->desired->object, "/spec/type", "LoadBalancer");
}

/* Only a script can look at the clock. */
static neap_verdict health_of(planner *p, const cJSON *object)
{
    const neap_health_scripts *scripts = p->pass->health;
    bool scripted = scripts && neap_health_scripts_cover(scripts, object, p->arena);
    return neap_health_of(object, scripted ? scripts : NULL, scripted ? neap_planner_now(p) : 0, p->arena);
}

static void judge(planner *p, const slot *at)
{
    const child *desired = at->desired;
    neap_verdict verdict = {cJSON_IsTrue(desired->ready) ? NEAP_HEALTHY : NEAP_PROGRESSING, "not ready"};
    if (!desired->ready && is_exposed_by_others(at))
        return;
    if (!desired->ready)
        verdict = health_of(p, at->live);
    if (verdict.status == NEAP_HEALTHY)
        return;
    const char *why = *verdict.message ? verdict.message : neap_health_name(verdict.status);
    why = neap_arena_printf(p->arena, "%s: %s", neap_planner_describe(p, at), why);
    neap_planner_unready(p, desired->component, why);
    if (verdict.status == NEAP_DEGRADED && desired->component < p->plan->component_count)
        neap_planner_degrade(p, "ChildDegraded", why);
}

/* Whether the child is at its desired state in spite of the step, which may also just precede a real change.
 */
static bool is_formality(const neap_step *step, const slot *at)
{
    const child *desired = at->desired;
    bool follows = desired->update == UPDATE_APPLY || neap_json_first(desired->recreate);
    return step->verb == NEAP_ANNOTATE && step->repair &&
           (!follows || neap_same(neap_annotation(at->live, NEAP_ANNOTATION_APPLIED), desired->hash.hex));
}

static bool is_terminating(const slot *at)
{
    return neap_json_at(at->live, "/metadata/deletionTimestamp") != NULL;
}

static void await_deletion(planner *p, const slot *at)
{
    neap_planner_unready(p, at->desired->component,
                         neap_arena_printf(p->arena, "%s: being deleted", neap_planner_describe(p, at)));
}

static neap_step *step_for(planner *p, slot *at)
{
    if (!at->live)
        neap_once_recall(p, at);
    const cJSON *ttl = neap_once_withhold_ttl(at);
    neap_step *step = at->live ? NULL : neap_plan_create(p, at);
    if (at->live)
        neap_once_observe(p, at);
    if (at->live && !is_terminating(at))
        step = neap_plan_update(p, at);
    if (ttl)
        neap_once_put_ttl(p, at->desired->object, ttl);
    return step;
}

static void plan_child(planner *p, slot *at)
{
    size_t index = at->desired->component;
    progress *state = &p->progress[index];
    neap_step *step = step_for(p, at);
    bool terminating = is_terminating(at);
    if (terminating && neap_once_done(at))
        return;
    if (step && !step->repair)
        step->held = state->held;

    if (terminating) {
        await_deletion(p, at);
    } else if (step && !is_formality(step, at)) {
        state->pending = true;
        neap_planner_unready(
            p, index,
            step->held ? step->held
                       : neap_arena_printf(p->arena, "%s: %s", neap_planner_describe(p, at), step->reason));
    } else if (at->live) {
        judge(p, at);
    }
}

void neap_plan_judge_children(planner *p, size_t index)
{
    for (const slot *at = p->slots; at; at = at->hh.next) {
        if (!at->desired || at->desired->component != index || !at->live)
            continue;
        if (!is_terminating(at))
            judge(p, at);
        else if (!neap_once_done(at))
            await_deletion(p, at);
    }
}

cJSON *neap_component_record(planner *p, size_t index)
{
    const char *name = p->plan->components[index].name;
    cJSON *components = neap_json_ensure(p->arena, p->plan->record->next, "/components");
    cJSON *entry = neap_json_get(components, name);
    return cJSON_IsObject(entry) ? entry
                                 : neap_json_set(p->arena, components, name, neap_json_object(p->arena));
}

/* A state counts as applied once its objects are all there; a held component stays at the one that it had. */
static void record_applied(planner *p, size_t index, const char *last, const char *now)
{
    const progress *state = &p->progress[index];
    const char *applied = state->pending ? NULL : now;
    if (state->unchanged || (state->held && last))
        applied = last;
    neap_json_set_str(p->arena, neap_component_record(p, index), "applied", applied);
}

static const cJSON *stored_component(const planner *p, size_t index)
{
    return neap_json_get(neap_json_get(p->plan->record->stored, "components"),
                         p->plan->components[index].name);
}

static int plan_objects(planner *p, size_t index, cJSON *objects, neap_error *err)
{
    if (neap_access_sift(p, index, objects, err) < 0)
        return err->code;
    size_t count = 0, returned = neap_json_count(objects);
    slot **slots = NEAP_NEW(p->arena, slot *, returned);
    for (size_t i = 0; i < returned; i++) {
        if (neap_desired_add(&slots[count], p, index, neap_json_detach(objects, neap_json_first(objects)),
                             err) < 0)
            return NEAP_EINVALID;
        count += slots[count] != NULL;
    }

    const char *last = neap_json_str(stored_component(p, index), "/applied");
    neap_digest now = state_digest(slots, count);
    p->progress[index].unchanged = neap_same(last, now.hex);

    for (size_t i = 0; i < count; i++) {
        plan_child(p, slots[i]);
        neap_bookkeeping_stamp(p, slots[i], slots[i]->desired->object);
        neap_json_push(p->desired, slots[i]->desired->object);
    }
    if (index < p->plan->component_count)
        record_applied(p, index, last, p->fallback->calls[index] == CALL_DESIRED ? now.hex : NULL);
    return NEAP_OK;
}

static int call_component(neap_output *out, planner *p, size_t index, neap_error *err)
{
    switch (p->fallback->calls[index]) {
    case CALL_DESIRED:
        return neap_script_desired(out, p->script, index, p->plan->components[index].held, err);
    case CALL_REPAIR:
        return neap_script_repair(out, p->script, index, err);
    case CALL_NOTHING:
        break;
    }
    out->members = neap_json_get(stored_component(p, index), "members");
    out->summary = neap_json_get(stored_component(p, index), "summary");
    return NEAP_OK;
}

int neap_plan_component(planner *p, size_t index, neap_error *err)
{
    neap_component_state *state = &p->plan->components[index];
    p->progress[index].held = hold_reason(p, index);
    state->held = p->progress[index].held != NULL;
    state->ready = true;

    neap_output output = {0};
    if (call_component(&output, p, index, err) < 0)
        return err->code;
    p->progress[index].output = output;
    state->members = output.members;
    state->summary = output.summary;
    if (plan_objects(p, index, output.objects, err) < 0 || neap_plan_actions(p, index, &output, err) < 0)
        return neap_wrap(err, "policy %s, component %s", p->pass->policy->name, state->name);
    if (p->fallback->calls[index] != CALL_DESIRED)
        neap_planner_unready(p, index, p->progress[index].held);
    return NEAP_OK;
}

int neap_plan_aside(const char **waiting, planner *p, const char *name, const neap_output *output,
                    neap_error *err)
{
    size_t index = p->plan->component_count;
    p->plan->components[index] = (neap_component_state){.name = name, .ready = true};
    p->progress[index] = (progress){.output = *output};
    if (plan_objects(p, index, output->objects, err) < 0 || neap_plan_actions(p, index, output, err) < 0)
        return err->code;
    *waiting = p->plan->components[index].waiting;
    return NEAP_OK;
}
