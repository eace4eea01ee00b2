/* neap's own labels, annotations and ownerReference on a child. They are compared by value, and never hashed.
 */
#include "planner.h"

typedef struct entry {
    const char *map; /* a pointer below metadata */
    const char *key;
    const char *value; /* NULL if it should be absent */
} entry;

enum {
    ENTRY_COUNT = 6
};

static void list_entries(entry out[ENTRY_COUNT], const planner *p, const slot *at)
{
    const child *desired = at->desired;
    const char *prune = desired->keep ? "keep" : "delete";
    out[0] = (entry){"/labels", NEAP_LABEL_POLICY, p->pass->policy->name};
    out[1] = (entry){"/labels", NEAP_LABEL_PARENT, p->plan->parent_id};
    out[2] = (entry){"/annotations", NEAP_ANNOTATION_IDENTITY, neap_identity_of(p, at)};
    out[3] = (entry){"/annotations", NEAP_ANNOTATION_COMPONENT, p->plan->components[desired->component].name};
    out[4] = (entry){"/annotations", NEAP_ANNOTATION_PROTECT, desired->protect};
    out[5] = (entry){"/annotations", NEAP_ANNOTATION_PRUNE,
                     desired->keep == neap_kept_by_default(at->kind) ? NULL : prune};
}

bool neap_is_bookkeeping(const char *key)
{
    static const char *const keys[] = {
        NEAP_LABEL_POLICY,       NEAP_LABEL_PARENT,        NEAP_ANNOTATION_IDENTITY,
        NEAP_ANNOTATION_APPLIED, NEAP_ANNOTATION_RECREATE, NEAP_ANNOTATION_COMPONENT,
        NEAP_ANNOTATION_PRUNE,   NEAP_ANNOTATION_PROTECT,  NEAP_ANNOTATION_FENCE,
    };
    if (!neap_has_prefix(key, NEAP_KEY_PREFIX))
        return neap_has_prefix(key, NEAP_RECORD_PREFIX);
    for (size_t i = 0; i < NEAP_COUNT(keys); i++)
        if (neap_same(key, keys[i]))
            return true;
    return false;
}

static void strip_map(cJSON *metadata, const char *name)
{
    cJSON *map = neap_json_get(metadata, name);
    if (!cJSON_IsObject(map))
        return;
    for (cJSON *item = map->child, *next; item; item = next) {
        next = item->next;
        if (neap_is_bookkeeping(item->string))
            neap_json_detach(map, item);
    }
    if (!map->child)
        neap_json_detach(metadata, map);
}

void neap_bookkeeping_strip(cJSON *object)
{
    strip_map(neap_json_get(object, "metadata"), "labels");
    strip_map(neap_json_get(object, "metadata"), "annotations");
}

cJSON *neap_recreate_digests(const planner *p, const child *desired)
{
    cJSON *digests = neap_json_object(p->arena);
    NEAP_JSON_EACH (pointer, desired->recreate) {
        const cJSON *value = neap_json_at(desired->object, pointer->valuestring);
        neap_digest digest = neap_digest_json(value ? value : neap_json_null(p->arena));
        digest.hex[16] = '\0';
        neap_json_set_str(p->arena, digests, pointer->valuestring, digest.hex);
    }
    return digests;
}

static bool wants_reference(const planner *p, const slot *at)
{
    return p->uid && !at->desired->keep && neap_may_refer(p, at);
}

void neap_bookkeeping_stamp(const planner *p, const slot *at, cJSON *object)
{
    neap_arena *arena = p->arena;
    cJSON *metadata = neap_json_get(object, "metadata");
    entry entries[ENTRY_COUNT];
    list_entries(entries, p, at);
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        neap_json_set_str(arena, neap_json_ensure(arena, metadata, entries[i].map), entries[i].key,
                          entries[i].value);

    cJSON *annotations = neap_json_get(metadata, "annotations");
    neap_json_set_str(arena, annotations, NEAP_ANNOTATION_APPLIED, at->desired->hash.hex);
    if (neap_json_first(at->desired->recreate))
        neap_json_set_str(arena, annotations, NEAP_ANNOTATION_RECREATE,
                          neap_json_text(arena, neap_recreate_digests(p, at->desired), NEAP_JSON_CANONICAL));

    if (wants_reference(p, at) && !neap_refers_to_parent(p, object)) {
        cJSON *references = neap_json_get(metadata, "ownerReferences");
        if (!cJSON_IsArray(references))
            references = neap_json_set(arena, metadata, "ownerReferences", neap_json_array(arena));
        neap_json_push(references, neap_owner_reference(p));
    }
}

/*
 * A reference to an earlier parent of the same name would have the child collected as garbage. One through a
 * version that is no longer served would keep the collector from ever finding the owner.
 */
static void mend_references(const planner *p, const slot *at, const cJSON *live, cJSON *metadata)
{
    if (!p->uid || neap_refers_to_parent(p, at->desired->object))
        return;
    const cJSON *existing = neap_json_at(live, "/metadata/ownerReferences");
    size_t naming = 0, wanted = wants_reference(p, at);
    bool current = true;
    NEAP_JSON_EACH (reference, existing) {
        if (!neap_names_parent(p, reference))
            continue;
        naming++;
        current &= !p->pass->policy->crd ||
                   neap_json_is(reference, "/apiVersion", p->plan->parent_kind->api_version);
    }
    if (naming == wanted && current && (!wanted || neap_refers_to_parent(p, live)))
        return;

    cJSON *references = neap_json_set(p->arena, metadata, "ownerReferences", neap_json_array(p->arena));
    NEAP_JSON_EACH (reference, existing)
        if (!neap_names_parent(p, reference))
            neap_json_push(references, neap_json_copy(p->arena, reference));
    if (wanted)
        neap_json_push(references, neap_owner_reference(p));
}

void neap_bookkeeping_mend(const planner *p, const slot *at, const cJSON *live, cJSON *metadata)
{
    neap_arena *arena = p->arena;
    const cJSON *existing = neap_json_get(live, "metadata");
    entry entries[ENTRY_COUNT];
    list_entries(entries, p, at);
    for (const entry *e = entries; e < entries + ENTRY_COUNT; e++) {
        const char *value = neap_json_str(neap_json_get(neap_json_at(existing, e->map), e->key), "");
        if (!value == !e->value && neap_same(value, e->value))
            continue;
        neap_json_set(arena, neap_json_ensure(arena, metadata, e->map), e->key,
                      e->value ? neap_json_string(arena, e->value) : neap_json_null(arena));
    }
    mend_references(p, at, live, metadata);
}

cJSON *neap_metadata_patch(neap_arena *arena, const cJSON *live, cJSON *metadata)
{
    neap_json_set_str(arena, metadata, "uid", neap_json_str(live, "/metadata/uid"));
    neap_json_set_str(arena, metadata, "resourceVersion", neap_json_str(live, "/metadata/resourceVersion"));
    cJSON *patch = neap_json_object(arena);
    neap_json_set(arena, patch, "metadata", metadata);
    return patch;
}
