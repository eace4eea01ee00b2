/* The one object that a command names. */
#ifndef NEAP_CLI_INPUT_TARGET_H
#define NEAP_CLI_INPUT_TARGET_H

#include "preview/cluster.h"

/** Reads it from the cluster's namespace. */
int cli_target_get(cJSON **out, const preview_cluster *cluster, const neap_kind *kind, const char *name,
                   neap_arena *arena, neap_error *err);

#endif
