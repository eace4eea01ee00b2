/* A policy's waits and actions as steps, and the guard that keeps any step from a protected object. */
#include "planner.h"

#include <neap/transport.h>

static const struct {
    const char *key;
    neap_verb verb;
} verbs[] = {
    {"http", NEAP_HTTP},   {"exec", NEAP_EXEC},     {"patch", NEAP_PATCH},
    {"evict", NEAP_EVICT}, {"delete", NEAP_DELETE},
};

static int find_target(slot *out, const planner *p, neap_verb verb, const cJSON *request, neap_error *err)
{
    bool probe = verb == NEAP_HTTP || verb == NEAP_EXEC;
    const neap_kind *kind = NULL;
    if (neap_kinds_require(&kind, p->pass->view->kinds, probe ? "v1/Pod" : neap_json_str(request, "/kind"),
                           err) < 0)
        return neap_fail(err, NEAP_EINVALID, "%s; a custom kind must be in `owns` or `reads`", err->message);
    const char *ns = neap_json_str(request, "/namespace");
    *out = neap_slot_make(p, kind, ns ? ns : p->ns, neap_json_str(request, probe ? "/pod" : "/name"));
    return NEAP_OK;
}

/* The object that a deletion is about, for its preconditions. `*error` is set if that cannot be known. */
static const cJSON *find_live(const char **error, planner *p, const slot *target)
{
    const slot *own = neap_slot_find(p, target->kind, target->ns, target->name);
    if (own && own->live)
        return own->live;
    cJSON *cached = NULL;
    neap_error unwatched = NEAP_ERROR_INIT;
    if (neap_reader_get(&cached, &p->reader, target->kind, target->ns, target->name, &unwatched) == NEAP_OK &&
        cached)
        return cached;
    const cJSON *answer = neap_planner_fetch(p, target->kind, target->ns, target->name);
    *error = answer ? neap_json_str(answer, "/error") : "it has not been read yet";
    return neap_json_get(answer, "object");
}

static const char *patch_type(const cJSON *request)
{
    if (neap_json_is(request, "/type", "json"))
        return NEAP_TYPE_JSON_PATCH;
    return neap_json_is(request, "/type", "strategic") ? "application/strategic-merge-patch+json"
                                                       : NEAP_TYPE_MERGE_PATCH;
}

static void fill_request(const planner *p, neap_step *step, const char *key, const cJSON *request)
{
    if (step->verb == NEAP_PATCH) {
        step->body = neap_json_get(request, "body");
        step->patch_type = patch_type(request);
        step->subresource = neap_json_str(request, "/subresource");
    } else if (step->verb == NEAP_HTTP || step->verb == NEAP_EXEC) {
        cJSON *probe = neap_json_object(p->arena);
        neap_json_set(p->arena, probe, key, neap_json_copy(p->arena, request));
        step->body = probe;
    }
}

static void wait_for(planner *p, size_t component, const char *reason, const char *error)
{
    p->progress[component].waits = true;
    neap_planner_unready(p, component,
                         error ? neap_arena_printf(p->arena, "%s (%s)", reason, error) : reason);
}

static int plan_action(planner *p, size_t component, const cJSON *act, neap_error *err)
{
    size_t v = 0;
    while (v + 1 < NEAP_COUNT(verbs) && !neap_json_get(act, verbs[v].key))
        v++;
    neap_verb verb = verbs[v].verb;
    const cJSON *request = neap_json_get(act, verbs[v].key);
    const char *name = p->plan->components[component].name, *reason = neap_json_str(act, "/reason");
    slot target = {0};
    if (find_target(&target, p, verb, request, err) < 0)
        return neap_wrap(err, "action %s", neap_json_str(act, "/key"));

    bool removes = verb == NEAP_EVICT || verb == NEAP_DELETE;
    if (removes) {
        const char *error = NULL, *uid = neap_json_str(request, "/uid");
        target.live = find_live(&error, p, &target);
        if (error) {
            wait_for(p, component, reason, error);
            neap_planner_requeue(p, 5000);
        }
        if (!cJSON_IsObject(target.live) || (uid && !neap_json_is(target.live, "/metadata/uid", uid)))
            return NEAP_OK;
        if (neap_json_at(target.live, "/metadata/deletionTimestamp")) {
            wait_for(p, component, reason, NULL);
            return NEAP_OK;
        }
    }

    neap_step *step = neap_planner_step(p, verb, &target, name, reason);
    step->key = neap_arena_printf(p->arena, "%s/%s", name, neap_json_str(act, "/key"));
    step->repair = neap_json_true(act, "/repair");
    step->disruptive = removes || neap_json_true(act, "/disruptive");
    const progress *own = &p->progress[component];
    if (!step->repair)
        step->held = own->held ? own->held : own->blocked; /* an action builds on its component's objects */
    fill_request(p, step, verbs[v].key, request);

    const cJSON *last = neap_json_get(p->pass->results, step->key);
    if (removes || !neap_json_true(last, "/ok"))
        wait_for(p, component, step->held ? step->held : reason, NULL);
    neap_component_state *state = &p->plan->components[component];
    if (neap_json_str(last, "/error") && !step->held)
        state->waiting =
            neap_arena_printf(p->arena, "%s (%s)", state->waiting, neap_json_str(last, "/error"));
    return NEAP_OK;
}

int neap_plan_actions(planner *p, size_t component, const neap_output *output, neap_error *err)
{
    /* The policy's own words say more than a kind's readiness rule does, so they come first. */
    neap_component_state *state = &p->plan->components[component];
    const char *objects = state->waiting;
    state->waiting = NULL;
    if (neap_json_first(output->waits)) {
        neap_buf reasons = NEAP_BUF_INIT;
        NEAP_JSON_EACH (reason, output->waits)
            neap_buf_printf(&reasons, "%s%s", reasons.length ? "; " : "", reason->valuestring);
        wait_for(p, component, neap_buf_finish(&reasons, p->arena), NULL);
    }
    NEAP_JSON_EACH (act, output->acts)
        if (plan_action(p, component, act, err) < 0)
            return NEAP_EINVALID;
    if (!state->waiting)
        state->waiting = objects;
    return NEAP_OK;
}

static void explain_hold(planner *p, const neap_step *step)
{
    for (size_t i = 0; i < p->plan->component_count; i++)
        if (step->verb != NEAP_PRUNE && neap_same(p->plan->components[i].name, step->component))
            p->plan->components[i].waiting = step->held;
    neap_planner_notice(p, "Protected", step->held);
}

void neap_plan_guard(planner *p)
{
    for (neap_step *step = p->plan->steps; step; step = step->next) {
        if (!neap_step_destroys(step) || !step->live)
            continue;
        const slot *own = neap_slot_find(p, step->kind, step->ns, step->name);
        const child *desired = own ? own->desired : NULL;
        const char *protect = desired ? desired->protect : neap_asked(step->live, NEAP_ANNOTATION_PROTECT);
        if (own && p->plan->deleting)
            protect = NULL; /* `desired` is not called, so the policy no longer says so */
        if (protect) {
            step->held = neap_arena_printf(p->arena, "will not %s %s %s: it is protected (%s)",
                                           neap_verb_name(step->verb), step->kind->name, step->name, protect);
            explain_hold(p, step);
        }
        if (desired && !step->body && !step->repair &&
            !neap_same(neap_annotation(step->live, NEAP_ANNOTATION_APPLIED), desired->hash.hex))
            step->body = desired->object;
    }
}
