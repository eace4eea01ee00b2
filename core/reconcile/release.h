/*
 * A parent that leaves its policy's selection has not been deleted, so its children stay. Only the finalizer
 * comes off, since nobody would remove it later. One whose policy is gone keeps that too, and is told.
 */
#ifndef NEAP_RECONCILE_RELEASE_H
#define NEAP_RECONCILE_RELEASE_H

#include "work.h"

neap_stage neap_stage_release(neap_work *w);
neap_stage neap_stage_released(neap_work *w);
neap_stage neap_stage_unserved(neap_work *w);

#endif
