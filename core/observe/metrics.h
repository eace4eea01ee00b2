/* What metrics.c counts and metrics_text.c prints. */
#ifndef NEAP_OBSERVE_METRICS_H
#define NEAP_OBSERVE_METRICS_H

#include "summary.h"

#include <neap/metrics.h>

enum {
    BUCKET_COUNT = 12,
    END_COUNT = NEAP_PASS_FAILED + 1,
    VERB_COUNT = NEAP_EXEC + 1,
};

/** The buckets' upper bounds, in seconds. */
extern const double neap_bucket_bounds[BUCKET_COUNT];

typedef struct histogram {
    uint64_t buckets[BUCKET_COUNT]; /* not cumulative */
    uint64_t count;
    double sum;
} histogram;

/** A counter whose labels are not known beforehand. */
typedef struct tally {
    struct tally *next;
    uint64_t count;
    int number;
    char text[];
} tally;

/** A parent that has series of its own, because it needs a person, waits or has gauges. */
typedef struct singled {
    const char *parent; /* "namespace/name" */
    const neap_summary *summary;
    struct singled *next;
} singled;

/** A policy's parents, as of the scrape under way. */
typedef struct parent_totals {
    neap_member_counts members;
    uint64_t longest_wait_s, pending_restarts;
    singled *singled;
} parent_totals;

typedef struct figures {
    struct figures *next;
    bool loaded;
    neap_policy_state state; /* as of the scrape under way */
    parent_totals totals;
    uint64_t ends[END_COUNT], steps[VERB_COUNT], failed_steps[VERB_COUNT], disruptions;
    histogram pass_time, queue_time, script_time;
    tally *waits;      /* by component */
    tally *operations; /* by operation; the number is 1 for those that failed */
    char policy[];
} figures;

struct neap_metrics {
    figures *policies;
    tally *requests; /* by method and status */
    char *lease;
    bool leading;
    int64_t started; /* seconds since 1970 */
};

/** Appends every series, once each policy's `state` and `totals` have been brought up to date. */
void neap_metrics_write(neap_buf *out, const neap_metrics *metrics);

#endif
