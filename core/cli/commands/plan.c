#include "cli/input/live.h"
#include "cli/output/print.h"
#include "cli/output/report_text.h"
#include "cli/page/plan_page.h"
#include "preview/dry_run.h"
#include "preview/report.h"
#include "preview/save.h"
#include "preview/snapshot.h"

#include <neap/text.h>

typedef struct session {
    const cli_args *args;
    preview_workspace workspace;
    preview_cluster cluster;
    preview_inputs inputs;
    neap_preview preview;
    const cJSON *checks;
} session;

/* If the files hold parents, only those are planned. */
static void lay_over(preview_inputs *live, const preview_inputs *files, neap_arena *arena)
{
    bool replaced = preview_inputs_parents(files) > 0;
    for (size_t i = 0; replaced && i < live->count; i++)
        live->items[i].parent = false;
    for (size_t i = 0; i < files->count; i++)
        preview_inputs_put(live, &files->items[i], arena);
}

static int plan_live(session *s, neap_error *err)
{
    preview_inputs files;
    if (cli_cluster_open(&s->cluster, s->args, err) < 0 ||
        cli_live_load(&s->inputs, &files, &s->workspace, &s->cluster, s->args, err) < 0)
        return err->code;
    lay_over(&s->inputs, &files, s->args->arena);

    uint8_t noise[32];
    neap_random_bytes(noise, sizeof noise);
    s->preview.seed = neap_arena_strdup(s->args->arena, neap_digest_of(noise, sizeof noise).hex);
    s->preview.cluster = &s->cluster;
    s->preview.now_ms = preview_wall_clock();
    preview_plan(&s->preview);

    s->checks =
        cli_switch(s->args, "no-dry-run") ? neap_json_object(s->args->arena) : preview_dry_run(&s->preview);
    const char *path = cli_value(s->args, "save");
    return path ? preview_snapshot_save(path, &s->preview, s->checks, err) : NEAP_OK;
}

static const cJSON *recall(void *arg, const preview_job *job, const char *key, const cJSON *question)
{
    (void)question;
    const session *s = arg;
    return neap_json_get(neap_json_get(s->inputs.snapshot, "answers"),
                         preview_snapshot_answer_key(s->args->arena, job->policy, job->parent.object, key));
}

/* The server's verdicts hold only for the steps that it was shown. */
static bool replays_unchanged(const session *s)
{
    const cJSON *snapshot = s->inputs.snapshot;
    for (size_t i = 0; i < s->workspace.policy_count; i++) {
        const neap_policy *policy = s->workspace.policies[i];
        if (!neap_json_is(neap_json_get(neap_json_get(snapshot, "policies"), policy->name), "",
                          policy->revision))
            return false;
    }
    for (size_t i = 0; i < s->inputs.count; i++)
        if (s->inputs.items[i].file)
            return false;
    return neap_json_equal(neap_json_get(snapshot, "params"), s->workspace.params);
}

static int plan_offline(session *s, neap_error *err)
{
    if (cli_value(s->args, "save"))
        return neap_fail(err, NEAP_EINVALID, "--save needs --live");
    if (!cli_value(s->args, "filename"))
        return neap_fail(err, NEAP_EINVALID,
                         "no input: give the parents with -f FILE, or read them with --live");
    if (cli_inputs_load(&s->inputs, &s->workspace, s->args, err) < 0)
        return err->code;
    const cJSON *snapshot = s->inputs.snapshot;
    s->preview.now_ms = preview_wall_clock();
    s->preview.seed = snapshot ? neap_json_str(snapshot, "/seed") : "";
    s->preview.offline = !snapshot;
    if (snapshot) {
        neap_time_parse(&s->preview.now_ms, neap_json_str(snapshot, "/time"));
        s->preview.recall = recall;
        s->preview.recall_arg = s;
        s->checks = replays_unchanged(s) ? neap_json_get(snapshot, "checks") : NULL;
        preview_snapshot_warn(&s->workspace, snapshot);
    }
    preview_plan(&s->preview);
    return NEAP_OK;
}

static int present(const session *s)
{
    const cJSON *report = preview_report_make(&s->preview, s->checks);
    const cli_page *page = cli_page_named(cli_value(s->args, "output"));
    if (cli_wants_json(s->args))
        cli_print_json(report);
    else if (page)
        cli_plan_page(&(cli_writer){page, s->args->arena, .diffs = !cli_switch(s->args, "brief")}, report);
    else
        cli_report_print(report, cli_switch(s->args, "brief"), s->args->arena);

    cli_report_complain(report, &s->preview);
    if (neap_json_int(report, "/summary/failed", 0) || neap_json_int(report, "/summary/rejected", 0))
        return CLI_EXIT_ERROR;
    bool differs = neap_json_int(report, "/summary/changed", 0) > 0;
    return differs && cli_switch(s->args, "exit-code") ? CLI_EXIT_UNMET : CLI_EXIT_OK;
}

static int run(const cli_args *args, neap_error *err)
{
    session s = {args};
    int rc = cli_workspace_load(&s.workspace, args, err);
    s.preview = (neap_preview){&s.workspace, &s.inputs, .params = s.workspace.params};
    if (rc == NEAP_OK)
        rc = cli_switch(args, "live") ? plan_live(&s, err) : plan_offline(&s, err);
    if (rc == NEAP_OK)
        rc = present(&s);
    preview_free(&s.preview);
    preview_cluster_close(&s.cluster);
    preview_workspace_free(&s.workspace);
    return rc;
}

static const cli_flag brief = {"brief", 0, NULL, "list the steps without the differences within objects"};
static const cli_flag exit_code = {"exit-code", 0, NULL, "exit with 1 if anything would change"};
static const cli_flag save = {"save", 0, "FILE",
                              "with --live: keep a snapshot, without Secrets' values, that -f replays"};
static const cli_flag no_dry_run = {"no-dry-run", 0, NULL,
                                    "with --live: do not have the API server check the writes"};

const cli_command cli_plan_command = {
    .name = "plan",
    .summary = "show what the next pass would do, and why",
    .usage = "POLICY... [-f FILE]... [--live]",
    .description =
        "Runs the controller's own planner and prints its steps in order, each with its reason and its "
        "difference. Nothing is changed.\n\n"
        "The files hold parents and the objects that exist. With --live those come from the cluster, for "
        "which "
        "read-only credentials are enough: every parent is planned, or, with -f, the parents in the files in "
        "place of the live ones.",
    .examples =
        (const cli_example[]){
            {"A new parent, without a cluster", "neap plan examples/web -f examples/web/web.yaml"},
            {"What an edited policy would do to every parent", "neap plan ./my-policy --live --brief"},
            {"What an edited parent would do", "neap plan postgres --live -f db.yaml"},
            {"A comment for a pull request", "neap plan postgres --live -f clusters/ -o markdown"},
            {"Keep the inputs, and replay them anywhere",
             "neap plan postgres --live --save snapshot.yaml && neap plan postgres -f snapshot.yaml"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_filename, &cli_flag_live, &cli_flag_namespace,
                                       &cli_flag_selector, &cli_flag_output_page, &brief, &exit_code, &save,
                                       &no_dry_run, &cli_flag_param, &cli_flag_lib, &cli_flag_schema,
                                       &cli_flag_health_dir, &cli_flag_kubeconfig, &cli_flag_context, NULL},
    .min_operands = 1,
    .max_operands = CLI_MANY,
    .run = run,
};
