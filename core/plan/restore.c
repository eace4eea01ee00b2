/*
 * A parent that was restored under another namespace. Its children still have the marks of the namespace
 * that they came from, their origin, until the pass has taken them over.
 */
#include "planner.h"

#include <string.h>

/* The identity that the child would have, were it and its parent in the namespace `ns`. */
static const char *identity_in(const planner *p, const slot *at, const char *ns)
{
    const neap_kind *parent = p->plan->parent_kind;
    return neap_arena_printf(p->arena, "%s:%s/%s/%s/%s:%s/%s/%s/%s", p->pass->policy->name, parent->group,
                             parent->name, ns, p->name, at->kind->group, at->kind->name, ns, at->name);
}

const char *neap_origin_of(const planner *p, const slot *at, const cJSON *live)
{
    const char *identity = neap_annotation(live, NEAP_ANNOTATION_IDENTITY);
    if (!identity || !*p->ns || !neap_same(at->ns, p->ns) || neap_has_other_controller(p, live))
        return NULL;
    const char *kind = strchr(identity, '/'), *ns = kind ? strchr(kind + 1, '/') : NULL;
    if (!ns)
        return NULL;
    const char *origin = neap_arena_strndup(p->arena, ns + 1, strcspn(ns + 1, "/"));
    return !neap_same(origin, p->ns) && neap_same(identity, identity_in(p, at, origin)) ? origin : NULL;
}

const char *neap_origin_parent_id(const planner *p)
{
    char *id = neap_arena_alloc(p->arena, 33);
    neap_parent_id(id, p->pass->policy->name, p->plan->parent_kind, p->origin, p->name);
    return id;
}

bool neap_describes_origin(const slot *at)
{
    return at->restored && neap_kind_is(at->kind, "apps", "ControllerRevision");
}

static const char *origin_among(const planner *p, const neap_kind *kind, neap_objects objects)
{
    for (size_t i = 0; i < objects.count; i++) {
        const neap_object *object = objects.items[i];
        if (!neap_same(neap_object_namespace(object), p->ns))
            continue;
        const slot at = {.kind = kind, .ns = p->ns, .name = neap_object_name(object)};
        const char *origin = neap_origin_of(p, &at, neap_object_parse(object, p->arena));
        if (origin)
            return origin;
    }
    return NULL;
}

/* Claims hold the data, and must be found even if the policy would now choose other names. */
static neap_objects namesake_claims(const planner *p, const neap_store *store)
{
    neap_objects claims = neap_store_select(store, p->ns, NULL, p->arena);
    size_t kept = 0;
    for (size_t i = 0; i < claims.count; i++)
        if (strstr(neap_object_name(claims.items[i]), p->name) &&
            !neap_same(neap_object_parent(claims.items[i]), p->plan->parent_id))
            claims.items[kept++] = claims.items[i];
    claims.count = kept;
    return claims;
}

static const char *seek_origin(const planner *p, const char *former_id)
{
    const neap_view *view = p->pass->view;
    const char *origin = NULL;
    for (const neap_source *s = view->sources; !origin && s < view->sources + view->count; s++) {
        if (s->role != NEAP_SOURCE_OWNED || !s->store)
            continue;
        if (former_id)
            origin = origin_among(p, s->kind, neap_store_children(s->store, former_id, p->arena));
        if (!origin && neap_kind_is(s->kind, "", "PersistentVolumeClaim"))
            origin = origin_among(p, s->kind, namesake_claims(p, s->store));
    }
    return origin;
}

/* Keys are GROUP/KIND/NAMESPACE/NAME. */
static cJSON *moved_keys(const planner *p, const cJSON *entries)
{
    const char *old = neap_arena_printf(p->arena, "/%s/", p->origin);
    cJSON *moved = neap_json_object(p->arena);
    NEAP_JSON_EACH (entry, cJSON_IsObject(entries) ? entries : NULL) {
        const char *key = entry->string, *ns = strstr(key, old);
        if (ns)
            neap_json_add(
                p->arena, moved,
                neap_arena_printf(p->arena, "%.*s/%s/%s", (int)(ns - key), key, p->ns, ns + strlen(old)),
                neap_json_copy(p->arena, entry));
    }
    return moved;
}

/* The fence, the anchor and children in other namespaces stay with the original, which may still exist. */
static const cJSON *inherit(const planner *p, const cJSON *copied)
{
    static const char *const keys[] = {"version", "memory", "kinds", "accepted"};
    cJSON *record = neap_json_object(p->arena);
    for (size_t i = 0; i < NEAP_COUNT(keys); i++)
        neap_json_set(p->arena, record, keys[i], neap_json_copy(p->arena, neap_json_get(copied, keys[i])));
    neap_json_set(p->arena, record, "once", moved_keys(p, neap_json_get(copied, "once")));
    return record;
}

const cJSON *neap_restore_record(planner *p, const cJSON *own)
{
    if (!p->origin)
        p->origin = neap_json_str(own, "/origin");
    if (own || !*p->ns)
        return own;
    p->basis.partial = true; /* it looks among the children of others */
    const cJSON *copied = neap_record_find(p->pass->policy, p->pass->parent, p->arena);
    const char *former_id = neap_json_str(copied, "/parent");
    if (!p->origin)
        p->origin = seek_origin(p, former_id);
    return p->origin && neap_same(former_id, neap_origin_parent_id(p)) ? inherit(p, copied) : NULL;
}
