#include "index.h"

#define uthash_malloc(size) neap_arena_alloc(arena, (size))
#define uthash_free(block, size) ((void)0)
#include <uthash.h>

typedef struct neap_index_entry {
    void *value;
    UT_hash_handle hh;
} neap_index_entry;

static neap_index_entry *find(const neap_index *index, const char *key)
{
    neap_index_entry *entry = NULL;
    HASH_FIND(hh, index->entries, key, strlen(key), entry);
    return entry;
}

void *neap_index_get(const neap_index *index, const char *key)
{
    const neap_index_entry *entry = find(index, key);
    return entry ? entry->value : NULL;
}

void neap_index_put(neap_index *index, const char *key, void *value, neap_arena *arena)
{
    neap_index_entry *entry = find(index, key);
    if (!entry) {
        const char *copy = neap_arena_strdup(arena, key);
        entry = NEAP_NEW(arena, neap_index_entry, 1);
        HASH_ADD_KEYPTR(hh, index->entries, copy, strlen(copy), entry);
    }
    entry->value = value;
}
