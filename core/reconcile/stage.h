/*
 * The stages of a job. Each is one function, which sends some calls and names the stage that follows. The job
 * runs that when the last of the calls has ended, so a stage that names itself is a loop.
 */
#ifndef NEAP_RECONCILE_STAGE_H
#define NEAP_RECONCILE_STAGE_H

typedef struct neap_work neap_work;

typedef enum {
    NEAP_STAGE_PLAN,       /* rounds of planning and asking */
    NEAP_STAGE_PREFLIGHT,  /* dry runs of the objects */
    NEAP_STAGE_ANCHOR,     /* the dependent that shows a wish to orphan */
    NEAP_STAGE_RECORD,     /* what must be on the parent before any step */
    NEAP_STAGE_OPERATIONS, /* the writes to its Operations */
    NEAP_STAGE_APPLY,      /* the steps that destroy nothing */
    NEAP_STAGE_FENCE,      /* chooses a step that does: to EVICT if the last job armed it, or else to RAISE */
    NEAP_STAGE_RAISE,      /* records that step on the parent */
    NEAP_STAGE_VERIFY,     /* fresh reads, which arm it for the next job */
    NEAP_STAGE_EVICT,      /* one disruption, or all the prunes */
    NEAP_STAGE_CONCLUDE,   /* to STATUS, unless the plan is out of date */
    NEAP_STAGE_STATUS,     /* the record and the status */
    NEAP_STAGE_UNSERVED,   /* in place of all before STATUS, for a parent whose policy is gone */
    NEAP_STAGE_RELEASE,    /* in place of all these, for a parent that has left the cache */
    NEAP_STAGE_RELEASED,   /* logs that its finalizer has come off */
    NEAP_STAGE_DONE,
} neap_stage;

#endif
