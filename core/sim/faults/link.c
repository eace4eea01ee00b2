#include "link.h"

#include <neap/text.h>

#include <stdlib.h>
#include <utlist.h>

/* A write's event comes after its reply, so that every run meets a cache that lags. */
enum {
    REQUEST_MS = 2,
    EVENT_MS = 5
};

struct neap_call {
    sim_link *link;
    neap_arena arena;
    neap_timer timer;
    sim_request request;
    neap_request callbacks;
    neap_answer_fn *answered;

    int status;
    neap_buf reply;
    const cJSON *answer;

    bool watching;
    sim_route route;
    size_t cursor;
    int64_t stalled_until;

    bool in_callback, cancelled;
    neap_call *prev, *next;
};

static void release(neap_call *call)
{
    neap_timer_stop(call->link->transport.loop, &call->timer);
    DL_DELETE(call->link->calls, call);
    neap_buf_free(&call->reply);
    neap_arena_release(&call->arena);
    free(call);
}

static void cancel(neap_transport *transport, neap_call *call)
{
    (void)transport;
    call->cancelled = true;
    if (!call->in_callback)
        release(call);
}

/* False if the callback cancelled the call, which is then freed. */
static bool stream(neap_call *call, const char *bytes, size_t length)
{
    call->in_callback = true;
    call->callbacks.data(call->callbacks.arg, bytes, length);
    call->in_callback = false;
    if (!call->cancelled)
        return true;
    release(call);
    return false;
}

static bool stream_reply(neap_call *call)
{
    if (call->reply.length && !stream(call, call->reply.data, call->reply.length))
        return false;
    neap_buf_free(&call->reply);
    return true;
}

static void finish(void *arg)
{
    neap_call *call = arg;
    if (call->callbacks.data && call->status / 100 == 2 && !(stream(call, "", 0) && stream_reply(call)))
        return;
    neap_reply reply = {call->status, call->status ? NULL : "no reply from the model cluster",
                        neap_buf_text(&call->reply), call->reply.length, 0};
    call->in_callback = true;
    if (call->answered)
        call->answered(call->callbacks.arg, call->answer);
    else if (call->callbacks.done)
        call->callbacks.done(call->callbacks.arg, &reply);
    release(call);
}

static bool lags(const neap_call *call)
{
    return call->watching && call->cursor < call->link->server->history_count;
}

/* A callback may cancel any call, so the search starts again after each one. */
static void flush(void *arg)
{
    sim_link *link = arg;
    int64_t now = sim_now(link->server), again = INT64_MAX;
    for (neap_call *call = link->calls; call;) {
        if (lags(call) && call->stalled_until > now && call->stalled_until < again)
            again = call->stalled_until;
        if (lags(call) && call->stalled_until <= now) {
            sim_watch_continue(&call->reply, link->server, &call->route, call->cursor);
            call->cursor = link->server->history_count;
        }
        if (call->watching && call->reply.length) {
            stream_reply(call);
            call = link->calls;
        } else {
            call = call->next;
        }
    }
    if (again != INT64_MAX)
        neap_timer_start(link->transport.loop, &link->flush, again - now, flush, link);
}

void sim_link_notify(sim_link *link)
{
    if (!neap_timer_running(&link->flush) || link->flush.due > sim_now(link->server) + EVENT_MS)
        neap_timer_start(link->transport.loop, &link->flush, EVENT_MS, flush, link);
}

void sim_link_stall(sim_link *link, int64_t ms, bool (*chosen)(const neap_kind *kind))
{
    for (neap_call *call = link->calls; call; call = call->next) {
        if (call->watching && chosen(call->route.target.kind))
            call->stalled_until = sim_now(link->server) + ms;
    }
}

bool sim_link_quiet(const sim_link *link)
{
    for (const neap_call *call = link->calls; call; call = call->next) {
        if (!call->watching)
            return false;
    }
    return !neap_timer_running(&link->flush);
}

