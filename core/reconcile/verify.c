#include "verify.h"

#include "kube/api/refusal.h"

#include <neap/format.h>
#include <neap/json_members.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

#define METADATA_ONLY "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," NEAP_TYPE_JSON

enum {
    LONGEST_NAMESPACE = 63
};

typedef struct query {
    const neap_source *source;
    const char *ns, *name;
    const neap_selector *selector;
    void (*failed)(neap_work *w);
    const char *path;
} query;

static neap_objects cached(const query *q, neap_arena *arena)
{
    const neap_store *store = q->source->store;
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

static void compare(neap_work *w, const query *q, const cJSON *list, neap_arena *arena)
{
    const cJSON *items = neap_json_get(list, "items");
    const neap_object **listed = NEAP_NEW(arena, const neap_object *, neap_json_count(items) + 1);
    size_t count = 0;
    NEAP_JSON_EACH (item, items) {
        const char *ns = neap_json_str(item, "/metadata/namespace"),
                   *name = neap_json_str(item, "/metadata/name");
        if (!name)
            continue;
        neap_work_expect(
            w, (neap_expectation){q->source, ns, name, neap_json_str(item, "/metadata/resourceVersion")});
        listed[count++] = neap_store_get(q->source->store, ns, name);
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
            neap_work_expect(w, (neap_expectation){q->source, neap_object_namespace(object),
                                                   neap_object_name(object), version, true});
    }
}

static void listed(neap_work *w, const neap_reply *reply, const void *about)
{
    const query *q = about;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_error err = NEAP_ERROR_INIT;
    const char *plural = q->source->kind->plural;
    const cJSON *list =
        neap_reply_check(reply, "list", plural, &err) == NEAP_OK ? neap_reply_parse(reply, &arena) : NULL;
    if (neap_json_str(list, "/metadata/resourceVersion")) {
        compare(w, q, list, &arena);
    } else {
        if (!err.code)
            neap_fail(&err, NEAP_ERROR, "cannot list %s: the reply is not a list", plural);
        if (q->failed)
            q->failed(w);
        w->transient = true;
        neap_work_fail(w, "ReadFailed", err.message);
    }
    neap_arena_release(&arena);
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
    const neap_source *source = q->source;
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

static void ask(neap_work *w, neap_members *asked, query wanted)
{
    const neap_source *source = wanted.source;
    if (!w->of.host->follows(w->of.arg, source))
        return;
    if (source->ns && wanted.ns && *wanted.ns && !neap_same(source->ns, wanted.ns))
        return;
    wanted.ns = !source->kind->namespaced ? NULL : source->ns ? source->ns : wanted.ns;
    if (!could_be_namespace(wanted.ns))
        return;
    neap_arena *arena = &w->plan_arena;
    wanted.path = path_of(&wanted, arena);
    const char *key = neap_arena_printf(arena, "%p%s", (const void *)source, wanted.path);
    if (neap_members_find(asked, key))
        return;
    neap_members_note(asked, neap_json_add(arena, (cJSON *)asked->object, key, neap_json_null(arena)));
    query *q = NEAP_NEW(arena, query, 1);
    *q = wanted;
    neap_calls_send(&w->calls, (neap_request){.method = "GET", .path = q->path, .accept = METADATA_ONLY},
                    listed, q);
}

void neap_verify(neap_work *w, void (*failed)(neap_work *w))
{
    const neap_view *view = w->view;
    const neap_selector *ours = NULL;
    neap_selector_parse(&ours, neap_arena_printf(&w->plan_arena, NEAP_LABEL_PARENT "=%s", w->plan->parent_id),
                        &w->plan_arena, NULL);
    neap_members asked = {.object = neap_json_object(&w->plan_arena)};
    for (size_t i = 0; i < view->count; i++)
        if (view->sources[i].role != NEAP_SOURCE_READ)
            ask(w, &asked, (query){&view->sources[i], w->plan->spread ? NULL : w->of.ns, NULL, ours, failed});
    for (const neap_read *read = w->plan->reads; read; read = read->next)
        ask(w, &asked, (query){read->source, read->ns, read->name, read->selector, failed});
    neap_members_free(&asked);
}
