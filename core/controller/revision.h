/* One revision of a policy, bound to a cluster: a view with an informer behind each of its sources. */
#ifndef NEAP_CONTROLLER_REVISION_H
#define NEAP_CONTROLLER_REVISION_H

#include "informer.h"
#include "pass/driver.h"
#include "reconcile/preflight.h"

typedef struct neap_bound_revision neap_bound_revision;

/** How much of what a revision declares has been listed. It only rises. */
typedef enum {
    NEAP_REVISION_LISTING, /* it cannot serve yet */
    NEAP_REVISION_PARTIAL, /* some kind is missing or forbidden: it serves only where no other can */
    NEAP_REVISION_FIT,     /* the kinds that it lacks may be those that it defines itself */
    NEAP_REVISION_COMPLETE,
} neap_revision_level;

/** Borrowed for the life of the revision. */
typedef struct neap_revision_host {
    const neap_controller_options *options;
    neap_cache *cache;
    /** An object of `source` has changed. `interests` are its readers'. */
    void (*changed)(void *arg, const neap_source *source, const neap_interests *interests,
                    const neap_object *before, const neap_object *after);
    /** The revision has risen a level. */
    void (*ready)(void *arg, const neap_bound_revision *r);
    /** What its view can see has changed, which may concern any parent. */
    void (*view_changed)(void *arg);
    void *arg;
} neap_revision_host;

struct neap_bound_revision {
    const neap_revision_host *host;
    neap_policy *policy;
    const cJSON *params;
    char id[17];
    uint64_t serial; /* no other binding has it, not even one of the same revision */
    neap_arena arena;

    neap_view view;
    struct watched_kind *kinds; /* those that it declares, in the view's order, and then former ones */
    const char *error;          /* a fault in what it declares */
    neap_timer start;           /* for a policy that declares no kind */
    neap_revision_level level;

    neap_shapes shapes;
    unsigned runaways; /* in a row */
    int64_t cooling_until;

    bool wanted; /* otherwise it goes once a newer one is ready and it is not in use */
    size_t jobs;
    neap_bound_revision *next; /* older */
};

neap_bound_revision *neap_revision_bind(const neap_revision *from, const neap_revision_host *host);
void neap_revision_free(neap_bound_revision *r);
/** Whether a job or an expectation needs it. */
bool neap_revision_in_use(const neap_bound_revision *r);
/** What keeps it from following the cluster, or NULL. */
const char *neap_revision_error(const neap_bound_revision *r);

/** Starts to watch a kind that a parent in `ns` once owned, as neap_driver_host asks. */
neap_kind_state neap_revision_add_former(neap_bound_revision *r, const char *id, const char *ns,
                                         const char **why);
/** The informer behind a source of its view, or NULL if that is not watched. */
neap_informer *neap_revision_informer(const neap_bound_revision *r, const neap_source *source);

#endif
