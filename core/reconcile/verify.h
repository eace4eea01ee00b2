/*
 * Fresh reads around a destructive step. Only names and versions are asked for: where they differ from the
 * cache, the next job waits until the cache has caught up.
 */
#ifndef NEAP_RECONCILE_VERIFY_H
#define NEAP_RECONCILE_VERIFY_H

#include "work.h"

/** Lists again all that the plan rests on. `failed`, which may be NULL, is called for each list that fails.
 */
void neap_verify(neap_work *w, void (*failed)(neap_work *w));

#endif
