/* Reading a real cluster from a command. Nothing here writes. */
#ifndef NEAP_PREVIEW_CLUSTER_H
#define NEAP_PREVIEW_CLUSTER_H

#include "cli/input/inputs.h"

#include <neap/transport.h>

/** A zeroed one is closed. */
typedef struct cli_cluster {
    neap_loop *loop;
    neap_transport *transport;
    const char *ns;     /* that of -n, or else the context's */
    const char *narrow; /* the namespace to list in if listing in all is forbidden, or NULL */
} cli_cluster;

/** From --kubeconfig, --context and -n. `out` needs cli_cluster_close even after a failure. */
int cli_cluster_open(cli_cluster *out, const cli_args *args, neap_error *err);
void cli_cluster_close(cli_cluster *cluster);

/** Has the workspace ask the cluster about kinds that it does not know, for as long as that is open. */
void cli_cluster_attach(cli_cluster *cluster, cli_workspace *workspace);

/** For a command that needs only kinds from a cluster: reads -f, and under --live opens and attaches one. */
int cli_learn_kinds(cli_inputs *files, cli_workspace *workspace, cli_cluster *cluster, const cli_args *args,
                    neap_error *err);

/** Adds the objects of a collection that `inputs` lacks. `ns` and `selector` may be NULL. */
int cli_cluster_list(cli_inputs *inputs, const cli_cluster *cluster, const neap_kind *kind, const char *ns,
                     const char *selector, neap_arena *arena, neap_error *err);

/**
 * Learns the policies' kinds, and reads their parents (narrowed by -n and -l), children and `reads`, with
 * Secrets' values. `*out` holds the cluster as it is; `*files` holds what -f gave, and is empty without it.
 */
int cli_live_load(cli_inputs *out, cli_inputs *files, cli_workspace *workspace, cli_cluster *cluster,
                  const cli_args *args, neap_error *err);

#endif
