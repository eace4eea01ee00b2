/* What the JSON and YAML files share about nodes. */
#ifndef NEAP_BASE_JSON_NODE_H
#define NEAP_BASE_JSON_NODE_H

#include "base/carve.h"

#include <neap/json_members.h>

static inline cJSON *neap_json_node(neap_arena *arena, int type)
{
    cJSON *node = neap_arena_carve(arena, (sizeof *node + 7) & ~(size_t)7);
    *node = (cJSON){.type = type};
    return node;
}

/** Appends `child` under the key that it has. As in cJSON, the first child's `prev` is the last child. */
static inline void neap_json_link(cJSON *parent, cJSON *child)
{
    child->next = NULL;
    if (parent->child) {
        child->prev = parent->child->prev;
        child->prev->next = child;
    } else {
        parent->child = child;
    }
    parent->child->prev = child;
}

/** Puts `value` in the place of `old`, under its key. */
void neap_json_replace(cJSON *parent, cJSON *old, cJSON *value);

typedef struct neap_number_text {
    char text[32];
} neap_number_text;

/** The one spelling of a finite number that is not a 64-bit integer: a stored format. */
neap_number_text neap_json_spell(double value);

/** A number from text in JSON's syntax, or NULL if it is beyond a double's range. */
cJSON *neap_json_numeral(neap_arena *arena, const char *text, size_t length);

/** How much memory the values of one file may take. */
#define NEAP_TREE_LIMIT_MIB 256

typedef struct neap_json_source {
    const char *text;
    size_t length;
    int line;
    size_t ceiling; /* the size at which the arena holds too much */
} neap_json_source;

/**
 * Parses the first value in `source`, and gives the nodes their lines. Afterwards `source` starts where the
 * value ended or the fault lies. The error holds only the cause.
 */
int neap_json_parse_lines(cJSON **out, neap_json_source *source, neap_arena *arena, neap_error *err);
int neap_json_fail_too_large(neap_error *err);

/** Fails with a message that names the key. */
int neap_json_fail_duplicate(const char *key, neap_error *err);

/** The first member whose key an earlier one has, or NULL. */
const cJSON *neap_json_find_duplicate(const cJSON *object);

#endif
