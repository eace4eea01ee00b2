/* A map from strings to pointers that lives in an arena. */
#ifndef NEAP_BASE_INDEX_H
#define NEAP_BASE_INDEX_H

#include <neap/kind.h>

/** A zeroed one is empty. */
typedef struct cli_index {
    struct cli_index_entry *entries;
} cli_index;

/** NULL if absent. */
void *cli_index_get(const cli_index *index, const char *key);
/** Adds or replaces. The key is copied. */
void cli_index_put(cli_index *index, const char *key, void *value, neap_arena *arena);

/** A key that is the same for one object in any version of its kind. */
const char *cli_object_key(neap_arena *arena, const neap_kind *kind, const char *ns, const char *name);
const char *cli_key_of(neap_arena *arena, const neap_kind *kind, const cJSON *object);

#endif
