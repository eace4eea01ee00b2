#include "cli/input/drain.h"
#include "cli/input/simulation.h"
#include "cli/output/drain_text.h"
#include "cli/output/exploration.h"
#include "cli/output/print.h"
#include "cli/output/timeline.h"
#include "cli/page/simulation_page.h"
#include "sim/scenario/scenario.h"
#include "sim/stories/search.h"

#include <neap/text.h>

#include <string.h>

static const cli_flag flag_then = {"then", 0, "FILE",
                                   "apply these objects once the run has settled; repeatable"};
static const cli_flag flag_scenario = {"scenario", 0, "FILE", "play the steps of a scenario; repeatable"};
static const cli_flag flag_drain = {"drain", 0, "NODE",
                                    "end by draining this node, and say what becomes of its Pods"};
static const cli_flag flag_explore = {"explore", 0, "N", "write and play N stories that go on from there"};
static const cli_flag flag_faults = {"faults", 0, "N", "run it again under N random schedules of faults"};
static const cli_flag flag_seed = {"seed", 0, "S",
                                   "the number from which stories and schedules follow (default 1)"};
static const cli_flag flag_schedule = {"schedule", 0, "FAULTS",
                                       "replay the one schedule that --faults reported"};
static const cli_flag flag_unfenced = {"unfenced", 0, NULL,
                                       "turn the controller's fence off, to see what it prevents"};
static const cli_flag flag_all = {"all", 0, NULL, "show every entry of the timeline, bookkeeping included"};
static const cli_flag flag_log = {"log", 0, NULL,
                                  "print the controller's log, and the policy's, on standard error"};

static void show_stories(size_t done, size_t count)
{
    cli_progress("%zu of %zu stories", done, count);
}

static void show_schedules(size_t done, size_t count)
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

static bool is_named(const cli_flag *flag, const char *const *names)
{
    while (*names && !neap_same(*names, flag->name))
        names++;
    return *names != NULL;
}

/* The command as it was given, without the flags that search or that are `left_out`, and with `more`. */
static const char *replay_command(const cli_args *args, const char *const *left_out, const char *more)
{
    static const char *const searching[] = {"explore", "faults", "seed", "schedule", "output", NULL};
    neap_buf line = NEAP_BUF_INIT;
    neap_buf_puts(&line, "neap simulate");
    for (size_t i = 0; i < args->operands.count; i++)
        add_word(&line, args->operands.items[i]);
    for (const cli_setting *setting = args->settings; setting; setting = setting->next) {
        const cli_flag *flag = setting->flag;
        if (is_named(flag, searching) || (left_out && is_named(flag, left_out)) ||
            (!flag->value && !neap_same(setting->value, "true")))
            continue;
        if (flag->letter)
            neap_buf_printf(&line, " -%c", flag->letter);
        else
            neap_buf_printf(&line, " --%s", flag->name);
        if (flag->value)
            add_word(&line, setting->value);
    }
    neap_buf_puts(&line, more);
    return neap_buf_finish(&line, args->arena);
}

/* Objects that exist already cannot be steps, and a Secret's values must not be printed. */
static bool can_be_spelt_out(const neap_simulation *setup)
{
    NEAP_JSON_EACH (step, setup->scenario->steps) {
        if (neap_has_prefix(neap_json_str(step, "/title"), "patch Secret/"))
            return false;
        NEAP_JSON_EACH (item, neap_json_get(step, "apply")) {
            if (neap_json_is(item, "/object/kind", "Secret"))
                return false;
        }
    }
    return !neap_json_first(setup->existing);
}

static void add_replay(cJSON *report, const neap_simulation *setup, const cli_args *args)
{
    static const char *const inputs[] = {"filename", "then", "scenario", NULL};
    neap_arena *arena = args->arena;
    const char *schedule = neap_json_str(report, "/faults/schedule");
    const char *faults = schedule ? neap_arena_printf(arena, " --schedule %s", schedule) : "";
    cJSON *exploration = neap_json_get(report, "exploration"),
          *story = neap_json_remove(exploration, "steps");
    if (!story) {
        if (schedule)
            neap_json_set_str(arena, neap_json_get(report, "faults"), "replay",
                              replay_command(args, NULL, faults));
        return;
    }
    bool whole = can_be_spelt_out(setup);
    cJSON *scenario = neap_json_ensure(arena, exploration, "/scenario");
    if (whole && setup->scenario->bad_images->child)
        neap_json_set(arena, scenario, "badImages", neap_json_copy(arena, setup->scenario->bad_images));
    cJSON *steps =
        neap_json_set(arena, scenario, "steps",
                      whole ? sim_scenario_written(setup->scenario, arena) : neap_json_array(arena));
    while (story->child)
        neap_json_push(steps, neap_json_detach(story, story->child));
    neap_json_set_str(arena, exploration, "replay",
                      replay_command(args, whole ? inputs : NULL,
                                     neap_arena_printf(arena, " --scenario story.yaml%s", faults)));
}

