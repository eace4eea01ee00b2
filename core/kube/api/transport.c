#include <neap/transport.h>

#include <string.h>

enum {
    EXCERPT_LENGTH = 200
};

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

typedef struct status_class {
    int status;
    neap_code code;
    const char *name;
} status_class;

static status_class classify(int status)
{
    static const status_class known[] = {
        {400, NEAP_EINVALID, " Bad Request"},
        {401, NEAP_EFORBIDDEN, " Unauthorized"},
        {403, NEAP_EFORBIDDEN, " Forbidden"},
        {404, NEAP_ENOTFOUND, " Not Found"},
        {405, NEAP_EINVALID, " Method Not Allowed"},
        {409, NEAP_ECONFLICT, " Conflict"},
        {410, NEAP_EGONE, " Gone"},
        {413, NEAP_EINVALID, " Content Too Large"},
        {415, NEAP_EINVALID, " Unsupported Media Type"},
        {422, NEAP_EINVALID, " Invalid"},
        {429, NEAP_ERROR, " Too Many Requests"},
        {500, NEAP_ERROR, " Internal Server Error"},
        {502, NEAP_ERROR, " Bad Gateway"},
        {503, NEAP_ERROR, " Service Unavailable"},
        {504, NEAP_ERROR, " Gateway Timeout"},
    };
    for (size_t i = 0; i < NEAP_COUNT(known); i++)
        if (known[i].status == status)
            return known[i];
    return (status_class){status, NEAP_ERROR, ""};
}

/* A Status's message, or the start of whatever else came: proxies answer in text and HTML. */
static const char *words_of(const neap_reply *reply, neap_arena *arena)
{
    cJSON *status = NULL;
    if (neap_json_parse(&status, reply->body, reply->length, arena, NULL) == NEAP_OK &&
        neap_json_str(status, "/message"))
        return neap_json_str(status, "/message");
    size_t length = strnlen(reply->body, EXCERPT_LENGTH);
    while (length > 0 && strchr(" \r\n", reply->body[length - 1]))
        length--;
    if (length == 0)
        return "the server gave no reason";
    neap_buf words = NEAP_BUF_INIT;
    neap_buf_printable(&words, neap_arena_strndup(arena, reply->body, length));
    return neap_buf_finish(&words, arena);
}

int neap_reply_check(const neap_reply *reply, const char *verb, const char *what, neap_error *err)
{
    if (reply->status >= 200 && reply->status < 300)
        return NEAP_OK;
    if (reply->status == 0)
        return neap_fail(err, NEAP_ERROR, "cannot %s %s: %s", verb, what,
                         reply->failure ? reply->failure : "no reply");
    neap_arena scratch = NEAP_ARENA_INIT;
    status_class class = classify(reply->status);
    neap_fail(err, class.code, "cannot %s %s: %s (%d%s)", verb, what, words_of(reply, &scratch),
              reply->status, class.name);
    neap_arena_release(&scratch);
    return class.code;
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
