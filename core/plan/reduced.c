#include "reduced.h"

#include "planner.h"
#include "script/policy/versions.h"

static neap_plan *copy_plan(const neap_plan *plan, neap_arena *arena)
{
    neap_plan *copy = NEAP_NEW(arena, neap_plan, 1);
    *copy = *plan;
    copy->record = NEAP_NEW(arena, struct neap_record, 1);
    *copy->record = *plan->record;
    return copy;
}

const neap_plan *neap_plan_keeping_record(const neap_plan *plan, neap_arena *arena)
{
    static const char *const renewed[] = {"version", "policy", "parent", "fence"};
    const cJSON *next = plan->record->next;
    if (!next)
        return plan;
    neap_plan *copy = copy_plan(plan, arena);
    copy->record->next = neap_json_copy(arena, plan->record->stored);
    for (size_t i = 0; i < NEAP_COUNT(renewed); i++)
        neap_json_set(arena, copy->record->next, renewed[i],
                      neap_json_copy(arena, neap_json_get(next, renewed[i])));
    return copy;
}

const neap_plan *neap_plan_conditions_only(const neap_plan *plan, neap_arena *arena)
{
    neap_plan *copy = copy_plan(plan, arena);
    copy->record->next = NULL;
    copy->record->keeps_status = true;
    return copy;
}

const neap_plan *neap_plan_without_policy(const neap_pass *pass, neap_arena *arena)
{
    const neap_kind *kind = neap_policy_kind_for(pass->policy, pass->view->kinds, pass->parent);
    const char *ns = neap_json_str(pass->parent, "/metadata/namespace");
    char *id = neap_arena_alloc(arena, 33);
    neap_parent_id(id, pass->policy->name, kind, ns ? ns : "", neap_json_str(pass->parent, "/metadata/name"));
    neap_plan *plan = NEAP_NEW(arena, neap_plan, 1);
    *plan = (neap_plan){
        .policy = pass->policy,
        .parent_kind = kind,
        .parent = pass->parent,
        .parent_id = id,
        .now_ms = pass->now_ms,
        .code = NEAP_ERROR,
        .record = NEAP_NEW(arena, struct neap_record, 1),
    };
    return plan;
}

const cJSON *neap_plan_upcoming(const neap_plan *plan, neap_arena *arena)
{
    static const char *const keys[] = {"forecast", "tracking"};
    if (plan->error ||
        !(neap_json_get(plan->forecast, "window") || neap_json_get(plan->forecast, "approval")))
        return NULL;
    cJSON *upcoming = neap_json_object(arena);
    for (size_t i = 0; i < NEAP_COUNT(keys); i++)
        neap_json_set(arena, upcoming, keys[i],
                      neap_json_copy(arena, neap_json_get(plan->record->next, keys[i])));
    return upcoming;
}
