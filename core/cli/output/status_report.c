#include "status_report.h"

#include "base/annotation.h"

#include <neap/format.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

static void copy_field(cJSON *to, const char *key, const cJSON *from, const char *pointer, neap_arena *arena)
{
    neap_json_set(arena, to, key, neap_json_copy(arena, neap_json_at(from, pointer)));
}

static int by_order(const void *left, const void *right)
{
    const cJSON *a = *(const cJSON *const *)left, *b = *(const cJSON *const *)right;
    int64_t x = neap_json_int(a, "/order", 0), y = neap_json_int(b, "/order", 0);
    return x != y ? (x > y) - (x < y) : strcmp(a->string, b->string);
}

/* What a component has applied if it returned no objects: the digest of nothing. */
#define NO_OBJECTS "e3b0c44298fc1c14"

static cJSON *components_of(const cJSON *record, neap_arena *arena)
{
    const cJSON *stored = neap_json_get(record, "components");
    const cJSON **sorted = NEAP_NEW(arena, const cJSON *, neap_json_count(stored) + 1);
    size_t count = 0;
    NEAP_JSON_EACH (component, cJSON_IsObject(stored) ? stored : NULL)
        sorted[count++] = component;
    qsort((void *)sorted, count, sizeof(const cJSON *), by_order);

    cJSON *components = neap_json_array(arena);
    for (size_t i = 0; i < count; i++) {
        cJSON *entry = neap_json_push(components, neap_json_object(arena));
        neap_json_set_str(arena, entry, "name", sorted[i]->string);
        neap_json_set(arena, entry, "ready", neap_json_bool(arena, neap_json_true(sorted[i], "/ready")));
        neap_json_set(arena, entry, "held", neap_json_bool(arena, neap_json_true(sorted[i], "/held")));
        copy_field(entry, "waiting", sorted[i], "/waiting", arena);
        copy_field(entry, "members", sorted[i], "/members", arena);
        copy_field(entry, "summary", sorted[i], "/summary", arena);
        if (neap_json_is(sorted[i], "/applied", NO_OBJECTS))
            neap_json_set(arena, entry, "empty", neap_json_bool(arena, true));
    }
    return components;
}

static void add_operations(cJSON *policy, const cJSON *stored, neap_arena *arena)
{
    if (!cJSON_IsObject(stored))
        return;
    cJSON *operations = neap_json_ensure(arena, policy, "/operations");
    copy_field(operations, "offered", stored, "/offered", arena);
    copy_field(operations, "unavailable", stored, "/unavailable", arena);
    copy_field(operations, "schedules", stored, "/schedules", arena);
    cJSON *running = neap_json_set(arena, operations, "running", neap_json_array(arena));
    NEAP_JSON_EACH (entry, neap_json_get(stored, "running")) {
        if (neap_json_get(entry, "outcome"))
            continue;
        cJSON *row = neap_json_push(running, neap_json_object(arena));
        copy_field(row, "name", entry, "/name", arena);
        copy_field(row, "operation", entry, "/operation", arena);
        copy_field(row, "startedAt", entry, "/startedAt", arena);
    }
}

static void add_record(cJSON *policies, const cJSON *record, neap_arena *arena)
{
    if (!neap_json_str(record, "/policy"))
        return;
    cJSON *entry = neap_json_push(policies, neap_json_object(arena));
    copy_field(entry, "name", record, "/policy", arena);
    copy_field(entry, "revision", record, "/revision", arena);
    neap_json_set(arena, entry, "components", components_of(record, arena));
    copy_field(entry, "step", record, "/fence/step", arena);
    neap_json_remove(neap_json_get(entry, "step"), "entry");
    copy_field(entry, "forecast", record, "/forecast", arena);
    add_operations(entry, neap_json_get(record, "operations"), arena);
}

cJSON *cli_records_of(const cJSON *object, neap_arena *arena)
{
    cJSON *records = neap_json_array(arena);
    neap_json_push(records, neap_json_copy(arena, neap_json_at(object, "/status/neap")));
    NEAP_JSON_EACH (annotation, neap_json_at(object, "/metadata/annotations")) {
        const char *text = neap_json_str(annotation, "");
        neap_error ignored = NEAP_ERROR_INIT;
        cJSON *record = NULL;
        if (text && annotation->string && neap_has_prefix(annotation->string, NEAP_RECORD_PREFIX) &&
            neap_json_parse(&record, text, strlen(text), arena, &ignored) == NEAP_OK)
            neap_json_push(records, record);
    }
    return records;
}

static cJSON *policies_of(const cJSON *object, neap_arena *arena)
{
    cJSON *policies = neap_json_array(arena);
    NEAP_JSON_EACH (record, cli_records_of(object, arena))
        add_record(policies, record, arena);
    return policies;
}

bool cli_status_has_record(const cJSON *object)
{
    neap_arena arena = NEAP_ARENA_INIT;
    bool found = policies_of(object, &arena)->child;
    neap_arena_release(&arena);
    return found;
}

