/* A job's first stage: rounds of the driver, with its questions put to the cluster. */
#ifndef NEAP_RECONCILE_PLANNING_H
#define NEAP_RECONCILE_PLANNING_H

#include "work.h"

typedef struct neap_planning {
    neap_work *work;
    neap_driver driver;
    neap_pass pass; /* what is the same in every round */
} neap_planning;

void neap_planning_begin(neap_planning *planning, neap_work *w);
/** Sets `w->plan` before it names any other stage than itself or DONE. */
neap_stage neap_stage_plan(neap_work *w, neap_planning *planning);

#endif
