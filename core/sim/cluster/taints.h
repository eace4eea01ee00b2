/* Taints on Nodes, and the tolerations of Pods. */
#ifndef NEAP_SIM_CLUSTER_TAINTS_H
#define NEAP_SIM_CLUSTER_TAINTS_H

#include "sim/apiserver/storage.h"

#define SIM_TAINT_CORDONED "node.kubernetes.io/unschedulable"
#define SIM_TAINT_UNREACHABLE "node.kubernetes.io/unreachable"
#define SIM_TAINT_NOT_READY "node.kubernetes.io/not-ready"
#define SIM_TAINT_OUT_OF_SERVICE "node.kubernetes.io/out-of-service"

bool sim_node_tainted(const sim_entry *node, const char *key);
/** Adds the taint or removes it, unless the node is so already. */
void sim_node_taint(sim_server *server, sim_entry *node, const char *key, const char *effect, bool present);
/** The key of a taint that keeps new Pods with this spec off the node, or NULL. `daemon`: a DaemonSet's. */
const char *sim_taint_against(const sim_entry *node, const cJSON *pod_spec, bool daemon);
/** For how many seconds such a Pod may stay under the node's NoExecute taints; -1 for ever. */
int64_t sim_taint_patience(const sim_entry *node, const cJSON *pod_spec, bool daemon);

#endif
