/* One pass of one parent, from its first question to its last write. stage.h names the stages. */
#ifndef NEAP_RECONCILE_JOB_H
#define NEAP_RECONCILE_JOB_H

#include "carryover.h"
#include "executor.h"
#include "pass/driver.h"
#include "preflight.h"

typedef struct neap_job neap_job;

/** What the cache must show before the parent's next job. */
typedef struct neap_expectation {
    const neap_source *source; /* of the job's view, or NULL for the parents */
    const char *ns, *name, *version;
    bool change; /* that the object is gone or no longer at `version`, and not that it has reached it */
} neap_expectation;

/** Borrowed for the length of the callback that gets it. */
typedef struct neap_job_result {
    neap_pass_end end;
    const neap_plan *plan; /* or NULL */
    const cJSON *parent;   /* after the job's last write to it, or NULL */
    bool changed;          /* a step has run, so another job is due at once */
    bool assessed;         /* it has come as far as the status, and so knows `ready` and `degraded_reason` */
    bool ready;
    const char *degraded_reason; /* or NULL */
    int64_t retry_ms;            /* when the next job is due, or -1 */
    bool unsettled;              /* that is for more than the policy's own timer */
    int64_t pause_ms;            /* for which the server wants to be left alone, or 0 */
} neap_job_result;

/** What a job asks of the controller. */
typedef struct neap_job_host {
    /**
     * Before each round: fills in the parent, parsed into `arena`, and what comes from the revision. False if
     * the parent is gone.
     */
    bool (*prepare)(void *arg, neap_pass *pass, neap_arena *arena);
    neap_kind_state (*add_kind)(void *arg, const char *id, const char **why);
    /** The pass has its plan. Gives the shapes that its revision has proven, or NULL to have it planned anew.
     */
    neap_shapes *(*accept)(void *arg, const neap_plan *plan, const neap_driver *driver);
    /** Whether the cache follows that source of the view, and so can catch up with a fresh read. */
    bool (*follows)(void *arg, const neap_source *source);
    void (*expect)(void *arg, const neap_expectation *expectation);
    /** The last callback. The job is freed when it returns. */
    void (*ended)(void *arg, const neap_job_result *result);
} neap_job_host;

/** Whose job it is. Everything is borrowed until the job ends. */
typedef struct neap_job_options {
    neap_executor *executor;
    neap_carryover *carryover;
    const neap_job_host *host;
    void *arg;

    const char *policy; /* its name */
    const neap_kind *kind;
    const char *ns, *name;

    /** Set for a parent that has left the cache: if this policy no longer selects it, its finalizer comes
     * off. */
    const neap_policy *release;
    /** If set, the policy is gone, and the job only says so in the status with this message. */
    const char *unserved;
} neap_job_options;

neap_job *neap_job_new(const neap_job_options *options);
/** Runs the job as far as it gets without waiting, which may be to its end. */
void neap_job_start(neap_job *job);
/** From now on its requests and probes go ahead of those that wait. */
void neap_job_hurry(neap_job *job);
/** Drops whatever is in flight. No callback follows. */
void neap_job_cancel(neap_job *job);

#endif
