/* The kubeconfig format. No message quotes a value that may be a secret. */
#include "config.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <string.h>

/* The fields of a cluster, a user or a context, and the first fault found in them. */
typedef struct section {
    const cJSON *fields;
    const char *file;
    const char *noun, *name;
    neap_arena *arena;
    neap_error *err;
    bool failed;
} section;

static int merge_entries(cJSON *merged, const cJSON *document, const char *noun, const char *path,
                         neap_arena *arena, neap_error *err)
{
    const char *plural = neap_arena_printf(arena, "/%ss", noun);
    cJSON *entries = neap_json_at(document, plural);
    if (!entries || cJSON_IsNull(entries))
        return NEAP_OK;
    if (!cJSON_IsArray(entries))
        return neap_fail(err, NEAP_EINVALID, "%s:%d: %ss must be a list", path, entries->valueint, noun);
    NEAP_JSON_EACH (entry, entries) {
        const char *name = neap_json_str(entry, "/name");
        if (!name)
            return neap_fail(err, NEAP_EINVALID, "%s:%d: a %s needs a name, which is a string", path,
                             entry->valueint, noun);
        cJSON *by_name = neap_json_ensure(arena, merged, plural);
        const cJSON *first = neap_json_get(by_name, name);
        if (neap_json_str(first, "/file") && neap_json_get(first, "file")->valuestring == path)
            return neap_fail(err, NEAP_EINVALID, "%s:%d: the %s \"%s\" is defined twice", path,
                             entry->valueint, noun, name);
        if (first)
            continue;
        cJSON *kept = neap_json_add(arena, by_name, name, neap_json_object(arena));
        neap_json_add(arena, kept, "fields", neap_json_remove(entry, noun));
        neap_json_set_str(arena, kept, "file", "")->valuestring = (char *)path; /* one address per reading */
    }
    return NEAP_OK;
}

int neap_kubeconfig_merge(cJSON *merged, const char *text, size_t length, const char *path, neap_arena *arena,
                          neap_error *err)
{
    static const char *const nouns[] = {"cluster", "user", "context"};
    cJSON *documents = NULL;
    int rc = neap_yaml_parse(&documents, text, length, path, arena, err);
    const cJSON *document = rc < 0 ? NULL : neap_json_first(documents);
    if (!document)
        return rc;
    const char *kind = neap_json_str(document, "/kind");
    if (!cJSON_IsObject(document) || !(neap_same(kind, "") || neap_same(kind, "Config")))
        return neap_fail(err, NEAP_EINVALID, "%s:%d: this is not a kubeconfig", path, document->valueint);
    path = neap_arena_strdup(arena, path);
    for (size_t i = 0; rc == NEAP_OK && i < NEAP_COUNT(nouns); i++)
        rc = merge_entries(merged, document, nouns[i], path, arena, err);
    const char *current = neap_json_str(document, "/current-context");
    if (!neap_same(current, "") && !neap_json_get(merged, "current-context"))
        neap_json_set_str(arena, merged, "current-context", current);
    return rc;
}

static void fault(section *in, const char *key, const char *problem)
{
    const cJSON *node = neap_json_get(in->fields, key);
    if (!node)
        node = in->fields;
    if (!in->failed)
        neap_fail(in->err, NEAP_EINVALID, "%s:%d: %s \"%s\": %s %s", in->file, node ? node->valueint : 1,
                  in->noun, in->name, key, problem);
    in->failed = true;
}

/* NULL if the field is absent, null or of another type, which is a fault. */
static const cJSON *field(section *in, const char *key, cJSON_bool (*is)(const cJSON *), const char *problem)
{
    const cJSON *node = neap_json_get(in->fields, key);
    if (!node || cJSON_IsNull(node))
        return NULL;
    if (is(node))
        return node;
    fault(in, key, problem);
    return NULL;
}

static const char *text_field(section *in, const char *key)
{
    const cJSON *node = field(in, key, cJSON_IsString, "must be a string");
    return node && *node->valuestring ? node->valuestring : NULL;
}

static const char *path_field(section *in, const char *key)
{
    const char *path = text_field(in, key);
    const char *slash = strrchr(in->file, '/');
    if (!path || path[0] == '/' || !slash)
        return path;
    return neap_arena_printf(in->arena, "%.*s/%s", (int)(slash - in->file), in->file, path);
}

/* From the file at `key`, or from "<key>-data". */
static neap_material pem_field(section *in, const char *key)
{
    const char *data_key = neap_arena_printf(in->arena, "%s-data", key);
    const char *data = text_field(in, data_key);
    neap_material material = {.file = path_field(in, key)};
    if (!data)
        return material;
    if (material.file)
        fault(in, data_key, neap_arena_printf(in->arena, "and %s are both set", key));
    neap_buf pem = NEAP_BUF_INIT;
    if (neap_base64_decode(&pem, data, strlen(data), NULL) < 0)
        fault(in, data_key, "is not base64");
    material.text = neap_buf_finish(&pem, in->arena);
    return material;
}

