#include "daemon.h"

#include "cli/input/workspace.h"
#include "controller/controller.h"

#include <neap/catalog.h>
#include <neap/client.h>
#include <neap/lease.h>
#include <neap/log.h>
#include <neap/metrics.h>
#include <neap/reload.h>
#include <neap/server.h>
#include <neap/text.h>
#include <neap/version.h>

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    DRAIN_MS = 10 * 1000,
    RELEASE_MS = 5 * 1000,
};

typedef struct process {
    const cli_args *args;
    preview_workspace workspace;
    const char *selector; /* of parents, or NULL */
    const char *policy_selector;
    const char *home, *name; /* of the installation, and so of its Lease */
    neap_loop *loop;
    neap_metrics *metrics;
    neap_transport *transport;
    neap_controller *controller;
    neap_catalog *catalog; /* if no policy is named */
    neap_reload **reloads; /* one for each that is */
    neap_lease *lease;
    neap_server *server;
    bool elects, ready, released;
} process;

static volatile sig_atomic_t stops;

static void on_signal(int number)
{
    (void)number;
    stops++;
}

/* One policy that the cluster refuses must not keep the others' controller unready. */
static bool has_started(const process *self)
{
    if (self->catalog)
        return neap_catalog_started(self->catalog);
    bool any = false;
    for (size_t i = 0; i < self->workspace.policy_count; i++) {
        const char *name = self->workspace.policies[i]->name;
        neap_policy_state state = {0};
        neap_controller_state(&state, self->controller, name);
        if (!state.synced && !state.error)
            return false;
        any = any || neap_controller_serves(self->controller, name);
    }
    return any;
}

static int page(void *arg, const char *path, neap_buf *body)
{
    process *self = arg;
    if (neap_same(path, "/metrics")) {
        neap_metrics_print(body, self->metrics, self->controller);
        return 200;
    }
    if (!neap_same(path, "/healthz") && !neap_same(path, "/readyz")) {
        neap_buf_puts(body, "there are /healthz, /readyz and /metrics\n");
        return 404;
    }
    self->ready = self->ready || has_started(self);
    bool well = self->ready || neap_same(path, "/healthz");
    neap_buf_puts(body, well ? "ok\n" : "the caches have not synced\n");
    return well ? 200 : 503;
}

static bool may_write(void *arg)
{
    const process *self = arg;
    return !self->elects || (self->lease && neap_lease_held(self->lease));
}

static void leadership_changed(void *arg, bool leading)
{
    process *self = arg;
    neap_log(leading ? NEAP_LOG_INFO : NEAP_LOG_WARN, leading ? "leading" : "lost the lease; standing by",
             "lease", self->name, NULL);
    neap_metrics_set_leading(self->metrics, self->name, leading);
    neap_controller_set_active(self->controller, leading && !stops);
}

static void join_election(process *self)
{
    char host[256] = "";
    uint64_t nonce = 0;
    gethostname(host, sizeof host - 1);
    neap_loop_random(self->loop, &nonce, sizeof nonce);
    const char *identity = neap_arena_printf(self->args->arena, "%s_%016" PRIx64, host, nonce);
    neap_log(NEAP_LOG_INFO, "standing by", "lease", self->name, "namespace", self->home, "identity", identity,
             NULL);
    neap_controller_set_active(self->controller, false);
    neap_metrics_set_leading(self->metrics, self->name, false);
    neap_lease_options options = {self->home, self->name, identity, leadership_changed, self};
    self->lease = neap_lease_new(self->transport, &options);
}

/* Installations that serve different parents must not wait for each other. */
static const char *default_name(const process *self)
{
    const char *ns = cli_value(self->args, "namespace");
    if (!ns && !self->selector && !self->policy_selector)
        return "neap";
    const char *shard =
        neap_arena_printf(self->args->arena, "%s\n%s\n%s", ns ? ns : "", self->selector ? self->selector : "",
                          self->policy_selector ? self->policy_selector : "");
    return neap_arena_printf(self->args->arena, "neap-%.10s", neap_digest_of(shard, strlen(shard)).hex);
}

static int check_label(const process *self, const char *flag, neap_error *err)
{
    const char *value = cli_value(self->args, flag);
    cJSON *object = neap_json_object(self->args->arena);
    neap_json_set_str(self->args->arena, neap_json_ensure(self->args->arena, object, "/metadata"), "name",
                      value);
    const neap_kind *kind = neap_kinds_find(self->workspace.kinds, "v1/Namespace");
    return value && neap_kind_check_metadata(kind, object, err) < 0 ? neap_wrap(err, "--%s", flag) : NEAP_OK;
}

static int read_selector(const char **out, const cli_args *args, const char *flag, neap_error *err)
{
    const neap_selector *selector = NULL;
    if (neap_selector_parse(&selector, cli_value(args, flag), args->arena, err) < 0)
        return neap_wrap(err, "--%s", flag);
    *out = selector ? neap_selector_text(selector) : NULL;
    return NEAP_OK;
}

