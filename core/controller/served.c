/* One policy being served: the watch on its parents, and its revisions. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

void neap_service_wake_all(service *s)
{
    if (!s->synced)
        return;
    neap_rollout_survey(s);
    for (parent *p = s->parents; p; p = p->hh.next)
        neap_parent_wake(p, NEAP_BULK);
}

void neap_service_start_afresh(service *s)
{
    for (parent *p = s->parents; p; p = p->hh.next)
        p->cooling_until = 0;
    neap_service_wake_all(s);
}

static cJSON *without_status(const neap_object *object, neap_arena *arena)
{
    cJSON *parsed = neap_object_parse(object, arena);
    neap_json_remove(parsed, "status");
    neap_json_remove_at(parsed, "/metadata/resourceVersion");
    neap_json_remove_at(parsed, "/metadata/managedFields");
    return parsed;
}

/* An edit may be the cure for a runaway. A status that another controller keeps writing is none. */
static void end_cooling_if_edited(parent *p, const neap_object *before, const neap_object *after)
{
    if (p->cooling_until <= neap_loop_now(p->service->controller->loop))
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    if (!before || !after || !neap_json_equal(without_status(before, &arena), without_status(after, &arena)))
        p->cooling_until = 0;
    neap_arena_release(&arena);
}

static void parent_changed(void *arg, const neap_object *before, const neap_object *after)
{
    const neap_object *object = after ? after : before;
    parent *p = neap_parent_ensure(arg, neap_object_namespace(object), neap_object_name(object));
    end_cooling_if_edited(p, before, after);
    if (after && p->job)
        return; /* whether this is the echo of the job's own write is known when the job ends */
    if (after && before && !p->blocked_ms && neap_same(p->seen, neap_object_version(after))) {
        neap_expect_sweep(p);
        return;
    }
    neap_parent_wake(p, before ? NEAP_CHANGE : NEAP_BULK);
}

static void feed_changed(void *arg)
{
    service *s = arg;
    neap_tap_report(&s->tap, s->name);
    if (s->synced || !neap_feed_synced(s->tap.feed))
        return;
    s->synced = true;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_objects all = neap_store_select(s->source.store, NULL, NULL, &arena);
    for (size_t i = 0; i < all.count; i++)
        neap_parent_ensure(s, neap_object_namespace(all.items[i]), neap_object_name(all.items[i]));
    neap_arena_release(&arena);
    neap_service_wake_all(s);
    if (neap_service_current(s))
        neap_release_find_strays(neap_service_current(s));
}

static void kind_changed(void *arg)
{
    service *s = arg;
    if (!neap_resolver_done(&s->resolver))
        return;
    const neap_controller_options *options = &s->controller->options;
    s->source.kind = neap_kinds_find(options->kinds, s->kind_id);
    s->source.ns = s->source.kind->namespaced ? options->ns : NULL;

    const char *own = s->own_selector ? s->own_selector : "",
               *shard = options->selector ? options->selector : "";
    const char *selector = neap_arena_printf(&s->arena, "%s%s%s", own, *own && *shard ? "," : "", shard);
    neap_feed_handler handler = {parent_changed, feed_changed, s};
    s->tap.source = &s->source;
    s->tap.feed = neap_feed_open(s->controller->cache, s->source.kind, s->source.ns,
                                 *selector ? selector : NULL, &handler);
    s->source.store = neap_feed_store(s->tap.feed);
    feed_changed(s);
}

service *neap_service_new(neap_controller *controller, const neap_policy *policy)
{
    service *s = neap_alloc(sizeof *s);
    s->controller = controller;
    s->name = neap_arena_strdup(&s->arena, policy->name);
    s->kind_id = neap_arena_strdup(&s->arena, policy->parent_kind);
    s->own_selector = neap_arena_strdup(&s->arena, policy->parent_selector);
    s->resolver = (resolver){.controller = controller,
                             .policy = s->name,
                             .ids = &s->kind_id,
                             .count = 1,
                             .changed = kind_changed,
                             .arg = s};
    neap_resolver_start(&s->resolver);
    return s;
}

void neap_service_free(service *s)
{
    s->rollout.staged = false;
    while (s->parents)
        neap_parent_free(s->parents);
    while (s->revisions) {
        revision *r = s->revisions;
        s->revisions = r->next;
        neap_revision_free(r);
    }
    neap_resolver_stop(&s->resolver);
    if (s->tap.feed)
        neap_feed_close(s->tap.feed);
    free(s->rollout.selector);
    neap_arena_release(&s->arena);
    free(s);
}

bool neap_service_fits(const service *s, const neap_policy *policy)
{
    return neap_same(s->kind_id, policy->parent_kind) && neap_same(s->own_selector, policy->parent_selector);
}

void neap_service_set_revisions(service *s, const neap_revision *revisions, size_t count)
{
    for (revision *r = s->revisions; r; r = r->next)
        r->wanted = false;
    for (size_t i = count; i-- > 0;) {
        if (!neap_same(revisions[i].policy->parent_kind, s->kind_id))
            continue;
        char id[17];
        neap_revision_id(id, &revisions[i]);
        revision *r = s->revisions;
        while (r && strcmp(r->id, id) != 0)
            r = r->next;
        if (r)
            LL_DELETE(s->revisions, r);
        else
            r = neap_revision_new(s, &revisions[i]);
        r->wanted = true;
        LL_PREPEND(s->revisions, r);
    }
}

revision *neap_service_current(const service *s)
{
    revision *r = s->revisions;
    while (r && !r->ready)
        r = r->next;
    return r;
}

void neap_service_reap(service *s)
{
    const revision *current = neap_service_current(s);
    for (revision **link = &s->revisions; *link;) {
        revision *r = *link;
        if (r->wanted || r->users || r == current) {
            link = &r->next;
            continue;
        }
        *link = r->next;
        for (parent *p = s->parents; p; p = p->hh.next)
            neap_interest_clear(p, r);
        neap_revision_free(r);
    }
}

const char *neap_service_error(const service *s)
{
    const neap_error *watch = s->tap.feed ? neap_feed_error(s->tap.feed) : NULL;
    if (s->resolver.error)
        return s->resolver.error;
    return watch ? watch->message : neap_revision_error(s->revisions);
}
