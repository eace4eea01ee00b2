/* Asking the API server what it makes of a plan's writes, without making them. */
#ifndef NEAP_PREVIEW_DRY_RUN_H
#define NEAP_PREVIEW_DRY_RUN_H

#include "preview.h"

/**
 * By preview_step_key: {result: "accepted", restarts?} or {result: "rejected", message}. `restarts` says
 * whether a Pod template changes. A step is left out if the credentials may not try it, or if it needs an
 * earlier one.
 */
cJSON *preview_dry_run(neap_preview *preview);
/** The key of the verdict on a parent that came from a file. */
const char *preview_parent_check_key(neap_arena *arena, const preview_job *job);

#endif
