/* Kubernetes Events about parents. */
#ifndef NEAP_OBSERVE_EVENTS_H
#define NEAP_OBSERVE_EVENTS_H

#include "base/breaker.h"

#include <neap/controller.h>

/** Zeroed, with `options` set, it is ready. */
typedef struct neap_events {
    const neap_controller_options *options;
    neap_breaker breaker;
    struct outgoing_event *outgoing;
    size_t count; /* of those */
} neap_events;

/** Best effort: an Event is dropped if it repeats or too many are on their way. */
void neap_events_send(neap_events *events, const neap_plan *plan, const char *type, const char *reason,
                      const char *message);
void neap_events_cancel(neap_events *events);

#endif
