/* A pass from start to end. */
#include "planner.h"

#include <string.h>

int neap_planner_script(planner *p, neap_error *err)
{
    if (p->script)
        return NEAP_OK;
    const neap_pass *pass = p->pass;
    neap_script_input *input = NEAP_NEW(p->arena, neap_script_input, 1);
    *input = (neap_script_input){
        .reader = &p->reader,
        .parent = pass->parent,
        .params = pass->params,
        .memory = neap_json_get(p->plan->record->stored, "memory"),
        .answers = pass->answers,
        .results = pass->results,
        .now_ms = pass->now_ms,
        .seed = pass->seed,
        .children = neap_children_of_kind,
        .arg = p,
        .parent_id = p->plan->parent_id,
        .removed = neap_fence_removed(p),
    };
    return neap_script_begin(&p->script, pass->policy, input, err);
}

static void begin(planner *p)
{
    const neap_pass *pass = p->pass;
    const neap_policy *policy = pass->policy;
    neap_arena *arena = p->arena;
    neap_plan *plan = p->plan = NEAP_NEW(arena, neap_plan, 1);
    *plan = (neap_plan){
        .policy = policy,
        .parent_kind = neap_kinds_find(pass->view->kinds, policy->parent_kind),
        .parent = pass->parent,
        .now_ms = pass->now_ms,
        .components = NEAP_NEW(arena, neap_component_state, policy->component_count),
        .component_count = policy->component_count,
        .paused = neap_asked(pass->parent, NEAP_ANNOTATION_PAUSED),
        .deleting = neap_json_at(pass->parent, "/metadata/deletionTimestamp"),
        .record = NEAP_NEW(arena, struct neap_record, 1),
    };
    for (size_t i = 0; i < policy->component_count; i++)
        plan->components[i].name = policy->components[i].name;
    plan->record->stored = neap_json_object(arena);
    plan->desired = p->desired = neap_json_array(arena);

    p->reader = (neap_reader){.view = pass->view, .arena = arena};
    p->progress = NEAP_NEW(arena, progress, policy->component_count);
    p->tail = &plan->steps;
    p->questions = neap_json_object(arena);
    p->notices = neap_json_array(arena);
    p->requeue_ms = -1;
    p->answers.object = pass->answers;
    p->unavailable.object = pass->unavailable;
    p->manager = neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", policy->name);
}

static int identify(planner *p, neap_error *err)
{
    const neap_kind *kind = p->plan->parent_kind;
    const char *policy = p->pass->policy->name, *ns = neap_json_str(p->pass->parent, "/metadata/namespace");
    p->name = neap_json_str(p->pass->parent, "/metadata/name");
    p->uid = neap_json_str(p->pass->parent, "/metadata/uid");
    if (!kind || !p->name)
        return neap_fail(err, NEAP_EINVALID, "the parent has no name, or its kind is not known");
    p->ns = kind->namespaced && ns ? ns : "";
    p->identity =
        neap_arena_printf(p->arena, "%s:%s/%s/%s/%s", policy, kind->group, kind->name, p->ns, p->name);
    char *id = neap_arena_alloc(p->arena, 33);
    neap_parent_id(id, policy, kind, p->ns, p->name);
    p->plan->parent_id = id;
    return NEAP_OK;
}

static int open_record(planner *p, neap_error *err)
{
    const neap_pass *pass = p->pass;
    struct neap_record *record = p->plan->record;
    const cJSON *stored = neap_record_of(pass->policy, p->plan->parent_kind, pass->parent, p->arena);
    if (stored)
        record->stored = stored;
    p->once.object = neap_json_get(stored, "once");
    p->taken.object = neap_json_get(stored, "taken");
    int64_t version = neap_json_int(stored, "/version", 0);
    if (version > NEAP_FORMAT_VERSION)
        return neap_fail(err, NEAP_EINVALID, "its record has format %lld, from a later release of neap",
                         (long long)version);
    record->untouchable = false;

    /* Teardown changes little in the record, and calls too little of the policy to make it anew. */
    record->next = p->plan->deleting ? neap_json_copy(p->arena, record->stored) : neap_json_object(p->arena);
    neap_json_set_int(p->arena, record->next, "version", NEAP_FORMAT_VERSION);
    neap_json_set_str(p->arena, record->next, "policy", pass->policy->name);
    neap_json_set_str(p->arena, record->next, "parent", p->plan->parent_id);
    neap_json_set_str(p->arena, record->next, "revision",
                      pass->revision ? pass->revision : pass->policy->revision);
    return NEAP_OK;
}

static int converge(planner *p, neap_error *err)
{
    if (neap_planner_script(p, err) < 0)
        return err->code;
    for (size_t i = 0; i < p->plan->component_count; i++)
        if (neap_plan_component(p, i, err) < 0)
            return err->code;
    cJSON *status = NULL;
    if (neap_script_status(&status, p->script, err) < 0)
        return err->code;
    p->plan->record->status = status;
    if (status && neap_schema_conform(status, neap_schema_field(p->plan->parent_kind->schema, "status"),
                                      false, err) < 0)
        return neap_fail(err, NEAP_EPOLICY, "policy %s: status: %s", p->pass->policy->name, err->message);
    neap_plan_prune(p);
    neap_plan_finalizer(p);
    neap_children_record(p);
    return NEAP_OK;
}

static int store_memory(planner *p, neap_error *err)
{
    cJSON *memory = NULL;
    if (!p->script)
        return NEAP_OK;
    if (neap_script_memory(&memory, p->script, err) < 0)
        return err->code;
    neap_json_remove(p->plan->record->next, "memory");
    neap_json_set(p->arena, p->plan->record->next, "memory", memory);
    return NEAP_OK;
}

