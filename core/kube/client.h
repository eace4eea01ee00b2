/* The transport to a real API server, put together from its requests and its probes. */
#ifndef NEAP_KUBE_CLIENT_H
#define NEAP_KUBE_CLIENT_H

#include <neap/client.h>

/** As neap_client_new, with the folder of a Pod's credentials. */
int neap_client_open(neap_transport **out, neap_loop *loop, const neap_client_options *options,
                     const char *pod_folder, neap_error *err);

#endif
