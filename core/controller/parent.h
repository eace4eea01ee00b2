/* The parents of one policy, and what the controller keeps for each. */
#ifndef NEAP_CONTROLLER_PARENT_H
#define NEAP_CONTROLLER_PARENT_H

#include "expectations.h"
#include "observe/summary.h"
#include "schedule.h"

#include <uthash.h>

/** The first four are the owner's to set; `store` once the kind is known. */
typedef struct neap_parents {
    neap_scheduler *scheduler;
    struct neap_served *served;
    const char *policy;
    const neap_store *store;
    struct neap_parent *first;
} neap_parents;

/** Where a parent stands in a rollout. Only rollout.c writes it. */
typedef struct neap_placement {
    char revision[17]; /* the one in its record */
    bool moving, awaits_turn;
    bool finalized;   /* it has the policy's finalizer */
    bool ran_away;    /* on the newest revision, which is too dear to find out in every pass */
    char *move_error; /* why its pass fails on the newest revision, which it has therefore not moved to */
} neap_placement;

typedef struct neap_parent {
    neap_schedule schedule; /* first, so that a queue's item is its parent */
    neap_parents *parents;
    struct neap_worker *worker; /* while it has a job */
    neap_job *job;
    neap_priority again; /* what arrived while its job ran */

    neap_carryover carryover;
    neap_expectations expectations;
    neap_subscriptions subscriptions;
    neap_placement placement;
    char *runaway; /* why its last full pass was stopped, if `repair` could stand in for it; or NULL */
    neap_summary summary;
    bool assessed, ready;

    UT_hash_handle hh;
    char id[33];
    const char *name;
    char ns[]; /* followed by the name */
} neap_parent;

neap_parent *neap_parents_find(const neap_parents *parents, const char *id);
neap_parent *neap_parents_ensure(neap_parents *parents, const char *ns, const char *name);
/** It must have no job. */
void neap_parent_free(neap_parent *p);

/** The parent's object in the cache, or NULL. */
const neap_object *neap_parent_object(const neap_parent *p);
void neap_parent_wake(neap_parent *p, neap_priority priority);
/** `unsettled` is false if the job is only for a policy's own timer. */
void neap_parent_wake_later(neap_parent *p, int64_t delay_ms, bool unsettled);
/** "namespace/name". */
const char *neap_parent_describe(const neap_parent *p, neap_arena *arena);

#endif
