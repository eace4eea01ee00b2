/* What the metrics need to know of one parent, from its latest job. */
#ifndef NEAP_OBSERVE_SUMMARY_H
#define NEAP_OBSERVE_SUMMARY_H

#include <neap/plan.h>

enum {
    NEAP_CONDITION_COUNT = 7
};

/** The conditions of a member, as ctx:report takes them. */
extern const char *const neap_member_conditions[NEAP_CONDITION_COUNT];

typedef struct neap_member_counts {
    uint32_t by_condition[NEAP_CONDITION_COUNT];
    uint32_t primaries, draining, closed_budgets, operations;
} neap_member_counts;

/** What ctx:gauge was given. */
typedef struct neap_gauge {
    struct neap_gauge *next;
    double value;
    char name[];
} neap_gauge;

/** Zeroed, nothing is known. */
typedef struct neap_summary {
    neap_member_counts members;
    neap_gauge *gauges;
    char *degraded, *unavailable; /* the condition's reason, or NULL */
    char *deferred;               /* what its forecast waits for, or NULL */
    uint32_t pending_restarts;
    int64_t waiting_since; /* milliseconds since 1970, or 0 if the parent is ready */
} neap_summary;

/** A failed plan leaves the members as they were last seen. */
void neap_summary_note_plan(neap_summary *summary, const neap_plan *plan);
/** After the status of `plan`. `degraded` is a reason, or NULL. */
void neap_summary_note_status(neap_summary *summary, const neap_plan *plan, bool ready, const char *degraded);
void neap_summary_release(neap_summary *summary);
void neap_member_counts_add(neap_member_counts *total, const neap_member_counts *more);

#endif
