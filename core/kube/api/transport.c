#include <neap/transport.h>

neap_call *neap_transport_send(neap_transport *transport, const neap_request *request)
{
    return transport->send(transport, request);
}

neap_call *neap_transport_probe(neap_transport *transport, const cJSON *probe, neap_answer_fn *done,
                                void *arg)
{
    return transport->probe(transport, probe, done, arg);
}

void neap_transport_hurry(neap_transport *transport, neap_call *call)
{
    if (transport->hurry)
        transport->hurry(transport, call);
}

void neap_transport_cancel(neap_transport *transport, neap_call *call)
{
    if (call)
        transport->cancel(transport, call);
}

void neap_transport_free(neap_transport *transport)
{
    if (transport)
        transport->free(transport);
}

typedef struct fetch {
    const neap_request *request;
    neap_arena *arena;
    neap_reply reply;
    bool done;
} fetch;

static bool fetch_permit(void *arg)
{
    const neap_request *request = ((fetch *)arg)->request;
    return request->permit(request->arg);
}

static void fetch_done(void *arg, const neap_reply *reply)
{
    fetch *state = arg;
    state->reply = *reply;
    state->reply.failure = neap_arena_strdup(state->arena, reply->failure);
    state->reply.body = neap_arena_strndup(state->arena, reply->body, reply->length);
    state->done = true;
}

int neap_transport_fetch(cJSON **out, neap_transport *transport, const neap_request *request,
                         const char *verb, const char *what, neap_arena *arena, neap_error *err)
{
    fetch state = {.request = request, .arena = arena};
    neap_request own = *request;
    own.permit = request->permit ? fetch_permit : NULL;
    own.data = NULL;
    own.done = fetch_done;
    own.arg = &state;
    *out = NULL;
    neap_transport_send(transport, &own);
    while (!state.done)
        neap_loop_step(transport->loop, 1000);
    int rc = neap_reply_check(&state.reply, verb, what, err);
    if (rc < 0)
        return rc;
    neap_error cause;
    if (neap_json_parse(out, state.reply.body, state.reply.length, arena, &cause) < 0)
        return neap_fail(err, NEAP_ERROR, "cannot %s %s: the reply is not JSON: %s", verb, what,
                         cause.message);
    return NEAP_OK;
}
