#include "served.h"

#include "base/annotation.h"
#include "kube/cache/object.h"
#include "script/policy/versions.h"
#include "strays.h"

#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>

enum {
    TRIES_PER_VERSION = 4 /* a CRD that was applied with the Policy takes a moment to be served */
};

void neap_served_wake_all(neap_served *s)
{
    if (!s->synced)
        return;
    neap_rollout_survey(&s->revisions);
    for (neap_parent *p = s->parents.first; p; p = p->hh.next)
        neap_parent_wake(p, NEAP_BULK);
}

/* Also wakes those that are backed off for running away, since the policy has changed. */
static void start_afresh(neap_served *s)
{
    for (neap_parent *p = s->parents.first; p; p = p->hh.next)
        p->schedule.cooling_until = 0;
    neap_served_wake_all(s);
}

static void find_strays(neap_served *s, const neap_bound_revision *r)
{
    if (r && s->synced && s->selector)
        neap_strays_wake(&s->parents, &r->view, s->informer.kind->namespaced ? s->host.options->ns : NULL);
}

/* Children, and what is read */

/* Gone, or a Pod that has failed. */
static bool is_lost(const neap_source *source, const neap_object *after)
{
    if (!after || !neap_kind_is(source->kind, "", "Pod"))
        return !after;
    neap_arena arena = NEAP_ARENA_INIT;
    bool failed = neap_json_is(neap_object_parse(after, &arena), "/status/phase", "Failed");
    neap_arena_release(&arena);
    return failed;
}

static neap_parent *owner_of(const neap_served *s, const neap_object *object)
{
    return object ? neap_parents_find(&s->parents, neap_object_parent(object)) : NULL;
}

static void wake_reader(void *reader)
{
    neap_parent_wake(reader, NEAP_CHANGE);
}

static void object_changed(void *arg, const neap_source *source, const neap_interests *interests,
                           const neap_object *before, const neap_object *after)
{
    neap_parent *owner = owner_of(arg, before), *heir = owner_of(arg, after);
    bool may_be_echo = owner && (owner->job || owner->expectations.first);
    if (!may_be_echo && neap_only_heartbeat(before, after))
        return;
    if (source->role != NEAP_SOURCE_READ) {
        if (owner)
            neap_parent_wake(owner, is_lost(source, after) ? NEAP_REPAIR : NEAP_CHANGE);
        if (heir && heir != owner)
            neap_parent_wake(heir, NEAP_CHANGE);
    }
    neap_interests_notify(interests, before, after, wake_reader);
}

static void revision_ready(void *arg, const neap_bound_revision *r)
{
    neap_served *s = arg;
    start_afresh(s);
    find_strays(s, r);
    neap_scheduler_kick(s->parents.scheduler);
}

static void view_changed(void *arg)
{
    neap_served_wake_all(arg);
}

/* Parents */

static cJSON *without_status(const neap_object *object, neap_arena *arena)
{
    cJSON *parsed = neap_object_parse(object, arena);
    neap_json_remove(parsed, "status");
    neap_json_remove_at(parsed, "/metadata/resourceVersion");
    neap_json_remove_at(parsed, "/metadata/managedFields");
    return parsed;
}

/* An edit may be the cure for a runaway. A status that another controller keeps writing is none. */
static void end_cooling_if_edited(neap_schedule *schedule, const neap_object *before,
                                  const neap_object *after)
{
    if (schedule->cooling_until <= neap_loop_now(schedule->scheduler->loop))
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    if (!before || !after || !neap_json_equal(without_status(before, &arena), without_status(after, &arena)))
        schedule->cooling_until = 0;
    neap_arena_release(&arena);
}

static void parent_changed(neap_informer *informer, const neap_object *before, const neap_object *after)
{
    neap_served *s = informer->owner;
    const neap_object *object = after ? after : before;
    neap_parent *p =
        neap_parents_ensure(&s->parents, neap_object_namespace(object), neap_object_name(object));
    end_cooling_if_edited(&p->schedule, before, after);
    if (after && p->job)
        return; /* whether this is the echo of the job's own write is known when the job ends */
    if (after && before && !p->expectations.blocked_ms &&
        neap_same(p->carryover.seen, neap_object_version(after))) {
        neap_expectations_sweep(&p->expectations);
        return;
    }
    neap_parent_wake(p, before ? NEAP_CHANGE : NEAP_BULK);
}

