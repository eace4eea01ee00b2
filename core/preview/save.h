/* Writing a snapshot (snapshot.h) of a world that was planned on a cluster. */
#ifndef NEAP_PREVIEW_SAVE_H
#define NEAP_PREVIEW_SAVE_H

#include "preview.h"

/** The file is replaced whole, and only its owner may read it. Warns of steps that a replay gets wrong. */
int cli_snapshot_save(const char *path, const cli_world *world, const cJSON *checks, neap_error *err);

#endif
