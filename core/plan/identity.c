/*
 * Which objects are a parent's. An identity is made of names and no uid, so it survives a restore; it
 * includes the child's own kind and name, so a copy of the metadata on another object proves nothing.
 */
#include "planner.h"

#include <string.h>

void neap_parent_id(char out[33], const char *policy, const neap_kind *kind, const char *ns, const char *name)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_printf(&text, "%s:%s/%s/%s/%s", policy, kind->group, kind->name, ns ? ns : "", name);
    neap_digest digest = neap_digest_of(text.data, text.length);
    neap_buf_free(&text);
    memcpy(out, digest.hex, 32);
    out[32] = '\0';
}

const char *neap_label(const cJSON *object, const char *key)
{
    return neap_json_str(neap_json_get(neap_json_at(object, "/metadata/labels"), key), "");
}

const char *neap_annotation(const cJSON *object, const char *key)
{
    return neap_json_str(neap_json_get(neap_json_at(object, "/metadata/annotations"), key), "");
}

const char *neap_identity_of(const planner *p, const slot *at)
{
    return neap_arena_printf(p->arena, "%s:%s", p->identity, at->key);
}

bool neap_names_parent(const planner *p, const cJSON *reference)
{
    const neap_kind *kind = p->plan->parent_kind;
    const char *api_version = neap_json_str(reference, "/apiVersion");
    if (!api_version || !neap_json_is(reference, "/kind", kind->name) ||
        !neap_json_is(reference, "/name", p->name))
        return false;
    const char *slash = strchr(api_version, '/');
    size_t length = slash ? (size_t)(slash - api_version) : 0;
    return strlen(kind->group) == length && strncmp(api_version, kind->group, length) == 0;
}

bool neap_refers_to_parent(const planner *p, const cJSON *live)
{
    NEAP_JSON_EACH (reference, neap_json_at(live, "/metadata/ownerReferences"))
        if (p->uid && neap_json_is(reference, "/uid", p->uid))
            return true;
    return false;
}

static const cJSON *other_controller(const planner *p, const cJSON *live)
{
    NEAP_JSON_EACH (reference, neap_json_at(live, "/metadata/ownerReferences"))
        if (neap_json_true(reference, "/controller") && !neap_names_parent(p, reference))
            return reference;
    return NULL;
}

bool neap_has_other_controller(const planner *p, const cJSON *live)
{
    return other_controller(p, live) != NULL;
}

bool neap_is_ours(const planner *p, const slot *at, const cJSON *live)
{
    if (other_controller(p, live))
        return false;
    const char *identity = neap_annotation(live, NEAP_ANNOTATION_IDENTITY);
    if (identity)
        return neap_same(identity, neap_identity_of(p, at));
    /* Someone removed the annotation, but the server remembers that we applied the object. */
    bool marked =
        neap_same(neap_label(live, NEAP_LABEL_PARENT), p->plan->parent_id) || neap_refers_to_parent(p, live);
    return marked && neap_fields_of(live, p->manager, "Apply", NULL);
}

const char *neap_other_owner(const planner *p, const slot *at, const cJSON *live)
{
    const cJSON *controller = other_controller(p, live);
    if (controller) {
        const char *kind = neap_json_str(controller, "/kind"), *name = neap_json_str(controller, "/name");
        return neap_arena_printf(p->arena, "%s %s", kind ? kind : "?", name ? name : "?");
    }
    const char *identity = neap_annotation(live, NEAP_ANNOTATION_IDENTITY);
    size_t length = identity ? strlen(identity) : 0, own = strlen(at->key);
    if (length <= own || !neap_same(identity + length - own, at->key))
        return NULL;
    return neap_arena_printf(p->arena, "%.*s (by its annotation " NEAP_ANNOTATION_IDENTITY ")",
                             (int)(length - own - 1), identity);
}

bool neap_may_refer(const planner *p, const slot *at)
{
    return !p->plan->parent_kind->namespaced || neap_same(at->ns, p->ns);
}

cJSON *neap_owner_reference(const planner *p)
{
    neap_arena *arena = p->arena;
    cJSON *reference = neap_json_object(arena);
    neap_json_set_str(arena, reference, "apiVersion", p->plan->parent_kind->api_version);
    neap_json_set_str(arena, reference, "kind", p->plan->parent_kind->name);
    neap_json_set_str(arena, reference, "name", p->name);
    neap_json_set_str(arena, reference, "uid", p->uid);
    neap_json_set(arena, reference, "controller", neap_json_bool(arena, true));
    neap_json_set(arena, reference, "blockOwnerDeletion", neap_json_bool(arena, true));
    return reference;
}

bool neap_kept_by_default(const neap_kind *kind)
{
    return neap_kind_is(kind, "", "PersistentVolumeClaim") || neap_kind_is(kind, "", "Namespace");
}

bool neap_is_kept(const slot *at)
{
    const char *prune = neap_annotation(at->live, NEAP_ANNOTATION_PRUNE);
    return prune ? !neap_same(prune, "delete") : neap_kept_by_default(at->kind);
}
