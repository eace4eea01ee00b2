/* What a stretch of a run made of the objects. */
#ifndef NEAP_SIM_SCENARIO_CHANGES_H
#define NEAP_SIM_SCENARIO_CHANGES_H

#include "sim/apiserver/storage.h"

/**
 * [{kind, namespace?, name, before?, after?}]: the objects that differ between the server's history at `from`
 * and now, without their status, neap's bookkeeping and Secrets' values. A Pod is the same object by its
 * name.
 */
cJSON *sim_changes_since(const sim_server *server, size_t from, neap_arena *arena);

#endif
