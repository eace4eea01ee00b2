#include "cli/input/drain.h"
#include "cli/input/simulation.h"
#include "cli/output/drain_text.h"
#include "cli/output/print.h"
#include "cli/output/timeline.h"

#include <neap/text.h>

#include <string.h>

static const cli_flag flag_then = {"then", 0, "FILE",
                                   "apply these objects once the run has settled; repeatable"};
static const cli_flag flag_scenario = {"scenario", 0, "FILE", "play the steps of a scenario; repeatable"};
static const cli_flag flag_drain = {"drain", 0, "NODE",
                                    "end by draining this node, and say what becomes of its Pods"};
static const cli_flag flag_faults = {"faults", 0, "N", "run it again under N random schedules of faults"};
static const cli_flag flag_seed = {"seed", 0, "S", "the number from which the schedules follow (default 1)"};
static const cli_flag flag_schedule = {"schedule", 0, "FAULTS",
                                       "replay the one schedule that --faults reported"};
static const cli_flag flag_unfenced = {"unfenced", 0, NULL,
                                       "turn the controller's fence off, to see what it prevents"};
static const cli_flag flag_all = {"all", 0, NULL, "show every entry of the timeline, bookkeeping included"};
static const cli_flag flag_log = {"log", 0, NULL,
                                  "print the controller's log, and the policy's, on standard error"};

static void show_progress(size_t done, size_t count)
{
    cli_progress("%zu of %zu schedules", done, count);
}

static void add_word(neap_buf *line, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@+=:,./_-";
    bool quoted = !*word || word[strspn(word, plain)];
    neap_buf_puts(line, quoted ? " '" : " ");
    for (; *word; word++) {
        if (*word == '\'')
            neap_buf_puts(line, "'\\'");
        neap_buf_putc(line, *word);
    }
    neap_buf_puts(line, quoted ? "'" : "");
}

static const char *replay_command(const cli_args *args, const char *schedule)
{
    neap_buf line = NEAP_BUF_INIT;
    neap_buf_puts(&line, "neap simulate");
    for (size_t i = 0; i < args->operands.count; i++)
        add_word(&line, args->operands.items[i]);
    for (const cli_setting *setting = args->settings; setting; setting = setting->next) {
        const cli_flag *flag = setting->flag;
        if (flag == &flag_faults || flag == &flag_seed || flag == &flag_schedule ||
            flag == &cli_flag_output || (!flag->value && !neap_same(setting->value, "true")))
            continue;
        if (flag->letter)
            neap_buf_printf(&line, " -%c", flag->letter);
        else
            neap_buf_printf(&line, " --%s", flag->name);
        if (flag->value)
            add_word(&line, setting->value);
    }
    neap_buf_printf(&line, " --schedule %s", schedule);
    return neap_buf_finish(&line, args->arena);
}

static int simulate(cJSON **report, neap_simulation *setup, const cli_args *args, neap_error *err)
{
    int64_t faults = 0, seed = 1;
    const char *schedule = cli_value(args, "schedule");
    if (cli_integer(&faults, args, "faults", 1, INT32_MAX, err) < 0 ||
        cli_integer(&seed, args, "seed", 0, INT64_MAX, err) < 0)
        return err->code;
    if (faults && schedule)
        return neap_fail(err, NEAP_EINVALID,
                         "--faults draws its own schedules: leave out --schedule, or --faults");
    if (!faults && cli_value(args, "seed"))
        return neap_fail(err, NEAP_EINVALID, "--seed needs --faults");
    setup->unfenced = cli_switch(args, "unfenced");
    setup->progress = show_progress;
    if (schedule)
        return neap_replay(report, setup, schedule, args->arena, err);
    if (faults)
        return neap_explore(report, setup, (size_t)faults, (uint64_t)seed, args->arena, err);
    return neap_simulate(report, setup, args->arena, err);
}

