/* Which kinds in a cluster have parents, without knowing any policy. */
#ifndef NEAP_CLI_INPUT_FLEET_H
#define NEAP_CLI_INPUT_FLEET_H

#include "preview/cluster.h"

typedef struct cli_fleet_kind {
    const neap_kind *kind;
    bool all; /* every object of it is wanted, and not only those on which neap has left a record */
    struct cli_fleet_kind *next;
} cli_fleet_kind;

/**
 * The kinds whose CRDs a policy made, and those that own neap's ControllerRevisions or Deployments in `ns`,
 * which may be NULL. What may not be listed gets a warning.
 */
int cli_fleet_kinds(cli_fleet_kind **out, preview_workspace *workspace, preview_cluster *cluster,
                    const char *ns, neap_error *err);

#endif
