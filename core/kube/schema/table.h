/*
 * How schemas are stored.
 *
 * The built-in ones are rows of a generated table that holds indexes instead of pointers: it needs no
 * relocation at start-up, and only the pages that are read become resident. A CRD's are in an arena.
 */
#ifndef NEAP_KUBE_SCHEMA_TABLE_H
#define NEAP_KUBE_SCHEMA_TABLE_H

#include "base/index.h"

#include <neap/kind.h>

enum {
    SCHEMA_ATOMIC = 1 << 0,
    SCHEMA_OPEN = 1 << 1, /* a struct that keeps unknown fields */
    SCHEMA_BASE64 = 1 << 2,
    SCHEMA_INT32 = 1 << 3,
    SCHEMA_CUSTOM = 1 << 4, /* the head of a neap_custom_schema */
};

struct neap_schema {
    uint8_t type, flags;
    uint16_t count; /* of entries */
    uint16_t first; /* built in: the index of the first entry */
    uint16_t item;  /* built in: the index of the schema of a list's or a map's values, or 0 */
};

/** A struct's field, in byte order of names, or a list's key. */
typedef struct neap_schema_entry {
    const char *name;
    const neap_schema *schema; /* of a field */
    const char *fallback;      /* a key's default */
} neap_schema_entry;

typedef struct neap_custom_schema {
    neap_schema head;
    const neap_schema_entry *entries;
    const neap_schema *item;
} neap_custom_schema;

neap_schema_entry neap_schema_entry_at(const neap_schema *schema, size_t index);
/** Whether the struct declares the field. Its schema may still be NULL. */
bool neap_schema_find(const neap_schema **out, const neap_schema *schema, const char *name);
/** The schema of a list's elements or of a map's values. */
const neap_schema *neap_schema_item_of(const neap_schema *schema);
const neap_schema *neap_schema_of_metadata(void);

/** The named schemas of an API server's OpenAPI document, which refer to each other. */
typedef struct neap_definitions {
    neap_index by_name, converted;
    neap_arena *scratch, *arena; /* of the indexes, and of the schemas */
} neap_definitions;

/** For a whole object. `like`, an earlier schema of its kind or NULL, has the defaults that the document may
 * lack. */
const neap_schema *neap_schema_from_definition(const cJSON *definition, neap_definitions *definitions,
                                               const neap_schema *like);
/** Where the registry keeps its schemas. */
neap_arena *neap_kinds_arena(neap_kinds *kinds);

/** The built-in kinds, in byte order of name and then of group. */
size_t neap_builtin_kind_count(void);
neap_kind neap_builtin_kind(size_t index);

#endif
