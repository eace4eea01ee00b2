/* The Operations of one parent, as the files of this folder share them. */
#ifndef NEAP_PLAN_OPERATIONS_REQUESTS_H
#define NEAP_PLAN_OPERATIONS_REQUESTS_H

#include "kube/schema/operation.h"
#include "plan/planner.h"
#include "script/policy/operations.h"

/** One Operation. */
typedef struct request {
    const cJSON *object;
    const char *name, *key; /* `key` is its uid, by which the record knows it */
    const char *operation;
    const cJSON *declared; /* NULL if the policy has no such operation */
    cJSON *entry;          /* in the next record, once it has started: {name, startedAt?, state?, outcome?} */
    const char *message;   /* what it waits for, or NULL */
    struct request *next;
} request;

typedef struct neap_requests {
    const neap_source *source;
    const char *ns;
    request *first; /* the oldest first */
    cJSON *record;  /* `operations` in the next record */
    cJSON *offered; /* to the script, by operation */
    const request *calling;
    neap_step **tail;
    size_t writes;
} neap_requests;

/* requests.c */

/** Lists them, and carries over the record's entries that still have an unfinished Operation. */
void neap_requests_find(planner *p, neap_requests *all);
request *neap_request_named(const neap_requests *all, const char *name);
/** Reads it past the cache, which may not show its outcome yet. False if it is gone, or that is not known. */
bool neap_request_refresh(planner *p, const neap_requests *all, request *r);
/** Gives it an entry in the record. */
cJSON *neap_request_enter(const planner *p, neap_requests *all, request *r);
void neap_request_end(planner *p, neap_requests *all, request *r, const char *phase, const char *message,
                      const cJSON *result);
/** Whether it has started, and has no outcome. */
bool neap_request_is_running(const request *r);
const char *neap_request_component(const planner *p, const request *r);

/* admit.c */

/** Its arguments, typed and defaulted; or why it can never run. */
int neap_request_admit(cJSON **args, const planner *p, const request *r, neap_error *err);

/* writes.c */

/** NULL if the pass has enough of them, and the next is to make this one. */
neap_step *neap_requests_write(planner *p, neap_requests *all, neap_verb verb, const request *r,
                               const char *reason);
/** Brings each Operation's status in line with the record, and deletes the oldest finished ones. */
void neap_requests_report(planner *p, neap_requests *all);

/* schedules.c */

/** With `schedules` NULL they stay as they were recorded. */
void neap_schedules_plan(planner *p, neap_requests *all, const cJSON *schedules);

#endif
