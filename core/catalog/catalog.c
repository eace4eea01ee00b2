/* Following the Policy objects and their stored revisions, and handing them to the controller. */
#include "catalog.h"

#include "history.h"
#include "script/policy/versions.h"
#include "status.h"

#include <neap/format.h>
#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* No parent matches it. */
#define NOBODY NEAP_KEY_PREFIX "held,!" NEAP_KEY_PREFIX "held"

enum {
    BEAT_MS = 1000, /* also the least time between two writes of a status */
    FINALIZERS_SHOWN = 50,
};

static void announce_finalizers(const entry *e, neap_log_level level)
{
    neap_policy_state state;
    if (!neap_controller_state(&state, e->catalog->controller, e->name) || !state.finalizers)
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_buf names = NEAP_BUF_INIT;
    NEAP_JSON_EACH (name, neap_controller_parents(e->catalog->controller, e->name, NEAP_PARENTS_FINALIZED,
                                                  FINALIZERS_SHOWN, &arena))
        neap_buf_printf(&names, "%s%s", names.length ? " " : "", name->valuestring);
    if (state.finalizers > FINALIZERS_SHOWN)
        neap_buf_printf(&names, " and %zu more", state.finalizers - FINALIZERS_SHOWN);
    neap_log(level, "these parents keep a finalizer: their deletion waits until it is served or removed",
             "policy", e->name, "finalizer", neap_arena_printf(&arena, NEAP_FINALIZER_PREFIX "%s", e->name),
             "parents", neap_buf_finish(&names, &arena), NULL);
    neap_arena_release(&arena);
}

static void free_entry(entry *e)
{
    LL_DELETE(e->catalog->entries, e);
    neap_writer_reset(&e->history_writer);
    neap_writer_reset(&e->status_writer);
    neap_policy_version_free(e->draft.version);
    for (policy_version *next; e->history; e->history = next) {
        next = e->history->next;
        neap_policy_version_free(e->history);
    }
    neap_arena_release(&e->seen_arena);
    neap_arena_release(&e->arena);
    free(e);
}

static void tell_parents(const entry *e)
{
    neap_buf message = NEAP_BUF_INIT;
    neap_buf_printf(&message,
                    "nothing serves this parent, since the Policy %s is gone. Apply that Policy again; or, "
                    "to let a deletion finish without teardown, remove the finalizer " NEAP_FINALIZER_PREFIX
                    "%s",
                    e->name, e->name);
    neap_controller_withdraw(e->catalog->controller, e->name, message.data);
    neap_buf_free(&message);
}

static void retire(entry *e, bool replaced)
{
    neap_log(NEAP_LOG_INFO, "the Policy is gone; its parents and their children stay", "policy", e->name,
             NULL);
    announce_finalizers(e, NEAP_LOG_WARN);
    if (replaced)
        neap_controller_retire(e->catalog->controller, e->name);
    else
        tell_parents(e);
    if (e->catalog->options.metrics)
        neap_metrics_forget(e->catalog->options.metrics, e->name);
    free_entry(e);
}

static entry *ensure_entry(neap_catalog *catalog, const neap_object *object)
{
    entry *e = catalog->entries;
    while (e && !neap_same(e->name, neap_object_name(object)))
        e = e->next;
    if (e)
        return e;
    e = neap_alloc(sizeof *e);
    e->catalog = catalog;
    e->name = neap_arena_strdup(&e->arena, neap_object_name(object));
    e->uid = neap_arena_strdup(&e->arena, neap_object_uid(object));
    const char *owner = neap_arena_printf(&e->arena, "%s/%s", catalog->options.name, e->uid);
    e->stem = neap_arena_printf(&e->arena, "%s-%.8s-", e->name, neap_digest_of(owner, strlen(owner)).hex);
    e->history_writer =
        (writer){.controller = catalog->controller, .policy = e->name, .what = "controllerrevisions.apps"};
    e->status_writer =
        (writer){.controller = catalog->controller, .policy = e->name, .what = "policies.neap.dev/status"};
    LL_APPEND(catalog->entries, e);
    return e;
}

