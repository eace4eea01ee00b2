#include "writer.h"

#include "kube/api/refusal.h"

#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

enum {
    ECHO_MS = 5000, /* how long the cache may take to show a write */
    LONGEST_RETRY_MS = 15 * 1000,
};

static bool permit(void *arg)
{
    const neap_controller *controller = ((writer *)arg)->controller;
    return controller->scheduler.active && neap_executor_may_write(&controller->executor);
}

bool neap_writer_free_to_send(const writer *w)
{
    return !w->call && neap_loop_now(w->controller->scheduler.loop) >= w->due_ms && permit((void *)w);
}

static void replied(void *arg, const neap_reply *reply)
{
    writer *w = arg;
    neap_error err = NEAP_ERROR_INIT;
    int64_t now = neap_loop_now(w->controller->scheduler.loop);
    w->call = NULL;
    neap_refusal refusal = neap_refusal_of(reply);
    bool outrun = refusal == NEAP_REFUSAL_CONFLICT ||
                  (refusal == NEAP_REFUSAL_NOT_FOUND && !neap_same(w->verb, "create"));
    if (outrun || neap_reply_check(reply, w->verb, w->what, &err) == NEAP_OK) {
        neap_writer_reset(w);
        w->due_ms = w->news ? now : now + ECHO_MS;
        return;
    }
    if (!neap_same(w->error, err.message))
        neap_log(NEAP_LOG_ERROR, "will retry", "policy", w->policy, "error", err.message, NULL);
    free(w->error);
    w->error = neap_strdup(err.message);
    w->due_ms = now + neap_backoff(++w->failures, 500, LONGEST_RETRY_MS);
}

void neap_writer_send(writer *w, const char *method, const char *path, const cJSON *body)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_json_print(&text, body, NEAP_JSON_COMPACT);
    bool patch = neap_same(method, "PATCH");
    neap_request request = {.method = method,
                            .path = path,
                            .content_type = patch ? NEAP_TYPE_JSON_PATCH : NEAP_TYPE_JSON,
                            .body = text.data,
                            .length = text.length,
                            .permit = permit,
                            .done = replied,
                            .arg = w};
    w->verb = patch ? "patch" : neap_same(method, "POST") ? "create" : "delete";
    w->news = false;
    w->call = neap_transport_send(w->controller->options.transport, &request);
    neap_buf_free(&text);
}

void neap_writer_notice_change(writer *w)
{
    w->news = true;
    if (!w->failures)
        w->due_ms = 0;
}

void neap_writer_reset(writer *w)
{
    neap_transport_cancel(w->controller->options.transport, w->call);
    free(w->error);
    w->call = NULL;
    w->error = NULL;
    w->failures = 0;
    w->due_ms = 0;
}
