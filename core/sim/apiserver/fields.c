#include "fields.h"

#include <neap/json_members.h>
#include <neap/text.h>

#include <string.h>
#include <utlist.h>

/* Whether the parts of `value` are owned one by one. Without a schema, maps are and lists are not. */
static bool granular(const cJSON *value, const neap_schema *schema)
{
    if (schema && neap_schema_atomic(schema))
        return false;
    return cJSON_IsObject(value) || (cJSON_IsArray(value) && neap_schema_type_of(schema) == NEAP_SCHEMA_LIST);
}

static const neap_schema *schema_of_part(const cJSON *whole, const cJSON *part, const neap_schema *schema)
{
    return cJSON_IsArray(whole) ? neap_schema_items(schema) : neap_schema_field(schema, part->string);
}

static const char *prefixed(const char *prefix, const char *text, neap_arena *arena)
{
    size_t length = strlen(text);
    char *key = neap_arena_alloc(arena, length + 3);
    memcpy(key, prefix, 2);
    memcpy(key + 2, text, length + 1);
    return key;
}

static const char *item_key(const cJSON *item, const neap_schema *list, neap_arena *arena)
{
    if (!neap_schema_list_key(list, 0))
        return prefixed("v:", neap_json_text(arena, item, NEAP_JSON_CANONICAL), arena);
    cJSON *keys = neap_json_object(arena);
    const char *name;
    for (size_t i = 0; (name = neap_schema_list_key(list, i)); i++) {
        cJSON *value = neap_json_copy(arena, neap_json_get(item, name));
        const char *fallback = neap_schema_list_key_default(list, i);
        if (!value && fallback)
            neap_json_parse(&value, fallback, strlen(fallback), arena, NULL);
        neap_json_add(arena, keys, name, value);
    }
    return prefixed("k:", neap_json_text(arena, keys, NEAP_JSON_CANONICAL), arena);
}

static const char *key_of(const cJSON *whole, const cJSON *part, const neap_schema *schema, neap_arena *arena)
{
    return cJSON_IsArray(whole) ? item_key(part, schema, arena) : prefixed("f:", part->string, arena);
}

/* An index of the members of an object, or of the items of a list: each is the child of a member named by its
 * key. */
static neap_members index_parts(const cJSON *whole, const neap_schema *schema, neap_arena *arena)
{
    if (!cJSON_IsArray(whole))
        return (neap_members){.object = whole};
    cJSON *keys = neap_json_object(arena);
    NEAP_JSON_EACH (item, whole)
        neap_json_add(arena, keys, item_key(item, schema, arena), neap_json_null(arena))->child = item;
    return (neap_members){.object = keys};
}

/* Each item is given out once, since the caller may take it out of its list. */
static cJSON *take_item(neap_members *parts, const char *key)
{
    cJSON *entry = neap_members_find(parts, key), *item = entry ? entry->child : NULL;
    if (entry)
        entry->child = NULL;
    return item;
}

static sim_fields *first_of(const sim_fields *set)
{
    return set ? set->child : NULL;
}

/* The node with that key, or NULL. `*at` moves on to it, so keys must be asked for in order. */
static sim_fields *seek(sim_fields **at, const char *key)
{
    while (*at && strcmp((*at)->key, key) < 0)
        *at = (*at)->next;
    return *at && strcmp((*at)->key, key) == 0 ? *at : NULL;
}

/* In any order: `sorted` must follow. */
static sim_fields *attach(sim_fields *set, const char *key, sim_fields *node, neap_arena *arena)
{
    if (!node)
        return set;
    if (!set)
        set = NEAP_NEW(arena, sim_fields, 1);
    node->key = key;
    LL_PREPEND(set->child, node);
    return set;
}

static int by_key(const sim_fields *a, const sim_fields *b)
{
    return strcmp(a->key, b->key);
}

/* Children are kept sorted and distinct, so that equal sets print the same, and two are walked side by side.
 */
static sim_fields *sorted(sim_fields *set, neap_arena *arena)
{
    if (!set)
        return NULL;
    LL_SORT(set->child, by_key);
    for (sim_fields *node = set->child; node; node = node->next)
        for (; node->next && by_key(node, node->next) == 0; node->next = node->next->next)
            sim_fields_add(node, node->next, arena);
    return set;
}

static sim_fields *with_self(sim_fields *set, neap_arena *arena)
{
    if (!set)
        set = NEAP_NEW(arena, sim_fields, 1);
    set->member = true;
    return set;
}