static void read_policy(entry *e, const neap_object *object)
{
    if (neap_same(e->version, neap_object_version(object)))
        return;
    neap_arena scratch = NEAP_ARENA_INIT;
    const cJSON *policy = neap_object_parse(object, &scratch);
    neap_arena_release(&e->seen_arena);
    e->version = neap_arena_strdup(&e->seen_arena, neap_object_version(object));
    e->status = neap_json_copy(&e->seen_arena, neap_json_get(policy, "status"));
    e->annotations = neap_json_copy(&e->seen_arena, neap_json_at(policy, "/metadata/annotations"));
    neap_writer_notice_change(&e->status_writer);
    int64_t generation = neap_json_int(policy, "/metadata/generation", 0);
    if (!e->draft.version || generation != e->generation) {
        neap_policy_version_free(e->draft.version);
        e->draft = neap_policy_draft_read(e->name, neap_json_get(policy, "spec"), e->catalog->options.params);
    }
    e->generation = generation;
    neap_arena_release(&scratch);
}

static void note_newest(entry *e, const policy_version *newest)
{
    if (neap_same(e->serving, newest->id))
        return;
    memcpy(e->serving, newest->id, sizeof e->serving);
    neap_error err = NEAP_ERROR_INIT;
    const cJSON *crd = newest->revision.policy->crd;
    if (crd && neap_kinds_add_crd(e->catalog->controller->options.kinds, crd, &err) < 0)
        neap_log(NEAP_LOG_WARN, "cannot use the parent's schema", "policy", e->name, "error", err.message,
                 NULL);
    const policy_version *previous = newest->next;
    if (previous && previous->revision.policy &&
        !neap_policy_same_parents(previous->revision.policy, newest->revision.policy))
        announce_finalizers(e, NEAP_LOG_WARN);
}

/*
 * The spec's rollout settings were written for the spec's source. Until that is the newest revision nobody
 * moves, or one edit that takes back a canary and its source would send the canary's revision to everyone.
 */
static void roll(entry *e)
{
    neap_rollout rollout = neap_history_current(e) ? e->draft.rollout : (neap_rollout){.selector = NOBODY};
    neap_arena arena = NEAP_ARENA_INIT;
    size_t count = 0;
    const policy_version *stored = NULL;
    LL_COUNT(e->history, stored, count);
    neap_revision *revisions = NEAP_NEW(&arena, neap_revision, count);
    for (stored = e->history; stored; stored = stored->next)
        if (stored->revision.policy)
            revisions[rollout.count++] = stored->revision;
    rollout.revisions = revisions;
    neap_error err = NEAP_ERROR_INIT;
    if (neap_controller_roll(e->catalog->controller, &rollout, &err) < 0)
        neap_log(NEAP_LOG_ERROR, "cannot serve", "policy", e->name, "error", err.message, NULL);
    neap_arena_release(&arena);
}

/* A dry run moves nobody, so it shows what the spec would do to every parent. */
static void serve(entry *e)
{
    neap_catalog *catalog = e->catalog;
    bool dry_run = catalog->controller->options.dry_run;
    const policy_version *newest = dry_run && !e->draft.fault ? e->draft.version : neap_history_newest(e);
    if (catalog->options.metrics)
        neap_metrics_set_loaded(catalog->options.metrics, e->name, !e->draft.fault);
    if (!newest)
        return;
    note_newest(e, newest);
    if (dry_run)
        neap_controller_serve(catalog->controller, newest->revision.policy, newest->revision.params);
    else
        roll(e);
    neap_served *served = neap_controller_find(catalog->controller, e->name);
    if (served)
        neap_served_set_defaults(served, e->annotations);
}

static bool knows_history(const neap_catalog *catalog)
{
    return neap_feed_synced(catalog->history.feed);
}

