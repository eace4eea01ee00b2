/* A parent's status: the policy's own fields, the conditions and observedGeneration. */
#include "planner.h"

#include <string.h>

enum {
    MAX_MESSAGE = 2000
};

typedef struct builder {
    neap_arena *arena;
    const cJSON *live;   /* the conditions as they are */
    const cJSON *schema; /* of one condition, or NULL */
    cJSON *conditions;
    int64_t generation, now_ms;
} builder;

/* Whether a CRD's schema keeps a member of that name. */
static bool allows(const cJSON *schema, const char *key)
{
    return !schema || neap_json_get(neap_json_get(schema, "properties"), key) ||
           neap_json_true(schema, "/x-kubernetes-preserve-unknown-fields") ||
           neap_json_get(schema, "additionalProperties");
}

static const cJSON *find_condition(const cJSON *conditions, const char *type)
{
    NEAP_JSON_EACH (condition, conditions)
        if (neap_json_is(condition, "/type", type))
            return condition;
    return NULL;
}

static void set_field(const builder *b, cJSON *condition, const char *key, cJSON *value)
{
    if (allows(b->schema, key))
        neap_json_set(b->arena, condition, key, value);
}

static cJSON *shortened(neap_arena *arena, const char *message)
{
    size_t length = message ? strlen(message) : 0;
    if (length <= MAX_MESSAGE)
        return neap_json_string(arena, message ? message : "");
    for (length = MAX_MESSAGE; (message[length] & 0xC0) == 0x80;)
        length--;
    return neap_json_string(arena, neap_arena_printf(arena, "%.*s...", (int)length, message));
}

/* The first condition of a type stands. */
static void add(builder *b, const char *type, const char *status, const char *reason, const char *message)
{
    if (find_condition(b->conditions, type))
        return;
    const cJSON *before = find_condition(b->live, type);
    const char *since =
        neap_json_is(before, "/status", status) ? neap_json_str(before, "/lastTransitionTime") : NULL;
    neap_timestamp now = since ? (neap_timestamp){0} : neap_time_format(b->now_ms, 0);

    cJSON *condition = neap_json_push(b->conditions, neap_json_object(b->arena));
    set_field(b, condition, "type", neap_json_string(b->arena, type));
    set_field(b, condition, "status", neap_json_string(b->arena, status));
    set_field(b, condition, "reason", neap_json_string(b->arena, reason));
    set_field(b, condition, "message", shortened(b->arena, message));
    set_field(b, condition, "lastTransitionTime", neap_json_string(b->arena, since ? since : now.text));
    if (b->generation)
        set_field(b, condition, "observedGeneration", neap_json_integer(b->arena, b->generation));
}

static void add_copy(builder *b, const cJSON *condition)
{
    add(b, neap_json_str(condition, "/type"), neap_json_str(condition, "/status"),
        neap_json_str(condition, "/reason"), neap_json_str(condition, "/message"));
}

static void add_standard(builder *b, const neap_plan *plan, const neap_failure *failure)
{
    neap_failure fault = failure ? *failure : (neap_failure){plan->degraded_reason, plan->degraded};
    const char *phase = plan->deleting ? "Deleting" : plan->paused ? "Paused" : "Progressing";
    bool ready = plan->ready && !failure, stuck = failure || plan->error;

    const cJSON *own = stuck ? NULL : find_condition(plan->effects.conditions, "Ready");
    if (own && !neap_json_is(own, "/status", "True"))
        add_copy(b, own);
    else if (ready)
        add(b, "Ready", "True", "Ready", "");
    else
        add(b, "Ready", "False", fault.message ? fault.reason : phase,
            fault.message ? fault.message : plan->waiting);

    own = stuck ? NULL : find_condition(plan->effects.conditions, "Progressing");
    if (own)
        add_copy(b, own);
    else if (stuck || ready || plan->paused)
        add(b, "Progressing", "False", stuck ? fault.reason : plan->paused ? "Paused" : "Settled", "");
    else
        add(b, "Progressing", "True", phase, plan->waiting);

    add(b, "Degraded", fault.message ? "True" : "False", fault.message ? fault.reason : "AsExpected",
        fault.message);
}

