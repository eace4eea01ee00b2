/* Running a plan's steps, one at a time: those that destroy nothing, and those that the fence lets pass. */
#ifndef NEAP_RECONCILE_APPLY_H
#define NEAP_RECONCILE_APPLY_H

#include "work.h"

typedef struct neap_apply {
    const neap_step *cursor;
    const neap_step *ahead; /* how far it has looked ahead for budgets */
    bool looks_ahead;       /* so the cursor passes over them */
    bool backing_off;       /* from a write that the server refused in the last job */
} neap_apply;

neap_apply neap_apply_begin(neap_work *w);
neap_stage neap_stage_apply(neap_work *w, neap_apply *apply);
neap_stage neap_stage_evict(neap_work *w);
/** For a dry run, in place of both: logs the steps, once however many passes find them. */
void neap_apply_only_log(neap_work *w);

#endif
