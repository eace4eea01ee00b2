/* A policy bound to a cluster: its kinds discovered, and a feed behind each source of its view. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FORMER = 64,
    MAX_FORMER_OF_NAMESPACE = 16, /* whoever may edit a record there must leave room for the others */
};

/* A kind that some parent's record names and the policy no longer owns. It joins the view once it is listed.
 */
typedef struct former_kind {
    const char *id;
    const char *ns; /* of the parent that first named it */
    resolver resolver;
    neap_source source;
    tap tap;
    bool joined;
    struct former_kind *next;
} former_kind;

void neap_revision_id(char out[17], const neap_revision *of)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_puts(&text, of->policy->revision);
    if (neap_json_first(of->params)) {
        neap_json_print(&text, of->params, NEAP_JSON_CANONICAL);
        memcpy(text.data, neap_digest_of(text.data, text.length).hex, 16);
    }
    memcpy(out, text.data, 16);
    out[16] = '\0';
    neap_buf_free(&text);
}

static parent *owner_of(const tap *t, const neap_object *object)
{
    return object ? neap_parent_find(t->revision->service, neap_object_parent(object)) : NULL;
}

/* Gone, or a Pod that has failed. */
static bool is_lost(const tap *t, const neap_object *after)
{
    if (!after || !neap_kind_is(t->source->kind, "", "Pod"))
        return !after;
    neap_arena arena = NEAP_ARENA_INIT;
    bool failed = neap_json_is(neap_object_parse(after, &arena), "/status/phase", "Failed");
    neap_arena_release(&arena);
    return failed;
}

static void object_changed(void *arg, const neap_object *before, const neap_object *after)
{
    tap *t = arg;
    if (t->source->role != NEAP_SOURCE_READ) {
        parent *owner = owner_of(t, before), *heir = owner_of(t, after);
        if (owner)
            neap_parent_wake(owner, is_lost(t, after) ? NEAP_REPAIR : NEAP_CHANGE);
        if (heir && heir != owner)
            neap_parent_wake(heir, NEAP_CHANGE);
    }
    neap_interest_notify(t, before, after);
}

static void open_tap(tap *t, revision *r, neap_source *source, void (*state)(void *))
{
    neap_controller *controller = r->service->controller;
    if (source->kind->namespaced && !source->ns)
        source->ns = controller->options.ns;
    *t = (tap){.revision = r, .source = source};
    const char *selector = source->selector ? neap_selector_text(source->selector) : NULL;
    neap_feed_handler handler = {object_changed, state, t};
    t->feed = neap_feed_open(controller->cache, source->kind, source->ns, selector, &handler);
    source->store = neap_feed_store(t->feed);
}

static size_t declared_count(const revision *r)
{
    return r->taps ? r->policy->owns_count + r->policy->reads_count : 0;
}

static bool is_waived(const revision *r, size_t index)
{
    size_t owns = r->policy->owns_count;
    return index >= owns && r->policy->reads[index - owns].optional && neap_feed_error(r->taps[index].feed);
}

static void check_ready(revision *r)
{
    for (size_t i = 0; i < declared_count(r); i++)
        if (r->taps[i].feed && !neap_feed_synced(r->taps[i].feed) && !is_waived(r, i))
            return;
    r->ready = true;
    neap_log(NEAP_LOG_INFO, "serving", "policy", r->policy->name, "revision", r->id, NULL);
    neap_service_start_afresh(r->service);
    neap_release_find_strays(r);
    neap_controller_kick(r->service->controller);
}

void neap_tap_report(tap *t, const char *policy)
{
    const neap_error *err = neap_feed_error(t->feed);
    neap_code code = err ? err->code : NEAP_OK;
    if (code == t->complaint)
        return;
    t->complaint = code;
    if (err)
        neap_log(NEAP_LOG_ERROR, "cannot watch; retrying", "policy", policy, "error", err->message, NULL);
    else
        neap_log(NEAP_LOG_INFO, "watching again", "policy", policy, "kind", t->source->kind->id, NULL);
}

static void feed_changed(void *arg)
{
    tap *t = arg;
    neap_tap_report(t, t->revision->policy->name);
    if (!t->revision->ready)
        check_ready(t->revision);
}

static void kinds_changed(void *arg)
{
    revision *r = arg;
    neap_error err = NEAP_ERROR_INIT;
    if (!neap_resolver_done(&r->resolver))
        return;
    if (neap_view_declare(&r->view, r->policy, MAX_FORMER, &r->arena, &err) < 0) {
        r->error = neap_arena_strdup(&r->arena, err.message);
        neap_log(NEAP_LOG_ERROR, "cannot serve", "policy", r->policy->name, "error", err.message, NULL);
        return;
    }
    r->taps = NEAP_NEW(&r->arena, tap, r->view.count);
    for (size_t i = 0; i < r->view.count; i++)
        if (i < r->policy->owns_count || r->policy->reads[i - r->policy->owns_count].watch)
            open_tap(&r->taps[i], r, &r->view.sources[i], feed_changed);
    check_ready(r);
}