static void add_error(cJSON *report, const cJSON *conditions, neap_arena *arena)
{
    NEAP_JSON_EACH (condition, conditions) {
        if (!neap_json_is(condition, "/type", "Degraded") || !neap_json_is(condition, "/status", "True"))
            continue;
        cJSON *error = neap_json_ensure(arena, report, "/error");
        copy_field(error, "reason", condition, "/reason", arena);
        copy_field(error, "message", condition, "/message", arena);
        copy_field(error, "since", condition, "/lastTransitionTime", arena);
    }
}

cJSON *cli_status_members(const cJSON *report, neap_arena *arena)
{
    cJSON *members = neap_json_array(arena);
    NEAP_JSON_EACH (policy, neap_json_get(report, "policies"))
        NEAP_JSON_EACH (component, neap_json_get(policy, "components"))
            NEAP_JSON_EACH (member, neap_json_get(component, "members"))
                neap_json_push(members, neap_json_copy(arena, member));
    return members;
}

bool cli_member_is_primary(const cJSON *member)
{
    if (neap_json_get(member, "primary"))
        return neap_json_true(member, "/primary");
    return neap_json_is(member, "/role", "primary") || neap_json_is(member, "/role", "leader");
}

static const cJSON *unavailability_of(const cJSON *report)
{
    NEAP_JSON_EACH (condition,
                    neap_json_at(report, "/policies/0") ? neap_json_get(report, "conditions") : NULL)
        if (neap_json_is(condition, "/type", "Available") && neap_json_is(condition, "/status", "False"))
            return condition;
    return NULL;
}

cli_health cli_status_health(const cJSON *report)
{
    const char *status = neap_json_str(report, "/status");
    const cJSON *unavailable = unavailability_of(report);
    bool asleep = neap_json_is(unavailable, "/reason", "Hibernating");
    if (unavailable && !asleep)
        return (cli_health){"Unavailable", CLI_RED};
    if (neap_same(status, "Degraded") || neap_json_get(report, "error"))
        return (cli_health){"Degraded", CLI_RED};
    if (neap_json_true(report, "/paused"))
        return (cli_health){"Paused", CLI_BLUE};
    if (asleep)
        return (cli_health){"Hibernating", CLI_BLUE};
    return (cli_health){status, neap_same(status, "Healthy") ? CLI_GREEN : CLI_YELLOW};
}

/* The most pressing of what the parent waits for, or NULL. */
static const char *wait_of(const cJSON *report)
{
    const char *message = neap_json_str(report, "/message"),
               *outage = neap_json_str(unavailability_of(report), "/message");
    if (neap_json_str(report, "/error/message") || !neap_same(outage, ""))
        return neap_json_get(report, "error") ? neap_json_str(report, "/error/message") : outage;
    NEAP_JSON_EACH (policy, neap_json_get(report, "policies")) {
        if (neap_json_str(policy, "/forecast/waiting/message"))
            return neap_json_str(policy, "/forecast/waiting/message");
        NEAP_JSON_EACH (component, neap_json_get(policy, "components"))
            if (neap_json_str(component, "/waiting") && !neap_json_true(component, "/held"))
                return neap_json_str(component, "/waiting");
    }
    return neap_json_is(report, "/status", "Healthy") || neap_same(message, "") ? NULL : message;
}

/* An earlier release records no forecast, but says which members are outdated. */
static void add_digest(cJSON *report, neap_arena *arena)
{
    cJSON *primaries = neap_json_array(arena);
    int64_t outdated = 0, forecast = -1;
    NEAP_JSON_EACH (member, cli_status_members(report, arena)) {
        if (cli_member_is_primary(member))
            neap_json_push(primaries, neap_json_string(arena, neap_json_str(member, "/name")));
        outdated += cJSON_IsFalse(neap_json_get(member, "current"));
    }
    NEAP_JSON_EACH (policy, neap_json_get(report, "policies"))
        if (neap_json_get(policy, "forecast"))
            forecast = (forecast < 0 ? 0 : forecast) + neap_json_int(policy, "/forecast/restarts", 0);
    neap_json_set(arena, report, "primaries", primaries);
    neap_json_set_int(arena, report, "restarts", forecast < 0 ? outdated : forecast);
    neap_json_set_str(arena, report, "waiting", wait_of(report));
}

cJSON *cli_status_report(const cJSON *object, const neap_health_scripts *scripts, int64_t now_ms,
                         neap_arena *arena)
{
    cJSON *report = neap_json_object(arena);
    copy_field(report, "apiVersion", object, "/apiVersion", arena);
    copy_field(report, "kind", object, "/kind", arena);
    copy_field(report, "namespace", object, "/metadata/namespace", arena);
    copy_field(report, "name", object, "/metadata/name", arena);

    neap_verdict verdict = neap_health_of(object, scripts, now_ms, arena);
    neap_json_set_str(arena, report, "status", neap_health_name(verdict.status));
    neap_json_set_str(arena, report, "message", verdict.message);
    neap_json_set(arena, report, "paused", neap_json_bool(arena, neap_asked(object, NEAP_ANNOTATION_PAUSED)));

    const cJSON *conditions = neap_json_at(object, "/status/conditions");
    add_error(report, conditions, arena);
    neap_json_set(arena, report, "conditions",
                  cJSON_IsArray(conditions) ? neap_json_copy(arena, conditions) : neap_json_array(arena));
    neap_json_set(arena, report, "policies", policies_of(object, arena));
    add_digest(report, arena);
    return report;
}
