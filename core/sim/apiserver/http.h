/* The model's HTTP surface: paths and queries in, JSON out. */
#ifndef NEAP_SIM_APISERVER_HTTP_H
#define NEAP_SIM_APISERVER_HTTP_H

#include "api.h"

typedef struct sim_request {
    const char *method, *path, *content_type, *body;
    const cJSON *probe; /* if set, it goes to a Pod and the rest is NULL */
} sim_request;

/** A request's path and query, understood. */
typedef struct sim_route {
    sim_target target; /* without a kind: a request for discovery */
    const char *api_version;
    const neap_selector *selector;
    const char *only_name; /* from a field selector, or NULL */
    const char *version;   /* the resourceVersion asked for, or NULL */
    bool watch;
} sim_route;

/** The route lives in `arena`. */
sim_result sim_route_parse(sim_route *out, sim_server *server, const char *path, neap_arena *arena);
/** Answers anything but a watch, and returns the status. */
int sim_serve(neap_buf *out, sim_server *server, const sim_request *request);

/** Appends what a new watch starts with, and returns where in the history it goes on from. */
size_t sim_watch_begin(neap_buf *out, sim_server *server, const sim_route *route);
/** Appends the events of the history from `from` on. */
void sim_watch_continue(neap_buf *out, const sim_server *server, const sim_route *route, size_t from);

#endif
