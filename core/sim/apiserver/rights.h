/* RBAC for the one client that has any: the controller. */
#ifndef NEAP_SIM_APISERVER_RIGHTS_H
#define NEAP_SIM_APISERVER_RIGHTS_H

#include "api.h"

/** Refuses what `server->rights` does not grant, and keeps the missing rule in `server->lacking`. */
sim_result sim_authorize(sim_server *server, const char *verb, const sim_target *target);

#endif
