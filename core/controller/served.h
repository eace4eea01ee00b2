/* One policy being served: the watch on its parents, its revisions, and whom a change wakes. */
#ifndef NEAP_CONTROLLER_SERVED_H
#define NEAP_CONTROLLER_SERVED_H

#include "rollout.h"

typedef struct neap_served {
    neap_arena arena;
    const char *name;
    const char *selector;   /* the policy's own, or NULL */
    neap_informer informer; /* of the parents */
    const cJSON *versions;  /* the ids of their kind that the informer may try, the policy's own first */
    const char *revision;   /* of the policy that names those */
    bool synced;
    neap_parents parents;
    neap_revision_host host;
    neap_revisions revisions;
    neap_arena defaults_arena;
    const cJSON *defaults; /* as in neap_pass */
    const char *withdrawn; /* what its parents are being told before it is retired, or NULL */
    int64_t retire_ms;     /* by when, whether or not they all have been */
    struct neap_served *next;
} neap_served;

neap_served *neap_served_new(const neap_policy *policy, const neap_controller_options *options,
                             neap_cache *cache, neap_scheduler *scheduler);
/** No parent may have a job. */
void neap_served_free(neap_served *s);
/** Whether `policy` has the same parents. */
bool neap_served_fits(const neap_served *s, const neap_policy *policy);
void neap_served_roll(neap_served *s, const neap_rollout *rollout, bool staged);
/** Takes the defaults among the annotations of its Policy, which may be NULL. */
void neap_served_set_defaults(neap_served *s, const cJSON *annotations);
void neap_served_wake_all(neap_served *s);
/** Whether it has its kinds and its first lists, but for kinds that it may define itself. */
bool neap_served_synced(const neap_served *s);
/** What keeps it from following the cluster, or NULL. */
const char *neap_served_error(const neap_served *s);

#endif
