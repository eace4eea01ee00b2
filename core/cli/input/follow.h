/* Following objects in a cluster until the user has seen enough. */
#ifndef NEAP_CLI_INPUT_FOLLOW_H
#define NEAP_CLI_INPUT_FOLLOW_H

#include "fleet.h"

/** The objects are borrowed for the length of the call. Each callback returns whether to go on. */
typedef struct cli_follower {
    bool (*begin)(void *arg, const cJSON *objects);
    /** `before` is NULL for a new object, and `after` for one that is gone. */
    bool (*changed)(void *arg, const cJSON *before, const cJSON *after);
    void *arg;
} cli_follower;

/** Returns on SIGINT or SIGTERM too. It outlasts an outage, with a warning. `ns` and `selector` may be NULL.
 */
int cli_follow(const preview_cluster *cluster, const cli_fleet_kind *kinds, const char *ns,
               const char *selector, const cli_follower *follower, neap_error *err);

#endif
