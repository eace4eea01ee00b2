/* The indexes are sorted arrays: eight bytes an object, and every query is a range, already in order. */
#include "object.h"

#include <neap/format.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

enum {
    MAX_INDEXES = 17, /* by label, the parent's among them */
    SHORT_RANGE = 64, /* objects that are cheaper to try than to index */
};

typedef struct sort_key {
    const char *value; /* of the index's label; NULL in the index by name */
    const char *ns, *name;
} sort_key;

typedef struct sorted {
    char *label; /* it holds only the objects that have it; NULL in the index by name */
    neap_object **items;
    size_t count, capacity;
} sorted;

typedef struct range {
    const sorted *index;
    size_t first, end;
} range;

/* The first is by NEAP_LABEL_PARENT. The others are made when a selector first needs them. */
typedef struct label_indexes {
    sorted all[MAX_INDEXES];
    size_t count;
} label_indexes;

struct neap_store {
    const neap_kind *kind;
    neap_packer *packer;
    sorted by_name;
    label_indexes *by_label;
};

static sort_key name_key(const char *ns, const char *name)
{
    return (sort_key){.ns = ns ? ns : "", .name = name ? name : ""};
}

static sort_key key_in(const sorted *index, const neap_object *object)
{
    return (sort_key){index->label ? neap_object_label(object, index->label) : NULL,
                      neap_object_namespace(object), neap_object_name(object)};
}

static int compare_keys(sort_key a, sort_key b)
{
    int order = a.value && b.value ? strcmp(a.value, b.value) : 0;
    if (order == 0)
        order = strcmp(a.ns, b.ns);
    return order != 0 ? order : strcmp(a.name, b.name);
}

/* The position of the first object that is not before `key`. */
static size_t lower_bound(const sorted *index, sort_key key)
{
    size_t low = 0;
    size_t high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(key_in(index, index->items[middle]), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const sorted *index, size_t at, sort_key key)
{
    return at < index->count && compare_keys(key_in(index, index->items[at]), key) == 0;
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

typedef struct keyed {
    sort_key key;
    neap_object *object;
} keyed;

static int compare_keyed(const void *a, const void *b)
{
    return compare_keys(((const keyed *)a)->key, ((const keyed *)b)->key);
}

static void fill(sorted *index, const sorted *from)
{
    keyed *found = neap_alloc((from->count + 1) * sizeof *found);
    for (size_t i = 0; i < from->count; i++) {
        found[index->count] = (keyed){key_in(index, from->items[i]), from->items[i]};
        index->count += found[index->count].key.value != NULL;
    }
    qsort(found, index->count, sizeof *found, compare_keyed);
    index->capacity = index->count + 1;
    index->items = neap_alloc(index->capacity * sizeof(neap_object *));
    for (size_t i = 0; i < index->count; i++)
        index->items[i] = found[i].object;
    free(found);
}

/* NULL if there are too many. */
static const sorted *index_by(const neap_store *store, const char *label)
{
    label_indexes *indexes = store->by_label;
    for (size_t i = 0; i < indexes->count; i++)
        if (neap_same(indexes->all[i].label, label))
            return &indexes->all[i];
    if (indexes->count == MAX_INDEXES)
        return NULL;
    sorted *index = &indexes->all[indexes->count++];
    index->label = neap_strdup(label);
    fill(index, &store->by_name);
    return index;
}

/* Either object may be NULL. */
static void reindex(label_indexes *indexes, const neap_object *old, neap_object *object)
{
    for (sorted *index = indexes->all; index < indexes->all + indexes->count; index++) {
        sort_key before = old ? key_in(index, old) : (sort_key){0};
        sort_key after = object ? key_in(index, object) : (sort_key){0};
        if (before.value && (!after.value || strcmp(before.value, after.value) != 0))
            index_take(index, before);
        if (after.value)
            index_put(index, after, object);
    }
}

neap_store *neap_store_new(const neap_kind *kind)
{
    neap_store *store = neap_alloc(sizeof *store);
    store->kind = kind;
    store->packer = neap_packer_new(kind);
    store->by_label = neap_alloc(sizeof *store->by_label);
    index_by(store, NEAP_LABEL_PARENT);
    return store;
}

void neap_store_free(neap_store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->by_name.count; i++)
        free(store->by_name.items[i]);
    free(store->by_name.items);
    for (size_t i = 0; i < store->by_label->count; i++) {
        free(store->by_label->all[i].label);
        free(store->by_label->all[i].items);
    }
    free(store->by_label);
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
    reindex(store->by_label, old, object);
    return old;
}

neap_object *neap_store_take(neap_store *store, const char *ns, const char *name)
{
    neap_object *old = index_take(&store->by_name, name_key(ns, name));
    reindex(store->by_label, old, NULL);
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

static neap_objects collect(range r, const neap_selector *selector, neap_arena *arena)
{
    neap_objects found = {0};
    size_t capacity = 0;
    for (size_t i = r.first; i < r.end; i++) {
        if (!neap_object_matches(r.index->items[i], selector))
            continue;
        if (found.count == capacity) {
            capacity = selector ? 4 * capacity + 8 : r.end - r.first;
            const neap_object **items = NEAP_NEW(arena, const neap_object *, capacity);
            if (found.count > 0)
                memcpy(items, found.items, found.count * sizeof(neap_object *));
            found.items = items;
        }
        found.items[found.count++] = r.index->items[i];
    }
    return found;
}

/* The objects with that value of the index's label, in `ns` or, if that is NULL or empty, anywhere. */
static range range_of(const sorted *index, const char *value, const char *ns)
{
    const char *last = "\xFF"; /* no UTF-8 sorts after it */
    bool anywhere = !ns || !*ns;
    return (range){index, lower_bound(index, (sort_key){value, anywhere ? "" : ns, ""}),
                   lower_bound(index, (sort_key){value, anywhere ? last : ns, last})};
}

static size_t length_of(range r)
{
    return r.end - r.first;
}

neap_objects neap_store_select(const neap_store *store, const char *ns, const neap_selector *selector,
                               neap_arena *arena)
{
    range best = range_of(&store->by_name, NULL, ns);
    NEAP_JSON_EACH (label, selector ? neap_selector_labels(selector, arena) : NULL) {
        const sorted *index = length_of(best) > SHORT_RANGE ? index_by(store, label->string) : NULL;
        range narrowed = index ? range_of(index, label->valuestring, ns) : best;
        if (length_of(narrowed) < length_of(best))
            best = narrowed;
    }
    return collect(best, selector, arena);
}

neap_objects neap_store_children(const neap_store *store, const char *parent, neap_arena *arena)
{
    if (!parent || !*parent)
        return (neap_objects){0};
    return collect(range_of(&store->by_label->all[0], parent, NULL), NULL, arena);
}
