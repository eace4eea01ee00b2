/* A pass from start to end. */
#include "planner.h"

#include "script/policy/versions.h"

#include "forecast/forecast.h"
#include "operations/operations.h"
#include "script/policy/memory.h"

static void begin(planner *p)
{
    const neap_pass *pass = p->pass;
    const neap_policy *policy = pass->policy;
    neap_arena *arena = p->arena;
    neap_plan *plan = p->plan = NEAP_NEW(arena, neap_plan, 1);
    *plan = (neap_plan){
        .policy = policy,
        .parent_kind = neap_policy_kind_for(policy, pass->view->kinds, pass->parent),
        .parent = pass->parent,
        .now_ms = pass->now_ms,
        .components = NEAP_NEW(arena, neap_component_state, policy->component_count + 1),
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
    p->progress = NEAP_NEW(arena, progress, policy->component_count + 1);
    p->tail = &plan->steps;
    p->questions = neap_json_object(arena);
    p->notices = neap_json_array(arena);
    p->requeue_ms = -1;
    p->answers.object = pass->answers;
    p->unavailable.object = pass->unavailable;
    p->manager = neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", policy->name);
}

static const cJSON *with_default_spec(const planner *p)
{
    const cJSON *schema = neap_json_at(p->plan->parent_kind->openapi, "/properties/spec");
    if (!p->pass->policy->crd || neap_json_get(p->pass->parent, "spec"))
        return p->pass->parent;
    cJSON *parent = neap_json_copy(p->arena, p->pass->parent);
    neap_error err = NEAP_ERROR_INIT; /* the server has admitted the parent */
    neap_openapi_admit(neap_json_ensure(p->arena, parent, "/spec"), schema, "spec", NULL, p->arena, &err);
    return parent;
}

/* During a policy swap, an earlier revision may be given a parent in a later version of its kind. */
static const cJSON *in_own_version(const planner *p, const cJSON *parent)
{
    if (neap_same(p->plan->parent_kind->id, p->pass->policy->parent_kind))
        return parent;
    cJSON *converted = neap_json_copy(p->arena, parent);
    neap_policy_convert(p->pass->policy, converted, p->arena);
    return converted;
}

static int identify(planner *p, neap_error *err)
{
    const neap_kind *kind = p->plan->parent_kind;
    const char *policy = p->pass->policy->name, *ns = neap_json_str(p->pass->parent, "/metadata/namespace");
    p->name = neap_json_str(p->pass->parent, "/metadata/name");
    p->uid = neap_json_str(p->pass->parent, "/metadata/uid");
    if (!kind || !p->name)
        return neap_fail(err, NEAP_EINVALID, "the parent has no name, or its kind is not known");
    p->parent = in_own_version(p, with_default_spec(p));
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
    if (!p->plan->deleting)
        stored = neap_restore_record(p, stored);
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

static int call_status(planner *p, neap_error *err)
{
    cJSON *status = NULL;
    p->stage = STAGE_STATUS;
    p->plan->record->keeps_status = p->fallback->skips_status;
    if (p->fallback->skips_status)
        return NEAP_OK;
    if (neap_script_status(&status, p->script, err) < 0)
        return err->code;
    p->plan->record->status = status;
    if (status && neap_schema_conform(status, neap_schema_field(p->plan->parent_kind->schema, "status"),
                                      false, err) < 0)
        return neap_fail(err, NEAP_EPOLICY, "policy %s: status: %s", p->pass->policy->name, err->message);
    return NEAP_OK;
}

static int converge(planner *p, neap_error *err)
{
    p->stage = STAGE_VALIDATE;
    if (p->pass->fault && !p->fallback->cause.code)
        return neap_fail(err, NEAP_ERUNAWAY, "policy %s: %s", p->pass->policy->name, p->pass->fault);
    if (neap_planner_script(p, err) < 0 || neap_operations_begin(p, err) < 0 ||
        (!p->fallback->skips_validate && neap_script_validate(p->script, err) < 0))
        return err->code;
    p->stage = STAGE_COMPONENT;
    neap_forecast_begin(p);
    for (; p->component < p->plan->component_count; p->component++) {
        if (neap_plan_component(p, p->component, err) < 0)
            return err->code;
        neap_forecast_component(p, p->component);
    }
    if (neap_operations_advance(p, err) < 0 || call_status(p, err) < 0)
        return err->code;
    if (!p->fallback->cause.code)
        neap_plan_prune(p);
    neap_plan_finalizer(p);
    neap_children_record(p);
    neap_fallback_record(p);
    return NEAP_OK;
}

static int store_memory(planner *p, neap_error *err)
{
    cJSON *memory = NULL;
    if (!p->script)
        return NEAP_OK;
    p->stage = STAGE_MEMORY;
    if (p->fallback->skips_memory)
        memory = neap_script_salvage_memory(p->script, neap_json_get(p->plan->record->stored, "memory"));
    else if (neap_script_memory(&memory, p->script, err) < 0)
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
    if (p->pass->fault && plan->deleting)
        return neap_fail(err, NEAP_ERUNAWAY, "policy %s: %s", plan->policy->name, p->pass->fault);
    if (neap_children_load(p, err) < 0 ||
        (plan->deleting ? neap_plan_teardown(p, err) : converge(p, err)) < 0 || store_memory(p, err) < 0)
        return err->code;
    neap_plan_guard(p);
    neap_plan_guard_claims(p);
    neap_plan_access(p);
    neap_forecast_end(p);
    neap_plan_settle(p);
    neap_plan_misspelt(p);
    return NEAP_OK;
}

/* `p` has the pass, the arena and the fallback. `reads` are those of earlier attempts. */
static int attempt(planner *p, neap_read *reads, neap_error *err)
{
    begin(p);
    p->reader.reads = reads;
    int rc = decide(p, err);
    neap_planner_end_script(p);
    neap_members_free(&p->answers);
    neap_members_free(&p->unavailable);
    neap_members_free(&p->once);
    neap_members_free(&p->taken);
    if (rc == NEAP_ERUNAWAY || !p->plan->effects.questions->child)
        return rc;
    /* After a fault nobody answers any more. */
    return neap_fail(err, p->pass->fault ? NEAP_ERUNAWAY : NEAP_EASK, "it has open questions");
}

/* What the policy logged on its way to the failure helps its author most. */
static void keep_logs(planner *p, cJSON *first)
{
    NEAP_JSON_EACH (line, p->plan->effects.logs)
        if (!neap_json_contains(first, line->valuestring))
            neap_json_push(first, neap_json_copy(p->arena, line));
    p->plan->effects.logs = first;
}

/* A runaway may have been bad luck. And the delay to the next pass shrinks once a deadline is the nearer. */
static void record_basis(const planner *p, const neap_error *err)
{
    neap_basis *basis = &p->plan->record->basis;
    *basis = p->basis;
    basis->partial |= p->origin != NULL;
    if (p->fallback->ran_away || err->code == NEAP_ERUNAWAY)
        basis->steady_until_ms = 0;
    else if (p->plan->code != NEAP_EASK && p->requeue_ms > 0)
        basis->steady_until_ms -= p->requeue_ms;
}

neap_plan *neap_plan_build_waiting(const neap_pass *pass, const neap_patience *patience, neap_arena *arena)
{
    fallback f = {.calls = NEAP_NEW(arena, component_call, pass->policy->component_count)};
    planner fresh = {
        .pass = pass, .arena = arena, .patience = patience, .fallback = &f, .basis = {INT64_MAX}};
    planner p = fresh;
    neap_error err = NEAP_ERROR_INIT;
    int rc = attempt(&p, NULL, &err);
    if (p.sighted) {
        fresh.origin = p.sighted;
        p = fresh;
        rc = attempt(&p, NULL, &err);
    }
    while (rc < 0 && rc != NEAP_EASK && neap_operations_blame(&f, &p, &err)) {
        neap_read *reads = p.reader.reads;
        p = fresh;
        rc = attempt(&p, reads, &err);
    }
    if (rc == NEAP_OK && (fresh.assumed = neap_forecast_revised(&p))) {
        fresh.basis.partial = true;
        p = fresh;
        rc = attempt(&p, NULL, &err);
    }
    if (rc < 0 && rc != NEAP_EASK && neap_fallback_revert(&f, &p, &err)) {
        fresh.basis.partial = true; /* what the first attempt read is forgotten */
        p = fresh;
        rc = attempt(&p, NULL, &err);
    }
    cJSON *logs = p.plan->effects.logs;
    while (rc < 0 && rc != NEAP_EASK && neap_fallback_retreat(&f, &p, &err)) {
        neap_read *reads = p.reader.reads;
        fresh.basis = p.basis;
        p = fresh;
        rc = attempt(&p, reads, &err);
        keep_logs(&p, logs);
    }
    if (rc == NEAP_OK)
        neap_plan_conclude(&p);
    else
        neap_plan_give_up(&p, f.cause.code && rc != NEAP_EASK ? &f.cause : &err);
    record_basis(&p, &err);
    return p.plan;
}

neap_plan *neap_plan_build(const neap_pass *pass, neap_arena *arena)
{
    return neap_plan_build_waiting(pass, NULL, arena);
}

const neap_basis *neap_plan_basis(const neap_plan *plan)
{
    return &plan->record->basis;
}
