/*
 * One pass of one parent, from its first question to its last write:
 *
 *     plan <-> questions -> dry runs -> record -> steps -> (fence and fresh reads | destructive steps) ->
 * status
 *
 * Each stage sends a request and names the function that goes on with the reply.
 */
#ifndef NEAP_RUN_JOB_H
#define NEAP_RUN_JOB_H

#include "controller/runtime.h"

/** One request or probe in flight. */
typedef struct errand {
    job *job;
    neap_call *call;
    bool busy; /* it is at the API server */
    void (*replied)(job *j, const neap_reply *reply, const void *about);
    void (*answered)(job *j, const cJSON *answer, const void *about);
    const void *about;
    struct errand *prev, *next;
} errand;

struct job {
    parent *parent;
    neap_controller *controller;
    revision *revision;
    revision *fallback; /* set while `revision` is on trial */
    int64_t started_ms, cpu_us;
    errand *errands;
    size_t busy;
    bool hurried;

    neap_arena arena; /* what lasts from round to round */
    neap_pass pass;
    cJSON *answers;
    const cJSON *unavailable; /* in place of the revision's, or NULL */
    unsigned rounds;

    neap_arena plan_arena;
    const neap_plan *plan;
    const cJSON *current; /* the parent, after our latest write to it */
    uint64_t armed;       /* what the previous job left behind the fence */
    int64_t counter;      /* the fence's, if no attempt but ours can be on its way; else 0 */

    const neap_step *cursor;
    void (*resume)(job *j); /* where a stage goes on when its requests are done */
    unsigned parent_writes;

    bool changed;  /* a step has run, so the plan is out of date */
    bool conflict; /* the plan was out of date already */
    bool acted;    /* an action has run, for who knows how long */
    bool refused;  /* the server has refused a step */
    bool transient;
    bool revises;     /* the plan changes objects that exist */
    bool repair_only; /* a dry run has refused one of its objects */
    bool releasing;
    neap_failure failure;
    const char *failed_ns; /* where a step has failed */
    int64_t retry_ms;      /* the soonest that something put off may be done, or -1 */
};

typedef void reply_fn(job *j, const neap_reply *reply, const void *about);

/* errand.c */

/** Fills in the request's callbacks. Anything but a GET counts as a write. */
void neap_job_send(job *j, neap_request *request, reply_fn *replied, const void *about);
void neap_job_get(job *j, const neap_kind *kind, const char *ns, const char *name, reply_fn *replied,
                  const void *about);
void neap_job_probe(job *j, const cJSON *probe, void (*answered)(job *, const cJSON *, const void *),
                    const void *about);
void neap_job_write_parent(job *j, const neap_parent_write *write, reply_fn *replied);
void neap_job_cancel_errands(job *j);
bool neap_job_may_write(const job *j);
/** The reply's body, or NULL if it is not JSON. */
cJSON *neap_job_parse(const neap_reply *reply, neap_arena *arena);
/** Whether the API server says that there is no such object. A 404 from something in between proves nothing.
 */
bool neap_job_absent(const neap_reply *reply);

/* job.c */

void neap_job_fail(job *j, const char *reason, const char *message);
/** Sorts a refused write into a conflict, a passing fault or a failure. */
void neap_job_refused(job *j, const neap_reply *reply, const neap_error *err);
/** Whether there is a failure, and it has lasted long enough to belong in the status. */
bool neap_job_failure_shows(const job *j);
void neap_job_retry_in(job *j, int64_t delay_ms);
/** Frees the job and schedules the parent's next one. */
void neap_job_end(job *j);

/* executor.c */

void neap_execute(job *j);
/** Stores the record and the status, unless the plan is out of date, and ends the job. */
void neap_execute_status(job *j);
/** Takes the reply to a write of the parent. False if it was refused. */
bool neap_execute_parent_written(job *j, const neap_reply *reply);

/* preflight.c */

void neap_preflight(job *j, void (*then)(job *j));
void neap_preflight_learn(job *j, const neap_step *step);
/** Whether a reply to a dry run says that the object can never be accepted as it is. */
bool neap_preflight_invalid(const neap_reply *reply);

/* request.c */

/** The request that carries out a step other than a probe, or for a dry run checks its `body`. */
neap_request neap_step_request(const job *j, const neap_step *step, bool dry_run, neap_arena *arena);
/** Sends a step that evicts or deletes a Pod. `replied` gets the step with the Pod as it was last read. */
void neap_remove_pod(job *j, const neap_step *step, reply_fn *replied);
/** As neap_reply_check, naming the step's object, and without the values of a Secret that it sent. */
int neap_step_check(const neap_step *step, const neap_reply *reply, neap_error *err);

/* step.c */

/** Carries out one step and notes its outcome in the job, then calls `then`. */
void neap_step_run(job *j, const neap_step *step, void (*then)(job *j));
void neap_step_log(const job *j, const neap_step *step, neap_log_level level, const char *message,
                   const char *error);

/* disrupt.c */

void neap_disrupt(job *j);

/* verify.c */

/** Reads again, from the API server, all that the plan rests on, and expects the cache to catch up. */
void neap_verify(job *j, void (*then)(job *j));

/* release.c */

/** For a parent that has left the cache: takes our finalizer off it, if it has only left the selection. */
void neap_release(job *j);

#endif
