/* The writes to a parent's Operations. */
#ifndef NEAP_RECONCILE_OPERATIONS_H
#define NEAP_RECONCILE_OPERATIONS_H

#include "stage.h"

/** Sends them all at once. Neither their success nor their failure keeps any step of the plan from running.
 */
neap_stage neap_stage_operations(neap_work *w);

#endif
