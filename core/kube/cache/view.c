#include "excerpt.h"

#include <neap/text.h>
#include <neap/view.h>

#include <stdlib.h>
#include <string.h>

static bool visible(const neap_source *source)
{
    return source->role != NEAP_SOURCE_FORMER;
}

/* The declared kind that `id` was most likely meant to be: a misspelling, or the kind without its version. */
static const char *suggest_kind(const neap_view *view, const char *id)
{
    const char *slash = strrchr(id, '/');
    const char **ids = neap_alloc((view->count + 1) * sizeof *ids);
    const char *same_name = NULL;
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++) {
        const neap_kind *kind = view->sources[i].kind;
        if (!visible(&view->sources[i]))
            continue;
        ids[count++] = kind->id;
        if (neap_same(kind->name, slash ? slash + 1 : id))
            same_name = kind->id;
    }
    bool exists = view->kinds && neap_kinds_find(view->kinds, id);
    const char *meant = same_name || exists ? same_name : neap_suggest(id, ids, count);
    free(ids);
    return meant;
}

/* There are no children of a kind that does not exist yet. Any other empty answer could mislead. */
static bool would_mislead(const neap_source *source)
{
    return source->error && (source->role == NEAP_SOURCE_READ || source->error->code != NEAP_ENOTFOUND);
}

int neap_view_kind(const neap_kind **out, const neap_view *view, const char *id, neap_error *err)
{
    *out = NULL;
    for (const neap_source *source = view->sources; source < view->sources + view->count; source++)
        if (visible(source) && would_mislead(source) && neap_same(source->kind->id, id))
            return neap_fail(err, NEAP_EINVALID, "%s", source->error->message);
    for (size_t i = 0; i < view->count; i++) {
        *out = view->sources[i].kind;
        if (visible(&view->sources[i]) && neap_same((*out)->id, id))
            return NEAP_OK;
    }
    *out = NULL;
    const char *meant = suggest_kind(view, id);
    if (meant)
        return neap_fail(err, NEAP_EINVALID, "the kind \"%s\" is not declared; did you mean \"%s\"?", id,
                         meant);
    return neap_fail(err, NEAP_EINVALID, "the kind \"%s\" is not declared: add it to `owns` or `reads`", id);
}

const neap_source *neap_view_source(const neap_view *view, const neap_kind *kind, neap_source_role role)
{
    for (size_t i = 0; i < view->count; i++)
        if (view->sources[i].kind == kind && view->sources[i].role == role)
            return &view->sources[i];
    return NULL;
}

/* The one namespace that a source is limited to, or NULL. */
static const char *limit_of(const neap_source *source)
{
    return source->kind->namespaced && source->ns && *source->ns ? source->ns : NULL;
}

/* Whether `source` may hold some objects of `ns`, or of any namespace if that is NULL. */
static bool overlaps(const neap_source *source, const neap_kind *kind, const char *ns)
{
    if (!visible(source) || source->kind != kind || !source->store)
        return false;
    return !ns || !limit_of(source) || neap_same(source->ns, ns);
}

/* A READ source that holds all of them, and so makes every other one needless. */
static const neap_source *covering_source(const neap_view *view, const neap_kind *kind, const char *ns)
{
    for (size_t i = 0; i < view->count; i++) {
        const neap_source *source = &view->sources[i];
        if (source->role == NEAP_SOURCE_READ && overlaps(source, kind, ns) && !source->selector &&
            (ns || !limit_of(source)))
            return source;
    }
    return NULL;
}

static int refuse(const neap_view *view, const neap_kind *kind, const char *ns, neap_error *err)
{
    for (size_t i = 0; i < view->count; i++)
        if (overlaps(&view->sources[i], kind, NULL))
            return neap_fail(err, NEAP_EINVALID, "%s is watched in the namespace \"%s\", not in \"%s\"",
                             kind->id, view->sources[i].ns, ns);
    if (neap_view_source(view, kind, NEAP_SOURCE_READ))
        return neap_fail(err, NEAP_EINVALID, "%s is declared with `watch = false`: read it with ctx:fetch",
                         kind->id);
    return neap_fail(err, NEAP_EINVALID, "the kind \"%s\" is not declared: add it to `owns` or `reads`",
                     kind->id);
}

