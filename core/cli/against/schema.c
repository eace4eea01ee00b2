#include "schema.h"

#include <neap/text.h>

#define RULES "x-kubernetes-validations"
#define OPEN "/x-kubernetes-preserve-unknown-fields"

typedef struct field {
    cli_findings *findings;
    const cJSON *old, *new;
    const char *path;
} field;

static const char *shown(const field *f, const cJSON *value)
{
    return value ? neap_json_text(f->findings->arena, value, NEAP_JSON_COMPACT) : "none";
}

static bool holds(const cJSON *list, const cJSON *value)
{
    NEAP_JSON_EACH (item, list)
        if (neap_json_equal(item, value))
            return true;
    return false;
}

static const char *type_of(const cJSON *schema)
{
    if (neap_json_true(schema, "/x-kubernetes-int-or-string"))
        return "integer or string";
    return neap_json_str(schema, "/type") ? neap_json_str(schema, "/type") : "any";
}

static bool type_admits(const char *new, const char *old)
{
    return neap_same(new, old) || neap_same(new, "any") ||
           (neap_same(new, "number") && neap_same(old, "integer")) ||
           (neap_same(new, "integer or string") && (neap_same(old, "integer") || neap_same(old, "string")));
}

static void report_change(const field *f, const char *keyword)
{
    cli_found(f->findings, CLI_REFUSES, "%s: %s %s -> %s", f->path, keyword,
              shown(f, neap_json_get(f->old, keyword)), shown(f, neap_json_get(f->new, keyword)));
}

static void compare_bounds(const field *f)
{
    static const struct {
        const char *keyword, *exclusive;
        int tighter; /* the sign of a change that admits less */
    } bounds[] = {
        {"minimum", "exclusiveMinimum", 1},
        {"maximum", "exclusiveMaximum", -1},
        {"minLength", NULL, 1},
        {"maxLength", NULL, -1},
        {"minItems", NULL, 1},
        {"maxItems", NULL, -1},
        {"minProperties", NULL, 1},
        {"maxProperties", NULL, -1},
    };
    for (size_t i = 0; i < NEAP_COUNT(bounds); i++) {
        const char *exclusive = bounds[i].exclusive;
        const cJSON *old = neap_json_get(f->old, bounds[i].keyword),
                    *new = neap_json_get(f->new, bounds[i].keyword);
        if (!new || (!old && !exclusive && bounds[i].tighter > 0 && new->valuedouble <= 0))
            continue;
        if (!old || (new->valuedouble - old->valuedouble) * bounds[i].tighter > 0)
            report_change(f, bounds[i].keyword);
        else if (exclusive && neap_json_equal(old, new) && cJSON_IsTrue(neap_json_get(f->new, exclusive)) &&
                 !cJSON_IsTrue(neap_json_get(f->old, exclusive)))
            report_change(f, exclusive);
    }
}

/* Whether one of these admits all that another did cannot be told, so any new one counts. */
static void compare_constraints(const field *f)
{
    static const char *const keywords[] = {"pattern", "format", "multipleOf", "allOf",
                                           "anyOf",   "oneOf",  "not",        "x-kubernetes-list-map-keys"};
    for (size_t i = 0; i < NEAP_COUNT(keywords); i++) {
        const cJSON *new = neap_json_get(f->new, keywords[i]);
        if (new && !neap_json_equal(new, neap_json_get(f->old, keywords[i])) &&
            !neap_json_is(new, "", "int64"))
            report_change(f, keywords[i]);
    }
    if (neap_json_is(f->new, "/x-kubernetes-list-type", "set") &&
        !neap_json_is(f->old, "/x-kubernetes-list-type", "set"))
        report_change(f, "x-kubernetes-list-type");
    if (neap_json_true(f->old, "/nullable") && !neap_json_true(f->new, "/nullable"))
        cli_found(f->findings, CLI_DROPS, "%s: it may no longer be null", f->path);
}

static void compare_choices(const field *f)
{
    const cJSON *old = neap_json_get(f->old, "enum"), *new = neap_json_get(f->new, "enum");
    if (new && !old)
        report_change(f, "enum");
    NEAP_JSON_EACH (choice, new ? old : NULL)
        if (!holds(new, choice))
            cli_found(f->findings, CLI_REFUSES, "%s: %s is no longer allowed", f->path, shown(f, choice));
}

static void compare_rules(const field *f)
{
    NEAP_JSON_EACH (rule, neap_json_get(f->new, RULES)) {
        const cJSON *known = neap_json_first(neap_json_get(f->old, RULES)),
                    *text = neap_json_get(rule, "rule");
        while (known && !neap_json_equal(neap_json_get(known, "rule"), text))
            known = known->next;
        if (!known)
            cli_found(f->findings, CLI_REFUSES, "%s: a new rule, which only the API server can try: %s",
                      f->path, shown(f, text));
    }
}