static const char *progress_of(const cJSON *forecast, neap_arena *arena)
{
    const cJSON *next = neap_json_at(forecast, "/steps/0");
    if (!next)
        return "the last disruption is not over yet";
    return neap_arena_printf(arena, "%s %s: %s", neap_json_str(next, "/verb"), neap_json_str(next, "/name"),
                             neap_json_str(next, "/reason"));
}

static void add_up_to_date(builder *b, const neap_plan *plan)
{
    const cJSON *waiting = neap_json_get(plan->forecast, "waiting");
    if (plan->error)
        add(b, "UpToDate", "False", plan->degraded_reason, "neap only repairs");
    else if (waiting)
        add(b, "UpToDate", "False", neap_json_str(waiting, "/reason"), neap_json_str(waiting, "/message"));
    else if (plan->forecast)
        add(b, "UpToDate", "False", plan->paused ? "Paused" : "RollingOut",
            progress_of(plan->forecast, b->arena));
    else
        add(b, "UpToDate", "True", "UpToDate", plan->record->invalid_rule);
}

/* What a failed or final pass leaves as it is: the fields that the policy wrote before. */
static cJSON *last_fields(const neap_plan *plan, const cJSON *parent, neap_arena *arena)
{
    const char *manager = neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", plan->policy->name);
    const cJSON *owned =
        neap_fields_of(parent, manager, "Apply", plan->parent_kind->has_status ? "status" : NULL);
    cJSON *status = neap_json_object(arena);
    NEAP_JSON_EACH (member, neap_json_get(parent, "status"))
        if (plan->policy->crd || neap_fields_member(neap_fields_member(owned, "status"), member->string))
            neap_json_add(arena, status, member->string, neap_json_copy(arena, member));
    return status;
}

cJSON *neap_status_build(const neap_plan *plan, const cJSON *parent, const neap_failure *failure,
                         int64_t generation, neap_arena *arena)
{
    bool evaluated = plan->code == NEAP_OK && !plan->deleting;
    cJSON *status = evaluated && !plan->record->keeps_status ? neap_json_copy(arena, plan->record->status)
                                                             : last_fields(plan, parent, arena);
    if (!status)
        status = neap_json_object(arena);
    if (plan->parent_kind->builtin)
        return status; /* its conditions are its own controller's */

    const cJSON *schema = neap_json_at(plan->parent_kind->openapi, "/properties/status");
    if (generation && allows(schema, "observedGeneration"))
        neap_json_set_int(arena, status, "observedGeneration", generation);
    if (!allows(schema, "conditions"))
        return status;

    builder b = {
        .arena = arena,
        .live = neap_json_at(parent, "/status/conditions"),
        .schema = neap_json_at(schema, "/properties/conditions/items"),
        .conditions = neap_json_set(arena, status, "conditions", neap_json_array(arena)),
        .generation = generation,
        .now_ms = plan->now_ms,
    };
    add_standard(&b, plan, failure);
    NEAP_JSON_EACH (condition, evaluated ? plan->effects.conditions : NULL)
        add_copy(&b, condition);
    if (plan->record->misspelt)
        add(&b, "Misspelt", "True", "MisspeltKey", plan->record->misspelt);
    if (evaluated)
        add_up_to_date(&b, plan);

    /* Another controller's conditions survive only if they are sent too, unless the list is keyed. */
    bool shared =
        !plan->policy->crd && !neap_json_is(schema, "/properties/conditions/x-kubernetes-list-type", "map");
    NEAP_JSON_EACH (condition, shared || (!evaluated && plan->policy->crd) ? b.live : NULL)
        if (neap_json_str(condition, "/type") &&
            !find_condition(b.conditions, neap_json_str(condition, "/type")))
            neap_json_push(b.conditions, neap_json_copy(arena, condition));
    return status;
}
