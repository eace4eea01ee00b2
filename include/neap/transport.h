/* Requests to a cluster, real or modelled. Nothing here blocks. */
#ifndef NEAP_TRANSPORT_H
#define NEAP_TRANSPORT_H

#include <neap/json.h>
#include <neap/loop.h>

#define NEAP_TYPE_JSON "application/json"
#define NEAP_TYPE_APPLY "application/apply-patch+yaml"
#define NEAP_TYPE_MERGE_PATCH "application/merge-patch+json"
#define NEAP_TYPE_JSON_PATCH "application/json-patch+json"

/** Borrowed for the length of the callback that gets it. */
typedef struct neap_reply {
    int status;          /* 0: no reply, and a write may or may not have happened */
    const char *failure; /* with status 0: why, naming the server */
    const char *body;    /* NUL-terminated, never NULL */
    size_t length;
    int retry_after; /* seconds, or 0 */
} neap_reply;

/** Everything is copied by neap_transport_send. */
typedef struct neap_request {
    const char *method;
    const char *path; /* with its query, already escaped */
    const char *content_type;
    const char *accept; /* NULL: JSON. A transport may answer with plain JSON whatever this says. */
    const char *body;
    size_t length;
    int64_t timeout_ms; /* for the whole exchange, from when it starts; 0: the default */
    bool urgent;        /* never queued behind other requests */

    /**
     * If set, asked just before the request leaves; false ends it unsent, with status 0. It only answers: it
     * may be asked more than once, and must not send or cancel.
     */
    bool (*permit)(void *arg);
    /** If set, gets the body of a 2xx reply piece by piece, after a first call with length 0. */
    void (*data)(void *arg, const char *bytes, size_t length);
    void (*done)(void *arg, const neap_reply *reply);
    void *arg;
} neap_request;

/**
 * A probe of a Pod is one of
 *   {"http": {namespace, pod, ip?, port, scheme?, method?, path?, headers?, body?, timeout?,
 *             tls?: {ca?, cert?, key?, serverName?, insecure?}}}
 *   {"exec": {namespace, pod, container?, command, stdin?, timeout?}}
 * with `timeout` in seconds. Its answer is {status, body}, {code, stdout, stderr} or {error, kind?}, and is
 * borrowed for the length of the callback.
 */
typedef void neap_answer_fn(void *arg, const cJSON *answer);

/** A request in flight. Valid until it is cancelled or its last callback starts. */
typedef struct neap_call neap_call;

/**
 * Guarantees: callbacks run from the loop, never inside `send` or `probe`; the last one runs exactly once
 * unless the call is cancelled; any callback may send and cancel. A write is never retried.
 */
typedef struct neap_transport neap_transport;
struct neap_transport {
    neap_loop *loop;
    neap_call *(*send)(neap_transport *self, const neap_request *request);
    neap_call *(*probe)(neap_transport *self, const cJSON *probe, neap_answer_fn *done, void *arg);
    void (*cancel)(neap_transport *self, neap_call *call);
    void (*free)(neap_transport *self);
    void (*hurry)(neap_transport *self, neap_call *call); /* NULL if calls never wait for each other */
    struct neap_shared_get *shared_gets;                  /* discovery's; NULL at first */
};

neap_call *neap_transport_send(neap_transport *transport, const neap_request *request);
neap_call *neap_transport_probe(neap_transport *transport, const cJSON *probe, neap_answer_fn *done,
                                void *arg);
/** Makes a call the next to start, if it is waiting for its turn. */
void neap_transport_hurry(neap_transport *transport, neap_call *call);
/** No callback follows. Accepts NULL. */
void neap_transport_cancel(neap_transport *transport, neap_call *call);
void neap_transport_free(neap_transport *transport);

/**
 * NEAP_OK for 2xx. Otherwise the code that fits, and a message with the server's own words that starts
 * "cannot <verb> <what>: ", as in "cannot list deployments.apps: ... (403 Forbidden)".
 */
int neap_reply_check(const neap_reply *reply, const char *verb, const char *what, neap_error *err);

/** For commands: runs the loop until the reply comes, checks it as above, and parses it. */
int neap_transport_fetch(cJSON **out, neap_transport *transport, const neap_request *request,
                         const char *verb, const char *what, neap_arena *arena, neap_error *err);

#endif
