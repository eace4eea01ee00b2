/* One job's requests and probes in flight. */
#ifndef NEAP_RECONCILE_CALLS_H
#define NEAP_RECONCILE_CALLS_H

#include "executor.h"

typedef struct neap_work neap_work;

typedef void neap_replied_fn(neap_work *w, const neap_reply *reply, const void *about);
typedef void neap_answered_fn(neap_work *w, const cJSON *answer, const void *about);

/** Zeroed, with the first three set, it is empty. */
typedef struct neap_calls {
    neap_executor *executor;
    neap_work *work; /* for the callbacks */
    /** Follows the callback that left none in flight. It may free this struct. */
    void (*drained)(neap_work *w);

    struct pending_call *pending;
    size_t requests, probes;
    neap_timer asking; /* runs while it counts as that */
    bool hurried;
} neap_calls;

/** Fills in the request's length and callbacks. Anything but a GET counts as a write. */
void neap_calls_send(neap_calls *calls, neap_request request, neap_replied_fn *replied, const void *about);
void neap_calls_get(neap_calls *calls, const neap_kind *kind, const char *ns, const char *name,
                    neap_replied_fn *replied, const void *about);
void neap_calls_probe(neap_calls *calls, const cJSON *probe, neap_answered_fn *answered, const void *about);
/** From now on they go ahead of other jobs' calls that wait. */
void neap_calls_hurry(neap_calls *calls);
/** Cancels those in flight. No callback follows. */
void neap_calls_close(neap_calls *calls);

#endif
