/* Reading a real cluster. Nothing here writes. */
#ifndef NEAP_PREVIEW_CLUSTER_H
#define NEAP_PREVIEW_CLUSTER_H

#include "inputs.h"

#include <neap/transport.h>

/** A zeroed one is closed. */
typedef struct preview_cluster {
    neap_loop *loop;
    neap_transport *transport;
    const char *ns;     /* that of -n, or else the context's */
    const char *narrow; /* the namespace to list in if listing in all is forbidden, or NULL */
    preview_say_fn *warn, *progress;
} preview_cluster;

void preview_cluster_close(preview_cluster *cluster);

/** Has the workspace ask the cluster about kinds that it does not know, for as long as that is open. */
void preview_cluster_attach(preview_cluster *cluster, preview_workspace *workspace);

/** Adds the objects of a collection that `inputs` lacks. `kind`, `ns` and `selector` may be NULL. */
int preview_cluster_list(preview_inputs *inputs, const preview_cluster *cluster, const neap_kind *kind,
                         const char *ns, const char *selector, neap_arena *arena, neap_error *err);

/** Reads the policies' parents (in `narrow`, if that is set), children and `reads`, with Secrets' values. */
int preview_cluster_read(preview_inputs *out, const preview_workspace *workspace,
                         const preview_cluster *cluster, neap_error *err);

#endif
