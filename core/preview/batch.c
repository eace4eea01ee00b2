#include "batch.h"

enum {
    MAX_IN_FLIGHT = 32,
    PROGRESS_INTERVAL_MS = 100
};

typedef struct preview_task {
    preview_batch *batch;
    neap_request request; /* of a probe, only `arg` is set */
    const cJSON *probe;
    neap_answer_fn *answered;
    struct preview_task *next;
} preview_task;

static void add(preview_batch *batch, preview_task description)
{
    preview_task *task = NEAP_NEW(batch->arena, preview_task, 1);
    *task = description;
    task->batch = batch;
    *(batch->first ? &batch->last->next : &batch->first) = task;
    batch->last = task;
    batch->added++;
}

void preview_batch_send(preview_batch *batch, const neap_request *request)
{
    add(batch, (preview_task){.request = *request});
}

void preview_batch_probe(preview_batch *batch, const cJSON *probe, neap_answer_fn *done, void *arg)
{
    add(batch, (preview_task){.request.arg = arg, .probe = probe, .answered = done});
}

static void on_reply(void *arg, const neap_reply *reply)
{
    preview_task *task = arg;
    task->batch->ended++;
    task->request.done(task->request.arg, reply);
}

static void on_answer(void *arg, const cJSON *answer)
{
    preview_task *task = arg;
    task->batch->ended++;
    task->answered(task->request.arg, answer);
}

static void start_next(preview_batch *batch)
{
    preview_task *task = batch->first;
    batch->first = task->next;
    batch->started++;
    if (task->probe) {
        neap_transport_probe(batch->transport, task->probe, on_answer, task);
        return;
    }
    neap_request request = task->request;
    request.done = on_reply;
    request.arg = task;
    neap_transport_send(batch->transport, &request);
}

void preview_batch_run(preview_batch *batch, const char *activity)
{
    int64_t next_progress = 0;
    while (batch->ended < batch->added) {
        neap_loop *loop = batch->transport->loop;
        while (batch->first && batch->started - batch->ended < MAX_IN_FLIGHT)
            start_next(batch);
        if (neap_loop_now(loop) >= next_progress) {
            batch->progress("%s: %zu of %zu", activity, batch->ended, batch->added);
            next_progress = neap_loop_now(loop) + PROGRESS_INTERVAL_MS;
        }
        neap_loop_step(loop, PROGRESS_INTERVAL_MS);
    }
    batch->added = batch->started = batch->ended = 0;
}
