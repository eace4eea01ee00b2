/*
 * Ask and replay: the one way from a parent to its plan, for the controller and for `plan` alike.
 *
 * A round plans the pass. If the plan has questions, the driver hands them to its host and drops the plan.
 * Once the host has brought every answer, the next round plans again with the same time and seed.
 */
#ifndef NEAP_PASS_DRIVER_H
#define NEAP_PASS_DRIVER_H

#include "memo.h"

#include <neap/plan.h>
#include <neap/transport.h>

typedef enum {
    NEAP_KIND_ADDED,       /* the next round's view has it */
    NEAP_KIND_PENDING,     /* it is being listed, and the pass must start anew afterwards */
    NEAP_KIND_UNAVAILABLE, /* `*why` says why, or is "" if the cluster has no such kind */
} neap_kind_state;

/** Where answers come from. `key` lasts as long as the driver; the other arguments only for the call. */
typedef struct neap_driver_host {
    /** These two lead to neap_driver_answer or neap_driver_fetched, at once or later. */
    void (*probe)(void *arg, const char *key, const cJSON *probe);
    void (*fetch)(void *arg, const char *key, const neap_kind *kind, const char *ns, const char *name);
    /** For a kind of which the parent once had children, and which the view lacks. */
    neap_kind_state (*add_kind)(void *arg, const char *id, const char **why);
    /** If set, told of every question. */
    void (*asked)(void *arg, const char *key, const cJSON *question);
} neap_driver_host;

typedef struct neap_driver {
    const neap_driver_host *host;
    void *arg;
    neap_arena *arena;  /* of what lasts from round to round */
    cJSON *answers;     /* by the question's key */
    cJSON *unavailable; /* as in neap_pass */
    unsigned rounds;
    int64_t cpu_us;       /* of all rounds */
    neap_memo *memo;      /* for the host to set, or NULL. With one, rounds also pause: see pause.h */
    cJSON *heartbeats;    /* those that questions have named, by key */
    neap_answers_sum sum; /* for the memo */
} neap_driver;

typedef enum {
    NEAP_ROUND_PLANNED, /* the plan is final, though it may be a failed one */
    NEAP_ROUND_REPLAY,  /* run another round when the host has answered all that it was asked */
    NEAP_ROUND_PUT_OFF, /* a kind is pending */
} neap_round;

neap_driver neap_driver_make(const neap_driver_host *host, void *arg, neap_arena *arena);
/** Plans `pass`, whose `answers` and `unavailable` are the driver's to fill in. The plan lives in `arena`. */
neap_round neap_driver_round(const neap_plan **out, neap_driver *driver, neap_pass pass, neap_arena *arena);
/** Whether the pass has failed for asking without end. */
bool neap_driver_exhausted(const neap_driver *driver);

/** These copy what they are given. A fetch has an object, an error, or neither if there is no such object. */
void neap_driver_answer(neap_driver *driver, const char *key, const cJSON *answer);
void neap_driver_fetched(neap_driver *driver, const char *key, const cJSON *object, const char *error);

/** Reads the reply to a fetch. `*out` is NULL if the API server says that there is no such object. */
int neap_fetch_read(cJSON **out, const neap_reply *reply, const char *what, neap_arena *arena,
                    neap_error *err);

#endif
