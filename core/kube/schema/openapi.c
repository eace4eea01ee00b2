/* Admitting a custom resource in the API server's order: nulls are dropped, defaults set, and then all is
 * checked. */
#include "openapi.h"

#include "table.h"

#include <neap/text.h>

#include <stdlib.h>

/* The schema of a member or an element, or NULL. */
static const cJSON *schema_of_child(const cJSON *openapi, const cJSON *value, const cJSON *child,
                                    const cJSON **hint)
{
    if (cJSON_IsArray(value))
        return neap_json_get(openapi, "items");
    const cJSON *found = neap_json_get_near(neap_json_get(openapi, "properties"), child->string, hint);
    return found ? found : neap_json_get(openapi, "additionalProperties");
}

/* A default is on no line of the value's file. One that was written in Lua may be {} for []. */
static cJSON *settle_default(cJSON *value, const cJSON *openapi)
{
    const cJSON *hint = NULL;
    value->valueint = 0;
    if (cJSON_IsObject(value) && !value->child && neap_json_is(openapi, "/type", "array"))
        value->type = cJSON_Array;
    NEAP_JSON_EACH (child, value)
        settle_default(child, schema_of_child(openapi, value, child, &hint));
    return value;
}

static cJSON *default_of(const cJSON *openapi, neap_arena *arena)
{
    const cJSON *fallback = neap_json_get(openapi, "default");
    return fallback && !cJSON_IsNull(fallback) ? settle_default(neap_json_copy(arena, fallback), openapi)
                                               : NULL;
}

static void replace_null(cJSON *parent, cJSON *null, const cJSON *openapi, neap_arena *arena)
{
    const cJSON *fallback = default_of(openapi, arena);
    if (fallback) {
        null->type = fallback->type;
        null->child = fallback->child;
        null->valuestring = fallback->valuestring;
        null->valuedouble = fallback->valuedouble;
    } else if (cJSON_IsObject(parent)) {
        neap_json_detach(parent, null);
    }
}

static void set_defaults(cJSON *value, const cJSON *openapi, neap_arena *arena)
{
    const cJSON *properties = neap_json_get(openapi, "properties"), *hint = NULL;
    if (cJSON_IsObject(value) && cJSON_IsObject(properties))
        NEAP_JSON_EACH (property, properties)
            if (neap_json_get(property, "default") && !neap_json_get(value, property->string))
                neap_json_add(arena, value, property->string, default_of(property, arena));
    for (cJSON *child = value->child, *next = NULL; child; child = next) {
        next = child->next;
        const cJSON *inner = schema_of_child(openapi, value, child, &hint);
        if (!cJSON_IsObject(inner))
            continue;
        if (cJSON_IsNull(child) && !neap_json_true(inner, "/nullable"))
            replace_null(value, child, inner, arena);
        set_defaults(child, inner, arena);
    }
}

static int fail_unknown(const cJSON *openapi, const neap_place *place, neap_fault fault)
{
    const cJSON *properties = neap_json_get(openapi, "properties");
    const char **names = (const char **)neap_alloc(neap_json_count(properties) * sizeof(char *));
    size_t count = 0;
    NEAP_JSON_EACH (property, properties)
        names[count++] = property->string;
    int rc = neap_place_fail_unknown(place, fault, names, count);
    free((void *)names);
    return rc;
}

/* Unknown fields are sought first, since a misspelt field explains a required one that is missing. */
static int check_fields(cJSON *value, const cJSON *openapi, bool is_resource, const neap_place *place,
                        neap_fault fault)
{
    bool is_open = neap_json_true(openapi, "/x-kubernetes-preserve-unknown-fields");
    if (cJSON_IsObject(value) && !neap_json_get(openapi, "properties") &&
        !neap_json_is(openapi, "/type", "object"))
        is_open = true; /* not meant to be an object, which the check of types will say */
    is_resource = is_resource || neap_json_true(openapi, "/x-kubernetes-embedded-resource");
    const cJSON *hint = NULL;
    size_t index = 0;
    NEAP_JSON_EACH (child, value) {
        neap_place here = neap_place_of(place, value, child, index++);
        const cJSON *inner = schema_of_child(openapi, value, child, &hint);
        int rc = NEAP_OK;
        if (is_resource && neap_same(here.key, "metadata"))
            rc = neap_schema_conform_at(child, neap_schema_of_metadata(), true, &here, fault);
        else if (cJSON_IsObject(inner))
            rc = check_fields(child, inner, false, &here, fault);
        else if (here.key && !is_open && !cJSON_IsTrue(inner) &&
                 !(is_resource && (neap_same(here.key, "apiVersion") || neap_same(here.key, "kind"))))
            rc = fail_unknown(openapi, &here, fault);
        if (rc < 0)
            return rc;
    }
    return NEAP_OK;
}

static int validate(const cJSON *value, const cJSON *openapi, const neap_place *place, neap_fault fault);

static size_t count_matches(const cJSON *value, const cJSON *choices, const neap_place *place)
{
    size_t count = 0;
    NEAP_JSON_EACH (choice, choices)
        count += validate(value, choice, place, (neap_fault){0}) == NEAP_OK;
    return count;
}

static int validate_choices(const cJSON *value, const cJSON *openapi, const neap_place *place,
                            neap_fault fault)
{
    const cJSON *any = neap_json_get(openapi, "anyOf"), *one = neap_json_get(openapi, "oneOf");
    const cJSON *forbidden = neap_json_get(openapi, "not");
    NEAP_JSON_EACH (part, neap_json_get(openapi, "allOf"))
        if (validate(value, part, place, fault) < 0)
            return NEAP_EINVALID;
    if (neap_json_first(any) && count_matches(value, any, place) == 0)
        return neap_place_fail(place, fault, "must match at least one schema of anyOf");
    if (neap_json_first(one) && count_matches(value, one, place) != 1)
        return neap_place_fail(place, fault, "must match exactly one schema of oneOf");
    if (forbidden && validate(value, forbidden, place, (neap_fault){0}) == NEAP_OK)
        return neap_place_fail(place, fault, "must not match the schema under \"not\"");
    return NEAP_OK;
}

static int validate(const cJSON *value, const cJSON *openapi, const neap_place *place, neap_fault fault)
{
    if (!cJSON_IsObject(openapi) || (cJSON_IsNull(value) && neap_json_true(openapi, "/nullable")))
        return NEAP_OK;
    if (neap_openapi_check(value, openapi, place, fault) < 0)
        return NEAP_EINVALID;
    const cJSON *hint = NULL;
    size_t index = 0;
    NEAP_JSON_EACH (child, value) {
        neap_place here = neap_place_of(place, value, child, index++);
        if (validate(child, schema_of_child(openapi, value, child, &hint), &here, fault) < 0)
            return NEAP_EINVALID;
    }
    return validate_choices(value, openapi, place, fault);
}

int neap_openapi_admit(cJSON *value, const cJSON *openapi, const char *path, int *line, neap_arena *arena,
                       neap_error *err)
{
    if (!value || !cJSON_IsObject(openapi))
        return NEAP_OK;
    neap_place top = {.key = path, .line = value->valueint};
    int found_on = 0;
    neap_fault fault = {err, &found_on};
    set_defaults(value, openapi, arena);
    int rc = check_fields(value, openapi, neap_same(path, ""), &top, fault);
    if (rc == NEAP_OK)
        rc = validate(value, openapi, &top, fault);
    if (line && found_on)
        *line = found_on;
    return rc;
}
