/* The real client, talking to a loopback server. */
#ifndef NEAP_SPEC_CLIENT_FIXTURE_H
#define NEAP_SPEC_CLIENT_FIXTURE_H

#include "loopback_server.h"
#include "texts.h"

#include "kube/api/call.h"
#include "kube/client.h"

#include <stdio.h>

static neap_loop *loop;
static loopback server;
static neap_transport *client;
static neap_arena arena;

/* A kubeconfig cannot give a token to a server without TLS, so the fixture puts one in by hand. */
static int setup(void **unused)
{
    (void)unused;
    char path[] = "/tmp/neap-client-XXXXXX";
    loop = neap_loop_new();
    loopback_open(&server, loop);
    int fd = mkstemp(path);
    dprintf(fd,
            "current-context: c\ncontexts: [{name: c, context: {cluster: k}}]\n"
            "clusters: [{name: k, cluster: {server: 'http://127.0.0.1:%d/base'}}]\n",
            server.port);
    close(fd);
    int rc = neap_client_new(&client, loop, &(neap_client_options){path}, NULL);
    unlink(path);
    if (rc == NEAP_OK)
        ((neap_client *)client)->credentials.token = neap_strdup("API-TOKEN");
    return rc;
}

static int teardown(void **unused)
{
    (void)unused;
    neap_transport_free(client);
    loopback_close(&server);
    neap_loop_free(loop);
    neap_arena_release(&arena);
    return 0;
}

static inline exchange *request(size_t index)
{
    return loopback_request(&server, index);
}

#endif
