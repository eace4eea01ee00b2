/* Writing a snapshot (snapshot.h) of a preview that was planned on a cluster. */
#ifndef NEAP_PREVIEW_SAVE_H
#define NEAP_PREVIEW_SAVE_H

#include "preview.h"

/** The file is replaced whole, and only its owner may read it. Warns of steps that a replay gets wrong. */
int preview_snapshot_save(const char *path, const neap_preview *preview, const cJSON *checks,
                          neap_error *err);

#endif
