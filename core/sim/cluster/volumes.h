/* Claims, and the volumes and storage classes behind them. */
#ifndef NEAP_SIM_CLUSTER_VOLUMES_H
#define NEAP_SIM_CLUSTER_VOLUMES_H

#include "cluster.h"

/** Binds, grows and releases claims. */
void sim_run_volumes(sim_cluster *cluster);
/** Whether the claim is bound, or will be. */
bool sim_claim_can_bind(sim_server *server, const sim_entry *claim);
/** The node that a claim's local volume is on, or NULL. */
const char *sim_claim_node(sim_server *server, const sim_entry *claim);
/** The nodeSelectorTerms of the claim's PersistentVolume, if the cluster holds it; or NULL. */
const cJSON *sim_claim_terms(sim_server *server, const sim_entry *claim);
/** Says that a Pod which uses the claim was placed on the node. A local volume stays there. */
void sim_claim_place(sim_server *server, sim_entry *claim, const sim_entry *node);

#endif
