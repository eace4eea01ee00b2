/*
 * The controller's state. A controller has a service for each policy; a service has parents, and revisions of
 * its policy, each with a view of the cluster; a parent has at most one job (job.h) at a time.
 */
#ifndef NEAP_RUN_RUNTIME_H
#define NEAP_RUN_RUNTIME_H

#include "base/breaker.h"
#include "queue.h"

#include <neap/cache.h>
#include <neap/client.h>
#include <neap/controller.h>
#include <neap/format.h>
#include <neap/log.h>
#include <neap/record.h>
#include <neap/text.h>

#include <uthash.h>
#include <utlist.h>

typedef struct service service;
typedef struct revision revision;
typedef struct parent parent;
typedef struct job job;

struct neap_controller {
    neap_controller_options options;
    neap_loop *loop;
    neap_cache *cache;
    service *services;
    bool active;

    neap_queue queue;
    neap_timer tick;
    size_t running;   /* jobs */
    size_t busy;      /* jobs that wait for the API server, and not for a Pod */
    size_t hurried;   /* jobs that repair */
    size_t unsettled; /* parents whose timer runs for something other than a policy's own wish */

    neap_breaker breaker;
    struct outgoing_event *events;
    size_t event_count;
};

/** Learns kinds from the cluster one after the other, and keeps trying. */
typedef struct resolver {
    neap_controller *controller;
    const char *policy;
    const char *const *ids;
    size_t count, next;
    neap_discovery *discovery;
    neap_timer timer;
    unsigned failures;
    neap_code code; /* of the last failure */
    char *error;
    /** Called after each failure, and when `next` has reached `count`. */
    void (*changed)(void *arg);
    void *arg;
} resolver;

/** The feed behind one source of a view, or behind a service's parents. */
typedef struct tap {
    revision *revision; /* NULL for the parents */
    neap_source *source;
    neap_feed *feed;
    struct interest *interests;
    int64_t refreshed_ms;
    neap_code complaint; /* of the error last logged */
} tap;

struct revision {
    service *service;
    neap_policy *policy;
    const cJSON *params;
    char id[17];
    neap_arena arena;

    resolver resolver;
    const char *error; /* a fault in what it declares */
    neap_view view;
    tap *taps; /* one for each source; NULL until the kinds are known */
    bool ready;
    struct former_kind *former;
    cJSON *unavailable; /* as in neap_pass */

    bool wanted;  /* otherwise it goes once a newer one is ready and it has no users */
    size_t users; /* jobs and expectations */
    unsigned runaways;
    int64_t cooling_until;
    uint64_t proven[32]; /* shapes of objects that the server has accepted */
    revision *next;
};

struct service {
    neap_controller *controller;
    neap_arena arena;
    const char *name, *kind_id;
    const char *own_selector; /* the policy's, or NULL */
    resolver resolver;
    neap_source source;
    tap tap;
    bool synced;

    revision *revisions; /* newest first */
    parent *parents;
    size_t ready, degraded;

    struct rollout {
        bool staged;
        size_t max_unavailable;
        bool percent;
        char *selector;
        size_t moving, waiting;
    } rollout;
    service *next;
};

struct parent {
    neap_queue_item item; /* first, so that an item is its parent */
    service *service;
    job *job;
    neap_timer timer;
    int64_t queued_ms, wrote_ms, blocked_ms, cooling_until;
    int64_t paid_until, resting_until; /* see neap_parent_pace */

    struct expectation *expectations;
    struct subscription *subscriptions;
    uint64_t reads; /* a digest of the subscriptions */
    struct action *actions;
    char *taken; /* as in neap_pass, as text */

    uint64_t uid, complaint; /* digests: of its uid, and of the error last reported */
    uint64_t logged;         /* a digest of the steps that a dry run last logged */
    uint64_t armed;          /* a digest of the steps behind the fence, for the next pass only */
    int64_t finished_step;
    int64_t taken_step;
    char seen[24];     /* the last resourceVersion that a pass has read or written */
    char revision[17]; /* the one in its record, if a rollout needs to know */

    char *objection; /* why its pass fails on the newest revision, which it has therefore not moved to */

    neap_priority again; /* what arrived while its job ran */
    uint8_t failures, conflicts;
    bool ready, degraded, unsettled, moving, awaits_turn;
    bool repairing; /* from a wake with NEAP_REPAIR until a job leaves nothing to follow up at once */
    bool assessed;  /* a pass has found out `ready` and `degraded` */
    bool finalized; /* it has the policy's finalizer */
    bool shuns;     /* the newest revision ran away on it, which is too dear to find out on every pass */
    bool anchored;  /* its anchor exists, though the record may not say so yet */
    bool refused;   /* the server refused a step of its last pass */

    UT_hash_handle hh;
    char id[33];
    const char *name;
    char ns[]; /* followed by the name */
};

/* controller.c */

/** Makes sure that the queue is served, and unused revisions are freed, from the loop. */
void neap_controller_kick(neap_controller *controller);

/** NULL if no policy of that name is served. */
service *neap_controller_service(const neap_controller *controller, const char *name);

/* roster.c */

/** Adds what only the parents know to a policy's state. */
void neap_roster_count(neap_policy_state *out, const service *s);

/* resolver.c */

