/* The controller's side of a job: whether it may start, on which revision, and what follows from its end. */
#ifndef NEAP_CONTROLLER_WORKER_H
#define NEAP_CONTROLLER_WORKER_H

#include "served.h"

/** Starts the parent's job, or puts it off if the parent is not ready for one. */
void neap_worker_start(neap_parent *p, neap_executor *executor);
/** Drops the parent's job, if it has one. */
void neap_worker_cancel(neap_parent *p);
/** The revision that the parent's job uses, unless it has none or only tries it. */
const neap_bound_revision *neap_worker_revision(const neap_parent *p);

#endif