static void log_read(neap_reader *reader, const neap_read *read)
{
    enum {
        RECENT = 16 /* repeats are worth dropping, but not at a quadratic cost */
    };
    const char *selector = neap_selector_text(read->selector);
    const neap_read *seen = reader->reads;
    for (int i = 0; seen && i < RECENT; i++, seen = seen->next)
        if (seen->source == read->source && neap_same(seen->ns, read->ns) &&
            neap_same(seen->name, read->name) && neap_same(neap_selector_text(seen->selector), selector))
            return;
    neap_read *entry = NEAP_NEW(reader->arena, neap_read, 1);
    entry->source = read->source;
    entry->ns = neap_arena_strdup(reader->arena, read->ns);
    entry->name = neap_arena_strdup(reader->arena, read->name);
    neap_selector_parse(&entry->selector, selector, reader->arena, NULL);
    entry->next = reader->reads;
    reader->reads = entry;
}

static neap_objects read_source(neap_reader *reader, const neap_read *read)
{
    const neap_source *source = read->source;
    neap_objects found = {0};
    log_read(reader, read);
    if (read->name) {
        found.items = NEAP_NEW(reader->arena, const neap_object *, 1);
        found.items[0] = neap_store_get(source->store, read->ns, read->name);
        found.count = found.items[0] ? 1 : 0;
    } else {
        found = neap_store_select(source->store, read->ns, read->selector, reader->arena);
    }
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++)
        if (neap_object_matches(found.items[i], source->selector))
            found.items[kept++] = found.items[i];
    found.count = kept;
    return found;
}

static int compare(const neap_object *a, const neap_object *b)
{
    int order = strcmp(neap_object_namespace(a), neap_object_namespace(b));
    return order != 0 ? order : strcmp(neap_object_name(a), neap_object_name(b));
}

/* The union of two results. Watches lag independently, so the newer copy of an object wins. */
static neap_objects merge(neap_objects a, neap_objects b, neap_arena *arena)
{
    if (a.count == 0 || b.count == 0)
        return a.count ? a : b;
    neap_objects all = {.items = NEAP_NEW(arena, const neap_object *, a.count + b.count)};
    size_t i = 0;
    size_t j = 0;
    while (i < a.count && j < b.count) {
        const neap_object *left = a.items[i];
        const neap_object *right = b.items[j];
        int order = compare(left, right);
        bool newer =
            order == 0 && neap_version_at_least(neap_object_version(left), neap_object_version(right));
        all.items[all.count++] = order < 0 || newer ? left : right;
        i += order <= 0;
        j += order >= 0;
    }
    while (i < a.count)
        all.items[all.count++] = a.items[i++];
    while (j < b.count)
        all.items[all.count++] = b.items[j++];
    return all;
}

static int read_sources(neap_objects *out, neap_reader *reader, const neap_kind *kind, neap_read read,
                        neap_error *err)
{
    const neap_view *view = reader->view;
    const char *ns = kind->namespaced && read.ns && *read.ns ? read.ns : NULL;
    const neap_source *only = covering_source(view, kind, ns);
    *out = (neap_objects){0};
    for (size_t i = 0; i < view->count; i++) {
        const neap_source *source = &view->sources[i];
        if (only ? source != only : !overlaps(source, kind, ns))
            continue;
        read.source = source;
        read.ns = ns ? ns : limit_of(source);
        *out = merge(*out, read_source(reader, &read), reader->arena);
    }
    return read.source ? NEAP_OK : refuse(view, kind, ns, err);
}

int neap_reader_get(cJSON **out, neap_reader *reader, const neap_kind *kind, const char *ns, const char *name,
                    neap_error *err)
{
    *out = NULL;
    if (kind->namespaced && (!ns || !*ns))
        return neap_fail(err, NEAP_EINVALID, "%s is namespaced: say in which namespace \"%s\" is", kind->id,
                         name);
    neap_objects found;
    int rc = read_sources(&found, reader, kind, (neap_read){.ns = ns, .name = name}, err);
    if (found.count > 0)
        *out = neap_object_parse(found.items[0], reader->arena);
    return rc;
}

int neap_reader_select(neap_objects *out, neap_reader *reader, const neap_kind *kind, const char *ns,
                       const neap_selector *selector, neap_error *err)
{
    return read_sources(out, reader, kind, (neap_read){.ns = ns, .selector = selector}, err);
}

int neap_reader_list(cJSON **out, neap_reader *reader, const neap_kind *kind, const char *ns,
                     const neap_selector *selector, neap_error *err)
{
    neap_objects found;
    int rc = neap_reader_select(&found, reader, kind, ns, selector, err);
    *out = rc < 0 ? NULL : neap_json_array(reader->arena);
    for (size_t i = 0; i < found.count; i++)
        neap_json_push(*out, neap_object_parse(found.items[i], reader->arena));
    return rc;
}
