/* A job's requests and probes. */
#include "job.h"

#include <stdlib.h>
#include <string.h>

static errand *add(job *j, bool busy, const void *about)
{
    errand *e = neap_alloc(sizeof *e);
    *e = (errand){.job = j, .busy = busy, .about = about};
    DL_APPEND(j->errands, e);
    if (busy && j->busy++ == 0)
        j->controller->busy++;
    return e;
}

static void launch(errand *e, neap_call *call)
{
    e->call = call;
    if (e->job->hurried)
        neap_transport_hurry(e->job->controller->options.transport, call);
}

void neap_job_hurry(job *j)
{
    j->controller->hurried += !j->hurried;
    j->hurried = true;
    for (errand *e = j->errands; e; e = e->next)
        neap_transport_hurry(j->controller->options.transport, e->call);
}

/* Returns a copy, since the callback may end the job. */
static errand finish(errand *e)
{
    errand copy = *e;
    job *j = e->job;
    DL_DELETE(j->errands, e);
    if (e->busy && --j->busy == 0)
        j->controller->busy--;
    free(e);
    return copy;
}

/* Something in between, such as a login page, can say 200 to a request that the API server never saw. */
static bool is_false_success(const neap_reply *reply)
{
    return reply->status >= 200 && reply->status < 300 && reply->status != 204 &&
           reply->body[strspn(reply->body, " \t\r\n")] != '{';
}

static void on_reply(void *arg, const neap_reply *reply)
{
    static const neap_reply unknown = {.body = "", .failure = "the reply is not JSON"};
    errand e = finish(arg);
    neap_controller *controller = e.job->controller;
    e.replied(e.job, is_false_success(reply) ? &unknown : reply, e.about);
    if (!neap_queue_empty(&controller->queue))
        neap_controller_kick(controller);
}

static void on_answer(void *arg, const cJSON *answer)
{
    errand e = finish(arg);
    e.answered(e.job, answer, e.about);
}

bool neap_job_may_write(const job *j)
{
    const neap_controller_options *options = &j->controller->options;
    return !options->dry_run && (!options->may_write || options->may_write(options->arg));
}

static bool permit(void *arg)
{
    return neap_job_may_write(((errand *)arg)->job);
}

void neap_job_send(job *j, neap_request *request, reply_fn *replied, const void *about)
{
    errand *e = add(j, true, about);
    e->replied = replied;
    request->length = request->body ? strlen(request->body) : 0;
    request->permit = neap_same(request->method, "GET") ? NULL : permit;
    request->done = on_reply;
    request->arg = e;
    launch(e, neap_transport_send(j->controller->options.transport, request));
}

void neap_job_get(job *j, const neap_kind *kind, const char *ns, const char *name, reply_fn *replied,
                  const void *about)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, kind, ns, name);
    neap_job_send(j, &(neap_request){.method = "GET", .path = path.data}, replied, about);
    neap_buf_free(&path);
}

void neap_job_probe(job *j, const cJSON *probe, void (*answered)(job *, const cJSON *, const void *),
                    const void *about)
{
    errand *e = add(j, false, about);
    e->answered = answered;
    launch(e, neap_transport_probe(j->controller->options.transport, probe, on_answer, e));
}

void neap_job_write_parent(job *j, const neap_parent_write *write, reply_fn *replied)
{
    const parent *p = j->parent;
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, p->service->source.kind, p->ns, p->name);
    if (write->subresource)
        neap_buf_printf(&path, "/%s", write->subresource);
    neap_buf_printf(&path, "?fieldManager=neap%%2F%s%s", p->service->name,
                    neap_same(write->patch_type, NEAP_TYPE_APPLY) ? "&force=true" : "");
    neap_request request = {.method = "PATCH",
                            .path = path.data,
                            .content_type = write->patch_type,
                            .body = neap_json_text(&j->plan_arena, write->body, NEAP_JSON_COMPACT)};
    neap_job_send(j, &request, replied, NULL);
    neap_buf_free(&path);
}

void neap_job_cancel_errands(job *j)
{
    errand *e = NULL, *next = NULL;
    DL_FOREACH_SAFE (j->errands, e, next) {
        neap_transport_cancel(j->controller->options.transport, e->call);
        finish(e);
    }
}

cJSON *neap_job_parse(const neap_reply *reply, neap_arena *arena)
{
    cJSON *body = NULL;
    return neap_json_parse(&body, reply->body, reply->length, arena, NULL) == NEAP_OK ? body : NULL;
}

bool neap_job_absent(const neap_reply *reply)
{
    neap_arena arena = NEAP_ARENA_INIT;
    bool absent = reply->status == 404 && neap_json_is(neap_job_parse(reply, &arena), "/kind", "Status");
    neap_arena_release(&arena);
    return absent;
}
