/* From what people call a kind to the kind. */
#ifndef NEAP_CLI_INPUT_RESOLVE_H
#define NEAP_CLI_INPUT_RESOLVE_H

#include "preview/cluster.h"

/**
 * Asks the cluster for the kind whose name, plural, singular or short name is `word`, in any case; ".GROUP"
 * may follow. If several groups have one, the first that the server lists is taken, as in kubectl.
 */
int cli_resolve_kind(const neap_kind **out, preview_workspace *workspace, const preview_cluster *cluster,
                     const char *word, neap_error *err);

#endif
