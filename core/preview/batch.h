/* Many requests and probes to a cluster, a bounded number at a time. */
#ifndef NEAP_PREVIEW_BATCH_H
#define NEAP_PREVIEW_BATCH_H

#include <neap/transport.h>

/** Zeroed, with `transport` and `arena` set, it is empty. */
typedef struct cli_batch {
    neap_transport *transport;
    neap_arena *arena;
    struct cli_task *first, *last;
    size_t added, started, ended;
} cli_batch;

/* What the arguments point to must last until the batch has run. A callback may add to the batch. */

void cli_batch_send(cli_batch *batch, const neap_request *request);
void cli_batch_probe(cli_batch *batch, const cJSON *probe, neap_answer_fn *done, void *arg);

/** Returns when every callback has run. On a terminal it shows `activity` and a count meanwhile. */
void cli_batch_run(cli_batch *batch, const char *activity);

#endif
