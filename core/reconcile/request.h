/* From a step to the request that carries it out. */
#ifndef NEAP_RECONCILE_REQUEST_H
#define NEAP_RECONCILE_REQUEST_H

#include <neap/plan.h>
#include <neap/transport.h>

/** The request for a step other than a probe, or for a dry run of its `body`. `policy` is a name. */
neap_request neap_step_request(const char *policy, const neap_step *step, bool dry_run, neap_arena *arena);
/** As neap_reply_check, naming the step's object, and without the values of a Secret that it sent. */
int neap_step_check(const neap_step *step, const neap_reply *reply, neap_error *err);

#endif
