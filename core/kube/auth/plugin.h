/* One run of a kubeconfig's credential plugin, beside the loop. */
#ifndef NEAP_KUBE_AUTH_PLUGIN_H
#define NEAP_KUBE_AUTH_PLUGIN_H

#include "config.h"

/** Valid until it is cancelled or its callback starts. */
typedef struct neap_plugin neap_plugin;

/** `status` is the ExecCredential's, with a token or with a certificate and its key, or NULL on failure. */
typedef void neap_plugin_fn(void *arg, const cJSON *status, const neap_error *err);

/** `ca` is PEM text, or NULL. `done` runs from the loop. */
neap_plugin *neap_plugin_run(neap_loop *loop, const neap_config *config, const char *ca, neap_plugin_fn *done,
                             void *arg);
/** Kills the process. Accepts NULL. */
void neap_plugin_cancel(neap_plugin *plugin);

#endif