static void begin_watch(neap_call *call)
{
    call->watching = true;
    call->cursor = sim_watch_begin(&call->reply, call->link->server, &call->route);
    sim_link_notify(call->link);
    stream(call, "", 0);
}

static const cJSON *carry_out(sim_link *link, const sim_request *request, int *status, neap_buf *reply,
                              int64_t *delay_ms)
{
    const char *actor = link->server->actor;
    const cJSON *answer = NULL;
    link->server->actor = "neap";
    if (request->probe)
        answer = link->answer(link->arg, request->probe, delay_ms);
    else
        *status = sim_serve(reply, link->server, request);
    link->server->actor = actor;
    return answer;
}

void sim_link_land(sim_link *link, const sim_request *request)
{
    int status = 0;
    neap_buf reply = NEAP_BUF_INIT;
    int64_t delay_ms = 0;
    carry_out(link, request, &status, &reply, &delay_ms);
    neap_buf_free(&reply);
}

static bool is_watch(neap_call *call)
{
    return call->callbacks.data && strstr(call->request.path, "watch=") &&
           !SIM_FAILED(sim_route_parse(&call->route, call->link->server, call->request.path, &call->arena)) &&
           call->route.watch && call->route.target.kind;
}

static void arrive(void *arg)
{
    neap_call *call = arg;
    sim_link *link = call->link;
    if (is_watch(call)) {
        begin_watch(call);
        return;
    }
    sim_fate fate = SIM_DELIVERED;
    if (call->callbacks.permit && !call->callbacks.permit(call->callbacks.arg))
        fate = SIM_DROPPED;
    else if (link->intercept)
        fate = link->intercept(link->arg, &call->request);

    const cJSON *answer = NULL;
    int64_t delay_ms = SIM_REPLY_MS;
    if (fate == SIM_DELIVERED)
        answer = carry_out(link, &call->request, &call->status, &call->reply, &delay_ms);
    else if (fate == SIM_UNANSWERED)
        sim_link_land(link, &call->request);
    if (call->answered)
        call->answer = neap_json_copy(
            &call->arena, answer ? answer : sim_json(link->server, "{'error':'no reply from the Pod'}"));
    neap_timer_start(link->transport.loop, &call->timer, delay_ms, finish, call);
}

static neap_call *begin(neap_transport *transport)
{
    neap_call *call = neap_alloc(sizeof *call);
    call->link = (sim_link *)transport;
    DL_APPEND(call->link->calls, call);
    neap_timer_start(transport->loop, &call->timer, REQUEST_MS, arrive, call);
    return call;
}

static neap_call *send_request(neap_transport *transport, const neap_request *request)
{
    neap_call *call = begin(transport);
    neap_arena *arena = &call->arena;
    call->callbacks = (neap_request){
        .permit = request->permit, .data = request->data, .done = request->done, .arg = request->arg};
    call->request = (sim_request){
        .method = neap_arena_strdup(arena, request->method ? request->method : "GET"),
        .path = neap_arena_strdup(arena, request->path),
        .content_type = neap_arena_strdup(arena, request->content_type),
        .body = request->body ? neap_arena_strndup(arena, request->body, request->length) : NULL,
    };
    return call;
}

static neap_call *send_probe(neap_transport *transport, const cJSON *probe, neap_answer_fn *done, void *arg)
{
    neap_call *call = begin(transport);
    call->request.probe = neap_json_copy(&call->arena, probe);
    call->answered = done;
    call->callbacks.arg = arg;
    return call;
}

static void close_link(neap_transport *transport)
{
    sim_link *link = (sim_link *)transport;
    for (neap_call *call = link->calls, *next; call; call = next) {
        next = call->next;
        release(call);
    }
    neap_timer_stop(transport->loop, &link->flush);
}

void sim_link_init(sim_link *link, sim_server *server)
{
    *link = (sim_link){.transport = {server->loop, send_request, send_probe, cancel, close_link},
                       .server = server};
}
