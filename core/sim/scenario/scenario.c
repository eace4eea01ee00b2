/*
 * Reading scenarios. A checked step is the step as written, with `place` ("<file>:<line>"), `action` (the key
 * of its action, or "") and `title`; its `apply` is a list of {object, place}. A step that the program makes
 * may be `lenient`: it then need not end ready.
 */
#include "scenario.h"

#include "pause.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <string.h>

typedef enum {
    TEXT,
    REFERENCE,
    SECONDS,
    LENGTH,
    COUNT,
    FLAG,
    MAP,
    LIST,
    NAMES,
    ANYTHING
} shape;

static const char *const shape_names[] = {
    [TEXT] = "a string",
    [REFERENCE] = "Kind/name",
    [SECONDS] = "a number of seconds, at most a week",
    [COUNT] = "a count",
    [FLAG] = "true or false",
    [MAP] = "a map",
    [LIST] = "a list",
    [NAMES] = "a list of strings",
    [LENGTH] = "a number of seconds, or a time such as 90d, of at most 100y",
};

typedef struct field {
    const char *key;
    shape shape;
    bool action;
    const char *choices[5];
} field;

static const field scenario_fields[] = {{"steps", LIST}, {"badImages", NAMES}, {"start", TEXT}, {0}};

static const field step_fields[] = {
    {"apply", ANYTHING, true},
    {"patch", MAP, true},
    {"delete", REFERENCE, true},
    {"fail", TEXT, true},
    {"recover", TEXT, true},
    {"terminate", TEXT, true},
    {"hang", TEXT, true},
    {"unready", TEXT, true},
    {"evict", TEXT, true},
    {"drain", TEXT, true},
    {"uncordon", TEXT, true},
    {"loseNode", TEXT, true},
    {"reviveNode", TEXT, true},
    {"primary", TEXT, true},
    {"command", MAP, true},
    {"do", MAP, true},
    {"restart", TEXT, true, {"controller"}},
    {"wait", LENGTH, true},
    {"approve", FLAG, true},
    {"name", TEXT},
    {"target", REFERENCE},
    {"namespace", TEXT},
    {"cascade", TEXT, false, {"background", "foreground", "orphan"}},
    {"down", SECONDS},
    {"for", SECONDS},
    {"expect", MAP},
    {0},
};

static const field expectation_fields[] = {
    {"ready", FLAG},
    {"waiting", TEXT},
    {"degraded", TEXT},
    {"primary", TEXT},
    {"pods", NAMES},
    {"disrupted", NAMES},
    {"created", NAMES},
    {"kept", NAMES},
    {"evicted", NAMES},
    {"refused", FLAG},
    {"drained", FLAG},
    {"writes", COUNT},
    {"objects", MAP},
    {"stuck", FLAG},
    {"elections", COUNT},
    {"operation", MAP},
    {0},
};

static const field request_fields[] = {{"name", TEXT}, {"args", MAP}, {0}};
static const field outcome_fields[] = {{"phase", TEXT, false, {"Pending", "Running", "Succeeded", "Failed"}},
                                       {"message", TEXT},
                                       {"result", MAP},
                                       {0}};

typedef struct reader {
    neap_scenario *scenario;
    const char *path;
    neap_error *err;
} reader;

#define FAIL(reader, node, format, ...)                                                                      \
    neap_fail((reader)->err, NEAP_EINVALID, "%s:%d: " format, (reader)->path, (node)->valueint, __VA_ARGS__)

neap_scenario neap_scenario_make(neap_kinds *kinds, const char *ns, neap_arena *arena)
{
    return (neap_scenario){arena, kinds, ns ? ns : "default", neap_json_array(arena), neap_json_array(arena)};
}

cJSON *neap_scenario_add_apply(neap_scenario *scenario, const char *title)
{
    cJSON *step = neap_json_push(scenario->steps, neap_json_object(scenario->arena));
    neap_json_set_str(scenario->arena, step, "action", "apply");
    neap_json_set_str(scenario->arena, step, "title", title);
    neap_json_set(scenario->arena, step, "apply", neap_json_array(scenario->arena));
    return step;
}

void neap_scenario_add_object(neap_scenario *scenario, cJSON *step, const cJSON *object, const char *place)
{
    cJSON *item = neap_json_push(neap_json_get(step, "apply"), neap_json_object(scenario->arena));
    neap_json_set(scenario->arena, item, "object", neap_json_copy(scenario->arena, object));
    neap_json_set_str(scenario->arena, item, "place", place);
}

