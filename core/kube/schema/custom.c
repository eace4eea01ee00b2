/* Schemas made from a CRD's OpenAPI, or from an API server's. They keep no pointer into it. */
#include "table.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

/* A place in the OpenAPI. */
typedef struct position {
    neap_arena *arena;
    neap_definitions *definitions; /* NULL in a CRD */
    const neap_schema *like;
    size_t depth;
} position;

static const neap_schema *convert(const cJSON *openapi, bool is_resource, position at);

static position below(position at, const neap_schema *like)
{
    return (position){at.arena, at.definitions, like, at.depth + 1};
}

/* The definition that `use` refers to, or NULL. Version 3 wraps a reference in `allOf`. */
static const cJSON *target_of(const cJSON *use, position at)
{
    const char *reference = neap_json_str(use, "/$ref");
    reference = reference ? reference : neap_json_str(use, "/allOf/0/$ref");
    const char *slash = at.definitions && reference ? strrchr(reference, '/') : NULL;
    return slash ? neap_index_get(&at.definitions->by_name, slash + 1) : NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const neap_schema_entry *)a)->name, ((const neap_schema_entry *)b)->name);
}

static bool is_resource_field(const char *name)
{
    return neap_same(name, "apiVersion") || neap_same(name, "kind") || neap_same(name, "metadata");
}

