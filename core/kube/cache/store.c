/* Both indexes are sorted arrays: eight bytes an object, and every query is a range, already in order. */
#include "object.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

typedef struct sort_key {
    const char *parent; /* NULL in the index by name */
    const char *ns, *name;
} sort_key;

typedef struct sorted {
    neap_object **items;
    size_t count, capacity;
} sorted;

struct neap_store {
    const neap_kind *kind;
    neap_packer *packer;
    sorted by_name;
    sorted by_parent; /* only the objects that have one */
};

static sort_key name_key(const char *ns, const char *name)
{
    return (sort_key){.ns = ns ? ns : "", .name = name ? name : ""};
}

static sort_key parent_key(const neap_object *object)
{
    return (sort_key){neap_object_parent(object), neap_object_namespace(object), neap_object_name(object)};
}

static int compare(const neap_object *object, sort_key key)
{
    int order = key.parent ? strcmp(neap_object_parent(object), key.parent) : 0;
    if (order == 0)
        order = strcmp(neap_object_namespace(object), key.ns);
    return order != 0 ? order : strcmp(neap_object_name(object), key.name);
}

/* The position of the first object that is not before `key`. */
static size_t lower_bound(const sorted *index, sort_key key)
{
    size_t low = 0;
    size_t high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(index->items[middle], key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const sorted *index, size_t at, sort_key key)
{
    return at < index->count && compare(index->items[at], key) == 0;
}

/* Returns the object that had the key. */
static neap_object *index_put(sorted *index, sort_key key, neap_object *object)
{
    size_t at = lower_bound(index, key);
    neap_object *old = holds(index, at, key) ? index->items[at] : NULL;
    if (!old) {
        if (index->count == index->capacity) {
            index->capacity += index->capacity / 2 + 8;
            index->items = neap_realloc(index->items, index->capacity * sizeof(neap_object *));
        }
        memmove(index->items + at + 1, index->items + at, (index->count++ - at) * sizeof(neap_object *));
    }
    index->items[at] = object;
    return old;
}

static neap_object *index_take(sorted *index, sort_key key)
{
    size_t at = lower_bound(index, key);
    if (!holds(index, at, key))
        return NULL;
    neap_object *old = index->items[at];
    memmove(index->items + at, index->items + at + 1, (--index->count - at) * sizeof(neap_object *));
    return old;
}

neap_store *neap_store_new(const neap_kind *kind)
{
    neap_store *store = neap_alloc(sizeof *store);
    store->kind = kind;
    store->packer = neap_packer_new(kind);
    return store;
}

void neap_store_free(neap_store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->by_name.count; i++)
        free(store->by_name.items[i]);
    free(store->by_name.items);
    free(store->by_parent.items);
    neap_packer_free(store->packer);
    free(store);
}

const neap_kind *neap_store_kind(const neap_store *store)
{
    return store->kind;
}

size_t neap_store_count(const neap_store *store)
{
    return store->by_name.count;
}

neap_object *neap_store_pack(neap_store *store, const cJSON *tree)
{
    return neap_packer_pack(store->packer, tree);
}

neap_object *neap_store_insert(neap_store *store, neap_object *object)
{
    sort_key key = name_key(neap_object_namespace(object), neap_object_name(object));
    neap_object *old = index_put(&store->by_name, key, object);
    if (old && !neap_same(neap_object_parent(old), neap_object_parent(object)))
        index_take(&store->by_parent, parent_key(old));
    if (*neap_object_parent(object))
        index_put(&store->by_parent, parent_key(object), object);
    return old;
}

neap_object *neap_store_take(neap_store *store, const char *ns, const char *name)
{
    neap_object *old = index_take(&store->by_name, name_key(ns, name));
    if (old)
        index_take(&store->by_parent, parent_key(old));
    return old;
}

const neap_object *neap_store_put(neap_store *store, const cJSON *object)
{
    neap_object *packed = neap_store_pack(store, object);
    free(neap_store_insert(store, packed));
    return packed;
}

void neap_store_remove(neap_store *store, const char *ns, const char *name)
{
    free(neap_store_take(store, ns, name));
}

const neap_object *neap_store_get(const neap_store *store, const char *ns, const char *name)
{
    sort_key key = name_key(ns, name);
    size_t at = lower_bound(&store->by_name, key);
    return holds(&store->by_name, at, key) ? store->by_name.items[at] : NULL;
}

static neap_objects collect(const sorted *index, size_t first, size_t end, const neap_selector *selector,
                            neap_arena *arena)
{
    neap_objects found = {0};
    size_t capacity = 0;
    for (size_t i = first; i < end; i++) {
        if (!neap_object_matches(index->items[i], selector))
            continue;
        if (found.count == capacity) {
            capacity = selector ? 4 * capacity + 8 : end - first;
            const neap_object **items = NEAP_NEW(arena, const neap_object *, capacity);
            if (found.count > 0)
                memcpy(items, found.items, found.count * sizeof(neap_object *));
            found.items = items;
        }
        found.items[found.count++] = index->items[i];
    }
    return found;
}

neap_objects neap_store_select(const neap_store *store, const char *ns, const neap_selector *selector,
                               neap_arena *arena)
{
    const sorted *index = &store->by_name;
    if (!ns || !*ns)
        return collect(index, 0, index->count, selector, arena);
    size_t first = lower_bound(index, name_key(ns, ""));
    size_t end = lower_bound(index, name_key(ns, "\xFF")); /* no UTF-8 sorts after it */
    return collect(index, first, end, selector, arena);
}

neap_objects neap_store_children(const neap_store *store, const char *parent, neap_arena *arena)
{
    const sorted *index = &store->by_parent;
    size_t first = lower_bound(index, (sort_key){parent ? parent : "", "", ""});
    size_t end = first;
    while (end < index->count && neap_same(neap_object_parent(index->items[end]), parent))
        end++;
    return collect(index, first, end, NULL, arena);
}