static int read_settings(process *self, neap_error *err)
{
    const cli_args *args = self->args;
    if (cli_workspace_load(&self->workspace, args, err) < 0 ||
        read_selector(&self->selector, args, "selector", err) < 0 ||
        check_label(self, "namespace", err) < 0 || check_label(self, "lease-name", err) < 0 ||
        check_label(self, "lease-namespace", err) < 0)
        return err->code;
    if (read_selector(&self->policy_selector, args, "policy-selector", err) < 0)
        return err->code;
    if (self->policy_selector && args->operands.count)
        return neap_fail(err, NEAP_EINVALID,
                         "--policy-selector chooses among Policy objects: name no POLICY with it");
    if (cli_value(args, "lib") && !args->operands.count)
        return neap_fail(
            err, NEAP_EINVALID,
            "--lib needs a POLICY: a Policy object holds its modules, from 'neap manifests --lib'");
    /* A dry run that took the Lease would stop the real controller. */
    self->elects = cli_switch(args, "leader-elect") && !cli_switch(args, "dry-run");
    self->name = cli_value(args, "lease-name") ? cli_value(args, "lease-name") : default_name(self);
    self->home = cli_value(args, "lease-namespace");
    return NEAP_OK;
}

static void serve_policies(process *self)
{
    const preview_workspace *workspace = &self->workspace;
    if (workspace->policy_count == 0) {
        self->catalog = neap_catalog_new(&(neap_catalog_options){.controller = self->controller,
                                                                 .metrics = self->metrics,
                                                                 .ns = self->home,
                                                                 .name = self->name,
                                                                 .selector = self->policy_selector,
                                                                 .params = workspace->params});
        return;
    }
    neap_reload_options options = {self->controller, self->metrics, workspace->params};
    self->reloads = NEAP_NEW(self->args->arena, neap_reload *, workspace->policy_count + 1);
    for (size_t i = 0; i < workspace->policy_count; i++)
        self->reloads[i] = neap_reload_new(workspace->policies[i], self->args->operands.items[i], &options);
}

static int start(process *self, neap_error *err)
{
    const cli_args *args = self->args;
    neap_client_options client = {.kubeconfig = cli_value(args, "kubeconfig"),
                                  .context = cli_value(args, "context"),
                                  .finished = neap_metrics_count_request,
                                  .arg = self->metrics};
    if (read_settings(self, err) < 0 || neap_client_new(&self->transport, self->loop, &client, err) < 0)
        return err->code;
    if (!self->home)
        self->home = neap_client_namespace(self->transport);
    self->controller = neap_controller_new(&(neap_controller_options){
        .transport = self->transport,
        .kinds = self->workspace.kinds,
        .health = self->workspace.health,
        .ns = cli_value(args, "namespace"),
        .selector = self->selector,
        .dry_run = cli_switch(args, "dry-run"),
        .may_write = may_write,
        .arg = self,
        .observer = neap_metrics_observer(self->metrics),
    });
    serve_policies(self);
    const char *address = cli_value(args, "listen");
    return address ? neap_server_new(&self->server, self->loop, address, page, self, err) : NEAP_OK;
}

static bool is_drained(const process *self)
{
    return neap_controller_drained(self->controller);
}

static bool is_released(const process *self)
{
    return self->released;
}

static void note_release(void *arg)
{
    ((process *)arg)->released = true;
}

/* A second signal ends any wait. */
static bool await(process *self, bool (*done)(const process *), int64_t limit_ms)
{
    int64_t deadline = neap_loop_now(self->loop) + limit_ms;
    while (stops == 1 && !done(self) && neap_loop_now(self->loop) < deadline)
        neap_loop_step(self->loop, 100);
    return done(self);
}

static void serve(process *self)
{
    neap_log(NEAP_LOG_INFO, "starting", "version", NEAP_VERSION, NULL);
    if (self->elects)
        join_election(self);
    while (!stops)
        neap_loop_step(self->loop, 1000);
    neap_log(NEAP_LOG_INFO, "stopping", NULL);
    neap_controller_set_active(self->controller, false);
    /* While a write may still be on its way, the successor has to wait the Lease out. */
    if (await(self, is_drained, DRAIN_MS) && self->lease) {
        neap_lease_release(self->lease, note_release, self);
        await(self, is_released, RELEASE_MS);
    }
}

int cli_daemon_run(const cli_args *args, neap_error *err)
{
    struct sigaction stop = {.sa_handler = on_signal}, ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGPIPE, &ignore, NULL);

    process self = {.args = args, .loop = neap_loop_new(), .metrics = neap_metrics_new()};
    int rc = start(&self, err);
    if (rc == NEAP_OK)
        serve(&self);
    neap_server_free(self.server);
    for (neap_reload **reload = self.reloads; reload && *reload; reload++)
        neap_reload_free(*reload);
    neap_catalog_free(self.catalog);
    neap_controller_free(self.controller);
    neap_lease_free(self.lease);
    neap_transport_free(self.transport);
    neap_metrics_free(self.metrics);
    neap_loop_free(self.loop);
    preview_workspace_free(&self.workspace);
    return rc;
}
