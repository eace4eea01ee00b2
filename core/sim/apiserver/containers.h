/* The mistakes in a Pod's containers that people make most, as the API server words them. */
#ifndef NEAP_SIM_APISERVER_CONTAINERS_H
#define NEAP_SIM_APISERVER_CONTAINERS_H

#include <neap/json.h>

int sim_check_containers(const cJSON *pod_spec, neap_error *err);

#endif
