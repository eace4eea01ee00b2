/* One request to the API server, and its repetition if it is a read. */
#include "call.h"
#include "refusal.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

#define REPLY_LIMIT ((size_t)256 << 20)

enum {
    DEFAULT_TIMEOUT_MS = 65 * 1000, /* the server's own is 60 s, and its answer says more than ours */
    MAX_RETRIES = 5,
    MAX_RETRY_AFTER_SECONDS = 3600,
};

typedef struct request_call {
    neap_call call;
    neap_request request; /* its strings are in `text` */
    neap_transfer *transfer;
    neap_timer retry;
    int64_t deadline;
    int retries;
    bool streaming;  /* `data` has had its first call */
    bool *cancelled; /* set while `data` runs */
    char text[];
} request_call;

static int64_t now(const request_call *self)
{
    return neap_loop_now(self->call.client->transport.loop);
}

static void close_transfer(request_call *self)
{
    if (self->transfer)
        neap_transfer_close(self->transfer);
    free(self->transfer);
    self->transfer = NULL;
}

static void release(neap_call *call)
{
    request_call *self = (request_call *)call;
    close_transfer(self);
    neap_timer_stop(call->client->transport.loop, &self->retry);
    if (self->cancelled)
        *self->cancelled = true;
}

static void finish(request_call *self, const neap_reply *reply)
{
    neap_request request = self->request;
    neap_call_free(&self->call);
    request.done(request.arg, reply);
}

static void fail(neap_call *call, const char *why)
{
    neap_buf failure = NEAP_BUF_INIT;
    neap_buf_printf(&failure, "%s: %s", call->client->config.server, why);
    finish((request_call *)call, &(neap_reply){.failure = failure.data, .body = ""});
    neap_buf_free(&failure);
}

/* Streams are few and last long, so they would only clog the queue. */
static void submit(void *arg)
{
    request_call *self = arg;
    neap_call_submit(&self->call, !self->request.urgent && !self->request.data);
}

static void received(void *arg)
{
    request_call *self = arg;
    if (self->transfer->status / 100 != 2)
        return;
    neap_buf piece = self->transfer->body;
    bool cancelled = false;
    self->transfer->body = NEAP_BUF_INIT;
    self->cancelled = &cancelled;
    if (!self->streaming) {
        self->streaming = true;
        self->request.data(self->request.arg, "", 0);
    }
    if (!cancelled && piece.length > 0)
        self->request.data(self->request.arg, piece.data, piece.length);
    if (!cancelled)
        self->cancelled = NULL;
    neap_buf_free(&piece);
}

static bool connection_lost(CURLcode result)
{
    return result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR || result == CURLE_GOT_NOTHING ||
           result == CURLE_PARTIAL_FILE;
}

/* How long to wait before asking again, or -1. */
static int64_t retry_delay(const request_call *self, CURLcode result, const neap_reply *reply)
{
    if (!neap_same(self->request.method, "GET") || self->streaming || self->retries == MAX_RETRIES)
        return -1;
    if (connection_lost(result) || reply->status == 401) /* the credentials are renewed after a 401 */
        return self->retries == 0 ? 0 : -1;
    bool busy = neap_refusal_is_transient(neap_refusal_of(reply));
    return busy && reply->retry_after > 0 ? reply->retry_after * 1000 : -1;
}

static void finished(void *arg, CURLcode result)
{
    request_call *self = arg;
    neap_transfer *transfer = self->transfer;
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
    neap_reply reply = {.status = result == CURLE_OK ? transfer->status : 0, .body = ""};
    if (seconds > 0)
        reply.retry_after = seconds < MAX_RETRY_AFTER_SECONDS ? (int)seconds : MAX_RETRY_AFTER_SECONDS;
    neap_call_report(&self->call, self->request.method, reply.status);
    if (result == CURLE_OPERATION_TIMEDOUT && transfer->sent)
        neap_pool_distrust(transfer->pool);

    int64_t delay_ms = retry_delay(self, result, &reply);
    if (delay_ms >= 0 && now(self) + delay_ms < self->deadline) {
        self->retries++;
        close_transfer(self);
        neap_call_rest(&self->call);
        neap_timer_start(self->call.client->transport.loop, &self->retry, delay_ms, submit, self);
    } else if (reply.status == 0) {
        fail(&self->call, neap_transfer_failure(transfer, result));
    } else {
        neap_buf body = transfer->body;
        transfer->body = NEAP_BUF_INIT;
        reply.body = neap_buf_text(&body);
        reply.length = body.length;
        finish(self, &reply);
        neap_buf_free(&body);
    }
}

static bool permit(void *arg)
{
    const neap_request *request = &((request_call *)arg)->request;
    return !request->permit || request->permit(request->arg);
}

static void start(neap_call *call)
{
    request_call *self = (request_call *)call;
    const neap_request *request = &self->request;
    if (!permit(self)) { /* it is asked again once there is a connection, but refusing then costs that */
        fail(call, "the request was withheld");
        return;
    }
    if (self->retries == 0)
        self->deadline = now(self) + request->timeout_ms;
    neap_transfer *transfer = self->transfer = neap_alloc(sizeof *transfer);
    neap_call_open(call, transfer, request->path);
    transfer->finished = finished;
    transfer->received = request->data ? received : NULL;
    transfer->permit = permit;
    transfer->arg = self;
    transfer->limit = REPLY_LIMIT;
    neap_transfer_header(transfer, "Accept: %s", request->accept);
    if (request->length > 0)
        neap_transfer_header(transfer, "Content-Type: %s", request->content_type);
    neap_transfer_start(transfer, request->method, request->body, request->length,
                        self->retries == 0 ? request->timeout_ms : self->deadline - now(self));
    transfer->timeout_ms = request->timeout_ms;
}

neap_call *neap_client_send(neap_transport *transport, const neap_request *request)
{
    static const neap_call_type type = {start, fail, release, neap_call_jump_queue};
    neap_request own = *request;
    own.method = own.method ? own.method : "GET";
    own.accept = own.accept ? own.accept : NEAP_TYPE_JSON;
    own.content_type = own.content_type ? own.content_type : NEAP_TYPE_JSON;
    own.timeout_ms = own.timeout_ms > 0 ? own.timeout_ms : DEFAULT_TIMEOUT_MS;

    const char **strings[] = {&own.method, &own.path, &own.accept, &own.content_type};
    size_t size = sizeof(request_call) + own.length;
    for (size_t i = 0; i < NEAP_COUNT(strings); i++)
        size += strlen(*strings[i]) + 1;
    request_call *self = neap_call_new((neap_client *)transport, &type, size);
    char *next = self->text;
    for (size_t i = 0; i < NEAP_COUNT(strings); i++) {
        size_t length = strlen(*strings[i]) + 1;
        *strings[i] = memcpy(next, *strings[i], length);
        next += length;
    }
    own.body = own.length > 0 ? memcpy(next, own.body, own.length) : NULL;
    self->request = own;
    submit(self);
    return &self->call;
}
