#include "cli/against/against.h"
#include "cli/against/declaration.h"
#include "cli/input/live.h"
#include "cli/output/print.h"
#include "cli/output/report_text.h"
#include "preview/report.h"
#include "script/policy/exec.h"
#include "script/policy/load.h"

static void print_names(const char *heading, const char *const *names, size_t count)
{
    if (count == 0)
        return;
    cli_print(CLI_DIM, "  %-12s", heading);
    for (size_t i = 0; i < count; i++)
        cli_print(CLI_PLAIN, "%s%s", i ? ", " : "", names[i]);
    cli_end();
}

/* Those that it reads with neap.file, and the modules that it takes from libraries. */
static void print_bundled(const neap_policy *policy, neap_arena *arena)
{
    size_t room = neap_json_count(policy->files), file_count = 0, module_count = 0;
    const char **files = NEAP_NEW(arena, const char *, room), **modules = NEAP_NEW(arena, const char *, room);
    NEAP_JSON_EACH (file, policy->files) {
        if (neap_policy_data_path(file->string))
            files[file_count++] = neap_policy_data_path(file->string);
        else if (neap_policy_borrowed(policy, file->string))
            modules[module_count++] = neap_policy_borrowed(policy, file->string);
    }
    print_names("files", files, file_count);
    print_names("libraries", modules, module_count);
}

static void describe(const neap_policy *policy, neap_arena *arena)
{
    const char **components = NEAP_NEW(arena, const char *, policy->component_count + 1);
    const char **reads = NEAP_NEW(arena, const char *, policy->reads_count + 1);
    for (size_t i = 0; i < policy->component_count; i++)
        components[i] = policy->components[i].name;
    for (size_t i = 0; i < policy->reads_count; i++)
        reads[i] = policy->reads[i].kind;

    cli_print(CLI_BOLD, "Policy %s", policy->name);
    cli_line(CLI_PLAIN, " is valid (revision %s).", policy->revision);
    print_names("parent", &policy->parent_kind, 1);
    print_names("owns", policy->owns, policy->owns_count);
    print_names("reads", reads, policy->reads_count);
    print_names("components", components, policy->component_count);
    print_bundled(policy, arena);
}

/* The API server refuses a CRD with a default that breaks its own schema. */
static int check_defaults(const cJSON *schema, const char *path, neap_arena *arena, neap_error *err)
{
    cJSON *value = neap_json_copy(arena, neap_json_get(schema, "default"));
    int line = 0;
    if (value && neap_openapi_admit(value, schema, path, &line, arena, err) < 0)
        return err->code;
    NEAP_JSON_EACH (property, neap_json_get(schema, "properties"))
        if (check_defaults(property, neap_arena_printf(arena, "%s.%s", path, property->string), arena, err) <
            0)
            return err->code;
    const cJSON *items = neap_json_get(schema, "items");
    items = items ? items : neap_json_get(schema, "additionalProperties");
    return items ? check_defaults(items, neap_arena_printf(arena, "%s[*]", path), arena, err) : NEAP_OK;
}

static int check_exec(const neap_policy *policy, const char *where, neap_error *err)
{
    if (!where || neap_policy_may_exec(policy))
        return NEAP_OK;
    return neap_fail(
        err, NEAP_EINVALID,
        "policy %s: %s runs a command in a Pod, which needs a rule in `rbac`: "
        "{ apiGroups = { \"\" }, resources = { \"pods/exec\" }, verbs = { \"get\", \"create\" } }",
        policy->name, where);
}

static bool has_exec(const preview_job *job)
{
    NEAP_JSON_EACH (question, job->questions)
        if (neap_json_get(question, "exec"))
            return true;
    for (const neap_step *step = job->plan ? job->plan->steps : NULL; step; step = step->next)
        if (step->verb == NEAP_EXEC)
            return true;
    return false;
}

static int check_policy(const preview_workspace *workspace, const neap_policy *policy, neap_error *err)
{
    if (check_defaults(cli_spec_schema(policy), "spec", workspace->arena, err) < 0)
        return neap_wrap(err, "policy %s: a default is not valid", policy->name);
    if (check_exec(policy, neap_policy_finds_exec(policy, workspace->arena), err) < 0)
        return err->code;
    neap_view view = {.kinds = workspace->kinds};
    if (neap_view_declare(&view, policy, 0, workspace->arena, err) < 0)
        return err->code;
    for (size_t i = 0; i < policy->owns_count; i++)
        if (!neap_kinds_find(workspace->kinds, policy->owns[i]))
            cli_warn("policy %s: the kind %s is not known, so the policy must return its CRD", policy->name,
                     policy->owns[i]);
    return NEAP_OK;
}

