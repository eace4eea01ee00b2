/* neap run: the controller. */
#include "daemon.h"

#include <neap/log.h>
#include <neap/text.h>

static int run(const cli_args *args, neap_error *err)
{
    const char *level = cli_value(args, "log-level");
    neap_log_configure(neap_same(level, "debug")   ? NEAP_LOG_DEBUG
                       : neap_same(level, "warn")  ? NEAP_LOG_WARN
                       : neap_same(level, "error") ? NEAP_LOG_ERROR
                                                   : NEAP_LOG_INFO,
                       neap_same(cli_value(args, "log-format"), "json"));
    return cli_daemon_run(args, err);
}

static const cli_flag one_namespace = {"namespace", 'n', "NAME", "serve only this namespace"};
static const cli_flag policy_selector = {"policy-selector", 0, "SELECTOR",
                                         "only Policy objects with these labels"};
static const cli_flag dry_run = {"dry-run", 0, NULL, "log the steps and write nothing, not even a Lease"};
static const cli_flag elect = {"leader-elect", 0, NULL,
                               "act only while holding a Lease, and stand by otherwise"};
static const cli_flag lease_name = {
    "lease-name", 0, "NAME", "the name of the installation and its Lease; by default one for each shard"};
static const cli_flag lease_namespace = {
    "lease-namespace", 0, "NAME",
    "where the installation keeps its own objects; by default the Pod's or the context's"};
static const cli_flag listen_on = {"listen", 0, "ADDRESS",
                                   "serve /healthz, /readyz and /metrics there, as in :8080"};
static const cli_flag log_level = {"log-level", 0, "LEVEL", "the least that is logged",
                                   "debug|info|warn|error"};
static const cli_flag log_format = {"log-format", 0, "FORMAT", "how entries are written", "text|json"};

const cli_command cli_run_command = {
    .name = "run",
    .summary = "run the controller",
    .usage = "[POLICY...]",
    .description =
        "Watches the policies' parents and keeps their children as the policies want them, until it gets "
        "SIGTERM or SIGINT. It keeps trying when the server cannot be reached or refuses.\n\n"
        "A policy that is given by path is reloaded when its files change. With no POLICY it serves the "
        "cluster's Policy objects, and moves parents to a new revision a few at a time. Either way, a "
        "revision that does not load is reported and the last good one keeps serving.",
    .examples = (const cli_example[]){{"Serve a policy in every namespace", "neap run examples/web"},
                                      {"Serve the Policy objects, as one of several replicas",
                                       "neap run --leader-elect --listen :8080"},
                                      {"See what it would do in one", "neap run postgres -n shop --dry-run"},
                                      {0}},
    .flags = (const cli_flag *const[]){&one_namespace, &cli_flag_selector, &policy_selector, &cli_flag_param,
                                       &cli_flag_lib, &cli_flag_health_dir, &cli_flag_kubeconfig,
                                       &cli_flag_context, &dry_run, &elect, &lease_name, &lease_namespace,
                                       &listen_on, &log_level, &log_format, NULL},
    .max_operands = CLI_MANY,
    .run = run,
};
