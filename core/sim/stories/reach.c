#include "reach.h"

#include "script/policy/trace.h"
#include "workers.h"

#include <neap/text.h>

#include <string.h>

static const char *const sorts[] = {"conditions", "hooks", "waits"};

static cJSON *add_goal(sim_reach *reach, const char *sort, const char *name, neap_arena *arena)
{
    cJSON *goal = neap_json_push(reach->goals, neap_json_object(arena));
    neap_json_set_str(arena, goal, "sort", sort);
    neap_json_set_str(arena, goal, "name", name);
    reach->count++;
    return goal;
}

static int add_waits(sim_reach *reach, const neap_policy *policy, const neap_module *author,
                     neap_arena *arena, neap_error *err)
{
    cJSON *files = neap_json_copy(arena, policy->files);
    neap_returned found;
    neap_policy_pin(files, arena);
    if (neap_module_call(&found, author, "waits", (const cJSON *[]){files}, 1, arena, err) < 0)
        return err->code;
    NEAP_JSON_EACH (wait, neap_json_first(found.values))
        neap_json_set_str(arena, add_goal(reach, "waits", neap_json_str(wait, "/name"), arena), "text",
                          neap_json_str(wait, "/text"));
    return NEAP_OK;
}

int sim_reach_open(sim_reach *out, const neap_simulation *simulation, const neap_module *author,
                   neap_arena *arena, neap_error *err)
{
    static const char *const conditions[] = {"serving",  "starting",    "failing", "silent",
                                             "stranded", "terminating", "gone"};
    *out = (sim_reach){simulation, neap_json_array(arena)};
    neap_hook **hooks = NEAP_NEW(arena, neap_hook *, simulation->policy_count);
    for (size_t i = 0; i < simulation->policy_count; i++) {
        if (neap_policy_hooks(&hooks[i], simulation->policies[i], arena, err) < 0)
            return err->code;
        for (const neap_hook *hook = hooks[i]; hook; hook = hook->next)
            add_goal(out, "hooks", hook->name, arena);
    }
    for (size_t i = 0; out->goals->child && i < NEAP_COUNT(conditions); i++)
        add_goal(out, "conditions", conditions[i], arena);
    for (size_t i = 0; i < simulation->policy_count; i++) {
        if (add_waits(out, simulation->policies[i], author, arena, err) < 0)
            return err->code;
    }
    bool *next = out->reached = sim_shared_new(out->count + 1, err);
    for (size_t i = 0; next && i < simulation->policy_count; i++) {
        for (neap_hook *hook = hooks[i]; hook; hook = hook->next)
            hook->called = next++;
        neap_policy_trace(simulation->policies[i], hooks[i]);
    }
    return next ? NEAP_OK : err->code;
}

void sim_reach_close(sim_reach *reach)
{
    for (size_t i = 0; reach->reached && i < reach->simulation->policy_count; i++)
        neap_policy_trace(reach->simulation->policies[i], NULL);
    sim_shared_free(reach->reached, reach->count + 1);
}

static bool has_member(const neap_plan *plan, const char *condition)
{
    for (size_t i = 0; i < plan->component_count; i++) {
        NEAP_JSON_EACH (row, plan->components[i].members) {
            if (neap_json_is(row, "/condition", condition))
                return true;
        }
    }
    return false;
}

static bool says(const neap_plan *plan, const char *text)
{
    for (size_t i = 0; i < plan->component_count; i++) {
        if (plan->components[i].waiting && strstr(plan->components[i].waiting, text))
            return true;
    }
    NEAP_JSON_EACH (condition, plan->effects.conditions) {
        const char *message = neap_json_str(condition, "/message");
        if (message && strstr(message, text))
            return true;
    }
    return false;
}

void sim_reach_note(void *reach, const neap_plan *plan)
{
    const sim_reach *self = reach;
    bool *reached = self->reached;
    for (const cJSON *goal = self->goals->child; goal; goal = goal->next, reached++) {
        const char *text = *reached ? NULL : neap_json_str(goal, "/text");
        if (text ? says(plan, text)
                 : !*reached && neap_json_is(goal, "/sort", "conditions") &&
                       has_member(plan, neap_json_str(goal, "/name")))
            *reached = true;
    }
}

void sim_reach_report(const sim_reach *reach, cJSON *report, neap_arena *arena)
{
    cJSON *lists[] = {neap_json_ensure(arena, report, "/missed"),
                      neap_json_ensure(arena, report, "/reached")};
    for (size_t i = 0; i < NEAP_COUNT(sorts) * 2; i++)
        neap_json_set(arena, lists[i % 2], sorts[i / 2], neap_json_array(arena));
    const bool *reached = reach->reached;
    NEAP_JSON_EACH (goal, reach->goals)
        neap_json_push(neap_json_get(lists[*reached++], neap_json_str(goal, "/sort")),
                       neap_json_copy(arena, neap_json_get(goal, "name")));
}
