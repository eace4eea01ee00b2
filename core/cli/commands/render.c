#include "cli/input/simulation.h"
#include "cli/output/print.h"

/* Why the last of neap's writes failed, or NULL. */
static const char *last_refusal(const cJSON *report)
{
    const char *error = NULL;
    NEAP_JSON_EACH (entry, neap_json_get(report, "timeline"))
        if (neap_json_is(entry, "/actor", "neap"))
            error = neap_json_str(entry, "/error");
    return error;
}

static int render(cli_simulation *simulation, const cli_args *args, neap_error *err)
{
    cJSON *report = NULL;
    simulation->setup.children = true;
    if (neap_simulate(&report, &simulation->setup, args->arena, err) < 0)
        return err->code;
    const char *error = neap_json_str(report, "/steps/0/error");
    if (error)
        return neap_fail(err, NEAP_EPOLICY, "%s", error);
    cli_print_objects(neap_json_get(report, "children"), cli_wants_json(args));
    NEAP_JSON_EACH (failure, neap_json_get(report, "failures"))
        cli_error("the list may be incomplete, since %s", failure->valuestring);
    if (!neap_json_true(report, "/ok") && last_refusal(report))
        cli_error("%s", last_refusal(report));
    return neap_json_true(report, "/ok") ? CLI_EXIT_OK : CLI_EXIT_UNMET;
}

static int run(const cli_args *args, neap_error *err)
{
    cli_simulation simulation;
    int rc = cli_simulation_load(&simulation, args, err);
    if (rc == NEAP_OK)
        rc = render(&simulation, args, err);
    cli_simulation_free(&simulation);
    return rc;
}

const cli_command cli_render_command = {
    .name = "render",
    .summary = "print every child that a policy ends up with",
    .usage = "POLICY... -f FILE...",
    .description =
        "Rolls the parents out on the model cluster, as simulate does, and prints their children as "
        "they are applied once all has settled, Secrets' values included. The output is the same on every "
        "run, so "
        "its generated passwords are not secret: do not install them.\n\n"
        "If the rollout does not settle, it prints the children so far, says what it waits for, and exits "
        "with 1.",
    .examples =
        (const cli_example[]){
            {"See what a cluster is made of", "neap render postgres -f db.yaml"},
            {"Compare two versions of a policy",
             "diff <(neap render old/ -f db.yaml) <(neap render new/ -f db.yaml)"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_filename, &cli_flag_namespace, &cli_flag_selector,
                                       &cli_flag_output_yaml, &cli_flag_param, &cli_flag_lib,
                                       &cli_flag_schema, &cli_flag_health_dir, NULL},
    .min_operands = 1,
    .max_operands = CLI_MANY,
    .run = run,
};
