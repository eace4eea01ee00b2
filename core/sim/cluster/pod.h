/* Questions about a Pod. */
#ifndef NEAP_SIM_CLUSTER_POD_H
#define NEAP_SIM_CLUSTER_POD_H

#include "sim/apiserver/storage.h"

/** The names of the ConfigMaps, Secrets or claims that a Pod uses, each true if it is optional. */
cJSON *sim_pod_uses(sim_server *server, const sim_entry *pod, const char *kind_id);
/** Its Node, which may be gone; NULL if it has none, or the model never held it. */
const sim_entry *sim_pod_node(sim_server *server, sim_entry *pod);
bool sim_pod_is_daemon(const sim_entry *pod);
/** Whether clients are served by it, whatever its Ready condition says. */
bool sim_pod_serves(const sim_entry *pod);
bool sim_pod_is_primary(const sim_entry *pod);

#endif