static const char *place_of(const reader *in, const cJSON *node)
{
    return neap_arena_printf(in->scenario->arena, "%s:%d", in->path, node->valueint);
}

static bool is_reference(const char *text)
{
    const char *slash = strrchr(text, '/');
    return slash && slash != text && slash[1];
}

/* Lua cannot tell an empty list from an empty map, so either passes for the other. */
static bool fits(const cJSON *value, shape wanted)
{
    enum {
        WEEK = 7 * 24 * 3600
    };
    bool empty = (cJSON_IsArray(value) || cJSON_IsObject(value)) && !value->child;
    switch (wanted) {
    case TEXT:
        return cJSON_IsString(value) && *value->valuestring;
    case REFERENCE:
        return cJSON_IsString(value) && is_reference(value->valuestring);
    case SECONDS:
        return cJSON_IsNumber(value) && value->valuedouble >= 0 && value->valuedouble <= WEEK;
    case LENGTH:
        return sim_pause_ms(value) >= 0;
    case COUNT:
        return neap_json_int(value, "", -1) >= 0;
    case FLAG:
        return cJSON_IsBool(value);
    case MAP:
        return cJSON_IsObject(value) || empty;
    case NAMES:
        NEAP_JSON_EACH (name, value) {
            if (!cJSON_IsString(name))
                return false;
        }
        return cJSON_IsArray(value) || empty;
    case LIST:
        return cJSON_IsArray(value) || empty;
    case ANYTHING:
        break;
    }
    return true;
}

static const field *find_field(const field *fields, const char *key)
{
    while (fields->key && !neap_same(fields->key, key))
        fields++;
    return fields->key ? fields : NULL;
}

static int refuse_unknown(const reader *in, const cJSON *value, const field *fields, const char *what)
{
    const char *keys[NEAP_COUNT(step_fields)];
    neap_buf all = NEAP_BUF_INIT;
    size_t count = 0;
    for (; fields[count].key; count++) {
        keys[count] = fields[count].key;
        neap_buf_printf(&all, "%s%s", count ? ", " : "", keys[count]);
    }
    const char *known = neap_buf_finish(&all, in->scenario->arena),
               *meant = neap_suggest(value->string, keys, count);
    if (meant)
        return FAIL(in, value, "%s has no field `%s`; did you mean `%s`?", what, value->string, meant);
    return FAIL(in, value, "%s has no field `%s`; it may have %s", what, value->string, known);
}

static int check_choice(const reader *in, const cJSON *value, const field *rule)
{
    neap_buf all = NEAP_BUF_INIT;
    bool chosen = !rule->choices[0];
    for (size_t i = 0; rule->choices[i]; i++) {
        chosen |= neap_json_is(value, "", rule->choices[i]);
        neap_buf_printf(&all, "%s%s", i ? " or " : "", rule->choices[i]);
    }
    int rc = chosen ? NEAP_OK : FAIL(in, value, "`%s` must be %s", rule->key, all.data);
    neap_buf_free(&all);
    return rc;
}

static int check_fields(const reader *in, const cJSON *map, const field *fields, const char *what)
{
    if (!fits(map, MAP))
        return FAIL(in, map, "%s must be a map, not a %s", what, neap_json_type_name(map));
    NEAP_JSON_EACH (value, map) {
        const field *rule = find_field(fields, value->string);
        if (!rule)
            return refuse_unknown(in, value, fields, what);
        if (!fits(value, rule->shape))
            return FAIL(in, value, "`%s` must be %s", rule->key, shape_names[rule->shape]);
        if (check_choice(in, value, rule) < 0)
            return NEAP_EINVALID;
    }
    return NEAP_OK;
}

