/* The model's API server: the verbs, with their preconditions, ownership and admission. */
#ifndef NEAP_SIM_APISERVER_API_H
#define NEAP_SIM_APISERVER_API_H

#include "storage.h"

#define SIM_TYPE_STRATEGIC "application/strategic-merge-patch+json"

/** The object that a request is about, and how it is written. */
typedef struct sim_target {
    const neap_kind *kind;
    const char *ns, *name;
    const char *subresource; /* or NULL */
    const char *manager;
    bool force, dry_run;
} sim_target;

/** An HTTP status, and the object or a Status. The body lasts until sim_server_sweep. */
typedef struct sim_result {
    int status;
    const cJSON *body;
} sim_result;

#define SIM_FAILED(result) ((result).status >= 300)

sim_target sim_target_of(const sim_entry *entry, const char *manager);
sim_result sim_refuse(sim_server *server, int status, const char *reason, const char *format, ...)
    NEAP_PRINTF(4, 5);
sim_result sim_not_found(sim_server *server, const sim_target *target);

/** The target's name is not used. */
sim_result sim_create(sim_server *server, const sim_target *target, const cJSON *body);
sim_result sim_replace(sim_server *server, const sim_target *target, const cJSON *body);
sim_result sim_apply(sim_server *server, const sim_target *target, const cJSON *body);
sim_result sim_patch(sim_server *server, const sim_target *target, const char *type, const cJSON *body);
/** `options` is a DeleteOptions, or NULL. */
sim_result sim_delete(sim_server *server, const sim_target *target, const cJSON *options);
sim_result sim_evict(sim_server *server, const sim_target *target, const cJSON *eviction);

/** Whether nothing keeps an object that is being deleted any longer. */
bool sim_released(const cJSON *object);
void sim_drop_finalizer(sim_server *server, sim_entry *entry, const char *finalizer);

typedef struct sim_budget {
    int64_t expected, healthy, desired;
} sim_budget;

sim_budget sim_budget_of(sim_server *server, const sim_entry *budget);
/** An integer, or a percentage of `total`. */
int64_t sim_scaled(const cJSON *value, int64_t total, bool round_up, int64_t otherwise);
bool sim_pod_ready(const sim_entry *pod);

/** Defaults, allocates and validates. `before` is NULL for a new object. The error is the server's message.
 */
int sim_admit(sim_server *server, const neap_kind *kind, cJSON *object, const cJSON *before, neap_error *err);
/** The part of admission that refuses changes to fields that are fixed. */
int sim_check_immutable(sim_server *server, const neap_kind *kind, const cJSON *object, const cJSON *before,
                        neap_error *err);

/** Removes from `object` what its manager applied before and nobody wants now that it applies `applied`. */
void sim_owners_prune(sim_server *server, const sim_target *target, cJSON *object, const cJSON *applied);
/** Brings managedFields up to date with a write. `applied` is NULL for an update. Fails on a conflict. */
int sim_owners_record(sim_server *server, const sim_target *target, cJSON *object, const cJSON *before,
                      const cJSON *applied, neap_error *err);

#endif
