/* What a policy is inside this layer. */
#ifndef NEAP_SCRIPT_POLICY_LOADED_H
#define NEAP_SCRIPT_POLICY_LOADED_H

#include "bundle.h"
#include "script/sandbox/shape.h"

#include <neap/policy.h>

/** In the registry: the table that the policy's file returned. */
#define NEAP_POLICY_TABLE "neap.policy"

/** Every neap_policy is the start of one of these. */
typedef struct neap_loaded {
    neap_policy policy;
    neap_bundle bundle;
    const char *extends; /* the shipped policy that it requires, or NULL */
    cJSON *operations;   /* see operations.h */
    cJSON *schedulers;   /* the components that have `schedules`, after "" for the policy; or NULL */
    neap_image image;
    const struct neap_hook *traced; /* or NULL */
    neap_arena arena;
    size_t references;
} neap_loaded;

/** Checks a policy's table, and fills in all of `policy` that follows from it. Nothing of `table` is kept. */
int neap_policy_declare(neap_policy *policy, cJSON *table, neap_arena *arena, neap_error *err);

/** Fills in the components, in order, from their checked tables. */
int neap_policy_order(neap_policy *policy, const cJSON *components, neap_arena *arena, neap_error *err);

/** The CustomResourceDefinition for a checked `parent` that has a `spec`. */
int neap_policy_crd(const cJSON **out, const cJSON *parent, neap_arena *arena, neap_error *err);
/** Completes a CRD's `versions`, which holds only the stored one. That one stays the first. */
int neap_policy_crd_versions(cJSON *versions, const cJSON *parent, neap_arena *arena, neap_error *err);

/** Checks the schema of an object, as the API server would, and gives it its `type` if it has none. */
int neap_policy_check_schema(cJSON *schema, const neap_path *path, neap_arena *arena, neap_error *err);

extern const neap_shape neap_operation_shape, neap_schedule_shape;
/** Fills in `operations` and `schedulers` from a policy's checked table. */
int neap_policy_declare_operations(neap_loaded *loaded, const cJSON *table, neap_error *err);
/** Checks the names in a table of schedules that has its shape. */
int neap_policy_check_schedules(const neap_policy *policy, const cJSON *schedules, const neap_path *path,
                                neap_error *err);

#endif
