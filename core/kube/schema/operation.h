/* The kind Operation. Its definition is deploy/crds/operations.neap.dev.yaml, which is built in. */
#ifndef NEAP_KUBE_SCHEMA_OPERATION_H
#define NEAP_KUBE_SCHEMA_OPERATION_H

#include <neap/json.h>

#define NEAP_OPERATION_KIND "neap.dev/v1/Operation"

#define NEAP_PHASE_PENDING "Pending"
#define NEAP_PHASE_RUNNING "Running"
#define NEAP_PHASE_SUCCEEDED "Succeeded"
#define NEAP_PHASE_FAILED "Failed"

/** The CustomResourceDefinition. It lasts as long as the process. */
const cJSON *neap_operation_crd(void);

/**
 * An Operation, yet without a name, that asks for `operation` on that very parent and goes with it. `ns` is
 * where it belongs. `parent_id` and `args` may be NULL; arguments that are not text become JSON.
 */
cJSON *neap_operation_make(const cJSON *parent, const char *parent_id, const char *ns, const char *operation,
                           const cJSON *args, neap_arena *arena);
/** Adds to `metadata` the label and the ownerReference that tie an Operation to its parent. */
void neap_operation_tie(cJSON *metadata, const cJSON *parent, const char *parent_id, neap_arena *arena);
/** The start of the name of an Operation: "db-switchover-". */
const char *neap_operation_prefix(const cJSON *parent, const char *word, neap_arena *arena);

/** Whether the phase, which may be NULL, is an outcome. */
bool neap_phase_is_final(const char *phase);
bool neap_operation_finished(const cJSON *operation);

#endif