static void print_verdict(const cJSON *report, const cli_args *args)
{
    size_t schedules = (size_t)neap_json_int(report, "/faults/schedules", 0);
    NEAP_JSON_EACH (warning, neap_json_get(report, "warnings"))
        cli_block(CLI_YELLOW, "", neap_arena_printf(args->arena, "Warning: %s", warning->valuestring));
    NEAP_JSON_EACH (failure, neap_json_get(report, "failures"))
        cli_block(CLI_RED, "", neap_arena_printf(args->arena, "Failed: %s", failure->valuestring));
    if (!cli_value(args, "faults"))
        return;
    if (neap_json_true(report, "/ok")) {
        cli_line(CLI_GREEN, "No violation in %zu fault schedule%s over %d writes.", schedules,
                 cli_plural(schedules), (int)neap_json_int(report, "/faults/writes", 0));
    } else if (!schedules) {
        cli_line(CLI_PLAIN, "It fails without any fault.");
    } else {
        cli_line(CLI_PLAIN, "Schedule %zu failed, and shrinks to %s. Replay it with:", schedules,
                 neap_json_str(report, "/faults/schedule"));
        cli_line(CLI_BOLD, "  %s", neap_json_str(report, "/faults/replay"));
    }
}

static int present(cJSON *report, const cli_args *args)
{
    const char *schedule = neap_json_str(report, "/faults/schedule");
    if (schedule)
        neap_json_set_str(args->arena, neap_json_get(report, "faults"), "replay",
                          replay_command(args, schedule));
    if (cli_wants_json(args)) {
        cli_print_json(report);
    } else {
        cli_timeline_print(report, cli_switch(args, "all"), args->arena);
        if (cli_value(args, "drain"))
            cli_drain_print(report, cli_drain_node(args), args->arena);
        print_verdict(report, args);
    }
    return neap_json_true(report, "/ok") ? CLI_EXIT_OK : CLI_EXIT_UNMET;
}

static int run(const cli_args *args, neap_error *err)
{
    cli_simulation simulation;
    cJSON *report = NULL;
    int rc = cli_simulation_load(&simulation, args, err);
    if (rc == NEAP_OK)
        rc = simulate(&report, &simulation.setup, args, err);
    if (rc == NEAP_OK)
        rc = present(report, args);
    cli_simulation_free(&simulation);
    return rc;
}

const cli_command cli_simulate_command = {
    .name = "simulate",
    .summary = "show a whole rollout, as a timeline, on a model cluster",
    .usage = "POLICY... -f FILE... [--then FILE]... [--scenario FILE]...",
    .description =
        "Runs the controller against a built-in model of a cluster, on a virtual clock, until it settles, "
        "and "
        "prints what happened and why, with a lane for each Pod. A policy's model.lua plays its application. "
        "No real cluster is changed.\n\n"
        "With --faults it runs the same again under crashes, lost requests and replies, stale caches, a "
        "second "
        "leader, lost Pods and failovers, and prints the shortest schedule found that breaks a check.\n\n"
        "It exits with 1 if the run does not settle, an expectation is not met or a check is broken.",
    .examples =
        (const cli_example[]){
            {"See which Pods a change restarts, and in what order",
             "neap simulate postgres -f db.yaml --then db-new.yaml"},
            {"The same, starting from the real cluster", "neap simulate postgres --live -f db-new.yaml"},
            {"What draining a node would do", "neap simulate postgres kafka --live --drain worker-2"},
            {"Look for a fault that breaks a policy",
             "neap simulate ./my-policy --scenario upgrade.yaml --faults 1000"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_filename, &flag_then, &flag_scenario, &cli_flag_live,
                                       &flag_drain, &flag_faults, &flag_seed, &flag_schedule, &flag_unfenced,
                                       &flag_all, &flag_log, &cli_flag_namespace, &cli_flag_selector,
                                       &cli_flag_output, &cli_flag_param, &cli_flag_health_dir,
                                       &cli_flag_kubeconfig, &cli_flag_context, NULL},
    .min_operands = 1,
    .max_operands = CLI_MANY,
    .run = run,
};
