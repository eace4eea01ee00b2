/* The client's insides, for the kinds of call that it runs: requests and probes. */
#ifndef NEAP_KUBE_API_CALL_H
#define NEAP_KUBE_API_CALL_H

#include "kube/auth/credentials.h"
#include "kube/http/transfer.h"
#include "throttle.h"

typedef struct neap_client {
    neap_transport transport;
    neap_client_options options;
    neap_arena arena;
    neap_config config;
    neap_credentials credentials;
    neap_pool *server; /* connections to the API server */
    neap_pool *pods;
    neap_throttle *throttle;

    /* Each call is in one of these lists. */
    neap_call *ready;  /* to start at once */
    neap_call *queued; /* to start when few enough of their like are running */
    neap_call *doomed; /* to fail for want of credentials */
    neap_call *others;
    size_t running;     /* of those that were queued */
    int64_t latency_us; /* of those, smoothed */
    neap_timer pump;
} neap_client;

typedef struct neap_call_type {
    /** The credentials are ready. */
    void (*start)(neap_call *call);
    /** Ends a call that has not started, with its last callback. */
    void (*fail)(neap_call *call, const char *why);
    /** Releases what the call holds, but not its own allocation. */
    void (*release)(neap_call *call);
    /** Puts it first in the line in which it waits, if any. */
    void (*hurry)(neap_call *call);
} neap_call_type;

/** The first member of every kind of call, which is one allocation. */
struct neap_call {
    const neap_call_type *type;
    neap_client *client;
    bool counted; /* in `running` */
    int64_t started_ms;
    unsigned generation; /* of the credentials that it used */
    neap_call **list, *prev, *next;
};

/** The Host header, the credentials and any impersonation, as an array of lines. */
const cJSON *neap_client_headers(const neap_client *client, neap_arena *arena);

void *neap_call_new(neap_client *client, const neap_call_type *type, size_t size);
/** Has `start` or `fail` called from the loop. */
void neap_call_submit(neap_call *call, bool queue);
/** Puts it first among the queued calls, if it is one. */
void neap_call_jump_queue(neap_call *call);
/** Opens a transfer to the API server with the client's headers. */
void neap_call_open(neap_call *call, neap_transfer *transfer, const char *path);
/** Says how the API server answered, or 0. */
void neap_call_report(neap_call *call, const char *method, int status);
/** Gives up its place among the running calls. */
void neap_call_rest(neap_call *call);
void neap_call_free(neap_call *call);
/** Starts the waiting calls that may start. Its argument is the client. */
void neap_client_pump(void *arg);
void neap_client_free_calls(neap_client *client);

neap_call *neap_client_send(neap_transport *transport, const neap_request *request);

#endif
