/* What the API server knows about claims: their sizes, their classes, and which resizes it takes. */
#ifndef NEAP_SIM_APISERVER_CLAIMS_H
#define NEAP_SIM_APISERVER_CLAIMS_H

#include "storage.h"

#define SIM_CLAIM_FINALIZER "kubernetes.io/pvc-protection"
#define SIM_CLASS_KIND "storage.k8s.io/v1/StorageClass"
#define SIM_DEFAULT_CLASS "standard" /* unless the cluster marks another as its default */

/** The value of a quantity; 0 if it is absent or is none. */
long double sim_quantity(const cJSON *value);
/** The size that a claim asks for. */
long double sim_claim_size(const cJSON *claim);
/** The claim's StorageClass, or NULL if the cluster does not hold it. */
const cJSON *sim_class_of(sim_server *server, const cJSON *claim);
const char *sim_default_class(sim_server *server);
/** Validation: a request may fall, but not to what the volume has already. */
int sim_check_shrinking(const cJSON *claim, const cJSON *before, neap_error *err);
/** Admission: only a class that allows it lets a claim grow. */
int sim_check_growth(sim_server *server, const cJSON *claim, const cJSON *before, neap_error *err);

#endif
