/* A kubeconfig is refused with a reason, or gives an address and headers that stay in their places. */
#include "kube/auth/config.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const neap_config *config)
{
    if (!neap_is_header_value(config->server) || strchr(config->server, ' ') || !config->ns)
        abort();
    if (strcmp(config->scheme, "https") != 0 && (config->token.text || config->basic || config->plugin))
        abort();
    if (config->plugin && !neap_json_str(config->plugin, "/command"))
        abort();
    NEAP_JSON_EACH (line, config->impersonation)
        if (!neap_is_header_value(line->valuestring))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* What the input leaves out comes from here, so that a short one gets far. */
    static const char rest[] = "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n"
                               "clusters: [{name: k, cluster: {server: 'https://a'}}]\nusers: [{name: u}]\n";
    neap_arena arena = NEAP_ARENA_INIT;
    neap_error err = NEAP_ERROR_INIT;
    neap_config config;
    cJSON *merged = neap_json_object(&arena);
    if (neap_kubeconfig_merge(merged, (const char *)data, size, "folder/first", &arena, &err) == NEAP_OK &&
        neap_kubeconfig_merge(merged, rest, strlen(rest), "second", &arena, &err) == NEAP_OK &&
        neap_kubeconfig_select(&config, merged, NULL, &arena, &err) == NEAP_OK)
        check(&config);
    else if (!err.message[0])
        abort();
    neap_arena_release(&arena);
    return 0;
}