static void refresh(void *arg)
{
    neap_catalog *catalog = arg;
    const neap_store *store = neap_feed_store(catalog->policies.feed);
    if (!neap_feed_synced(catalog->policies.feed))
        return;
    catalog->stale = false;
    for (entry *e = catalog->entries, *next; e; e = next) {
        next = e->next;
        const neap_object *object = neap_store_get(store, NULL, e->name);
        if (!object || neap_object_deleting(object) || !neap_same(neap_object_uid(object), e->uid))
            retire(e, object && !neap_object_deleting(object));
    }
    neap_arena arena = NEAP_ARENA_INIT;
    neap_objects all = neap_store_select(store, NULL, NULL, &arena);
    for (size_t i = 0; i < all.count; i++)
        if (!neap_object_deleting(all.items[i]))
            read_policy(ensure_entry(catalog, all.items[i]), all.items[i]);
    neap_arena_release(&arena);
    for (entry *e = catalog->entries; e && knows_history(catalog); e = e->next) {
        neap_history_read(e);
        serve(e);
        neap_history_keep(e);
    }
}

static void beat(void *arg)
{
    neap_catalog *catalog = arg;
    for (entry *e = catalog->entries; e && !catalog->stale; e = e->next) {
        if (knows_history(catalog))
            neap_history_keep(e);
        neap_entry_report(e);
    }
    neap_timer_start(catalog->controller->scheduler.loop, &catalog->beat, BEAT_MS, beat, catalog);
}

static void feed_changed(neap_informer *informer)
{
    neap_catalog *catalog = informer->owner;
    catalog->stale = true;
    neap_timer_start(catalog->controller->scheduler.loop, &catalog->refresh, 0, refresh, catalog);
}

static void object_changed(neap_informer *informer, const neap_object *before, const neap_object *after)
{
    (void)before, (void)after;
    feed_changed(informer);
}

static void follow(neap_catalog *catalog, neap_informer *informer, const neap_kind *kind,
                   const char *selector)
{
    static const neap_informer_handler handler = {.changed = object_changed, .state = feed_changed};
    neap_controller *controller = catalog->controller;
    *informer = (neap_informer){&controller->options, controller->cache, NULL, kind->id, &handler, catalog};
    neap_informer_open(informer, kind, catalog->options.ns, selector);
}

neap_catalog *neap_catalog_new(const neap_catalog_options *options)
{
    neap_catalog *catalog = neap_alloc(sizeof *catalog);
    neap_kinds *kinds = options->controller->options.kinds;
    catalog->options = *options;
    catalog->controller = options->controller;
    neap_kind policy = {
        .api_version = "neap.dev/v1", .name = "Policy", .plural = "policies", .has_status = true};

    neap_buf ours = NEAP_BUF_INIT;
    neap_buf_printf(&ours, NEAP_LABEL_INSTALLATION "=%s", options->name);
    follow(catalog, &catalog->policies, neap_kinds_add(kinds, &policy), options->selector);
    follow(catalog, &catalog->history, neap_kinds_find(kinds, "apps/v1/ControllerRevision"), ours.data);
    neap_buf_free(&ours);
    feed_changed(&catalog->policies);
    beat(catalog);
    return catalog;
}

void neap_catalog_free(neap_catalog *catalog)
{
    if (!catalog)
        return;
    for (entry *e = catalog->entries, *next; e; e = next) {
        next = e->next;
        announce_finalizers(e, NEAP_LOG_INFO);
        free_entry(e);
    }
    neap_timer_stop(catalog->controller->scheduler.loop, &catalog->refresh);
    neap_timer_stop(catalog->controller->scheduler.loop, &catalog->beat);
    neap_informer_stop(&catalog->policies);
    neap_informer_stop(&catalog->history);
    free(catalog);
}

bool neap_catalog_started(const neap_catalog *catalog)
{
    if (catalog->stale || !knows_history(catalog))
        return false;
    for (const entry *e = catalog->entries; e; e = e->next) {
        neap_policy_state state;
        bool served = neap_controller_state(&state, catalog->controller, e->name);
        bool storing = catalog->controller->scheduler.active && !e->draft.fault && !e->history_writer.error;
        if (served ? !state.synced && !state.error : storing)
            return false;
    }
    return true;
}