static bool given(neap_material material)
{
    return material.file || material.text;
}

static void read_cluster(neap_config *config, section *in)
{
    config->ca = pem_field(in, "certificate-authority");
    config->insecure =
        cJSON_IsTrue(field(in, "insecure-skip-tls-verify", cJSON_IsBool, "must be true or false"));
    if (config->insecure && given(config->ca))
        fault(in, "insecure-skip-tls-verify", "cannot be combined with a certificate authority");
    config->server_name = text_field(in, "tls-server-name");
    if (config->server_name && !neap_is_host_name(config->server_name))
        fault(in, "tls-server-name", "is not a host name");
    const char *proxy = config->proxy = text_field(in, "proxy-url");
    if (proxy && !neap_has_prefix(proxy, "http://") && !neap_has_prefix(proxy, "https://") &&
        !neap_has_prefix(proxy, "socks5://"))
        fault(in, "proxy-url", "must start with http://, https:// or socks5://");

    const char *server = text_field(in, "server");
    bool tls = given(config->ca) || config->insecure || given(config->cert);
    if (server && !strstr(server, "://"))
        server = neap_arena_printf(in->arena, "%s://%s", tls ? "https" : "http", server);
    if (!server || neap_config_set_server(config, server, in->arena, NULL) < 0)
        fault(in, "server", "must be an http or https URL");
}

