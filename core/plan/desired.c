/* From an object as a policy returned it to a checked child with its hash. */
#include "planner.h"

#include <string.h>

static void drop_nulls(cJSON *node)
{
    for (cJSON *item = node->child, *next; item; item = next) {
        next = item->next;
        if (cJSON_IsNull(item) && cJSON_IsObject(node))
            neap_json_detach(node, item);
        else
            drop_nulls(item);
    }
}

/* So that a policy may return a copy of something that it read. */
static void drop_server_fields(const neap_kind *kind, cJSON *object)
{
    static const char *const fields[] = {"uid",           "resourceVersion",           "generation",
                                         "selfLink",      "creationTimestamp",         "deletionTimestamp",
                                         "managedFields", "deletionGracePeriodSeconds"};
    cJSON *metadata = neap_json_get(object, "metadata");
    for (size_t i = 0; i < NEAP_COUNT(fields); i++)
        neap_json_remove(metadata, fields[i]);
    if (kind->has_status)
        neap_json_remove(object, "status");
    if (neap_kind_is(kind, "rbac.authorization.k8s.io", "ClusterRole") &&
        neap_json_get(object, "aggregationRule"))
        neap_json_remove(object, "rules");
    neap_bookkeeping_strip(object);
}

/* The server never shows stringData again, so neither drift nor a dropped key could be seen in it. */
static void fold_string_data(neap_arena *arena, cJSON *secret)
{
    cJSON *encoded = neap_json_object(arena);
    NEAP_JSON_EACH (entry, neap_json_remove(secret, "stringData")) {
        size_t length = 0;
        const char *bytes = neap_json_raw(&length, entry, arena);
        neap_buf text = NEAP_BUF_INIT;
        neap_base64_encode(&text, bytes, length);
        neap_json_add(arena, encoded, entry->string, neap_json_string(arena, neap_buf_text(&text)));
        neap_buf_free(&text);
    }
    if (encoded->child)
        neap_json_merge_patch(arena, neap_json_ensure(arena, secret, "/data"), encoded);
}

static neap_digest hash_of(neap_arena *arena, const cJSON *object, const cJSON *ignore)
{
    if (!neap_json_first(ignore) && !neap_json_at(object, "/metadata/ownerReferences"))
        return neap_digest_json(object);
    cJSON *hashed = neap_json_copy(arena, object);
    NEAP_JSON_EACH (pointer, ignore)
        neap_json_remove_at(hashed, pointer->valuestring);
    NEAP_JSON_EACH (reference, neap_json_at(hashed, "/metadata/ownerReferences"))
        neap_json_remove(reference, "uid");
    return neap_digest_json(hashed);
}

static void read_directives(child *out, const neap_kind *kind, const cJSON *directives)
{
    const char *prune = neap_json_str(directives, "/prune");
    out->keep = prune ? neap_same(prune, "keep") : neap_kept_by_default(kind);
    out->update = neap_json_is(directives, "/update", "manual") ? UPDATE_MANUAL
                  : neap_json_is(directives, "/update", "once") ? UPDATE_ONCE
                                                                : UPDATE_APPLY;
    out->adopt = neap_json_true(directives, "/adopt");
    out->orphan = neap_json_true(directives, "/orphan");
    out->repair = neap_json_true(directives, "/repair");
    out->protect = neap_json_str(directives, "/protect");
    out->recreate = neap_json_get(directives, "recreate");
    out->ignore = neap_json_get(directives, "ignore");
    out->ready = neap_json_get(directives, "ready");
}

/* NULL, with an error, unless the object is of an owned kind. */
static const neap_source *find_source(const planner *p, const cJSON *object, neap_error *err)
{
    const char *api_version = neap_json_str(object, "/apiVersion"), *name = neap_json_str(object, "/kind");
    if (!api_version || !name) {
        neap_fail(err, NEAP_EINVALID, "an object has no %s", name ? "apiVersion" : "kind");
        return NULL;
    }
    const char *id = neap_arena_printf(p->arena, "%s/%s", api_version, name);
    const neap_kind *kind = NULL;
    if (neap_kinds_require(&kind, p->pass->view->kinds, id, err) < 0) {
        neap_fail(err, NEAP_EINVALID, "%s; %s", err->message,
                  neap_json_get(object, "items") ? "return the items of a list, not the list"
                                                 : "the kind of every child must be in `owns`");
        return NULL;
    }
    const neap_source *source = neap_view_source(p->pass->view, kind, NEAP_SOURCE_OWNED);
    if (!source)
        neap_fail(err, NEAP_EINVALID, "it returned a %s, but \"%s\" is not in `owns`", name, id);
    return source;
}

static int place(const planner *p, const neap_source *source, cJSON *object, neap_error *err)
{
    cJSON *metadata = neap_json_get(object, "metadata");
    const char *ns = neap_json_str(metadata, "/namespace");
    if (!source->kind->namespaced) {
        neap_json_remove(metadata, "namespace");
        return NEAP_OK;
    }
    if (!ns || !*ns) {
        ns = p->ns;
        if (!*ns)
            return neap_fail(err, NEAP_EINVALID, "metadata.namespace is needed, since the parent has none");
        neap_json_set_str(p->arena, metadata, "namespace", ns);
    }
    if (source->ns && !neap_same(ns, source->ns))
        return neap_fail(err, NEAP_EINVALID, "it is in namespace %s, and this controller serves only %s", ns,
                         source->ns);
    return NEAP_OK;
}

static int normalise(const planner *p, const neap_source *source, cJSON *object, neap_error *err)
{
    const neap_kind *kind = source->kind;
    drop_nulls(object);
    drop_server_fields(kind, object);
    if (neap_schema_conform(object, kind->schema, p->pass->view->offline, err) < 0 ||
        place(p, source, object, err) < 0 || neap_kind_check_metadata(kind, object, err) < 0)
        return err->code;
    if (neap_kind_is(kind, "", "Secret"))
        fold_string_data(p->arena, object);
    return NEAP_OK;
}

int neap_desired_add(slot **out, planner *p, size_t component, cJSON *object, neap_error *err)
{
    const neap_source *source = find_source(p, object, err);
    if (!source)
        return NEAP_EINVALID;
    const neap_kind *kind = source->kind;
    const char *name = neap_json_str(object, "/metadata/name");
    if (!name)
        return neap_fail(err, NEAP_EINVALID, "a %s has no metadata.name%s", kind->name,
                         neap_json_at(object, "/metadata/generateName") ? " (generateName cannot be used)"
                                                                        : "");

    child *desired = NEAP_NEW(p->arena, child, 1);
    *desired = (child){.object = object, .component = component};
    read_directives(desired, kind, neap_json_remove(object, "neap"));
    if (normalise(p, source, object, err) < 0)
        return neap_fail(err, NEAP_EINVALID, "%s %s: %s", kind->name, name, err->message);
    desired->hash = hash_of(p->arena, object, desired->ignore);

    slot *at = neap_slot_ensure(p, kind, neap_json_str(object, "/metadata/namespace"), name);
    *out = NULL;
    if (at->desired && neap_same(at->desired->hash.hex, desired->hash.hex))
        return NEAP_OK; /* an extension may add what a later release of its base has too */
    if (at->desired)
        return neap_fail(err, NEAP_EINVALID, "%s was already returned by component %s, with other content",
                         neap_planner_describe(p, at), p->plan->components[at->desired->component].name);
    at->desired = desired;
    *out = at;
    return NEAP_OK;
}
