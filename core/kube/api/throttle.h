/*
 * Who may probe now. Pods that never answer must not use up what the others need, so:
 *  - one Pod gets only a few probes at a time;
 *  - a probe that is slow to answer stops counting against the limit that paces new ones;
 *  - a Pod whose last probe timed out waits in a line of its own.
 */
#ifndef NEAP_KUBE_API_THROTTLE_H
#define NEAP_KUBE_API_THROTTLE_H

#include <neap/loop.h>

enum {
    NEAP_THROTTLE_PER_POD = 8,
    NEAP_THROTTLE_FRESH = 16, /* younger than NEAP_THROTTLE_FRESH_MS */
    NEAP_THROTTLE_FRESH_MS = 200,
    NEAP_THROTTLE_OPEN = 384,   /* in all, to Pods that are not known to be silent */
    NEAP_THROTTLE_SILENT = 128, /* to those that are */
};

typedef struct neap_throttle neap_throttle;

typedef enum {
    NEAP_TICKET_UNUSED,
    NEAP_TICKET_BEHIND, /* other probes of its Pod */
    NEAP_TICKET_IN_LINE,
    NEAP_TICKET_ADMITTED,
} neap_ticket_state;

/** Part of its owner, and zeroed at first. */
typedef struct neap_ticket {
    neap_ticket_state state;
    void (*admit)(void *arg);
    void *arg;
    struct neap_throttle_pod *pod;
    struct neap_throttle_line *line;
    neap_timer fresh;
    struct neap_ticket *prev, *next;
} neap_ticket;

typedef enum {
    NEAP_TICKET_CANCELLED,
    NEAP_TICKET_ANSWERED, /* an error is an answer too */
    NEAP_TICKET_TIMED_OUT,
} neap_ticket_outcome;

neap_throttle *neap_throttle_new(neap_loop *loop);
/** Every ticket must have left. */
void neap_throttle_free(neap_throttle *throttle);

/** `admit` may be called from inside any of the throttle's functions, and must call none. */
void neap_throttle_enter(neap_throttle *throttle, neap_ticket *ticket, const char *pod,
                         void (*admit)(void *arg), void *arg);
/** Puts a ticket that is in line first. */
void neap_throttle_hurry(neap_ticket *ticket);
/** Does nothing if the ticket is unused, and leaves it so. */
void neap_throttle_leave(neap_ticket *ticket, neap_ticket_outcome outcome);

#endif