sim_fields *sim_fields_parse(const cJSON *fields_v1, neap_arena *arena)
{
    sim_fields *set = NULL;
    NEAP_JSON_EACH (part, cJSON_IsObject(fields_v1) ? fields_v1 : NULL) {
        if (strcmp(part->string, ".") == 0)
            set = with_self(set, arena);
        else if (part->child)
            set = attach(set, part->string, sim_fields_parse(part, arena), arena);
        else
            set = attach(set, part->string, with_self(NULL, arena), arena);
    }
    return sorted(set, arena);
}

cJSON *sim_fields_print(const sim_fields *set, neap_arena *arena)
{
    cJSON *out = neap_json_object(arena);
    if (set->member && set->child)
        neap_json_add(arena, out, ".", neap_json_object(arena));
    for (const sim_fields *node = set->child; node; node = node->next)
        neap_json_add(arena, out, node->key, sim_fields_print(node, arena));
    return out;
}

/* With `containers`, every map and list on the way is a member too, as it is for an update. */
static sim_fields *paths_of(const cJSON *value, const neap_schema *schema, bool containers, neap_arena *arena)
{
    if (!granular(value, schema) || !value->child)
        return with_self(NULL, arena);
    sim_fields *set = containers ? with_self(NULL, arena) : NULL;
    NEAP_JSON_EACH (part, value) {
        sim_fields *below = paths_of(part, schema_of_part(value, part, schema), containers, arena);
        if (neap_schema_type_of(schema) != NEAP_SCHEMA_STRUCT)
            below = with_self(below, arena);
        set = attach(set, key_of(value, part, schema, arena), below, arena);
    }
    return sorted(set, arena);
}

/* Takes out what identifies an object or is the server's own: nobody owns that. */
static sim_fields *tracked(sim_fields *set)
{
    static const char *const untracked[] = {"f:name",
                                            "f:namespace",
                                            "f:uid",
                                            "f:resourceVersion",
                                            "f:generation",
                                            "f:creationTimestamp",
                                            "f:managedFields",
                                            "f:deletionTimestamp",
                                            "f:deletionGracePeriodSeconds"};
    if (!set)
        return NULL;
    sim_fields *at = set->child, *metadata = seek(&at, "f:metadata");
    for (sim_fields *node = metadata ? metadata->child : NULL; node; node = node->next) {
        for (size_t i = 0; i < NEAP_COUNT(untracked); i++) {
            if (strcmp(node->key, untracked[i]) == 0)
                *node = (sim_fields){.key = node->key, .next = node->next};
        }
    }
    set->member = false;
    for (sim_fields *node = set->child; node; node = node->next) {
        if (node == metadata || neap_same(node->key, "f:apiVersion") || neap_same(node->key, "f:kind"))
            node->member = false;
    }
    /* Subtracting drops the nodes that are now empty, along the paths that it is given. */
    sim_fields path = {.key = "f:metadata"};
    return sim_fields_subtract(set, &(sim_fields){.child = &path});
}

sim_fields *sim_fields_applied(const cJSON *object, const neap_schema *schema, neap_arena *arena)
{
    return tracked(paths_of(object, schema, false, arena));
}

/* The paths of `after` that `before` lacks and, with `modified`, those that it has another value at. */
static sim_fields *novel(const cJSON *before, const cJSON *after, const neap_schema *schema, bool modified,
                         neap_arena *arena)
{
    if (!before)
        return paths_of(after, schema, true, arena);
    if (neap_json_equal(before, after))
        return NULL;
    if (!granular(after, schema) || before->type != after->type)
        return modified ? paths_of(after, schema, true, arena) : NULL;
    sim_fields *set = NULL;
    neap_members parts = index_parts(before, schema, arena);
    NEAP_JSON_EACH (part, after) {
        if (neap_same(part->string, "managedFields"))
            continue;
        const char *key = key_of(after, part, schema, arena);
        const cJSON *old = neap_members_find(&parts, cJSON_IsArray(after) ? key : part->string);
        old = cJSON_IsArray(after) && old ? old->child : old;
        set = attach(set, key, novel(old, part, schema_of_part(after, part, schema), modified, arena), arena);
    }
    neap_members_free(&parts);
    return sorted(set, arena);
}

void sim_fields_compare(sim_fields **changed, sim_fields **removed, const cJSON *before, const cJSON *after,
                        const neap_schema *schema, neap_arena *arena)
{
    *changed = tracked(novel(before, after, schema, true, arena));
    *removed = before ? tracked(novel(after, before, schema, false, arena)) : NULL;
}

