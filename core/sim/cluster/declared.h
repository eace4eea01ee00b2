/* What the policies declare, made known to the API server: their kinds and their rights. */
#ifndef NEAP_SIM_CLUSTER_DECLARED_H
#define NEAP_SIM_CLUSTER_DECLARED_H

#include "cluster.h"

/** Fails on an unknown kind, unless some policy makes CRDs, one of which may define it. */
int sim_declare(sim_cluster *cluster, neap_error *err);
/** Serves the kinds of a CustomResourceDefinition that has just been stored, if the policies wait for any. */
void sim_declare_definition(sim_cluster *cluster, const sim_entry *crd);

#endif
