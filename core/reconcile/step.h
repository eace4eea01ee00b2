/* Running one step, and what follows from its outcome. */
#ifndef NEAP_RECONCILE_STEP_H
#define NEAP_RECONCILE_STEP_H

#include "work.h"

void neap_step_run(neap_work *w, const neap_step *step);

#endif
