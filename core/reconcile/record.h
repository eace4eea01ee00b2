/* Writes to the parent: before the steps, and after them. */
#ifndef NEAP_RECONCILE_RECORD_H
#define NEAP_RECONCILE_RECORD_H

#include "work.h"

/** The reply updates `w->parent`, or else sets `w->parent_refused`. */
void neap_parent_send(neap_work *w, const neap_parent_write *write);
/** After a refused write of the parent: goes on with only repairs, and a smaller scope. False if it cannot.
 */
bool neap_parent_write_less(neap_work *w);

neap_stage neap_stage_anchor(neap_work *w);
neap_stage neap_stage_record(neap_work *w);
neap_stage neap_stage_conclude(neap_work *w);
neap_stage neap_stage_status(neap_work *w);

#endif
