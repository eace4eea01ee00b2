/* From a command's flags to a cluster and its objects. */
#ifndef NEAP_CLI_INPUT_LIVE_H
#define NEAP_CLI_INPUT_LIVE_H

#include "inputs.h"
#include "preview/cluster.h"

/** From --kubeconfig, --context and -n. `out` needs preview_cluster_close even after a failure. */
int cli_cluster_open(preview_cluster *out, const cli_args *args, neap_error *err);

/** For a command that needs only kinds from a cluster: reads -f, and under --live opens and attaches one. */
int cli_learn_kinds(preview_inputs *files, preview_workspace *workspace, preview_cluster *cluster,
                    const cli_args *args, neap_error *err);

/**
 * Learns the policies' kinds, and reads their parents (narrowed by -n and -l), children and `reads`, with
 * Secrets' values. `*out` holds the cluster as it is; `*files` holds what -f gave, and is empty without it.
 */
int cli_live_load(preview_inputs *out, preview_inputs *files, preview_workspace *workspace,
                  preview_cluster *cluster, const cli_args *args, neap_error *err);

#endif