static void fill_struct(neap_custom_schema *schema, const cJSON *properties, bool is_resource, position at)
{
    static const neap_schema string = {.type = NEAP_SCHEMA_STRING};
    neap_arena *arena = at.arena;
    neap_schema_entry *fields = NEAP_NEW(arena, neap_schema_entry, neap_json_count(properties) + 3);
    size_t count = 0;
    NEAP_JSON_EACH (property, properties)
        if (!is_resource || !is_resource_field(property->string))
            fields[count++] = (neap_schema_entry){
                neap_arena_strdup(arena, property->string),
                convert(property, false, below(at, neap_schema_field(at.like, property->string)))};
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

static void fill_object(neap_custom_schema *schema, const cJSON *openapi, bool is_resource, position at)
{
    const cJSON *properties = neap_json_get(openapi, "properties");
    const cJSON *values = neap_json_get(openapi, "additionalProperties");
    bool is_open = neap_json_true(openapi, "/x-kubernetes-preserve-unknown-fields") ||
                   (values && !cJSON_IsFalse(values)) || (at.definitions && !properties);
    if (!cJSON_IsObject(properties))
        properties = NULL;
    if (neap_json_is(openapi, "/x-kubernetes-map-type", "atomic"))
        schema->head.flags |= SCHEMA_ATOMIC;
    if (is_open && !is_resource && !neap_json_first(properties)) {
        schema->head.type = NEAP_SCHEMA_MAP;
        schema->item = convert(values, false, below(at, neap_schema_field(at.like, NULL)));
        return;
    }
    schema->head.flags |= is_open ? SCHEMA_OPEN : 0;
    fill_struct(schema, properties, is_resource, at);
}

static const char *default_of_key(const cJSON *items, const char *name, position at)
{
    const cJSON *properties =
        neap_json_get(target_of(items, at) ? target_of(items, at) : items, "properties");
    const cJSON *value = neap_json_get(neap_json_get(properties, name), "default");
    for (size_t i = 0; !value && neap_schema_list_key(at.like, i); i++)
        if (neap_same(neap_schema_list_key(at.like, i), name))
            return neap_schema_list_key_default(at.like, i);
    return value ? neap_json_text(at.arena, value, NEAP_JSON_CANONICAL) : NULL;
}

static void fill_list(neap_custom_schema *schema, const cJSON *openapi, position at)
{
    neap_arena *arena = at.arena;
    const char *list_type = neap_json_str(openapi, "/x-kubernetes-list-type");
    const cJSON *names =
        neap_same(list_type, "map") ? neap_json_get(openapi, "x-kubernetes-list-map-keys") : NULL;
    neap_schema_entry *keys = NEAP_NEW(arena, neap_schema_entry, neap_json_count(names));
    NEAP_JSON_EACH (name, names) {
        if (!cJSON_IsString(name) || schema->head.count == UINT16_MAX)
            continue;
        keys[schema->head.count++] = (neap_schema_entry){
            .name = neap_arena_strdup(arena, name->valuestring),
            .fallback = default_of_key(neap_json_get(openapi, "items"), name->valuestring, at),
        };
    }
    schema->head.type = NEAP_SCHEMA_LIST;
    schema->head.flags |= schema->head.count > 0 || neap_same(list_type, "set") ? 0 : SCHEMA_ATOMIC;
    schema->entries = keys;
    schema->item = convert(neap_json_get(openapi, "items"), false, below(at, neap_schema_items(at.like)));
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

/* Of the server's own types, those that plain JSON does not have; or NULL. */
static const neap_schema *special_of(const cJSON *openapi)
{
    static const struct {
        const char *format, *name;
        neap_schema schema;
    } specials[] = {
        {"int-or-string", NULL, {NEAP_SCHEMA_INT_OR_STRING}},
        {"byte", NULL, {NEAP_SCHEMA_STRING, SCHEMA_BASE64}},
        {"int32", NULL, {NEAP_SCHEMA_INTEGER, SCHEMA_INT32}},
        {NULL, "io.k8s.apimachinery.pkg.api.resource.Quantity", {NEAP_SCHEMA_QUANTITY}},
        {NULL, "io.k8s.apimachinery.pkg.runtime.RawExtension", {NEAP_SCHEMA_ANY, SCHEMA_ATOMIC}},
    };
    for (size_t i = 0; openapi && i < NEAP_COUNT(specials); i++)
        if (specials[i].name ? neap_same(openapi->string, specials[i].name)
                             : neap_json_is(openapi, "/format", specials[i].format))
            return &specials[i].schema;
    return NULL;
}

static neap_custom_schema *new_schema(position at)
{
    neap_custom_schema *schema = NEAP_NEW(at.arena, neap_custom_schema, 1);
    schema->head.flags = SCHEMA_CUSTOM;
    return schema;
}

/* It is noted before it is filled, since it may hold itself. Where it is used may make it atomic. */
static const neap_schema *convert_named(const cJSON *definition, bool atomic, position at)
{
    neap_definitions *all = at.definitions;
    const char *key = neap_arena_printf(all->scratch, "%s%s", atomic ? "atomic " : "", definition->string);
    neap_custom_schema *schema = neap_index_get(&all->converted, key);
    if (!schema) {
        schema = new_schema(at);
        schema->head.flags |= atomic ? SCHEMA_ATOMIC : 0;
        neap_index_put(&all->converted, key, schema, all->scratch);
        fill_object(schema, definition, false, at);
    }
    return &schema->head;
}

static const neap_schema *convert(const cJSON *openapi, bool is_resource, position at)
{
    static const neap_schema int_or_string = {.type = NEAP_SCHEMA_INT_OR_STRING};
    const cJSON *target = target_of(openapi, at);
    if (at.depth > NEAP_JSON_MAX_DEPTH)
        return NULL;
    if (neap_json_get(target, "properties"))
        return convert_named(target, neap_json_is(openapi, "/x-kubernetes-map-type", "atomic"), at);
    if (target)
        return convert(target, false, below(at, at.like));
    if (at.definitions && special_of(openapi))
        return special_of(openapi);
    if (neap_json_true(openapi, "/x-kubernetes-int-or-string"))
        return &int_or_string;
    const char *type = neap_json_str(openapi, "/type");
    bool is_object = type ? neap_same(type, "object") : is_resource || neap_json_get(openapi, "properties");
    if (!is_object && !neap_same(type, "array"))
        return scalar_of(type);
    neap_custom_schema *schema = new_schema(at);
    if (is_object)
        fill_object(schema, openapi,
                    is_resource || neap_json_true(openapi, "/x-kubernetes-embedded-resource"), at);
    else
        fill_list(schema, openapi, at);
    return &schema->head;
}

const neap_schema *neap_schema_from_openapi(const cJSON *openapi, neap_arena *arena)
{
    return cJSON_IsObject(openapi) ? convert(openapi, true, (position){arena}) : NULL;
}

const neap_schema *neap_schema_from_definition(const cJSON *definition, neap_definitions *definitions,
                                               const neap_schema *like)
{
    bool has_metadata = neap_json_at(definition, "/properties/metadata");
    return convert(definition, !has_metadata, (position){definitions->arena, definitions, like});
}
