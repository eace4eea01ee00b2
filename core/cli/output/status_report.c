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
    }
    return components;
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
}

static cJSON *policies_of(const cJSON *object, neap_arena *arena)
{
    cJSON *policies = neap_json_array(arena);
    add_record(policies, neap_json_at(object, "/status/neap"), arena);
    NEAP_JSON_EACH (annotation, neap_json_at(object, "/metadata/annotations")) {
        const char *text = neap_json_str(annotation, "");
        neap_error ignored = NEAP_ERROR_INIT;
        cJSON *record = NULL;
        if (text && annotation->string && neap_has_prefix(annotation->string, NEAP_RECORD_PREFIX) &&
            neap_json_parse(&record, text, strlen(text), arena, &ignored) == NEAP_OK)
            add_record(policies, record, arena);
    }
    return policies;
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
    return report;
}
