/* What --drain adds to a simulation. */
#ifndef NEAP_CLI_INPUT_DRAIN_H
#define NEAP_CLI_INPUT_DRAIN_H

#include "cli/args/command.h"
#include "preview/cluster.h"

#include <neap/sim.h>

/** The node's name, which may have been given as "node/NAME". Assumes that the flag was given. */
const char *cli_drain_node(const cli_args *args);
/** Adds the cluster's Nodes and volumes, and leaves `parent` set only on those that have a Pod on the node.
 */
int cli_drain_narrow(preview_inputs *live, const preview_workspace *workspace, const preview_cluster *cluster,
                     const char *node, neap_error *err);
/** Appends the drain. From then on a parent that is not ready fails no step that only applies files. */
void cli_drain_add_step(neap_scenario *scenario, const char *node);

#endif