sim_fields *sim_fields_add(sim_fields *set, const sim_fields *other, neap_arena *arena)
{
    if (!other)
        return set;
    if (other->member)
        set = with_self(set, arena);
    sim_fields *at = first_of(set);
    for (const sim_fields *node = other->child; node; node = node->next) {
        sim_fields *ours = seek(&at, node->key);
        if (ours)
            sim_fields_add(ours, node, arena);
        else
            set = attach(set, node->key, sim_fields_add(NULL, node, arena), arena);
    }
    return sorted(set, arena);
}

sim_fields *sim_fields_subtract(sim_fields *set, const sim_fields *other)
{
    if (!set)
        return NULL;
    if (other && other->member)
        set->member = false;
    sim_fields *at = first_of(other);
    for (sim_fields **place = &set->child; other && *place;) {
        if (sim_fields_subtract(*place, seek(&at, (*place)->key)))
            place = &(*place)->next;
        else
            *place = (*place)->next;
    }
    return set->member || set->child ? set : NULL;
}

const char *sim_fields_overlap(const sim_fields *a, const sim_fields *b, neap_arena *arena)
{
    if (!a || !b)
        return NULL;
    if (a->member && b->member)
        return "";
    sim_fields *at = b->child;
    for (const sim_fields *node = a->child; node; node = node->next) {
        const char *rest = sim_fields_overlap(node, seek(&at, node->key), arena);
        if (rest)
            return neap_arena_printf(arena, node->key[0] == 'f' ? ".%s%s" : "[%s]%s", node->key + 2, rest);
    }
    return NULL;
}

/* The patch's items come in the patch's order, after the items that only the target has. */
static cJSON *merge_list(cJSON *target, const cJSON *patch, const neap_schema *schema, neap_arena *arena)
{
    cJSON *merged = neap_json_array(arena);
    neap_members parts = index_parts(target, schema, arena);
    NEAP_JSON_EACH (item, patch) {
        cJSON *old = take_item(&parts, item_key(item, schema, arena));
        if (old)
            neap_json_detach(target, old);
        if (!neap_json_is(item, "/$patch", "delete"))
            neap_json_push(merged, sim_fields_merge(old, item, neap_schema_items(schema), arena));
    }
    neap_members_free(&parts);
    while (merged->child)
        neap_json_push(target, neap_json_detach(merged, merged->child));
    return target;
}

/* Keeps the node's name and place. */
static void overwrite(cJSON *node, const cJSON *value)
{
    node->type = value->type;
    node->child = value->child;
    node->valuestring = value->valuestring;
    node->valuedouble = value->valuedouble;
}

cJSON *sim_fields_merge(cJSON *target, const cJSON *patch, const neap_schema *schema, neap_arena *arena)
{
    if (!granular(patch, schema))
        return neap_json_copy(arena, patch);
    if (cJSON_IsArray(patch))
        return merge_list(cJSON_IsArray(target) ? target : neap_json_array(arena), patch, schema, arena);
    if (!cJSON_IsObject(target))
        target = neap_json_object(arena);
    neap_members members = {.object = target}; /* a patch names no key twice, so the index may go stale */
    NEAP_JSON_EACH (part, patch) {
        cJSON *old = neap_members_find(&members, part->string);
        if (cJSON_IsNull(part)) {
            neap_json_detach(target, old);
            continue;
        }
        cJSON *merged = sim_fields_merge(old, part, neap_schema_field(schema, part->string), arena);
        if (!old)
            neap_json_add(arena, target, part->string, merged);
        else if (merged != old)
            overwrite(old, merged);
    }
    neap_members_free(&members);
    return target;
}

void sim_fields_prune(cJSON *object, const sim_fields *dropped, const sim_fields *kept,
                      const neap_schema *schema, neap_arena *arena)
{
    neap_members parts = index_parts(first_of(dropped) ? object : NULL, schema, arena);
    sim_fields *at = first_of(kept);
    for (const sim_fields *node = first_of(dropped); node; node = node->next) {
        cJSON *part = cJSON_IsArray(object) ? take_item(&parts, node->key)
                      : node->key[0] == 'f' ? neap_members_find(&parts, node->key + 2)
                                            : NULL;
        if (!part)
            continue;
        const sim_fields *owned = seek(&at, node->key);
        bool disowned_item = cJSON_IsArray(object) && node->member && !(owned && owned->member);
        if (!disowned_item)
            sim_fields_prune(part, node, owned, schema_of_part(object, part, schema), arena);
        if (disowned_item || (!owned && (node->member || !part->child)))
            neap_json_detach(object, part);
    }
    neap_members_free(&parts);
}
