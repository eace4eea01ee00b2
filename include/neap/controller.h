/* The controller: watches parents, plans passes and carries them out, on any transport. */
#ifndef NEAP_CONTROLLER_H
#define NEAP_CONTROLLER_H

#include <neap/plan.h>
#include <neap/transport.h>

typedef struct neap_controller neap_controller;

/** How a pass, with all its probes and writes, has ended. */
typedef enum {
    NEAP_PASS_DONE,  /* nothing is left to do */
    NEAP_PASS_AGAIN, /* another follows, as soon as the cache allows */
    NEAP_PASS_LATER, /* another follows by timer */
    NEAP_PASS_FAILED,
} neap_pass_end;

/** Every member may be NULL. Arguments are borrowed for the call, which must not use the controller. */
typedef struct neap_observer {
    /** A pass has its plan, which may be a failed one. */
    void (*planned)(void *arg, const neap_plan *plan, int64_t cpu_us);
    /** A step has ended; `err` is NULL if it succeeded. */
    void (*stepped)(void *arg, const neap_plan *plan, const neap_step *step, const neap_error *err);
    void (*ended)(void *arg, const neap_policy *policy, neap_pass_end end, int64_t queued_ms,
                  int64_t took_ms);
    void *arg;
} neap_observer;

/** What the members point to must outlive the controller. */
typedef struct neap_controller_options {
    neap_transport *transport;
    neap_kinds *kinds;
    const neap_health_scripts *health;
    const char *ns;       /* serve only parents, and watch only objects, in this namespace */
    const char *selector; /* serve only parents with these labels */
    bool dry_run;         /* log the steps and write nothing */
    bool unfenced;        /* skip the fence: only for showing, on the model, what it prevents */

    /** If set, asked before every write. */
    bool (*may_write)(void *arg);
    void *arg;
    neap_observer observer;
} neap_controller_options;

neap_controller *neap_controller_new(const neap_controller_options *options);
/** Drops whatever is in flight, as a crash would. */
void neap_controller_free(neap_controller *controller);

/** Serves a policy, in place of any of the same name. Retains it, and copies `params`, which may be NULL. */
void neap_controller_serve(neap_controller *controller, neap_policy *policy, const cJSON *params);

/** A policy with its settings. */
typedef struct neap_revision {
    neap_policy *policy;
    const cJSON *params; /* or NULL */
} neap_revision;

/** The name under which parents record that they are on a revision: 16 hex digits. */
void neap_revision_id(char out[17], const neap_revision *of);

/**
 * A staged swap. A parent whose plan under the newest revision is empty moves to it at once; the others move
 * a few at a time, the next when one is ready again. Until then each is served by the revision that it is on.
 */
typedef struct neap_rollout {
    const neap_revision *revisions; /* of one policy, newest first; those that parents are on must be here */
    size_t count;
    size_t max_unavailable; /* at least one parent moves, whatever this says */
    bool percent;           /* max_unavailable is a percentage of all parents */
    const char *selector;   /* only parents with these labels move; or NULL */
} neap_rollout;

/** As neap_controller_serve. Fails, and changes nothing, if the selector is malformed. */
int neap_controller_roll(neap_controller *controller, const neap_rollout *rollout, neap_error *err);
/** How many parents are on that revision of a rollout. Meaningful once the policy's state is `synced`. */
size_t neap_controller_parents_on(const neap_controller *controller, const char *name, const char *id);

/** Stops serving a policy. Its parents and children stay as they are. */
void neap_controller_retire(neap_controller *controller, const char *name);

/** A standby keeps its caches warm and starts no pass. A new controller is active. */
void neap_controller_set_active(neap_controller *controller, bool active);

/** Whether every served policy has its kinds and its first lists. */
bool neap_controller_synced(const neap_controller *controller);
/** Whether no pass is running. */
bool neap_controller_drained(const neap_controller *controller);
/** Whether it is synced, and nothing is running or due but the passes that policies ask for by timer. */
bool neap_controller_idle(const neap_controller *controller);

typedef struct neap_policy_state {
    bool synced;
    size_t parents, ready, degraded, queued, running;
    size_t moving;     /* moved by a rollout, and not ready yet */
    size_t updated;    /* on the newest revision */
    size_t unassessed; /* no pass in this process has judged them, so `ready` leaves them out */
    size_t finalizers; /* carry the policy's finalizer; known only for a rollout */
    union {
        /* Why a parent cannot move to the newest revision, or NULL. Borrowed as `error` is. */
        const char *move_error;
        const char *objection; /* its older name */
    };
    const char *error; /* what keeps the policy from being served, or NULL; borrowed until the loop runs */
} neap_policy_state;

/** False if no policy of that name is served. */
bool neap_controller_state(neap_policy_state *out, const neap_controller *controller, const char *name);

typedef enum {
    NEAP_PARENTS_MOVING,
    NEAP_PARENTS_FINALIZED,
} neap_parent_filter;

/** The first `limit` such parents of a rollout, as a sorted list of "namespace/name". */
cJSON *neap_controller_parents(const neap_controller *controller, const char *name, neap_parent_filter filter,
                               size_t limit, neap_arena *arena);

#endif
