/* A parent's next job waits until the cache shows what the controller knows to have happened. */
#ifndef NEAP_CONTROLLER_EXPECTATIONS_H
#define NEAP_CONTROLLER_EXPECTATIONS_H

#include "informer.h"
#include "reconcile/job.h"

/** One parent's. Zeroed, there are none. */
typedef struct neap_expectations {
    struct expectation *first;
    int64_t blocked_ms; /* since when a job has waited for them, or 0 */
} neap_expectations;

/** The informer, which has a feed, counts it among its users. */
void neap_expectations_add(neap_expectations *expectations, neap_informer *informer,
                           const neap_expectation *expected);
/** Drops those that are met, and returns whether that was all of them. */
bool neap_expectations_sweep(neap_expectations *expectations);
/** For a parent that is still blocked. True if that has lasted long, and then the feeds list again. */
bool neap_expectations_wait(neap_expectations *expectations, int64_t now_ms);
void neap_expectations_clear(neap_expectations *expectations);

#endif