/* The CA is added when the plugin runs, since it may be in a file. */
static const cJSON *describe_cluster(const section *in)
{
    static const char *const keys[] = {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"};
    cJSON *cluster = neap_json_object(in->arena);
    for (size_t i = 0; i < NEAP_COUNT(keys); i++)
        if (neap_json_get(in->fields, keys[i]))
            neap_json_add(in->arena, cluster, keys[i],
                          neap_json_copy(in->arena, neap_json_get(in->fields, keys[i])));
    NEAP_JSON_EACH (entry, neap_json_get(in->fields, "extensions"))
        if (neap_json_is(entry, "/name", "client.authentication.k8s.io/exec") &&
            neap_json_get(entry, "extension"))
            neap_json_set(in->arena, cluster, "config",
                          neap_json_copy(in->arena, neap_json_get(entry, "extension")));
    return cluster;
}

static void check_plugin(section *in)
{
    const char *version = text_field(in, "apiVersion");
    const char *mode = text_field(in, "interactiveMode");
    bool v1 = neap_same(version, "client.authentication.k8s.io/v1");
    if (!v1 && !neap_same(version, "client.authentication.k8s.io/v1beta1"))
        fault(in, "apiVersion", "of exec must be client.authentication.k8s.io/v1 or /v1beta1");
    if ((v1 || mode) && !neap_same(mode, "Never") && !neap_same(mode, "IfAvailable") &&
        !neap_same(mode, "Always"))
        fault(in, "interactiveMode", "of exec must be Never, IfAvailable or Always");
    NEAP_JSON_EACH (argument, field(in, "args", cJSON_IsArray, "of exec must be a list"))
        if (!cJSON_IsString(argument))
            fault(in, "args", "of exec must be strings");
    NEAP_JSON_EACH (entry, field(in, "env", cJSON_IsArray, "of exec must be a list"))
        if (neap_same(neap_json_str(entry, "/name"), "") || !neap_json_str(entry, "/value"))
            fault(in, "env", "of exec must hold names and values, which are strings");
}

static const cJSON *read_plugin(section *user)
{
    section in = *user;
    in.fields = field(user, "exec", cJSON_IsObject, "must be a map");
    if (!in.fields)
        return NULL;
    check_plugin(&in);
    cJSON *plugin = neap_json_copy(in.arena, in.fields);
    const char *command = text_field(&in, "command");
    if (!command)
        fault(&in, "command", "of exec is missing");
    else if (strchr(command, '/'))
        neap_json_set_str(in.arena, plugin, "command", path_field(&in, "command"));
    user->failed |= in.failed;
    return plugin;
}

static void add_header(cJSON *lines, section *in, const char *key, const char *header, const cJSON *value)
{
    if (!cJSON_IsString(value) || !*value->valuestring || !neap_is_header_value(value->valuestring))
        fault(in, key, "must hold strings of one line");
    else
        neap_json_push(lines, neap_json_string(in->arena, neap_arena_printf(in->arena, "Impersonate-%s: %s",
                                                                            header, value->valuestring)));
}

static const cJSON *read_impersonation(section *in)
{
    cJSON *lines = neap_json_array(in->arena);
    if (text_field(in, "as-uid"))
        add_header(lines, in, "as-uid", "Uid", neap_json_get(in->fields, "as-uid"));
    NEAP_JSON_EACH (group, field(in, "as-groups", cJSON_IsArray, "must be a list"))
        add_header(lines, in, "as-groups", "Group", group);
    NEAP_JSON_EACH (extra, field(in, "as-user-extra", cJSON_IsObject, "must be a map")) {
        neap_buf header = NEAP_BUF_INIT;
        neap_buf_puts(&header, "Extra-");
        neap_buf_url(&header, extra->string);
        if (!cJSON_IsArray(extra))
            fault(in, "as-user-extra", "must hold lists");
        NEAP_JSON_EACH (value, extra)
            add_header(lines, in, "as-user-extra", header.data, value);
        neap_buf_free(&header);
    }
    if (text_field(in, "as"))
        add_header(lines, in, "as", "User", neap_json_get(in->fields, "as"));
    else if (neap_json_first(lines))
        fault(in, "as", "is needed by as-uid, as-groups and as-user-extra");
    return lines;
}

static const char *read_password(section *in)
{
    const char *user = text_field(in, "username");
    const char *password = text_field(in, "password");
    if (!user && !password)
        return NULL;
    const char *pair = neap_arena_printf(in->arena, "%s:%s", user ? user : "", password ? password : "");
    neap_buf encoded = NEAP_BUF_INIT;
    neap_base64_encode(&encoded, pair, strlen(pair));
    return neap_buf_finish(&encoded, in->arena);
}

static void read_user(neap_config *config, section *in)
{
    config->cert = pem_field(in, "client-certificate");
    config->key = pem_field(in, "client-key");
    if (given(config->cert) != given(config->key))
        fault(in, given(config->key) ? "client-key" : "client-certificate",
              "needs both a certificate and a key");
    config->token = (neap_material){path_field(in, "tokenFile"), text_field(in, "token")};
    config->basic = read_password(in);
    if (config->basic && given(config->token))
        fault(in, "username", "cannot be combined with a token");
    if (field(in, "auth-provider", cJSON_IsObject, "must be a map"))
        fault(in, "auth-provider", "is not supported: use the provider's exec plugin");
    config->impersonation = read_impersonation(in);
    const cJSON *plugin = read_plugin(in);
    if (!given(config->token) && !given(config->cert) && !config->basic)
        config->plugin = plugin;
}

static int open_section(section *out, const cJSON *merged, const char *noun, const char *name,
                        neap_arena *arena, neap_error *err)
{
    const cJSON *all = neap_json_get(merged, neap_arena_printf(arena, "%ss", noun));
    const cJSON *entry = neap_json_get(all, name);
    *out = (section){neap_json_get(entry, "fields"), neap_json_str(entry, "/file"), noun, name, arena, err};
    if (entry)
        return NEAP_OK;
    const char **names = NEAP_NEW(arena, const char *, neap_json_count(all) + 1);
    size_t count = 0;
    NEAP_JSON_EACH (other, all)
        names[count++] = other->string;
    const char *meant = neap_suggest(name, names, count);
    if (meant)
        return neap_fail(err, NEAP_EINVALID, "the kubeconfig has no %s \"%s\"; did you mean \"%s\"?", noun,
                         name, meant);
    return neap_fail(err, NEAP_EINVALID, "the kubeconfig has no %s \"%s\"", noun, name);
}

int neap_kubeconfig_select(neap_config *out, const cJSON *merged, const char *context, neap_arena *arena,
                           neap_error *err)
{
    section chosen;
    section cluster;
    section user = {.arena = arena};
    *out = (neap_config){0};
    if (neap_same(context, ""))
        context = neap_json_str(merged, "/current-context");
    if (!context)
        return neap_fail(err, NEAP_EINVALID,
                         "the kubeconfig has no current-context: choose one with --context");
    if (open_section(&chosen, merged, "context", context, arena, err) < 0)
        return NEAP_EINVALID;
    const char *cluster_name = text_field(&chosen, "cluster");
    const char *user_name = text_field(&chosen, "user");
    const char *ns = text_field(&chosen, "namespace");
    out->ns = ns ? ns : "default";
    if (!cluster_name)
        fault(&chosen, "cluster", "is missing");
    if (chosen.failed || open_section(&cluster, merged, "cluster", cluster_name, arena, err) < 0 ||
        (user_name && open_section(&user, merged, "user", user_name, arena, err) < 0))
        return NEAP_EINVALID;

    if (user_name)
        read_user(out, &user);
    if (!user.failed)
        read_cluster(out, &cluster);
    if (user.failed || cluster.failed)
        return NEAP_EINVALID;
    if (neap_json_true(out->plugin, "/provideClusterInfo"))
        out->plugin_input = describe_cluster(&cluster);
    if (!neap_same(out->scheme, "https")) { /* credentials never travel in the clear */
        out->ca = out->cert = out->key = out->token = (neap_material){0};
        out->basic = out->server_name = NULL;
        out->plugin = NULL;
    }
    return NEAP_OK;
}