/* A policy may store a version that the installed CRD lacks. Its parents need their repairs all the same. */
static void try_next_version(neap_served *s)
{
    neap_informer *informer = &s->informer;
    if (!informer->undiscovered || informer->undiscovered->code != NEAP_ENOTFOUND ||
        informer->failures < TRIES_PER_VERSION)
        return;
    const cJSON *tried = s->versions->child;
    while (!neap_same(tried->valuestring, informer->id))
        tried = tried->next;
    informer->id = (tried->next ? tried->next : s->versions->child)->valuestring;
}

static void parents_state(neap_informer *informer)
{
    neap_served *s = informer->owner;
    try_next_version(s);
    if (s->synced || !neap_informer_synced(informer))
        return;
    s->synced = true;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_objects all = neap_store_select(s->parents.store, NULL, NULL, &arena);
    for (size_t i = 0; i < all.count; i++)
        neap_parents_ensure(&s->parents, neap_object_namespace(all.items[i]), neap_object_name(all.items[i]));
    neap_arena_release(&arena);
    neap_served_wake_all(s);
    find_strays(s, neap_revisions_current(&s->revisions));
}

static void parents_discovered(neap_informer *informer, const neap_kind *kind)
{
    neap_served *s = informer->owner;
    const char *own = s->selector ? s->selector : "";
    const char *shard = informer->options->selector ? informer->options->selector : "";
    const char *selector = neap_arena_printf(&s->arena, "%s%s%s", own, *own && *shard ? "," : "", shard);
    if (!neap_same(kind->id, s->versions->child->valuestring))
        neap_log(NEAP_LOG_WARN,
                 "the installed CRD lacks the policy's version: apply the CRD, then restart neap", "policy",
                 s->name, "using", kind->id, NULL);
    neap_informer_open(informer, kind, informer->options->ns, *selector ? selector : NULL);
    s->parents.store = neap_feed_store(informer->feed);
}

neap_served *neap_served_new(const neap_policy *policy, const neap_controller_options *options,
                             neap_cache *cache, neap_scheduler *scheduler)
{
    static const neap_informer_handler handler = {parents_discovered, parent_changed, parents_state};
    neap_served *s = neap_alloc(sizeof *s);
    s->name = neap_arena_strdup(&s->arena, policy->name);
    s->selector = neap_arena_strdup(&s->arena, policy->parent_selector);
    s->versions = neap_policy_served_kinds(policy, &s->arena);
    s->revision = neap_arena_strdup(&s->arena, policy->revision);
    s->informer = (neap_informer){options, cache, s->name, s->versions->child->valuestring, &handler, s};
    s->parents = (neap_parents){scheduler, s, s->name};
    s->host = (neap_revision_host){options, cache, object_changed, revision_ready, view_changed, s};
    s->revisions.parents = &s->parents;
    neap_informer_start(&s->informer);
    return s;
}

void neap_served_free(neap_served *s)
{
    while (s->parents.first)
        neap_parent_free(s->parents.first);
    neap_revisions_release(&s->revisions);
    neap_informer_stop(&s->informer);
    neap_arena_release(&s->defaults_arena);
    neap_arena_release(&s->arena);
    free(s);
}

bool neap_served_fits(const neap_served *s, const neap_policy *policy)
{
    if (neap_same(s->revision, policy->revision))
        return true;
    return neap_same(s->informer.id, policy->parent_kind) && neap_same(s->selector, policy->parent_selector);
}

void neap_served_roll(neap_served *s, const neap_rollout *rollout, bool staged)
{
    if (neap_revisions_set(&s->revisions, rollout, staged, &s->host))
        start_afresh(s);
    neap_scheduler_kick(s->parents.scheduler);
}

void neap_served_set_defaults(neap_served *s, const cJSON *annotations)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const cJSON *defaults = neap_defaults_among(annotations, &arena);
    bool changed = !neap_json_equal(defaults, s->defaults);
    neap_arena_release(&s->defaults_arena);
    s->defaults_arena = arena;
    s->defaults = defaults;
    if (changed)
        neap_served_wake_all(s);
}

bool neap_served_synced(const neap_served *s)
{
    return s->synced && s->revisions.newest->level >= NEAP_REVISION_FIT;
}

const char *neap_served_error(const neap_served *s)
{
    const neap_error *err = neap_informer_error(&s->informer);
    return err ? err->message : neap_revision_error(s->revisions.newest);
}