static void compare_defaults(const field *f)
{
    const cJSON *old = neap_json_get(f->old, "default"), *new = neap_json_get(f->new, "default");
    if (neap_json_equal(old, new) || neap_json_get(f->new, "properties"))
        return;
    cli_found(f->findings, CLI_NOTE, "%s: default %s -> %s%s", f->path, shown(f, old), shown(f, new),
              new ? ", which a parent that leaves it out may take when it is next read or applied" : "");
}

static const cJSON *member_schema(const cJSON *schema, const char *name)
{
    const cJSON *found = neap_json_get(neap_json_get(schema, "properties"), name);
    return found ? found : neap_json_get(schema, "additionalProperties");
}

static bool is_always_there(const cJSON *schema, const char *name)
{
    return neap_json_get(member_schema(schema, name), "default");
}

static void compare_members(const field *f)
{
    neap_arena *arena = f->findings->arena;
    bool was_open = neap_json_true(f->old, OPEN), is_open = neap_json_true(f->new, OPEN);
    NEAP_JSON_EACH (name, neap_json_get(f->new, "required"))
        if (!neap_json_contains(neap_json_get(f->old, "required"), name->valuestring) &&
            !is_always_there(f->new, name->valuestring))
            cli_found(f->findings, CLI_REFUSES, "%s.%s: it is now required, and has no default", f->path,
                      name->valuestring);
    NEAP_JSON_EACH (old, neap_json_get(f->old, "properties")) {
        const cJSON *new = member_schema(f->new, old->string);
        const char *path = neap_arena_printf(arena, "%s.%s", f->path, old->string);
        if (cJSON_IsObject(new))
            cli_compare_schemas(f->findings, old, new, path);
        else if (!is_open && !cJSON_IsTrue(new))
            cli_found(f->findings, CLI_DROPS, "%s: the field is gone, and stored values go with it", path);
    }
    NEAP_JSON_EACH (new, was_open ? neap_json_get(f->new, "properties") : NULL)
        if (!member_schema(f->old, new->string))
            cli_compare_schemas(f->findings, NULL, new,
                                neap_arena_printf(arena, "%s.%s", f->path, new->string));

    const cJSON *old = neap_json_get(f->old, "additionalProperties"),
                *new = neap_json_get(f->new, "additionalProperties");
    if ((old || was_open) && cJSON_IsObject(new))
        cli_compare_schemas(f->findings, old, new, neap_arena_printf(arena, "%s.*", f->path));
    else if (((old && !cJSON_IsFalse(old)) || was_open) && !is_open && !cJSON_IsTrue(new))
        cli_found(f->findings, CLI_DROPS, "%s: it no longer keeps fields that the schema does not name",
                  f->path);
}

void cli_compare_schemas(cli_findings *findings, const cJSON *old, const cJSON *new, const char *path)
{
    field f = {findings, old, new, path};
    if (!type_admits(type_of(new), type_of(old))) {
        cli_found(findings, CLI_REFUSES, "%s: type %s -> %s", path, type_of(old), type_of(new));
        return;
    }
    compare_bounds(&f);
    compare_constraints(&f);
    compare_choices(&f);
    compare_rules(&f);
    compare_defaults(&f);
    compare_members(&f);
    if (neap_json_get(new, "items"))
        cli_compare_schemas(findings, neap_json_get(old, "items"), neap_json_get(new, "items"),
                            neap_arena_printf(findings->arena, "%s[*]", path));
}

static cJSON *sample_object(const cJSON *schema, neap_arena *arena)
{
    cJSON *object = neap_json_object(arena);
    NEAP_JSON_EACH (name, neap_json_get(schema, "required"))
        neap_json_set(arena, object, name->valuestring,
                      cli_schema_sample(member_schema(schema, name->valuestring), arena));
    return object;
}

cJSON *cli_schema_sample(const cJSON *schema, neap_arena *arena)
{
    static const char *const given[] = {"/example", "/default", "/enum/0"};
    for (size_t i = 0; i < NEAP_COUNT(given); i++)
        if (neap_json_at(schema, given[i]))
            return neap_json_copy(arena, neap_json_at(schema, given[i]));
    const char *type = type_of(schema);
    if (neap_same(type, "string"))
        return neap_json_string(arena, "sample");
    if (neap_same(type, "boolean"))
        return neap_json_bool(arena, false);
    if (neap_same(type, "object") || neap_same(type, "any"))
        return sample_object(schema, arena);
    if (neap_same(type, "array")) {
        cJSON *list = neap_json_array(arena);
        neap_json_push(list, cli_schema_sample(neap_json_get(schema, "items"), arena));
        return list;
    }
    int64_t least = neap_json_int(schema, "/minimum", 1) + neap_json_true(schema, "/exclusiveMinimum");
    return neap_json_integer(arena, least > 1 ? least : 1); /* a size of 0 would have no Pod to restart */
}
