/* A job's end: its failure reported, and when the next job is due. */
#ifndef NEAP_RECONCILE_RESULT_H
#define NEAP_RECONCILE_RESULT_H

#include "work.h"

/** Completes `w->result`. */
void neap_result_complete(neap_work *w);

#endif
