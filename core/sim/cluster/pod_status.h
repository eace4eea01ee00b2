/* A Pod's status, as its kubelet reports it. */
#ifndef NEAP_SIM_CLUSTER_POD_STATUS_H
#define NEAP_SIM_CLUSTER_POD_STATUS_H

#include "sim/apiserver/storage.h"

/** Writes the status if the Pod's state has changed since the last time. */
void sim_pod_publish(sim_server *server, sim_entry *entry);

#endif
