/* The CustomResourceDefinition of a parent's kind. */
#include "loaded.h"
#include "plural.h"
#include "script/sandbox/shape.h"

#include <neap/schema.h>
#include <neap/text.h>

#include <ctype.h>
#include <string.h>

#define RULES "x-kubernetes-validations"

static const neap_shape table = {.types = NEAP_IS_TABLE};

/* The part of OpenAPI that CRDs take. Schemas within schemas are checked by check_schema. */
static const neap_shape keywords[] = {
    {"type", NEAP_IS_STRING,
     .choices = NEAP_CHOICES("object", "array", "string", "integer", "number", "boolean")},
    {"description", NEAP_IS_STRING},
    {"title", NEAP_IS_STRING},
    {"format", NEAP_IS_STRING},
    {"default", NEAP_IS_DATA},
    {"example", NEAP_IS_DATA},
    {"externalDocs", NEAP_IS_TABLE},
    {"nullable", NEAP_IS_BOOLEAN},
    {"enum", NEAP_IS_LIST},
    {"minimum", NEAP_IS_NUMBER},
    {"maximum", NEAP_IS_NUMBER},
    {"exclusiveMinimum", NEAP_IS_BOOLEAN},
    {"exclusiveMaximum", NEAP_IS_BOOLEAN},
    {"multipleOf", NEAP_IS_NUMBER},
    {"minLength", NEAP_IS_INTEGER},
    {"maxLength", NEAP_IS_INTEGER},
    {"pattern", NEAP_IS_STRING},
    {"items", NEAP_IS_TABLE},
    {"minItems", NEAP_IS_INTEGER},
    {"maxItems", NEAP_IS_INTEGER},
    {"uniqueItems", NEAP_IS_BOOLEAN},
    {"properties", NEAP_IS_TABLE, .each = &table},
    {"additionalProperties", NEAP_IS_TABLE | NEAP_IS_BOOLEAN},
    {"required", NEAP_IS_LIST, .each = &neap_any_string},
    {"minProperties", NEAP_IS_INTEGER},
    {"maxProperties", NEAP_IS_INTEGER},
    {"allOf", NEAP_IS_LIST, .each = &table},
    {"anyOf", NEAP_IS_LIST, .each = &table},
    {"oneOf", NEAP_IS_LIST, .each = &table},
    {"not", NEAP_IS_TABLE},
    {"x-kubernetes-embedded-resource", NEAP_IS_BOOLEAN},
    {"x-kubernetes-int-or-string", NEAP_IS_BOOLEAN},
    {"x-kubernetes-list-map-keys", NEAP_IS_LIST, .each = &neap_any_string},
    {"x-kubernetes-list-type", NEAP_IS_STRING, .choices = NEAP_CHOICES("atomic", "set", "map")},
    {"x-kubernetes-map-type", NEAP_IS_STRING, .choices = NEAP_CHOICES("atomic", "granular")},
    {"x-kubernetes-preserve-unknown-fields", NEAP_IS_BOOLEAN},
    {"x-kubernetes-validations", NEAP_IS_LIST, .each = &table},
    {0},
};
static const neap_shape schema_shape = {.types = NEAP_IS_TABLE, .fields = keywords};

/*
 * Without an observedGeneration, Flux takes a parent that neap has not seen yet for ready. The record and the
 * conditions have one writer, and are atomic: managedFields for each of their parts would slow every write.
 */
static const char status_schema[] =
    "{\"type\":\"object\",\"x-kubernetes-preserve-unknown-fields\":true,"
    "\"default\":{\"observedGeneration\":-1},\"properties\":{"
    "\"observedGeneration\":{\"type\":\"integer\",\"format\":\"int64\"},"
    "\"neap\":{\"type\":\"object\",\"x-kubernetes-preserve-unknown-fields\":true,"
    "\"x-kubernetes-map-type\":\"atomic\"},"
    "\"conditions\":{\"type\":\"array\",\"x-kubernetes-list-type\":\"atomic\","
    "\"items\":{\"type\":\"object\",\"required\":[\"type\",\"status\"],\"properties\":{"
    "\"type\":{\"type\":\"string\"},"
    "\"status\":{\"type\":\"string\",\"enum\":[\"True\",\"False\",\"Unknown\"]},"
    "\"reason\":{\"type\":\"string\"},"
    "\"message\":{\"type\":\"string\"},"
    "\"observedGeneration\":{\"type\":\"integer\",\"format\":\"int64\"},"
    "\"lastTransitionTime\":{\"type\":\"string\",\"format\":\"date-time\"}}}}}}";

/* Lua cannot tell {} from [], but the schema can. */
static void mend_empty_tables(cJSON *value, const cJSON *schema)
{
    if (cJSON_IsObject(value) && !value->child && neap_json_is(schema, "/type", "array"))
        value->type ^= cJSON_Object | cJSON_Array;
    NEAP_JSON_EACH (item, value) {
        const cJSON *inner = cJSON_IsArray(value)
                                 ? neap_json_get(schema, "items")
                                 : neap_json_get(neap_json_get(schema, "properties"), item->string);
        mend_empty_tables(item, inner ? inner : neap_json_get(schema, "additionalProperties"));
    }
}

