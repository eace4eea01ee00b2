/* Schemas made from a CRD's OpenAPI. They keep no pointer into it. */
#include "table.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

static const neap_schema *convert(const cJSON *openapi, bool is_resource, neap_arena *arena);

static int by_name(const void *a, const void *b)
{
    return strcmp(((const neap_schema_entry *)a)->name, ((const neap_schema_entry *)b)->name);
}

static bool is_resource_field(const char *name)
{
    return neap_same(name, "apiVersion") || neap_same(name, "kind") || neap_same(name, "metadata");
}

static void fill_struct(neap_custom_schema *schema, const cJSON *properties, bool is_resource,
                        neap_arena *arena)
{
    static const neap_schema string = {.type = NEAP_SCHEMA_STRING};
    neap_schema_entry *fields = NEAP_NEW(arena, neap_schema_entry, neap_json_count(properties) + 3);
    size_t count = 0;
    NEAP_JSON_EACH (property, properties)
        if (!is_resource || !is_resource_field(property->string))
            fields[count++] = (neap_schema_entry){neap_arena_strdup(arena, property->string),
                                                  convert(property, false, arena)};
    if (is_resource) {
        fields[count++] = (neap_schema_entry){"apiVersion", &string};
        fields[count++] = (neap_schema_entry){"kind", &string};
        fields[count++] = (neap_schema_entry){"metadata", neap_schema_of_metadata()};
    }
    qsort(fields, count, sizeof *fields, by_name);
    schema->head.type = count <= UINT16_MAX ? NEAP_SCHEMA_STRUCT : NEAP_SCHEMA_MAP;
    schema->head.count = (uint16_t)count;
    schema->entries = fields;
}

static void fill_object(neap_custom_schema *schema, const cJSON *openapi, bool is_resource, neap_arena *arena)
{
    const cJSON *properties = neap_json_get(openapi, "properties");
    const cJSON *values = neap_json_get(openapi, "additionalProperties");
    bool is_open = neap_json_true(openapi, "/x-kubernetes-preserve-unknown-fields") ||
                   (values && !cJSON_IsFalse(values));
    if (!cJSON_IsObject(properties))
        properties = NULL;
    if (neap_json_is(openapi, "/x-kubernetes-map-type", "atomic"))
        schema->head.flags |= SCHEMA_ATOMIC;
    if (is_open && !is_resource && !neap_json_first(properties)) {
        schema->head.type = NEAP_SCHEMA_MAP;
        schema->item = convert(values, false, arena);
        return;
    }
    schema->head.flags |= is_open ? SCHEMA_OPEN : 0;
    fill_struct(schema, properties, is_resource, arena);
}

static void fill_list(neap_custom_schema *schema, const cJSON *openapi, neap_arena *arena)
{
    const char *list_type = neap_json_str(openapi, "/x-kubernetes-list-type");
    const cJSON *names =
        neap_same(list_type, "map") ? neap_json_get(openapi, "x-kubernetes-list-map-keys") : NULL;
    neap_schema_entry *keys = NEAP_NEW(arena, neap_schema_entry, neap_json_count(names));
    NEAP_JSON_EACH (name, names) {
        if (!cJSON_IsString(name) || schema->head.count == UINT16_MAX)
            continue;
        const cJSON *field = neap_json_get(neap_json_at(openapi, "/items/properties"), name->valuestring);
        const cJSON *fallback = neap_json_get(field, "default");
        keys[schema->head.count++] = (neap_schema_entry){
            .name = neap_arena_strdup(arena, name->valuestring),
            .fallback = fallback ? neap_json_text(arena, fallback, NEAP_JSON_CANONICAL) : NULL,
        };
    }
    schema->head.type = NEAP_SCHEMA_LIST;
    schema->head.flags |= schema->head.count > 0 || neap_same(list_type, "set") ? 0 : SCHEMA_ATOMIC;
    schema->entries = keys;
    schema->item = convert(neap_json_get(openapi, "items"), false, arena);
}

static const neap_schema *scalar_of(const char *type)
{
    static const struct {
        char name[8];
        neap_schema schema;
    } scalars[] = {
        {"string", {NEAP_SCHEMA_STRING}},
        {"integer", {NEAP_SCHEMA_INTEGER}},
        {"number", {NEAP_SCHEMA_NUMBER}},
        {"boolean", {NEAP_SCHEMA_BOOLEAN}},
    };
    for (size_t i = 0; i < NEAP_COUNT(scalars); i++)
        if (neap_same(type, scalars[i].name))
            return &scalars[i].schema;
    return NULL;
}

static const neap_schema *convert(const cJSON *openapi, bool is_resource, neap_arena *arena)
{
    static const neap_schema int_or_string = {.type = NEAP_SCHEMA_INT_OR_STRING};
    if (neap_json_true(openapi, "/x-kubernetes-int-or-string"))
        return &int_or_string;
    const char *type = neap_json_str(openapi, "/type");
    bool is_object = type ? neap_same(type, "object") : is_resource || neap_json_get(openapi, "properties");
    if (!is_object && !neap_same(type, "array"))
        return scalar_of(type);
    neap_custom_schema *schema = NEAP_NEW(arena, neap_custom_schema, 1);
    schema->head.flags = SCHEMA_CUSTOM;
    if (is_object)
        fill_object(schema, openapi,
                    is_resource || neap_json_true(openapi, "/x-kubernetes-embedded-resource"), arena);
    else
        fill_list(schema, openapi, arena);
    return &schema->head;
}

const neap_schema *neap_schema_from_openapi(const cJSON *openapi, neap_arena *arena)
{
    return cJSON_IsObject(openapi) ? convert(openapi, true, arena) : NULL;
}
