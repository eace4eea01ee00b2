#include "table.h"

#include <string.h>

/* Names are offsets into `words`. */
typedef struct {
    uint16_t id, api_version, group, plural, schema;
    bool namespaced, has_status;
} kind_row;

typedef struct {
    uint16_t name;
    uint16_t value; /* a field's schema, or the word that is a key's default; 0 for none */
} entry_row;

#include "builtin_kinds.inc"

static const neap_schema *builtin(uint16_t index)
{
    return index ? &schemas[index] : NULL;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t neap_builtin_kind_count(void)
{
    return NEAP_COUNT(kinds);
}

neap_kind neap_builtin_kind(size_t index)
{
    const kind_row *row = &kinds[index];
    return (neap_kind){.id = words + row->id,
                       .api_version = words + row->api_version,
                       .group = words + row->group,
                       .version = last_part(words + row->api_version),
                       .name = last_part(words + row->id),
                       .plural = words + row->plural,
                       .namespaced = row->namespaced,
                       .has_status = row->has_status,
                       .builtin = true,
                       .schema = builtin(row->schema)};
}

const neap_schema *neap_schema_of_metadata(void)
{
    return builtin(METADATA_SCHEMA);
}

neap_schema_entry neap_schema_entry_at(const neap_schema *schema, size_t index)
{
    if (schema->flags & SCHEMA_CUSTOM)
        return ((const neap_custom_schema *)(const void *)schema)->entries[index];
    entry_row row = entries[schema->first + index];
    if (schema->type == NEAP_SCHEMA_STRUCT)
        return (neap_schema_entry){.name = words + row.name, .schema = builtin(row.value)};
    return (neap_schema_entry){.name = words + row.name, .fallback = row.value ? words + row.value : NULL};
}

const neap_schema *neap_schema_item_of(const neap_schema *schema)
{
    if (schema->flags & SCHEMA_CUSTOM)
        return ((const neap_custom_schema *)(const void *)schema)->item;
    return builtin(schema->item);
}

bool neap_schema_find(const neap_schema **out, const neap_schema *schema, const char *name)
{
    *out = NULL;
    for (size_t low = 0, high = schema->count; low < high;) {
        size_t middle = (low + high) / 2;
        neap_schema_entry entry = neap_schema_entry_at(schema, middle);
        int order = strcmp(name, entry.name);
        if (order == 0) {
            *out = entry.schema;
            return true;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

neap_schema_type neap_schema_type_of(const neap_schema *schema)
{
    return schema ? (neap_schema_type)schema->type : NEAP_SCHEMA_ANY;
}

const neap_schema *neap_schema_field(const neap_schema *schema, const char *name)
{
    const neap_schema *field = NULL;
    if (schema && schema->type == NEAP_SCHEMA_MAP)
        return neap_schema_item_of(schema);
    if (schema && schema->type == NEAP_SCHEMA_STRUCT && name)
        neap_schema_find(&field, schema, name);
    return field;
}

const neap_schema *neap_schema_items(const neap_schema *schema)
{
    return schema && schema->type == NEAP_SCHEMA_LIST ? neap_schema_item_of(schema) : NULL;
}

bool neap_schema_atomic(const neap_schema *schema)
{
    return schema && (schema->flags & SCHEMA_ATOMIC);
}

static neap_schema_entry list_key(const neap_schema *schema, size_t index)
{
    if (!schema || schema->type != NEAP_SCHEMA_LIST || index >= schema->count)
        return (neap_schema_entry){0};
    return neap_schema_entry_at(schema, index);
}

const char *neap_schema_list_key(const neap_schema *schema, size_t index)
{
    return list_key(schema, index).name;
}

const char *neap_schema_list_key_default(const neap_schema *schema, size_t index)
{
    return list_key(schema, index).fallback;
}
