#include "rest.h"

#include "planner.h"

#include <stdlib.h>
#include <string.h>

struct neap_rest {
    const neap_kind *parent_kind;
    int64_t requeue_ms, next_slot_ms;
    char text[]; /* the rest, as JSON, which takes a fifth of the room of a tree */
};

static bool writes_nothing(const neap_plan *plan, neap_arena *arena)
{
    neap_parent_write write;
    return plan->code == NEAP_OK && !plan->error && !plan->deleting && !plan->steps && !plan->anchor &&
           !plan->record->operation_writes && !neap_json_first(plan->events) &&
           !neap_write_before(&write, plan, plan->parent, arena) &&
           !neap_write_after(&write, plan, plan->parent, NULL, arena);
}

static void set_copy(neap_arena *arena, cJSON *object, const char *key, const cJSON *value)
{
    neap_json_add(arena, object, key, neap_json_copy(arena, value));
}

static void set_flag(neap_arena *arena, cJSON *object, const char *key, bool value)
{
    neap_json_add(arena, object, key, value ? neap_json_bool(arena, true) : NULL);
}

static cJSON *component_json(const neap_component_state *state, neap_arena *arena)
{
    cJSON *json = neap_json_object(arena);
    set_flag(arena, json, "ready", state->ready);
    set_flag(arena, json, "held", state->held);
    neap_json_set_str(arena, json, "waiting", state->waiting);
    set_copy(arena, json, "members", state->members);
    set_copy(arena, json, "summary", state->summary);
    return json;
}

static cJSON *plan_json(const neap_plan *plan, neap_arena *arena)
{
    cJSON *json = neap_json_object(arena);
    neap_json_set_str(arena, json, "id", plan->parent_id);
    set_flag(arena, json, "ready", plan->ready);
    set_flag(arena, json, "paused", plan->paused);
    set_flag(arena, json, "spread", plan->spread);
    neap_json_set_str(arena, json, "waiting", plan->waiting);
    neap_json_set_str(arena, json, "degraded", plan->degraded);
    neap_json_set_str(arena, json, "reason", plan->degraded_reason);
    set_copy(arena, json, "forecast", plan->forecast);
    set_copy(arena, json, "operations", plan->record->operations);
    set_copy(arena, json, "conditions", plan->effects.conditions);
    set_copy(arena, json, "logs", plan->effects.logs);
    set_copy(arena, json, "gauges", plan->effects.gauges);
    cJSON *components = neap_json_add(arena, json, "components", neap_json_array(arena));
    for (size_t i = 0; i < plan->component_count; i++)
        neap_json_push(components, component_json(&plan->components[i], arena));
    return json;
}

neap_rest *neap_rest_of(const neap_plan *plan)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_rest *rest = NULL;
    if (writes_nothing(plan, &scratch)) {
        const char *text = neap_json_text(&scratch, plan_json(plan, &scratch), NEAP_JSON_COMPACT);
        rest = neap_alloc(sizeof *rest + strlen(text) + 1);
        *rest = (neap_rest){plan->parent_kind, plan->effects.requeue_ms, plan->record->next_slot_ms};
        memcpy(rest->text, text, strlen(text) + 1);
    }
    neap_arena_release(&scratch);
    return rest;
}

static neap_component_state *components_from(const cJSON *list, const neap_policy *policy, neap_arena *arena)
{
    neap_component_state *states = NEAP_NEW(arena, neap_component_state, policy->component_count + 1);
    size_t i = 0;
    NEAP_JSON_EACH (json, list) {
        states[i] = (neap_component_state){
            .name = policy->components[i].name,
            .ready = neap_json_true(json, "/ready"),
            .held = neap_json_true(json, "/held"),
            .waiting = neap_json_str(json, "/waiting"),
            .members = neap_json_get(json, "members"),
            .summary = neap_json_get(json, "summary"),
        };
        i++;
    }
    return states;
}

neap_plan *neap_rest_plan(const neap_rest *rest, const neap_pass *pass, neap_arena *arena)
{
    cJSON *json = NULL;
    if (neap_json_parse(&json, rest->text, strlen(rest->text), arena, NULL) < 0)
        abort(); /* we wrote it: memory is corrupt */
    struct neap_record *record = NEAP_NEW(arena, struct neap_record, 1);
    *record = (struct neap_record){.stored = neap_json_object(arena),
                                   .operations = neap_json_get(json, "operations"),
                                   .next_slot_ms = rest->next_slot_ms,
                                   .untouchable = true};
    neap_plan *plan = NEAP_NEW(arena, neap_plan, 1);
    *plan = (neap_plan){
        .policy = pass->policy,
        .parent_kind = rest->parent_kind,
        .parent = pass->parent,
        .parent_id = neap_json_str(json, "/id"),
        .now_ms = pass->now_ms,
        .components = components_from(neap_json_get(json, "components"), pass->policy, arena),
        .component_count = pass->policy->component_count,
        .ready = neap_json_true(json, "/ready"),
        .paused = neap_json_true(json, "/paused"),
        .spread = neap_json_true(json, "/spread"),
        .waiting = neap_json_str(json, "/waiting"),
        .degraded = neap_json_str(json, "/degraded"),
        .degraded_reason = neap_json_str(json, "/reason"),
        .effects = {.conditions = neap_json_get(json, "conditions"),
                    .logs = neap_json_get(json, "logs"),
                    .gauges = neap_json_get(json, "gauges"),
                    .requeue_ms = rest->requeue_ms},
        .record = record,
        .forecast = neap_json_get(json, "forecast"),
    };
    return plan;
}