static bool holds_function(const cJSON *value)
{
    NEAP_JSON_EACH (item, value)
        if (holds_function(item))
            return true;
    return cJSON_IsRaw(value);
}

/* What the API server would refuse, or what would make every parent invalid. */
static int check_structure(const cJSON *schema, const neap_path *path, neap_error *err)
{
    bool open = neap_json_true(schema, "/x-kubernetes-preserve-unknown-fields");
    if (!neap_json_get(schema, "type") && !open && !neap_json_true(schema, "/x-kubernetes-int-or-string"))
        return neap_fail_at(err, NEAP_PATH(path, "type"), "is required");
    if (neap_json_is(schema, "/type", "array") && !neap_json_get(schema, "items"))
        return neap_fail_at(err, NEAP_PATH(path, "items"), "is required for an array");
    if (open || neap_json_get(schema, "additionalProperties"))
        return NEAP_OK;
    NEAP_JSON_EACH (name, neap_json_get(schema, "required"))
        if (!neap_json_get(neap_json_get(schema, "properties"), name->valuestring))
            return neap_fail_at(err, NEAP_PATH(path, "required"), "names \"%s\", which is not in properties",
                                name->valuestring);
    return NEAP_OK;
}

static int check_schema(cJSON *schema, const neap_path *path, neap_error *err)
{
    static const char *const inner_keys[] = {"items", "additionalProperties"};
    if (neap_shape_check(schema, &schema_shape, path, err) < 0 || check_structure(schema, path, err) < 0)
        return NEAP_EINVALID;
    const neap_path *properties = NEAP_PATH(path, "properties");
    NEAP_JSON_EACH (property, neap_json_get(schema, "properties"))
        if (check_schema(property, NEAP_PATH(properties, property->string), err) < 0)
            return NEAP_EINVALID;
    for (size_t i = 0; i < NEAP_COUNT(inner_keys); i++) {
        cJSON *inner = neap_json_get(schema, inner_keys[i]);
        if (cJSON_IsObject(inner) && check_schema(inner, NEAP_PATH(path, inner_keys[i]), err) < 0)
            return NEAP_EINVALID;
    }
    mend_empty_tables(neap_json_get(schema, "default"), schema);
    return NEAP_OK;
}

/* The server tries an object's CEL rules on its default as it stands, without the defaults of its fields. */
static void complete_defaults(cJSON *schema, neap_arena *arena)
{
    cJSON *value = neap_json_get(schema, "default");
    neap_error err = NEAP_ERROR_INIT; /* `neap check` reports it */
    if (cJSON_IsObject(value) && neap_json_first(neap_json_get(schema, RULES)))
        neap_openapi_admit(value, schema, "default", NULL, arena, &err);
    NEAP_JSON_EACH (property, neap_json_get(schema, "properties"))
        complete_defaults(property, arena);
    if (neap_json_get(schema, "items"))
        complete_defaults(neap_json_get(schema, "items"), arena);
    if (neap_json_get(schema, "additionalProperties"))
        complete_defaults(neap_json_get(schema, "additionalProperties"), arena);
}

/*
 * A `spec` that may be left out defaults to {}, or the defaults inside it would not apply. But the server
 * refuses a default that breaks a CEL rule, so with such rules it is left to each pass to apply them.
 */
static cJSON *root_schema(cJSON *spec, neap_arena *arena)
{
    cJSON *root = neap_json_object(arena), *status = NULL;
    neap_json_set_str(arena, root, "type", "object");
    if (neap_json_first(neap_json_get(spec, "required")))
        neap_json_push(neap_json_set(arena, root, "required", neap_json_array(arena)),
                       neap_json_string(arena, "spec"));
    else if (!neap_json_get(spec, "default") && !neap_json_first(neap_json_get(spec, RULES)))
        neap_json_set(arena, spec, "default", neap_json_object(arena));
    complete_defaults(spec, arena);
    neap_json_parse(&status, status_schema, sizeof status_schema - 1, arena, NULL);
    cJSON *properties = neap_json_ensure(arena, root, "/properties");
    neap_json_set(arena, properties, "spec", spec);
    neap_json_set(arena, properties, "status", status);
    return root;
}

static cJSON *add_column(cJSON *columns, const char *name, const char *type, const char *path,
                         neap_arena *arena)
{
    cJSON *column = neap_json_push(columns, neap_json_object(arena));
    neap_json_set_str(arena, column, "name", name);
    neap_json_set_str(arena, column, "type", type);
    neap_json_set_str(arena, column, "jsonPath", path);
    return column;
}

static cJSON *columns_of(const cJSON *parent, neap_arena *arena)
{
    cJSON *columns = neap_json_array(arena);
    add_column(columns, "Ready", "string", ".status.conditions[?(@.type==\"Ready\")].status", arena);
    NEAP_JSON_EACH (column, neap_json_get(parent, "columns"))
        neap_json_push(columns, neap_json_copy(arena, column));
    cJSON *message =
        add_column(columns, "Message", "string", ".status.conditions[?(@.type==\"Ready\")].message", arena);
    neap_json_set_int(arena, message, "priority", 1);
    add_column(columns, "Age", "date", ".metadata.creationTimestamp", arena);
    return columns;
}

