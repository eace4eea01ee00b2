/* The network between a controller and the model: a transport whose every message takes virtual time. */
#ifndef NEAP_SIM_FAULTS_LINK_H
#define NEAP_SIM_FAULTS_LINK_H

#include "sim/apiserver/http.h"

#include <neap/transport.h>

enum {
    SIM_REPLY_MS = 2, /* from when a request arrives */
};

typedef enum {
    SIM_DELIVERED,
    SIM_DROPPED,    /* it never arrives */
    SIM_UNANSWERED, /* it takes effect, and its reply never arrives */
} sim_fate;

typedef struct sim_link {
    neap_transport transport;
    sim_server *server;

    /** If set, decides what becomes of each request that is about to arrive. */
    sim_fate (*intercept)(void *arg, const sim_request *request);
    /** Answers a probe, in scratch memory. It sets `*delay_ms` if that takes time. */
    const cJSON *(*answer)(void *arg, const cJSON *probe, int64_t *delay_ms);
    void *arg;

    neap_call *calls;
    neap_timer flush;
} sim_link;

/** The transport is part of `link`, and neap_transport_free only ends its calls. */
void sim_link_init(sim_link *link, sim_server *server);
/** Says that the cluster's history has grown. */
void sim_link_notify(sim_link *link);
/** The open watches of the kinds that `chosen` accepts deliver nothing for so long, and then catch up. */
void sim_link_stall(sim_link *link, int64_t ms, bool (*chosen)(const neap_kind *kind));
/** Whether no reply and no event is on its way. */
bool sim_link_quiet(const sim_link *link);
/** Carries out a request of which nobody waits for the reply. */
void sim_link_land(sim_link *link, const sim_request *request);

#endif
