/*
 * Fresh reads before a destructive step. Only names and versions are asked for: where they differ from the
 * cache, the next pass waits until the cache has caught up.
 */
#include "job.h"

#include <neap/json_members.h>

#include <stdlib.h>
#include <string.h>

#define METADATA_ONLY "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," NEAP_TYPE_JSON

enum {
    LONGEST_NAMESPACE = 63
};

typedef struct query {
    tap *tap;
    const char *ns, *name;
    const neap_selector *selector;
    const char *path;
} query;

static neap_objects cached(const query *q, neap_arena *arena)
{
    const neap_store *store = q->tap->source->store;
    if (!q->name)
        return neap_store_select(store, q->ns, q->selector, arena);
    neap_objects one = {NEAP_NEW(arena, const neap_object *, 1), 0};
    one.items[0] = neap_store_get(store, q->ns, q->name);
    one.count = one.items[0] != NULL;
    return one;
}

static int by_address(const void *a, const void *b)
{
    uintptr_t x = (uintptr_t) * (const void *const *)a, y = (uintptr_t) * (const void *const *)b;
    return (x > y) - (x < y);
}

static void compare(job *j, const query *q, const cJSON *list, neap_arena *arena)
{
    const cJSON *items = neap_json_get(list, "items");
    const neap_object **listed = NEAP_NEW(arena, const neap_object *, neap_json_count(items) + 1);
    size_t count = 0;
    NEAP_JSON_EACH (item, items) {
        const char *ns = neap_json_str(item, "/metadata/namespace"),
                   *name = neap_json_str(item, "/metadata/name");
        if (!name)
            continue;
        neap_expect_version(j->parent, q->tap, ns, name, neap_json_str(item, "/metadata/resourceVersion"));
        listed[count++] = neap_store_get(q->tap->source->store, ns, name);
    }
    qsort((void *)listed, count, sizeof *listed, by_address);

    const char *as_of = neap_json_str(list, "/metadata/resourceVersion");
    neap_objects known = cached(q, arena);
    for (size_t i = 0; i < known.count; i++) {
        const neap_object *object = known.items[i];
        const char *version = neap_object_version(object);
        bool newer = neap_version_at_least(version, as_of) && !neap_same(version, as_of);
        if (!newer &&
            !bsearch((const void *)&object, (const void *)listed, count, sizeof *listed, by_address))
            neap_expect_change(j->parent, q->tap, neap_object_namespace(object), neap_object_name(object),
                               version);
    }
}

static void listed(job *j, const neap_reply *reply, const void *about)
{
    const query *q = about;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_error err = NEAP_ERROR_INIT;
    const char *plural = q->tap->source->kind->plural;
    const cJSON *list =
        neap_reply_check(reply, "list", plural, &err) == NEAP_OK ? neap_job_parse(reply, &arena) : NULL;
    if (neap_json_str(list, "/metadata/resourceVersion")) {
        compare(j, q, list, &arena);
    } else {
        if (!err.code)
            neap_fail(&err, NEAP_ERROR, "cannot list %s: the reply is not a list", plural);
        j->armed = 0;
        j->transient = true;
        neap_job_fail(j, "ReadFailed", err.message);
    }
    neap_arena_release(&arena);
    if (!j->errands)
        j->resume(j);
}

static const char *selector_of_name(const char *name, neap_arena *arena)
{
    neap_buf selector = NEAP_BUF_INIT;
    neap_buf_puts(&selector, "metadata.name=");
    for (; *name; name++) {
        if (strchr("\\,=", *name))
            neap_buf_putc(&selector, '\\');
        neap_buf_putc(&selector, *name);
    }
    return neap_buf_finish(&selector, arena);
}

/* A policy may read by any text at all. The server refuses to list by one that no namespace could have. */
static bool could_be_namespace(const char *ns)
{
    return !ns ||
           (strlen(ns) <= LONGEST_NAMESPACE && !ns[strspn(ns, "abcdefghijklmnopqrstuvwxyz0123456789-")]);
}

static const char *path_of(const query *q, neap_arena *arena)
{
    const neap_source *source = q->tap->source;
    const char *wide = neap_selector_text(source->selector), *narrow = neap_selector_text(q->selector);
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, source->kind, q->ns, NULL);
    neap_buf_puts(&path, "?labelSelector=");
    neap_buf_url(&path, neap_arena_printf(arena, "%s%s%s", wide, *wide && *narrow ? "," : "", narrow));
    if (q->name) {
        neap_buf_puts(&path, "&fieldSelector=");
        neap_buf_url(&path, selector_of_name(q->name, arena));
    }
    return neap_buf_finish(&path, arena);
}

static void ask(job *j, neap_members *asked, query wanted)
{
    if (!wanted.tap || !neap_feed_synced(wanted.tap->feed))
        return;
    const neap_source *source = wanted.tap->source;
    if (source->ns && wanted.ns && *wanted.ns && !neap_same(source->ns, wanted.ns))
        return;
    wanted.ns = !source->kind->namespaced ? NULL : source->ns ? source->ns : wanted.ns;
    if (!could_be_namespace(wanted.ns))
        return;
    neap_arena *arena = &j->plan_arena;
    wanted.path = path_of(&wanted, arena);
    const char *key = neap_arena_printf(arena, "%p%s", (void *)wanted.tap, wanted.path);
    if (neap_members_find(asked, key))
        return;
    neap_members_note(asked, neap_json_add(arena, (cJSON *)asked->object, key, neap_json_null(arena)));
    query *q = NEAP_NEW(arena, query, 1);
    *q = wanted;
    neap_job_send(j, &(neap_request){.method = "GET", .path = q->path, .accept = METADATA_ONLY}, listed, q);
}

void neap_verify(job *j, void (*then)(job *j))
{
    const neap_view *view = &j->revision->view;
    const neap_selector *ours = NULL;
    neap_selector_parse(&ours, neap_arena_printf(&j->plan_arena, NEAP_LABEL_PARENT "=%s", j->parent->id),
                        &j->plan_arena, NULL);
    neap_members asked = {.object = neap_json_object(&j->plan_arena)};
    for (size_t i = 0; i < view->count; i++)
        if (view->sources[i].role != NEAP_SOURCE_READ)
            ask(j, &asked,
                (query){neap_revision_tap(j->revision, &view->sources[i]),
                        j->plan->spread ? NULL : j->parent->ns, NULL, ours});
    for (const neap_read *read = j->plan->reads; read; read = read->next)
        ask(j, &asked,
            (query){neap_revision_tap(j->revision, read->source), read->ns, read->name, read->selector});
    neap_members_free(&asked);
    j->resume = then;
    if (!j->errands)
        then(j);
}