revision *neap_revision_new(service *s, const neap_revision *from)
{
    revision *r = neap_alloc(sizeof *r);
    const neap_policy *policy = r->policy = neap_policy_retain(from->policy);
    r->service = s;
    r->params = neap_json_copy(&r->arena, from->params);
    r->view.kinds = s->controller->options.kinds;
    r->unavailable = neap_json_object(&r->arena);
    neap_revision_id(r->id, from);

    const char **ids = NEAP_NEW(&r->arena, const char *, policy->owns_count + policy->reads_count + 1);
    r->resolver = (resolver){
        .controller = s->controller, .policy = policy->name, .ids = ids, .changed = kinds_changed, .arg = r};
    for (size_t i = 0; i < policy->owns_count; i++)
        ids[r->resolver.count++] = policy->owns[i];
    for (size_t i = 0; i < policy->reads_count; i++)
        ids[r->resolver.count++] = policy->reads[i].kind;
    neap_resolver_start(&r->resolver);
    return r;
}

void neap_revision_free(revision *r)
{
    neap_resolver_stop(&r->resolver);
    for (size_t i = 0; i < declared_count(r); i++)
        if (r->taps[i].feed)
            neap_feed_close(r->taps[i].feed);
    for (former_kind *former = r->former; former; former = former->next) {
        neap_resolver_stop(&former->resolver);
        if (former->tap.feed)
            neap_feed_close(former->tap.feed);
    }
    neap_policy_free(r->policy);
    neap_arena_release(&r->arena);
    free(r);
}

const char *neap_revision_error(const revision *r)
{
    for (size_t i = 0; i < declared_count(r); i++) {
        const neap_error *err = r->taps[i].feed ? neap_feed_error(r->taps[i].feed) : NULL;
        if (err && !is_waived(r, i))
            return err->message;
    }
    return r->error ? r->error : r->resolver.error;
}

static void set_unavailable(const former_kind *former, const char *reason)
{
    revision *r = former->tap.revision;
    if (neap_json_is(neap_json_get(r->unavailable, former->id), "", reason))
        return;
    neap_json_set_str(&r->arena, r->unavailable, former->id, reason);
    neap_service_wake_all(r->service);
}

static void former_feed_changed(void *arg)
{
    former_kind *former = (former_kind *)((char *)arg - offsetof(former_kind, tap));
    revision *r = former->tap.revision;
    const neap_error *err = neap_feed_error(former->tap.feed);
    if (former->joined)
        return;
    if (neap_feed_synced(former->tap.feed)) {
        former->joined = true;
        r->view.sources[r->view.count++] = former->source;
        neap_service_wake_all(r->service);
    } else if (err) {
        set_unavailable(former, err->message);
    }
}

static void former_kind_changed(void *arg)
{
    former_kind *former = arg;
    revision *r = former->tap.revision;
    if (!neap_resolver_done(&former->resolver)) {
        bool vanished = former->resolver.code == NEAP_ENOTFOUND;
        set_unavailable(former, vanished ? "" : former->resolver.error);
        if (vanished)
            neap_resolver_stop(&former->resolver);
        return;
    }
    former->source = neap_source_of_children(neap_kinds_find(r->view.kinds, former->id), NEAP_SOURCE_FORMER);
    open_tap(&former->tap, r, &former->source, former_feed_changed);
    former_feed_changed(&former->tap);
}

bool neap_revision_watch_former(revision *r, const char *id, const char *ns)
{
    size_t count = 0, of_namespace = 0;
    for (const former_kind *known = r->former; known; known = known->next, count++) {
        if (neap_same(known->id, id))
            return true;
        of_namespace += neap_same(known->ns, ns);
    }
    if (count == MAX_FORMER || of_namespace == MAX_FORMER_OF_NAMESPACE)
        return false;
    former_kind *former = NEAP_NEW(&r->arena, former_kind, 1);
    former->id = neap_arena_strdup(&r->arena, id);
    former->ns = neap_arena_strdup(&r->arena, ns);
    former->tap.revision = r;
    former->resolver = (resolver){.controller = r->service->controller,
                                  .policy = r->policy->name,
                                  .ids = &former->id,
                                  .count = 1,
                                  .changed = former_kind_changed,
                                  .arg = former};
    LL_PREPEND(r->former, former);
    neap_resolver_start(&former->resolver);
    return true;
}

tap *neap_revision_tap(const revision *r, const neap_source *source)
{
    size_t index = (size_t)(source - r->view.sources);
    if (index < declared_count(r))
        return r->taps[index].feed ? &r->taps[index] : NULL;
    former_kind *former = r->former;
    while (former && former->source.store != source->store)
        former = former->next;
    return former ? &former->tap : NULL;
}

tap *neap_revision_tap_for(const revision *r, const neap_kind *kind, const char *ns, const char *name)
{
    for (size_t i = 0; i < r->view.count; i++) {
        const neap_source *source = &r->view.sources[i];
        if (source->kind == kind && source->store && neap_store_get(source->store, ns, name))
            return neap_revision_tap(r, source);
    }
    return NULL;
}
