/* What http and exec probes have in common. */
#ifndef NEAP_KUBE_PROBE_PROBE_H
#define NEAP_KUBE_PROBE_PROBE_H

#include "kube/api/call.h"
#include "kube/api/failure.h"

/** Of an http probe's body, and of an exec probe's two outputs together. */
#define NEAP_PROBE_REPLY_LIMIT ((size_t)1 << 20)

typedef struct neap_probe neap_probe;

typedef struct neap_probe_type {
    const char *key;
    int default_seconds;
    size_t size; /* of a struct that starts with a neap_probe */
    /** Refuses what cannot be sent. It runs before the probe waits for its turn. */
    int (*prepare)(neap_probe *probe, neap_error *err);
    void (*start)(neap_probe *probe);
    /** Must be safe on a probe that never started. */
    void (*release)(neap_probe *probe);
} neap_probe_type;

extern const neap_probe_type neap_probe_http, neap_probe_exec;

struct neap_probe {
    neap_call call;
    const neap_probe_type *type;
    neap_arena arena;
    const cJSON *spec;
    const char *ns, *pod; /* valid names */
    int64_t timeout_ms;
    neap_ticket ticket;
    neap_timer timer;
    const char *refusal;
    neap_answer_fn *done;
    void *arg;
};

neap_call *neap_probe_send(neap_client *client, const neap_probe_type *type, const cJSON *probe,
                           neap_answer_fn *done, void *arg);
/** Appends the Pod's path on the API server. `scheme` and `port` are for its proxy, and may be NULL. */
void neap_probe_path(neap_buf *out, const neap_probe *probe, const char *scheme, const char *port);
/** These end the probe and free it. `answer` lives in its arena. */
void neap_probe_answer(neap_probe *probe, const cJSON *answer);
void neap_probe_fail(neap_probe *probe, const char *kind, const char *why);

#endif
