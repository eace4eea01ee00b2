#include "impact.h"

#include <neap/text.h>

static int64_t pods_of(const neap_step *step)
{
    if (neap_kind_is(step->kind, "apps", "DaemonSet"))
        return neap_json_int(step->live, "/status/currentNumberScheduled", 0);
    if (neap_kind_is(step->kind, "apps", "Deployment") || neap_kind_is(step->kind, "apps", "StatefulSet"))
        return neap_json_int(step->live, "/spec/replicas", 1);
    return 0;
}

int64_t preview_impact_workload_pods(const neap_step *step, const cJSON *before, const cJSON *after,
                                     const cJSON *check)
{
    if (step->verb == NEAP_RECREATE && !neap_same(step->propagation, "Orphan"))
        return pods_of(step);
    if (step->verb != NEAP_UPDATE && step->verb != NEAP_RECREATE && step->verb != NEAP_PATCH &&
        step->verb != NEAP_ADOPT)
        return 0;
    const cJSON *verdict = neap_json_get(check, "restarts");
    const cJSON *template = neap_json_at(after, "/spec/template");
    bool changes = verdict ? cJSON_IsTrue(verdict)
                           : template && !neap_json_equal(neap_json_at(before, "/spec/template"), template);
    const char *strategy = neap_json_str(after, "/spec/updateStrategy/type");
    if (!changes ||
        neap_same(strategy ? strategy : neap_json_str(step->live, "/spec/updateStrategy/type"), "OnDelete"))
        return 0;
    /* Those that the same step scales away do not come back. */
    int64_t pods = pods_of(step), wanted = neap_json_int(after, "/spec/replicas", pods);
    return wanted < pods ? wanted : pods;
}

static bool is_leaving(const cJSON *member)
{
    return neap_json_is(member, "/phase", "leaving") || neap_json_is(member, "/phase", "left");
}

static bool comes_back(const neap_plan *plan, const neap_step *step)
{
    if (!neap_kind_is(step->kind, "", "Pod") || step->verb == NEAP_PRUNE || plan->deleting)
        return false;
    for (size_t i = 0; i < plan->component_count; i++)
        NEAP_JSON_EACH (member, plan->components[i].members)
            if (neap_json_is(member, "/name", step->name))
                return !is_leaving(member);
    NEAP_JSON_EACH (object, plan->desired)
        if (neap_json_is(object, "/kind", "Pod") && neap_json_is(object, "/metadata/name", step->name))
            return true;
    /* Someone else's Pod comes back if a workload controls it. */
    NEAP_JSON_EACH (owner, neap_json_at(step->live, "/metadata/ownerReferences"))
        if (neap_json_is(owner, "/apiVersion", "apps/v1"))
            return true;
    return false;
}

static void add_once(cJSON *names, const char *name, neap_arena *arena)
{
    if (name && !neap_json_contains(names, name))
        neap_json_push(names, neap_json_string(arena, name));
}

preview_impact preview_impact_of(const neap_plan *plan, neap_arena *arena)
{
    preview_impact impact = {neap_json_array(arena)};
    for (const neap_step *step = plan->steps; step; step = step->next) {
        if (step->verb != NEAP_RECREATE && step->verb != NEAP_PRUNE && step->verb != NEAP_DELETE &&
            step->verb != NEAP_EVICT)
            continue;
        if (comes_back(plan, step))
            add_once(impact.restarted, step->name, arena);
        else
            impact.deleted++;
    }
    for (size_t i = 0; i < plan->component_count; i++)
        NEAP_JSON_EACH (member, plan->components[i].members)
            if (cJSON_IsFalse(neap_json_get(member, "current")) && !is_leaving(member))
                add_once(impact.restarted, neap_json_str(member, "/name"), arena);
    return impact;
}