static int add_object(const reader *in, cJSON *step, cJSON *object)
{
    neap_scenario *scenario = in->scenario;
    const char *version = neap_json_str(object, "/apiVersion"), *name = neap_json_str(object, "/kind");
    const neap_kind *kind = NULL;
    if (!version || !name || !neap_json_str(object, "/metadata/name"))
        return FAIL(in, object, "%s", "an object needs apiVersion, kind and metadata.name");
    if (neap_kinds_require(&kind, scenario->kinds, neap_arena_printf(scenario->arena, "%s/%s", version, name),
                           in->err) < 0 ||
        (neap_same(name, "CustomResourceDefinition") &&
         neap_kinds_add_crd(scenario->kinds, object, in->err) < 0))
        return neap_wrap(in->err, "%s", place_of(in, object));
    const char *ns = neap_json_str(step, "/namespace");
    if (kind->namespaced && !neap_json_str(object, "/metadata/namespace"))
        neap_json_set_str(scenario->arena, neap_json_get(object, "metadata"), "namespace",
                          ns ? ns : scenario->ns);
    neap_scenario_add_object(scenario, step, object, place_of(in, object));
    return NEAP_OK;
}

static int add_objects(const reader *in, cJSON *step, cJSON *value, bool may_name_files);

static int add_file(const reader *in, cJSON *step, const cJSON *name)
{
    neap_arena *arena = in->scenario->arena;
    const char *slash = name->valuestring[0] == '/' ? NULL : strrchr(in->path, '/');
    reader file = *in;
    file.path = neap_arena_printf(arena, "%.*s%s", slash ? (int)(slash - in->path + 1) : 0, in->path,
                                  name->valuestring);
    cJSON *documents = NULL;
    if (neap_yaml_read_file(&documents, file.path, arena, in->err) < 0)
        return neap_wrap(in->err, "%s", place_of(in, name));
    return add_objects(&file, step, documents, false);
}

static int add_objects(const reader *in, cJSON *step, cJSON *value, bool may_name_files)
{
    if (cJSON_IsString(value) && may_name_files)
        return add_file(in, step, value);
    cJSON *items = neap_json_is(value, "/kind", "List") ? neap_json_get(value, "items") : value;
    if (!cJSON_IsArray(items))
        return add_object(in, step, value);
    NEAP_JSON_EACH (item, items) {
        if (add_objects(in, step, item, may_name_files) < 0)
            return NEAP_EINVALID;
    }
    return NEAP_OK;
}

static const char *title_of_request(neap_arena *arena, const cJSON *request)
{
    neap_buf title = NEAP_BUF_INIT;
    neap_buf_printf(&title, "do %s", neap_json_str(request, "/name"));
    NEAP_JSON_EACH (arg, neap_json_get(request, "args"))
        neap_buf_printf(&title, " %s=%s", arg->string,
                        cJSON_IsString(arg) ? arg->valuestring
                                            : neap_json_text(arena, arg, NEAP_JSON_COMPACT));
    return neap_buf_finish(&title, arena);
}

static const char *title_of(neap_arena *arena, const cJSON *step, const cJSON *action)
{
    if (neap_json_str(step, "/name"))
        return neap_json_str(step, "/name");
    if (!action)
        return "expect";
    const char *kind = neap_json_str(action, "/kind"), *name = neap_json_str(action, "/metadata/name");
    if (neap_same(action->string, "apply") && !cJSON_IsString(action))
        return kind && name ? neap_arena_printf(arena, "apply %s/%s", kind, name) : "apply";
    if (neap_same(action->string, "do"))
        return title_of_request(arena, action);
    if (neap_same(action->string, "approve"))
        return "approve";
    /* A patch to another object may hold a Secret's values. */
    const char *detail = neap_json_str(step, neap_same(action->string, "patch") ? "/target" : "");
    if (!detail)
        detail =
            cJSON_IsString(action) ? action->valuestring : neap_json_text(arena, action, NEAP_JSON_COMPACT);
    return neap_arena_printf(arena, "%s %s", action->string, detail);
}

static int check_operation(const reader *in, const cJSON *step)
{
    const cJSON *request = neap_json_get(step, "do"), *outcome = neap_json_at(step, "/expect/operation");
    if ((request && check_fields(in, request, request_fields, "`do`") < 0) ||
        (outcome && check_fields(in, outcome, outcome_fields, "`operation`") < 0))
        return NEAP_EINVALID;
    return request && !neap_json_str(request, "/name") ? FAIL(in, step, "%s", "`do` needs a `name`")
                                                       : NEAP_OK;
}

