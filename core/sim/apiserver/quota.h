/* ResourceQuotas: what objects use, and which of them a namespace has room for. */
#ifndef NEAP_SIM_APISERVER_QUOTA_H
#define NEAP_SIM_APISERVER_QUOTA_H

#include "storage.h"

/** `before` is NULL for a new object. The error is the server's message. */
int sim_check_quotas(sim_server *server, const neap_kind *kind, const cJSON *object, const cJSON *before,
                     neap_error *err);
/** The status that the quota's controller would write. */
cJSON *sim_quota_status(sim_server *server, const sim_entry *quota);

#endif
