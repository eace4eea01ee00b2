/* A WebSocket to the API server that speaks its channel protocol: each message starts with a channel's
 * number. */
#ifndef NEAP_KUBE_PROBE_CHANNEL_H
#define NEAP_KUBE_PROBE_CHANNEL_H

#include "kube/api/call.h"

typedef struct neap_channels neap_channels;

/** These run from the loop. Only `closed` may free the connection, and it must. */
typedef struct neap_channel_handler {
    /** `protocol` is the one that the server chose. */
    void (*opened)(void *arg, const char *protocol);
    /** Returning false ends the connection. */
    bool (*received)(void *arg, uint8_t channel, const char *bytes, size_t length);
    /** `refusal` is NULL if the connection had opened. Otherwise it says why not, with a status or a failure.
     */
    void (*closed)(void *arg, const neap_reply *refusal);
    void *arg;
} neap_channel_handler;

/** Uses the credentials of `call`, which has started. It has no deadline but one for connecting. */
neap_channels *neap_channels_open(neap_call *call, const char *path, const char *protocols,
                                  const neap_channel_handler *handler);
/** Copies the bytes. Only once the connection has opened. */
void neap_channels_send(neap_channels *channels, uint8_t channel, const char *bytes, size_t length);
/** Accepts NULL. */
void neap_channels_free(neap_channels *channels);

#endif
