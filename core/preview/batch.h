/* Many requests and probes to a cluster, a bounded number at a time. */
#ifndef NEAP_PREVIEW_BATCH_H
#define NEAP_PREVIEW_BATCH_H

#include "workspace.h"

#include <neap/transport.h>

/** Zeroed, with the first three set, it is empty. */
typedef struct preview_batch {
    neap_transport *transport;
    neap_arena *arena;
    preview_say_fn *progress;
    struct preview_task *first, *last;
    size_t added, started, ended;
} preview_batch;

/* What the arguments point to must last until the batch has run. A callback may add to the batch. */

void preview_batch_send(preview_batch *batch, const neap_request *request);
void preview_batch_probe(preview_batch *batch, const cJSON *probe, neap_answer_fn *done, void *arg);

/** Returns when every callback has run. Meanwhile it reports `activity` and a count. */
void preview_batch_run(preview_batch *batch, const char *activity);

#endif
