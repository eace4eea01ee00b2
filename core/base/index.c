#include "index.h"

#define uthash_malloc(size) neap_arena_alloc(arena, (size))
#define uthash_free(block, size) ((void)0)
#include <uthash.h>

typedef struct cli_index_entry {
    void *value;
    UT_hash_handle hh;
} cli_index_entry;

static cli_index_entry *find(const cli_index *index, const char *key)
{
    cli_index_entry *entry = NULL;
    HASH_FIND(hh, index->entries, key, strlen(key), entry);
    return entry;
}

void *cli_index_get(const cli_index *index, const char *key)
{
    const cli_index_entry *entry = find(index, key);
    return entry ? entry->value : NULL;
}

void cli_index_put(cli_index *index, const char *key, void *value, neap_arena *arena)
{
    cli_index_entry *entry = find(index, key);
    if (!entry) {
        const char *copy = neap_arena_strdup(arena, key);
        entry = NEAP_NEW(arena, cli_index_entry, 1);
        HASH_ADD_KEYPTR(hh, index->entries, copy, strlen(copy), entry);
    }
    entry->value = value;
}

const char *cli_object_key(neap_arena *arena, const neap_kind *kind, const char *ns, const char *name)
{
    return neap_arena_printf(arena, "%s/%s/%s/%s", kind->group, kind->name, ns ? ns : "", name ? name : "");
}

const char *cli_key_of(neap_arena *arena, const neap_kind *kind, const cJSON *object)
{
    return cli_object_key(arena, kind, neap_json_str(object, "/metadata/namespace"),
                          neap_json_str(object, "/metadata/name"));
}
