/* A map from strings to pointers that lives in an arena. */
#ifndef NEAP_BASE_INDEX_H
#define NEAP_BASE_INDEX_H

#include <neap/arena.h>

/** A zeroed one is empty. */
typedef struct neap_index {
    struct neap_index_entry *entries;
} neap_index;

/** NULL if absent. */
void *neap_index_get(const neap_index *index, const char *key);
/** Adds or replaces. The key is copied. */
void neap_index_put(neap_index *index, const char *key, void *value, neap_arena *arena);

#endif