static int check_flags(const cli_args *args, neap_error *err)
{
    const char *searches = cli_value(args, "explore")  ? "explore"
                           : cli_value(args, "faults") ? "faults"
                                                       : NULL;
    if (searches && cli_value(args, "schedule"))
        return neap_fail(err, NEAP_EINVALID, "--%s draws its own schedules: leave out --schedule, or --%s",
                         searches, searches);
    if (!searches && cli_value(args, "seed"))
        return neap_fail(err, NEAP_EINVALID, "--seed needs --faults or --explore");
    if (cli_value(args, "explore") && cli_value(args, "drain"))
        return neap_fail(err, NEAP_EINVALID,
                         "--explore drains nodes by itself: leave out --drain, or --explore");
    return NEAP_OK;
}

static int simulate(cJSON **report, neap_simulation *setup, const cli_args *args, neap_error *err)
{
    int64_t faults = 0, stories = 0, seed = 1;
    const char *schedule = cli_value(args, "schedule");
    if (cli_integer(&faults, args, "faults", 1, INT32_MAX, err) < 0 ||
        cli_integer(&stories, args, "explore", 1, INT32_MAX, err) < 0 ||
        cli_integer(&seed, args, "seed", 0, INT64_MAX, err) < 0 || check_flags(args, err) < 0)
        return err->code;
    setup->changes = cli_page_named(cli_value(args, "output")) != NULL;
    setup->unfenced = cli_switch(args, "unfenced");
    setup->progress = stories ? show_stories : show_schedules;
    if (stories)
        return sim_search_run(report, setup, &(sim_search){(size_t)stories, (size_t)faults, (uint64_t)seed},
                              args->arena, err);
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
    if (cli_value(args, "explore"))
        cli_line(CLI_PLAIN, "It fails before any story begins.");
    if (cli_value(args, "explore") || !cli_value(args, "faults"))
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

static int present(cJSON *report, const neap_simulation *setup, const cli_args *args)
{
    add_replay(report, setup, args);
    const cli_page *page = cli_page_named(cli_value(args, "output"));
    if (cli_wants_json(args)) {
        cli_print_json(report);
    } else if (page) {
        cli_simulation_page(&(cli_writer){page, args->arena, .all = cli_switch(args, "all")}, report);
    } else if (neap_json_int(report, "/exploration/stories", 0)) {
        cli_exploration_print(report, args->arena);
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
        rc = present(report, &simulation.setup, args);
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
        "With --explore it writes stories of edits, drains and failures, and prints the shortest one found "
        "that "
        "loses data, ends service or gets stuck, as a scenario file.\n\n"
        "It exits with 1 if the run does not settle, an expectation is not met or a check is broken.",
    .examples =
        (const cli_example[]){
            {"See which Pods a change restarts, and in what order",
             "neap simulate postgres -f db.yaml --then db-new.yaml"},
            {"The same, starting from the real cluster", "neap simulate postgres --live -f db-new.yaml"},
            {"As a page with a time axis",
             "neap simulate postgres --live -f db-new.yaml -o html > rollout.html"},
            {"What draining a node would do", "neap simulate postgres kafka --live --drain worker-2"},
            {"Let neap look for a policy's bugs", "neap simulate ./my-policy -f db.yaml --explore 300"},
            {"Look for a fault that breaks a policy",
             "neap simulate ./my-policy --scenario upgrade.yaml --faults 1000"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_filename,
                                       &flag_then,
                                       &flag_scenario,
                                       &cli_flag_live,
                                       &flag_drain,
                                       &flag_explore,
                                       &flag_faults,
                                       &flag_seed,
                                       &flag_schedule,
                                       &flag_unfenced,
                                       &flag_all,
                                       &flag_log,
                                       &cli_flag_namespace,
                                       &cli_flag_selector,
                                       &cli_flag_output_page,
                                       &cli_flag_param,
                                       &cli_flag_lib,
                                       &cli_flag_schema,
                                       &cli_flag_health_dir,
                                       &cli_flag_kubeconfig,
                                       &cli_flag_context,
                                       NULL},
    .min_operands = 1,
    .max_operands = CLI_MANY,
    .run = run,
};
