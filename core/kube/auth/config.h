/* Where a cluster is and who we are to it, from kubeconfig files or from the Pod that we run in. */
#ifndef NEAP_KUBE_AUTH_CONFIG_H
#define NEAP_KUBE_AUTH_CONFIG_H

#include <neap/client.h>

#define NEAP_SERVICE_ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"

/** A token or PEM text. The file, if there is one, wins and is read again from time to time. */
typedef struct neap_material {
    const char *file, *text;
} neap_material;

/** Absent strings are NULL. Everything lives in the arena that the loader was given. */
typedef struct neap_config {
    const char *scheme;
    const char *host; /* an IPv6 address is in brackets */
    const char *port;
    const char *prefix; /* a path without its last slash, often "" */
    const char *server; /* all four, for messages */
    const char *server_name;
    const char *proxy;
    bool insecure;
    bool in_cluster;
    const char *ns;

    neap_material ca, cert, key, token;
    const char *basic;          /* "user:password" in base64 */
    const cJSON *plugin;        /* the user's `exec`, checked, with `command` resolved */
    const cJSON *plugin_input;  /* the cluster as a plugin is told of it, if it asks */
    const cJSON *impersonation; /* an array of header lines */
} neap_config;

/** Looks where neap_client_options says. `pod_folder` holds a Pod's token, CA and namespace. */
int neap_config_load(neap_config *out, const neap_client_options *options, const char *pod_folder,
                     neap_arena *arena, neap_error *err);

/**
 * Adds the text of the kubeconfig at `path` to `merged`, an object that starts empty. What is there wins.
 * The result has "current-context", and "clusters", "users" and "contexts" as maps by name.
 */
int neap_kubeconfig_merge(cJSON *merged, const char *text, size_t length, const char *path, neap_arena *arena,
                          neap_error *err);
/** `context` may be NULL. Reads no file. */
int neap_kubeconfig_select(neap_config *out, const cJSON *merged, const char *context, neap_arena *arena,
                           neap_error *err);

/** Sets the fields from `scheme` to `server`. */
int neap_config_set_server(neap_config *config, const char *url, neap_arena *arena, neap_error *err);
/** Whether `text` can be a header's value: it has no control character but tabs. */
bool neap_is_header_value(const char *text);
/** Whether `text` is made only of what DNS names are made of. */
bool neap_is_host_name(const char *text);

#endif