void neap_resolver_start(resolver *r);
void neap_resolver_stop(resolver *r);
bool neap_resolver_done(const resolver *r);

/* service.c */

service *neap_service_new(neap_controller *controller, const neap_policy *policy);
void neap_service_free(service *s);
bool neap_service_fits(const service *s, const neap_policy *policy);
void neap_service_set_revisions(service *s, const neap_revision *revisions, size_t count);
/** Frees the revisions that are no longer needed. Not from a feed's callback. */
void neap_service_reap(service *s);
void neap_service_wake_all(service *s);
/** Also wakes those that are backed off for running away, since the policy has changed. */
void neap_service_start_afresh(service *s);
/** The newest revision that is ready, or NULL. */
revision *neap_service_current(const service *s);
const char *neap_service_error(const service *s);

/* revision.c */

revision *neap_revision_new(service *s, const neap_revision *from);
void neap_revision_free(revision *r);
const char *neap_revision_error(const revision *r);
/** Starts to watch a kind that was once owned. False if the parents in `ns` have no room for it. */
bool neap_revision_watch_former(revision *r, const char *id, const char *ns);
/** Logs that the feed has failed or recovered, once for each time. */
void neap_tap_report(tap *t, const char *policy);
tap *neap_revision_tap(const revision *r, const neap_source *source);
/** The first tap that holds that object, or NULL. */
tap *neap_revision_tap_for(const revision *r, const neap_kind *kind, const char *ns, const char *name);

/* parent.c */

parent *neap_parent_find(const service *s, const char *id);
parent *neap_parent_ensure(service *s, const char *ns, const char *name);
void neap_parent_free(parent *p);
/** The parent's object in the cache, or NULL. */
const neap_object *neap_parent_object(const parent *p);
void neap_parent_wake(parent *p, neap_priority priority);
/** `unsettled` is false if the pass is only for a policy's own timer. */
void neap_parent_wake_later(parent *p, int64_t delay_ms, bool unsettled);
/** Counts a job that is about to start, and makes a parent that has had too many rest after it. */
void neap_parent_pace(parent *p);
void neap_parent_stop_timer(parent *p);
void neap_parent_set_state(parent *p, bool ready, bool degraded);
/** "namespace/name", for the log. */
const char *neap_parent_describe(const parent *p, neap_arena *arena);

/* expect.c: what the cache must show before a parent's next pass */

void neap_expect_version(parent *p, tap *t, const char *ns, const char *name, const char *version);
/** That the object is gone, or is no longer at `version`. */
void neap_expect_change(parent *p, tap *t, const char *ns, const char *name, const char *version);
/** Drops the expectations that are met, and returns whether that was all of them. */
bool neap_expect_sweep(parent *p);
/** For a parent that is still blocked: looks again later, and has a feed list again if it seems stuck. */
void neap_expect_wait(parent *p);
void neap_expect_clear(parent *p);

/* interest.c: which parents a change concerns, beyond its owner */

void neap_interest_set(parent *p, revision *r, const neap_read *reads);
/** Drops the parent's subscriptions, if they are to `r` or `r` is NULL. */
void neap_interest_clear(parent *p, const revision *r);
void neap_interest_notify(tap *t, const neap_object *before, const neap_object *after);

/* action.c: the last result and the backoff of each of a parent's actions */

cJSON *neap_action_results(const parent *p, neap_arena *arena);
/** Forgets the actions that `steps` no longer asks for, or aims elsewhere. NULL forgets all. */
void neap_action_retain(parent *p, const neap_step *steps);
/** How long until the step may run again; 0 if it may now. */
int64_t neap_action_delay(const parent *p, const neap_step *step);
/** Returns the number of attempts so far. */
unsigned neap_action_record(parent *p, const neap_step *step, const cJSON *result);

/* event.c */

/** Best effort: an Event is dropped if it repeats or too many are on their way. */
void neap_event_send(neap_controller *controller, const neap_plan *plan, const char *type, const char *reason,
                     const char *message);
void neap_event_cancel_all(neap_controller *controller);

/* rollout.c */

/** Reads from the parents' records which revision each is on, and which are moving. */
void neap_rollout_survey(service *s);
/** The revision for the parent's next pass, or NULL. If it is only to be tried, `*fallback` is the one it is
 * on. */
revision *neap_rollout_choose(revision **fallback, parent *p, const cJSON *object, neap_arena *arena);
/** Whether a parent may stay with the revision that gave `plan` on trial. */
bool neap_rollout_admit(parent *p, const revision *tried, const neap_plan *plan);
/** The revision that the parent is on; for one that is on none that is known, the oldest. */
revision *neap_rollout_home(const parent *p);
void neap_rollout_set_moving(parent *p, bool moving);
/** After a job: notes what `object` records, which may be NULL, and gives a free turn to the next parent. */
void neap_rollout_advance(parent *p, const cJSON *object, neap_arena *arena);
void neap_rollout_forget(parent *p);

/* job.c */

/** Starts a pass, or puts it off if the parent is not ready for one. */
void neap_job_start(parent *p);
void neap_job_cancel(job *j);

/* errand.c */

/** From now on the job's requests and probes go ahead of those that wait. */
void neap_job_hurry(job *j);

/* release.c */

/** Looks among the children for parents that left the policy's selection while nobody watched. */
void neap_release_find_strays(const revision *r);

#endif
