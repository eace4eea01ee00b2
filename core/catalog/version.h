/* From a Policy's spec, or a stored revision, to a loaded policy. */
#ifndef NEAP_CATALOG_VERSION_H
#define NEAP_CATALOG_VERSION_H

#include <neap/controller.h>

/** A policy and its settings, from a Policy or from a stored revision. */
typedef struct policy_version {
    neap_arena arena;
    neap_revision revision; /* `policy` is NULL if it does not load */
    char id[17];
    const char *object, *uid; /* of the ControllerRevision */
    int64_t number;
    struct policy_version *next;
} policy_version;

/** A Policy's spec, loaded. Everything lives in the version's arena. */
typedef struct policy_draft {
    policy_version *version;
    const char *fault; /* why the spec cannot be used, or NULL */
    neap_rollout rollout;
} policy_draft;

/** `name` is the Policy's, and `params` are the installation's. */
policy_draft neap_policy_draft_read(const char *name, const cJSON *spec, const cJSON *params);
/** From a ControllerRevision's data. `draft`, which may be NULL, saves compiling the same source twice. */
policy_version *neap_policy_version_restore(const char *name, const cJSON *data, const policy_version *draft);
void neap_policy_version_free(policy_version *gone);

#endif
