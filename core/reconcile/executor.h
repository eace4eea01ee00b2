/* What all the jobs of one controller share. */
#ifndef NEAP_RECONCILE_EXECUTOR_H
#define NEAP_RECONCILE_EXECUTOR_H

#include "base/breaker.h"
#include "observe/events.h"

typedef struct neap_executor {
    const neap_controller_options *options;
    neap_loop *loop;
    neap_events events;
    neap_breaker writes; /* notices those that are needed again and again */
    size_t running;      /* jobs */
    size_t busy;         /* jobs that wait for the API server, and not for a Pod */
    size_t hurried;      /* those of them that repair */
    size_t asking;       /* jobs that have just sent probes, and so are about to plan */
    size_t memo_bytes;   /* of the plans that parents keep */

    /** A request or a job has ended, so there may be room for another job. */
    void (*freed)(void *arg);
    void *arg;
} neap_executor;

bool neap_executor_may_write(const neap_executor *executor);

#endif