const char *neap_plural_of(const char *noun, neap_arena *arena)
{
    int length = (int)strlen(noun);
    const char *last = noun + length - 1;
    if (strchr("sxz", *last) || (length > 1 && *last == 'h' && strchr("cs", last[-1])))
        return neap_arena_printf(arena, "%ses", noun);
    if (length > 1 && *last == 'y' && !strchr("aeiou", last[-1]))
        return neap_arena_printf(arena, "%.*sies", length - 1, noun);
    return neap_arena_printf(arena, "%ss", noun);
}

static cJSON *names_of(const cJSON *parent, neap_arena *arena)
{
    const char *kind = neap_json_str(parent, "/kind"), *plural = neap_json_str(parent, "/plural");
    char *singular = neap_arena_strdup(arena, kind);
    for (char *c = singular; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    cJSON *names = neap_json_object(arena);
    neap_json_set_str(arena, names, "kind", kind);
    neap_json_set_str(arena, names, "listKind", neap_arena_printf(arena, "%sList", kind));
    neap_json_set_str(arena, names, "plural", plural ? plural : neap_plural_of(singular, arena));
    neap_json_set_str(arena, names, "singular", singular);
    if (neap_json_first(neap_json_get(parent, "shortNames")))
        neap_json_set(arena, names, "shortNames", neap_json_copy(arena, neap_json_get(parent, "shortNames")));
    return names;
}

static cJSON *version_of(const cJSON *parent, const char *name, cJSON *spec, neap_arena *arena)
{
    cJSON *version = neap_json_object(arena);
    neap_json_set_str(arena, version, "name", name);
    neap_json_set(arena, version, "served", neap_json_bool(arena, true));
    neap_json_set(arena, version, "storage", neap_json_bool(arena, true));
    neap_json_ensure(arena, version, "/subresources/status");
    neap_json_set(arena, version, "additionalPrinterColumns", columns_of(parent, arena));
    neap_json_set(arena, neap_json_ensure(arena, version, "/schema"), "openAPIV3Schema",
                  root_schema(spec, arena));
    return version;
}

static cJSON *definition_of(const cJSON *parent, const char *group, cJSON *version, neap_arena *arena)
{
    const char *scope = neap_json_str(parent, "/scope");
    cJSON *crd = neap_json_object(arena), *names = names_of(parent, arena);
    neap_json_set_str(arena, crd, "apiVersion", "apiextensions.k8s.io/v1");
    neap_json_set_str(arena, crd, "kind", "CustomResourceDefinition");
    neap_json_set_str(arena, neap_json_ensure(arena, crd, "/metadata"), "name",
                      neap_arena_printf(arena, "%s.%s", neap_json_str(names, "/plural"), group));
    cJSON *spec = neap_json_ensure(arena, crd, "/spec");
    neap_json_set_str(arena, spec, "group", group);
    neap_json_set(arena, spec, "names", names);
    neap_json_set_str(arena, spec, "scope", scope ? scope : "Namespaced");
    neap_json_push(neap_json_set(arena, spec, "versions", neap_json_array(arena)), version);
    return crd;
}

int neap_policy_check_schema(cJSON *schema, const neap_path *path, neap_arena *arena, neap_error *err)
{
    if (holds_function(schema))
        return neap_fail_at(err, path, "holds a function, which a schema cannot");
    if (!neap_json_get(schema, "type"))
        neap_json_set_str(arena, schema, "type", "object");
    if (check_schema(schema, path, err) < 0)
        return NEAP_EINVALID;
    if (!neap_json_is(schema, "/type", "object"))
        return neap_fail_at(err, NEAP_PATH(path, "type"), "must be object");
    return NEAP_OK;
}

int neap_policy_crd(const cJSON **out, const cJSON *parent, neap_arena *arena, neap_error *err)
{
    const neap_path *path = NEAP_PATH(NEAP_PATH(NULL, "parent"), "spec");
    const char *api_version = neap_json_str(parent, "/apiVersion"), *slash = strchrnul(api_version, '/');
    const char *group = neap_arena_strndup(arena, api_version, (size_t)(slash - api_version));
    if (!*slash || !strchr(group, '.') || !neap_dns_name.accepts(group) || !neap_dns_label.accepts(slash + 1))
        return neap_fail(err, NEAP_EINVALID,
                         "parent.apiVersion must have a group with a dot, as in \"example.com/v1\", since "
                         "parent.spec makes neap define the kind");
    cJSON *spec = neap_json_copy(arena, neap_json_get(parent, "spec"));
    if (neap_policy_check_schema(spec, path, arena, err) < 0)
        return NEAP_EINVALID;
    *out = definition_of(parent, group, version_of(parent, slash + 1, spec, arena), arena);
    return neap_policy_crd_versions(neap_json_at(*out, "/spec/versions"), parent, arena, err);
}