static int decide(planner *p, neap_error *err)
{
    neap_plan *plan = p->plan;
    plan->record->untouchable = true;
    if (identify(p, err) < 0 || open_record(p, err) < 0)
        return err->code;
    const char *finalizer = neap_arena_printf(p->arena, NEAP_FINALIZER_PREFIX "%s", plan->policy->name);
    if (plan->deleting &&
        !neap_json_contains(neap_json_at(plan->parent, "/metadata/finalizers"), finalizer)) {
        plan->record->untouchable = true;
        return NEAP_OK;
    }
    if (p->pass->fault)
        return neap_fail(err, NEAP_ERUNAWAY, "policy %s: %s", plan->policy->name, p->pass->fault);
    if (neap_children_load(p, err) < 0 ||
        (plan->deleting ? neap_plan_teardown(p, err) : converge(p, err)) < 0 || store_memory(p, err) < 0)
        return err->code;
    neap_plan_guard(p);
    neap_plan_settle(p);
    return NEAP_OK;
}

static void collect_effects(planner *p)
{
    neap_effects *effects = &p->plan->effects;
    if (p->script) {
        *effects = *neap_script_effects(p->script);
        neap_script_end(p->script);
    } else {
        *effects = (neap_effects){neap_json_object(p->arena), neap_json_array(p->arena),
                                  neap_json_array(p->arena), neap_json_array(p->arena), -1};
    }
    neap_members asked = {.object = effects->questions};
    while (p->questions->child) {
        cJSON *question = neap_json_detach(p->questions, p->questions->child);
        if (!neap_members_find(&asked, question->string))
            neap_members_note(&asked,
                              neap_json_add(p->arena, effects->questions, question->string, question));
    }
    neap_members_free(&asked);
    while (p->notices->child)
        neap_json_push(effects->events, neap_json_detach(p->notices, p->notices->child));
    if (effects->requeue_ms >= 0)
        neap_planner_requeue(p, effects->requeue_ms);
    effects->requeue_ms = p->requeue_ms;
    p->plan->reads = p->reader.reads;
}

/* An event is new if the last pass did not ask for it, which the record knows across a restart. */
static void sift_events(planner *p, cJSON *fresh)
{
    struct neap_record *record = p->plan->record;
    cJSON *asked = neap_json_array(p->arena);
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
        if (state->waiting && (!found || (found->held && !state->held)))
            found = state;
    }
    if (found)
        return neap_arena_printf(p->arena, "%s: %s", found->name, found->waiting);
    for (const neap_step *step = plan->steps; step; step = step->next)
        if (step->verb == NEAP_PRUNE && !step->held)
            return neap_arena_printf(p->arena, "%s %s: %s", step->kind->name, step->name, step->reason);
    return plan->deleting ? "it is being deleted" : NULL;
}

static void heed_condition(planner *p, const cJSON *condition)
{
    const char *message = neap_json_str(condition, "/message"), *reason = neap_json_str(condition, "/reason");
    message = message && *message ? message : reason;
    bool holds = neap_json_is(condition, "/status", "True");
    if (holds && neap_json_is(condition, "/type", "Degraded"))
        neap_planner_degrade(p, reason, message);
    if (!holds && neap_json_is(condition, "/type", "Ready") && !p->plan->waiting)
        p->plan->waiting = message;
}

static void conclude(planner *p)
{
    neap_plan *plan = p->plan;
    if (!plan->waiting)
        plan->waiting = first_wait(p);
    NEAP_JSON_EACH (condition, plan->effects.conditions)
        heed_condition(p, condition);
    plan->ready = !plan->waiting;
    for (size_t i = 0; i < plan->component_count; i++)
        record_component(p, i);
    if (p->pass->moving && !plan->ready)
        neap_json_set(p->arena, plan->record->next, "moving", neap_json_bool(p->arena, true));
}

static const char *failure_reason(neap_code code)
{
    if (code == NEAP_EREFUSED)
        return "InvalidSpec";
    return code == NEAP_EINVALID ? "InvalidObject" : "PolicyError";
}

static void give_up(planner *p, const neap_error *err)
{
    neap_plan *plan = p->plan;
    plan->code = err->code;
    plan->error = neap_arena_strdup(p->arena, err->message);
    plan->steps = NULL;
    plan->anchor = NULL;
    plan->desired = neap_json_array(p->arena);
    plan->component_count = 0;
    plan->record->next = NULL;
    plan->waiting = plan->degraded = plan->error;
    plan->degraded_reason = failure_reason(err->code);
}

neap_plan *neap_plan_build(const neap_pass *pass, neap_arena *arena)
{
    planner p = {.pass = pass, .arena = arena};
    neap_error err = NEAP_ERROR_INIT;
    begin(&p);
    int rc = decide(&p, &err);
    collect_effects(&p);
    if (rc != NEAP_ERUNAWAY && p.plan->effects.questions->child)
        rc = neap_fail(&err, NEAP_EASK, "it has open questions");

    cJSON *events = neap_json_array(arena);
    p.plan->events = events;
    if (rc < 0) {
        give_up(&p, &err);
    } else {
        sift_events(&p, events);
        conclude(&p);
    }
    neap_members_free(&p.answers);
    neap_members_free(&p.unavailable);
    neap_members_free(&p.once);
    neap_members_free(&p.taken);
    return p.plan;
}