/* A valid parent may still make the policy fail, or return an object that is not valid. */
static int try_parents(preview_workspace *workspace, preview_inputs *inputs, neap_error *err)
{
    neap_preview preview = {workspace,
                            inputs,
                            .params = workspace->params,
                            .now_ms = preview_wall_clock(),
                            .seed = "",
                            .offline = !workspace->discover};
    preview_plan(&preview);
    const cJSON *report = preview_report_make(&preview, NULL);
    cli_report_complain(report, &preview);
    int rc = neap_json_int(report, "/summary/failed", 0) ? CLI_EXIT_ERROR : CLI_EXIT_OK;
    for (const preview_job *job = preview.jobs; !rc && job < preview.jobs + preview.job_count; job++)
        rc = check_exec(job->policy, has_exec(job) ? "a pass" : NULL, err);
    preview_free(&preview);
    return rc;
}

static int check(preview_workspace *workspace, preview_cluster *cluster, const cli_args *args,
                 neap_error *err)
{
    preview_inputs inputs;
    if (cli_learn_kinds(&inputs, workspace, cluster, args, err) < 0)
        return err->code;
    for (size_t i = 0; i < workspace->policy_count; i++)
        if (check_policy(workspace, workspace->policies[i], err) < 0)
            return err->code;
    int rc = try_parents(workspace, &inputs, err);
    if (rc != CLI_EXIT_OK)
        return rc;

    for (size_t i = 0; i < workspace->policy_count; i++)
        describe(workspace->policies[i], args->arena);
    size_t parents = preview_inputs_parents(&inputs);
    if (cli_value(args, "filename"))
        cli_line(CLI_PLAIN, "The input is valid: %zu object%s, of which %zu parent%s.", inputs.count,
                 cli_plural(inputs.count), parents, cli_plural(parents));
    return CLI_EXIT_OK;
}

static int check_against(preview_workspace *workspace, preview_cluster *cluster, const cli_args *args,
                         neap_error *err)
{
    cli_findings findings = {args->arena};
    const char *parents = NULL;
    if (cli_against(&findings, &parents, workspace, cluster, args, err) < 0 ||
        check_policy(workspace, workspace->policies[0], err) < 0)
        return err->code;
    describe(workspace->policies[0], args->arena);
    cli_print(CLI_BOLD, "Against %s: ", cli_value(args, "against"));
    if (findings.breaking)
        cli_line(CLI_RED, "%zu breaking change%s.", findings.breaking, cli_plural(findings.breaking));
    else
        cli_line(CLI_GREEN, "no breaking change found.");
    cli_findings_print(&findings);
    cli_line(CLI_PLAIN, "%s", parents);
    return findings.breaking ? CLI_EXIT_UNMET : CLI_EXIT_OK;
}

static int run(const cli_args *args, neap_error *err)
{
    preview_workspace workspace;
    preview_cluster cluster = {0};
    int rc = cli_workspace_load(&workspace, args, err);
    if (rc == NEAP_OK)
        rc = (cli_value(args, "against") ? check_against : check)(&workspace, &cluster, args, err);
    preview_cluster_close(&cluster);
    preview_workspace_free(&workspace);
    return rc;
}

static const cli_flag live = {
    "live", 0, NULL, "ask the cluster about kinds that are not known, and under --against for the parents"};
static const cli_flag against = {
    "against", 0, "FILE", "an earlier policy: name what would refuse its parents or restart their Pods"};

const cli_command cli_check_command = {
    .name = "check",
    .summary = "validate a policy, and inputs for it",
    .usage = "POLICY... [-f FILE]...",
    .description =
        "Loads the policies and checks their keys, their order, their schemas, the kinds that they "
        "name, and that they have the right to the commands that they run in Pods. With -f it also validates "
        "the objects in the files, and runs one pass for each parent.\n\n"
        "With --against it compares one policy with an earlier version of itself, and exits with 1 if the "
        "change "
        "would refuse stored parents, lose their fields, restart Pods or delete children.",
    .examples =
        (const cli_example[]){
            {"A policy alone", "neap check ./shop"},
            {"With every parent in a folder", "neap check postgres -f clusters/"},
            {"Before a release", "neap check ./shop --against released/shop -f clusters/"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_filename, &cli_flag_namespace, &cli_flag_param,
                                       &cli_flag_lib, &cli_flag_schema, &cli_flag_health_dir, &live, &against,
                                       &cli_flag_kubeconfig, &cli_flag_context, NULL},
    .min_operands = 1,
    .max_operands = CLI_MANY,
    .run = run,
};
