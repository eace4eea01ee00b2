/* What the stages of one job share: the plan, and how carrying it out has gone so far. */
#ifndef NEAP_RECONCILE_WORK_H
#define NEAP_RECONCILE_WORK_H

#include "calls.h"
#include "job.h"

#include <neap/log.h>
#include <neap/record.h>

/** How far the cluster has moved on from the plan. It only rises. */
typedef enum {
    NEAP_PLAN_CURRENT,
    NEAP_PLAN_WRITTEN,  /* a step has run: the other writes may follow, and no disruption */
    NEAP_PLAN_ACTED,    /* an action has run, for who knows how long: nothing follows */
    NEAP_PLAN_CONFLICT, /* it was out of date from the start */
} neap_plan_age;

/** How much of what the plan has for its parent is written. It shrinks with each lasting refusal. */
typedef enum {
    NEAP_WRITE_ALL,
    NEAP_WRITE_STATUS, /* the record stays as it is */
    NEAP_WRITE_CONDITIONS,
} neap_write_scope;

struct neap_work {
    neap_job_options of;
    neap_calls calls;
    neap_arena arena;      /* what lasts from round to round */
    neap_arena plan_arena; /* what lasts as long as the plan */

    const neap_view *view;
    neap_shapes *shapes;
    const neap_plan *plan;
    const cJSON *parent; /* after our latest write to it */
    neap_write_scope scope;
    unsigned parent_writes;
    bool parent_refused; /* the latest of them has failed */

    neap_plan_age age;
    neap_failure failure;     /* the first */
    bool transient;           /* a failure may pass by itself */
    bool repair_only;         /* a failure stops every step but repairs */
    const char *failed_ns;    /* or else those in this namespace */
    const char *late_failure; /* one that stops no step, and so counts only after them; or NULL */
    neap_job_result result;
};

int64_t neap_work_now(const neap_work *w);
void neap_work_age(neap_work *w, neap_plan_age age);
void neap_work_fail(neap_work *w, const char *reason, const char *message);
/** Sorts a refused write into a conflict, a transient failure or a lasting one. */
void neap_work_refused(neap_work *w, const neap_reply *reply, const neap_error *err);
/** For how much longer transient failures hold back repairs too. */
int64_t neap_work_patience(const neap_work *w);
/** Whether a conflict, or a transient failure within that time, has ended the job's steps. */
bool neap_work_is_stopped(const neap_work *w);
void neap_work_retry_in(neap_work *w, int64_t delay_ms);
/** How long until an action may run again; 0 if it may now. Otherwise a job is due then. */
int64_t neap_work_action_delay(neap_work *w, const neap_step *step);
void neap_work_expect(const neap_work *w, neap_expectation expectation);

/** "namespace/name" of the parent. */
const char *neap_work_describe(const neap_work *w, neap_arena *arena);
void neap_work_log_step(const neap_work *w, const neap_step *step, neap_log_level level, const char *message,
                        const char *error);

#endif
