#include "calls.h"

#include "kube/api/refusal.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    ASKING_MS = 100 /* then the Pods count as slow */
};

typedef struct pending_call {
    neap_calls *calls;
    neap_call *call;
    neap_replied_fn *replied; /* NULL for a probe */
    neap_answered_fn *answered;
    const void *about;
    struct pending_call *prev, *next;
} pending_call;

static neap_transport *transport_of(const neap_calls *calls)
{
    return calls->executor->options->transport;
}

/* A job takes up a place only while it waits for the API server: a silent Pod must cost the others nothing.
 */
static void count_place(const neap_calls *calls, bool taken)
{
    size_t change = taken ? 1 : (size_t)-1;
    calls->executor->busy += change;
    calls->executor->hurried += calls->hurried ? change : 0;
}

static void give_up_asking(void *arg)
{
    neap_executor *executor = ((neap_calls *)arg)->executor;
    executor->asking--;
    executor->freed(executor->arg);
}

static void count_probe(neap_calls *calls, bool added)
{
    neap_loop *loop = calls->executor->loop;
    if (added && calls->probes++ == 0) {
        calls->executor->asking++;
        neap_timer_start(loop, &calls->asking, ASKING_MS, give_up_asking, calls);
    } else if (!added && --calls->probes == 0 && neap_timer_running(&calls->asking)) {
        neap_timer_stop(loop, &calls->asking);
        give_up_asking(calls);
    }
}

static pending_call *add(neap_calls *calls, pending_call description)
{
    pending_call *added = neap_alloc(sizeof *added);
    *added = description;
    added->calls = calls;
    DL_APPEND(calls->pending, added);
    if (!added->replied)
        count_probe(calls, true);
    else if (calls->requests++ == 0)
        count_place(calls, true);
    return added;
}

static void launch(pending_call *pending, neap_call *call)
{
    pending->call = call;
    if (pending->calls->hurried)
        neap_transport_hurry(transport_of(pending->calls), call);
}

static pending_call take(pending_call *pending)
{
    pending_call copy = *pending;
    DL_DELETE(copy.calls->pending, pending);
    if (!copy.replied)
        count_probe(copy.calls, false);
    else if (--copy.calls->requests == 0)
        count_place(copy.calls, false);
    free(pending);
    return copy;
}

static void go_on(neap_calls *calls)
{
    if (!calls->pending)
        calls->drained(calls->work);
}

static void on_reply(void *arg, const neap_reply *reply)
{
    static const neap_reply unknown = {.body = "", .failure = "the reply is not JSON"};
    pending_call ended = take(arg);
    neap_executor *executor = ended.calls->executor;
    ended.replied(ended.calls->work, neap_reply_is_false_success(reply) ? &unknown : reply, ended.about);
    go_on(ended.calls);
    executor->freed(executor->arg);
}

static void on_answer(void *arg, const cJSON *answer)
{
    pending_call ended = take(arg);
    ended.answered(ended.calls->work, answer, ended.about);
    go_on(ended.calls);
}

static bool permit(void *arg)
{
    return neap_executor_may_write(((pending_call *)arg)->calls->executor);
}

void neap_calls_send(neap_calls *calls, neap_request request, neap_replied_fn *replied, const void *about)
{
    pending_call *pending = add(calls, (pending_call){.replied = replied, .about = about});
    request.length = request.body ? strlen(request.body) : 0;
    request.permit = neap_same(request.method, "GET") ? NULL : permit;
    request.done = on_reply;
    request.arg = pending;
    launch(pending, neap_transport_send(transport_of(calls), &request));
}

void neap_calls_get(neap_calls *calls, const neap_kind *kind, const char *ns, const char *name,
                    neap_replied_fn *replied, const void *about)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, kind, ns, name);
    neap_calls_send(calls, (neap_request){.method = "GET", .path = path.data}, replied, about);
    neap_buf_free(&path);
}

void neap_calls_probe(neap_calls *calls, const cJSON *probe, neap_answered_fn *answered, const void *about)
{
    pending_call *pending = add(calls, (pending_call){.answered = answered, .about = about});
    launch(pending, neap_transport_probe(transport_of(calls), probe, on_answer, pending));
}

void neap_calls_hurry(neap_calls *calls)
{
    calls->executor->hurried += !calls->hurried && calls->requests > 0;
    calls->hurried = true;
    for (const pending_call *pending = calls->pending; pending; pending = pending->next)
        neap_transport_hurry(transport_of(calls), pending->call);
}

void neap_calls_close(neap_calls *calls)
{
    pending_call *pending = NULL, *next = NULL;
    DL_FOREACH_SAFE (calls->pending, pending, next)
        neap_transport_cancel(transport_of(calls), take(pending).call);
}