static int check_step(const cJSON **action, const reader *in, const cJSON *step)
{
    const cJSON *expect = neap_json_get(step, "expect");
    if (check_fields(in, step, step_fields, "a step") < 0 ||
        (expect && check_fields(in, expect, expectation_fields, "`expect`") < 0) ||
        check_operation(in, step) < 0)
        return NEAP_EINVALID;
    NEAP_JSON_EACH (value, step) {
        if (!find_field(step_fields, value->string)->action)
            continue;
        if (*action)
            return FAIL(in, value, "a step has one action, not both `%s` and `%s`", (*action)->string,
                        value->string);
        *action = value;
    }
    NEAP_JSON_EACH (object, neap_json_get(expect, "objects")) {
        if (!is_reference(object->string) || !(fits(object, MAP) || cJSON_IsNull(object)))
            return FAIL(in, object, "%s", "`objects` maps Kind/name to fields, or to null");
    }
    if (cJSON_IsFalse(neap_json_get(step, "approve")))
        return FAIL(in, step, "%s", "`approve` must be true");
    if (neap_json_get(step, "command") && !neap_json_str(step, "/command/name"))
        return FAIL(in, step, "%s", "`command` needs a `name`");
    if (neap_json_get(step, "down") && !neap_json_get(step, "restart"))
        return FAIL(in, step, "%s", "`down` goes with `restart: controller`");
    if (expect && neap_json_get(expect, "refused") && !neap_json_get(step, "evict"))
        return FAIL(in, expect, "%s", "`refused` goes with `evict`; of a drain, expect `drained`");
    return *action || expect ? NEAP_OK : FAIL(in, step, "%s", "a step needs an action or `expect`");
}

static int add_step(const reader *in, const cJSON *written)
{
    neap_arena *arena = in->scenario->arena;
    const cJSON *action = NULL;
    if (check_step(&action, in, written) < 0)
        return NEAP_EINVALID;
    cJSON *step = neap_json_push(in->scenario->steps, neap_json_copy(arena, written));
    neap_json_set_str(arena, step, "place", place_of(in, written));
    neap_json_set_str(arena, step, "action", action ? action->string : "");
    neap_json_set_str(arena, step, "title", title_of(arena, written, action));
    if (!neap_json_get(written, "apply"))
        return NEAP_OK;
    neap_json_set(arena, step, "apply", neap_json_array(arena));
    return add_objects(in, step, neap_json_get(written, "apply"), true);
}

int sim_scenario_add_step(neap_scenario *scenario, const cJSON *written, const char *path, neap_error *err)
{
    return add_step(&(reader){scenario, path, err}, neap_json_copy(scenario->arena, written));
}

cJSON *sim_scenario_written(const neap_scenario *scenario, neap_arena *arena)
{
    static const char *const added[] = {"place", "action", "title", "lenient"};
    cJSON *steps = neap_json_copy(arena, scenario->steps);
    NEAP_JSON_EACH (step, steps) {
        for (size_t i = 0; i < NEAP_COUNT(added); i++)
            neap_json_remove(step, added[i]);
        cJSON *objects = neap_json_array(arena);
        NEAP_JSON_EACH (item, neap_json_get(step, "apply"))
            neap_json_push(objects, neap_json_remove(item, "object"));
        if (neap_json_get(step, "apply"))
            neap_json_set(arena, step, "apply", objects);
    }
    return steps;
}

int neap_scenario_read(neap_scenario *scenario, const char *path, neap_error *err)
{
    reader in = {scenario, path, err};
    cJSON *documents = NULL;
    if (neap_yaml_read_file(&documents, path, scenario->arena, err) < 0)
        return NEAP_EINVALID;
    if (!documents->child)
        return neap_fail(err, NEAP_EINVALID, "%s:1: the scenario is empty; it needs `steps`", path);
    NEAP_JSON_EACH (document, documents) {
        if (check_fields(&in, document, scenario_fields, "a scenario") < 0)
            return NEAP_EINVALID;
        const cJSON *start = neap_json_get(document, "start");
        if (start && !neap_time_parse(&scenario->start_ms, start->valuestring))
            return FAIL(&in, start, "%s", "`start` must be a time such as 2025-03-29T12:00:00Z");
        NEAP_JSON_EACH (image, neap_json_get(document, "badImages"))
            neap_json_push(scenario->bad_images, neap_json_copy(scenario->arena, image));
        NEAP_JSON_EACH (step, neap_json_get(document, "steps")) {
            if (add_step(&in, step) < 0)
                return NEAP_EINVALID;
        }
    }
    return NEAP_OK;
}
