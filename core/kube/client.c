#include "client.h"

#include "api/call.h"
#include "probe/probe.h"

#include <stdlib.h>

enum {
    /* Never reached: libcurl counts busy connections too, and hung probes must not cost writes theirs. */
    MAX_SERVER_CONNECTIONS = 4096,
    MAX_POD_CONNECTIONS = 128,
};

static void cancel(neap_transport *transport, neap_call *call)
{
    (void)transport;
    neap_call_free(call);
}

static neap_call *probe(neap_transport *transport, const cJSON *request, neap_answer_fn *done, void *arg)
{
    const neap_probe_type *type = neap_json_get(request, "exec") ? &neap_probe_exec : &neap_probe_http;
    return neap_probe_send((neap_client *)transport, type, request, done, arg);
}

static void hurry(neap_transport *transport, neap_call *call)
{
    (void)transport;
    call->type->hurry(call);
}

static void free_client(neap_transport *transport)
{
    neap_client *client = (neap_client *)transport;
    neap_client_free_calls(client);
    neap_throttle_free(client->throttle);
    neap_pool_free(client->pods);
    neap_pool_free(client->server);
    neap_credentials_close(&client->credentials);
    neap_arena_release(&client->arena);
    free(client);
}

int neap_client_open(neap_transport **out, neap_loop *loop, const neap_client_options *options,
                     const char *pod_folder, neap_error *err)
{
    neap_client *client = neap_alloc(sizeof *client);
    client->transport = (neap_transport){loop, neap_client_send, probe, cancel, free_client, hurry};
    if (options)
        client->options = *options;
    client->credentials = (neap_credentials){
        .loop = loop, .config = &client->config, .settled = neap_client_pump, .arg = client};
    *out = NULL;
    int rc = neap_config_load(&client->config, &client->options, pod_folder, &client->arena, err);
    if (rc == NEAP_OK)
        rc = neap_credentials_open(&client->credentials, err);
    if (rc < 0) {
        free_client(&client->transport);
        return rc;
    }
    client->server = neap_pool_new(loop, MAX_SERVER_CONNECTIONS);
    client->pods = neap_pool_new(loop, MAX_POD_CONNECTIONS);
    client->throttle = neap_throttle_new(loop);
    *out = &client->transport;
    return NEAP_OK;
}

int neap_client_new(neap_transport **out, neap_loop *loop, const neap_client_options *options,
                    neap_error *err)
{
    return neap_client_open(out, loop, options, NEAP_SERVICE_ACCOUNT_FOLDER, err);
}

const char *neap_client_namespace(const neap_transport *client)
{
    return ((const neap_client *)client)->config.ns;
}
