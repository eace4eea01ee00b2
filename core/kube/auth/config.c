#include "config.h"

#include <neap/text.h>

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define FILE_LIMIT ((size_t)16 << 20)

/* The variable, or its lower-case twin; NULL if both are empty. */
static const char *variable(const char *name, const char *twin)
{
    const char *value = getenv(name);
    if (neap_same(value, "") && twin)
        value = getenv(twin);
    return neap_same(value, "") ? NULL : value;
}

static bool is_loopback(const char *host)
{
    return neap_same(host, "localhost") || neap_same(host, "[::1]") ||
           (neap_has_prefix(host, "127.") && host[strspn(host, "0123456789.")] == '\0');
}

static bool in_domain(const char *host, const char *domain)
{
    domain += strspn(domain, "*.");
    size_t length = strlen(domain);
    size_t rest = strlen(host) - length;
    return length <= strlen(host) && strcasecmp(host + rest, domain) == 0 &&
           (rest == 0 || length == 0 || host[rest - 1] == '.');
}

static bool parse_address(unsigned char out[16], const char *text, neap_arena *arena)
{
    if (text[0] == '[')
        text = neap_arena_strndup(arena, text + 1, strcspn(text + 1, "]"));
    return inet_pton(AF_INET6, strchr(text, ':') ? text : neap_arena_printf(arena, "::ffff:%s", text), out) ==
           1;
}

static bool in_network(const char *host, const char *network, neap_arena *arena)
{
    const char *slash = strchr(network, '/');
    unsigned char ours[16];
    unsigned char theirs[16];
    if (!parse_address(ours, host, arena) ||
        !parse_address(theirs, neap_arena_strndup(arena, network, strcspn(network, "/")), arena))
        return false;
    unsigned long bits = slash ? strtoul(slash + 1, NULL, 10) + (strchr(network, ':') ? 0 : 96) : 128;
    for (unsigned long i = 0; i < bits && i < 128; i++)
        if ((ours[i / 8] ^ theirs[i / 8]) & (0x80 >> (i % 8)))
            return false;
    return true;
}

/* kubectl's rules, which are not libcurl's: no ALL_PROXY, never for loopback, and by the server's real name.
 */
static const char *proxy_from_environment(const neap_config *config, neap_arena *arena)
{
    if (is_loopback(config->host))
        return NULL;
    const char *with_port = neap_arena_printf(arena, "%s:%s", config->host, config->port);
    char *exempt = neap_arena_strdup(arena, variable("NO_PROXY", "no_proxy"));
    for (const char *entry; (entry = strsep(&exempt, ", "));)
        if (*entry && (in_domain(config->host, entry) || in_domain(with_port, entry) ||
                       in_network(config->host, entry, arena)))
            return NULL;
    bool tls = neap_same(config->scheme, "https");
    return neap_arena_strdup(arena, tls ? variable("HTTPS_PROXY", "https_proxy")
                                        : variable("HTTP_PROXY", "http_proxy"));
}

static int load_pod(neap_config *config, const char *folder, neap_arena *arena, neap_error *err)
{
    const char *host = variable("KUBERNETES_SERVICE_HOST", NULL);
    const char *port = variable("KUBERNETES_SERVICE_PORT", NULL);
    *config = (neap_config){.in_cluster = true, .ns = "default"};
    config->token.file = neap_arena_printf(arena, "%s/token", folder);
    config->ca.file = neap_arena_printf(arena, "%s/ca.crt", folder);
    neap_buf ns = NEAP_BUF_INIT;
    if (neap_buf_read_file(&ns, neap_arena_printf(arena, "%s/namespace", folder), FILE_LIMIT, NULL) ==
            NEAP_OK &&
        ns.length > 0)
        config->ns = neap_arena_strndup(arena, ns.data, strcspn(ns.data, " \r\n"));
    neap_buf_free(&ns);
    const char *url = neap_arena_printf(arena, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host,
                                        port ? port : "443");
    return neap_config_set_server(config, url, arena, err) < 0 ? neap_wrap(err, "KUBERNETES_SERVICE_HOST")
                                                               : NEAP_OK;
}

static int merge_file(cJSON *merged, const char *path, neap_arena *arena, neap_error *err)
{
    neap_buf text = NEAP_BUF_INIT;
    int rc = neap_buf_read_file(&text, path, FILE_LIMIT, err);
    if (rc < 0)
        neap_wrap(err, "kubeconfig");
    else
        rc = neap_kubeconfig_merge(merged, neap_buf_text(&text), text.length, path, arena, err);
    neap_buf_free(&text);
    return rc;
}

/* Files that do not exist are skipped, and `merged` stays empty if none does. */
static int merge_chain(cJSON *merged, const char *chain, neap_arena *arena, neap_error *err)
{
    char *rest = neap_arena_strdup(arena, chain);
    for (const char *path; (path = strsep(&rest, ":"));) {
        if (!*path || (access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)))
            continue;
        int rc = merge_file(merged, path, arena, err);
        if (rc < 0)
            return rc;
    }
    return NEAP_OK;
}

static int locate(neap_config *out, const neap_client_options *options, const char *pod_folder,
                  neap_arena *arena, neap_error *err)
{
    cJSON *merged = neap_json_object(arena);
    const char *home = variable("HOME", NULL);
    const char *chain = variable("KUBECONFIG", NULL);
    if (!chain)
        chain = home ? neap_arena_printf(arena, "%s/.kube/config", home) : "";
    bool named = !neap_same(options->kubeconfig, "");
    int rc =
        named ? merge_file(merged, options->kubeconfig, arena, err) : merge_chain(merged, chain, arena, err);
    if (rc < 0)
        return rc;
    if (named || neap_json_first(merged))
        return neap_kubeconfig_select(out, merged, options->context, arena, err);
    if (variable("KUBERNETES_SERVICE_HOST", NULL) && neap_same(options->context, ""))
        return load_pod(out, pod_folder, arena, err);
    return neap_fail(err, NEAP_EINVALID,
                     "no cluster is configured: there is no kubeconfig at %s; use --kubeconfig or KUBECONFIG",
                     *chain ? chain : "~/.kube/config");
}

int neap_config_load(neap_config *out, const neap_client_options *options, const char *pod_folder,
                     neap_arena *arena, neap_error *err)
{
    int rc = locate(out, options, pod_folder, arena, err);
    if (rc < 0)
        return rc;
    if (!out->proxy)
        out->proxy = proxy_from_environment(out, arena);
    if (out->proxy && neap_has_prefix(out->proxy, "socks5://")) /* as for kubectl, the proxy resolves names */
        out->proxy = neap_arena_printf(arena, "socks5h%s", out->proxy + strlen("socks5"));
    return NEAP_OK;
}
