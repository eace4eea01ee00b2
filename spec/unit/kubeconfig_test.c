#include "texts.h"

#include "kube/auth/config.h"

#include <stdio.h>
#include <unistd.h>

#define CONTEXT "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n"
#define CONFIG(cluster, user)                                                                                \
    CONTEXT "clusters: [{name: k, cluster: {" cluster "}}]\nusers: [{name: u, user: {" user "}}]\n"
#define SERVER "server: 'https://api.example'"
#define PLUGIN "apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never"

static neap_arena arena;
static neap_config config;
static neap_error err;
static char *folder;
static cJSON *files;

static int setup(void **unused)
{
    (void)unused;
    folder = mkdtemp(neap_arena_strdup(&arena, "/tmp/neap-kubeconfig-XXXXXX"));
    files = neap_json_array(&arena);
    clearenv();
    return folder ? setenv("HOME", folder, 1) : -1;
}

static int teardown(void **unused)
{
    (void)unused;
    NEAP_JSON_EACH (file, files)
        unlink(file->valuestring);
    int rc = rmdir(folder);
    neap_arena_release(&arena);
    return rc;
}

static const char *in_folder(const char *name)
{
    return neap_arena_printf(&arena, "%s/%s", folder, name);
}

static const char *write_file(const char *name, const char *text)
{
    FILE *file = fopen(in_folder(name), "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return neap_json_push(files, neap_json_string(&arena, in_folder(name)))->valuestring;
}

static int load(const char *path, const char *context)
{
    return neap_config_load(&config, &(neap_client_options){path, context}, folder, &arena, &err);
}

static void load_text(const char *text)
{
    if (load(write_file("config", text), NULL) < 0)
        fail_msg("%s", err.message);
}

static void reads_paths_relative_to_the_file_and_inline_data(void **unused)
{
    (void)unused;
    load_text(CONFIG("server: 'https://[::1]:6443/k8s/one/', certificate-authority: ca.crt",
                     "client-certificate-data: Y2VydA==, client-key: /key, tokenFile: t"));
    assert_string_equal(config.server, "https://[::1]:6443/k8s/one");
    assert_string_equal(config.ca.file, in_folder("ca.crt"));
    assert_string_equal(config.cert.text, "cert");
    assert_string_equal(config.key.file, "/key");
    assert_string_equal(config.token.file, in_folder("t"));
    assert_string_equal(config.ns, "default");
    assert_false(config.in_cluster);
}

static void in_a_chain_the_first_entry_of_a_name_wins_whole(void **unused)
{
    (void)unused;
    const char *first = write_file("first", "users: [{name: u, user: {token: one}}]\ncurrent-context: ''\n");
    const char *second = write_file("second", CONFIG(SERVER, "token: two, as: root"));
    const char *third =
        write_file("third", "current-context: d\ncontexts: [{name: d, context: {cluster: k, namespace: x}}]");
    setenv("KUBECONFIG",
           neap_arena_printf(&arena, "%s/absent::%s:%s:%s:%s:%s", folder, write_file("empty", ""), first,
                             second, third, first),
           1);
    assert_int_equal(load(NULL, NULL), NEAP_OK);
    assert_string_equal(config.token.text, "one");
    assert_null(neap_json_first(config.impersonation));
    assert_int_equal(load(NULL, "d"), NEAP_OK);
    assert_string_equal(config.ns, "x");

    assert_true(load(first, NULL) < 0);
    assert_contains(err.message, "no current-context");
    assert_true(load(in_folder("absent"), NULL) < 0);
    write_file("third", "a: [");
    assert_true(load(NULL, NULL) < 0);
    assert_contains(err.message, "/third:");
}

static void falls_back_to_the_pods_credentials(void **unused)
{
    (void)unused;
    assert_true(load(NULL, NULL) < 0);
    assert_contains(err.message, "no cluster is configured");
    setenv("KUBERNETES_SERVICE_HOST", "fd00::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "443", 1);
    write_file("namespace", "team\n");
    assert_int_equal(load(NULL, NULL), NEAP_OK);
    assert_true(config.in_cluster);
    assert_string_equal(config.server, "https://[fd00::1]:443");
    assert_string_equal(config.ns, "team");
    assert_string_equal(config.token.file, in_folder("token"));
    assert_true(load(NULL, "production") < 0);
}

static void sends_no_credentials_in_the_clear(void **unused)
{
    (void)unused;
    load_text(CONFIG("server: 'localhost:8001'", "token: t"));
    assert_string_equal(config.server, "http://localhost:8001");
    assert_null(config.token.text);
}

static void turns_impersonation_into_headers(void **unused)
{
    (void)unused;
    load_text(CONFIG(SERVER, "as: jo, as-uid: '7', as-groups: [a, b], as-user-extra: {x/y: [z]}"));
    assert_string_equal(neap_json_text(&arena, config.impersonation, NEAP_JSON_COMPACT),
                        quoted(&arena, "['Impersonate-Uid: 7','Impersonate-Group: a','Impersonate-Group: "
                                       "b','Impersonate-Extra-x%2Fy: z','Impersonate-User: jo']"));
}

static void a_plugin_yields_to_static_credentials(void **unused)
{
    (void)unused;
    load_text(CONFIG(SERVER, "exec: {command: bin/login, args: null, env: null, " PLUGIN "}"));
    assert_string_equal(neap_json_str(config.plugin, "/command"), in_folder("bin/login"));
    load_text(CONFIG(SERVER, "exec: {command: login, " PLUGIN "}"));
    assert_string_equal(neap_json_str(config.plugin, "/command"), "login");
    load_text(CONFIG(SERVER, "token: t, exec: {command: login, " PLUGIN "}"));
    assert_null(config.plugin);
}

static void chooses_a_proxy_as_kubectl_does(void **unused)
{
    (void)unused;
    static const struct {
        const char *host, *exempt;
        bool proxied;
    } cases[] = {
        {"api.example", "", true},
        {"api.example", "a, .example", false},
        {"api.example", "ample", true},
        {"api.example", "*", false},
        {"api.example:6443", "api.example:6443", false},
        {"10.96.0.1", "10.96.0.0/12", false},
        {"10.112.0.1", "10.96.0.0/12", true},
        {"[fd00::1]", "fd00::/8", false},
        {"127.0.0.1", "", false},
    };
    setenv("HTTPS_PROXY", "http://proxy:3128", 1);
    for (size_t i = 0; i < NEAP_COUNT(cases); i++) {
        setenv("NO_PROXY", cases[i].exempt, 1);
        load_text(neap_arena_printf(&arena, CONFIG("server: 'https://%s'", ""), cases[i].host));
        assert_int_equal(config.proxy != NULL, cases[i].proxied);
    }
    load_text(CONFIG("server: 'https://127.0.0.1', proxy-url: 'socks5://p:1'", ""));
    assert_string_equal(config.proxy, "socks5h://p:1");
}

static void names_the_place_of_each_fault_and_no_secret(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {CONFIG("", ""), "config:3: cluster \"k\": server must be"},
        {CONFIG("server: 'ftp://u:SECRET@x'", ""), "server must be an http or https URL"},
        {CONFIG(SERVER ", insecure-skip-tls-verify: true, certificate-authority: a", ""),
         "cannot be combined"},
        {CONFIG(SERVER ", insecure-skip-tls-verify: 'false'", ""), "must be true or false"},
        {CONFIG(SERVER ", certificate-authority-data: YQ==, certificate-authority: a", ""), "are both set"},
        {CONFIG(SERVER ", tls-server-name: a/b", ""), "is not a host name"},
        {CONFIG(SERVER ", proxy-url: 'ftp://u:SECRET@p'", ""), "proxy-url must start with"},
        {CONFIG(SERVER, "client-certificate: c, client-key-data: 'SECRET!'"),
         "config:4: user \"u\": client-key-data is not base64"},
        {CONFIG(SERVER, "client-certificate: c"), "needs both"},
        {CONFIG(SERVER, "token: [SECRET]"), "token must be a string"},
        {CONFIG(SERVER, "auth-provider: {name: gcp}"), "use the provider's exec plugin"},
        {CONFIG(SERVER, "as-groups: [a]"), "as is needed"},
        {CONFIG(SERVER, "as: \"a\\r\\nX: y\""), "strings of one line"},
        {CONFIG(SERVER, "exec: {" PLUGIN "}"), "command of exec is missing"},
        {CONFIG(SERVER, "exec: {command: a, apiVersion: client.authentication.k8s.io/v1}"),
         "interactiveMode"},
        {CONFIG(SERVER, "exec: {command: a, args: [1], " PLUGIN "}"), "args of exec must be strings"},
        {CONTEXT, "has no cluster \"k\""},
        {CONTEXT "clusters: [{name: k}]", "has no user \"u\""},
        {CONTEXT "clusters: [{name: k}, {name: k}]", "defined twice"},
        {"kind: Pod", "this is not a kubeconfig"},
    };
    for (size_t i = 0; i < NEAP_COUNT(cases); i++) {
        assert_true(load(write_file("config", cases[i][0]), NULL) < 0);
        assert_contains(err.message, cases[i][1]);
        assert_null(strstr(err.message, "SECRET"));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_paths_relative_to_the_file_and_inline_data),
        TEST(in_a_chain_the_first_entry_of_a_name_wins_whole),
        TEST(falls_back_to_the_pods_credentials),
        TEST(sends_no_credentials_in_the_clear),
        TEST(turns_impersonation_into_headers),
        TEST(a_plugin_yields_to_static_credentials),
        TEST(chooses_a_proxy_as_kubectl_does),
        TEST(names_the_place_of_each_fault_and_no_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
