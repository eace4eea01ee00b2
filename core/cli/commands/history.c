#include "plan/history.h"
#include "cli/input/live.h"
#include "cli/input/parents.h"
#include "cli/input/resolve.h"
#include "cli/output/forecast_text.h"
#include "cli/output/print.h"
#include "cli/output/status_report.h"

static int read_cluster(cJSON *objects, bool *listing, const cli_args *args, neap_error *err)
{
    const char *word = NULL, *name = NULL;
    if (cli_parents_target(&word, &name, args, err) < 0)
        return err->code;
    *listing = !name;
    preview_workspace workspace;
    preview_cluster cluster = {0};
    const neap_kind *kind = NULL;
    int rc = cli_workspace_init(&workspace, args, err);
    if (rc == NEAP_OK)
        rc = cli_cluster_open(&cluster, args, err);
    if (rc == NEAP_OK)
        rc = cli_resolve_kind(&kind, &workspace, &cluster, word, err);
    if (rc == NEAP_OK)
        rc = cli_parents_read(objects, &cluster, kind, name, args, err);
    preview_cluster_close(&cluster);
    preview_workspace_free(&workspace);
    return rc;
}

static cJSON *report_of(const cJSON *object, neap_arena *arena)
{
    cJSON *report = neap_json_object(arena);
    neap_json_set_str(arena, report, "apiVersion", neap_json_str(object, "/apiVersion"));
    neap_json_set_str(arena, report, "kind", neap_json_str(object, "/kind"));
    neap_json_set_str(arena, report, "namespace", neap_json_str(object, "/metadata/namespace"));
    neap_json_set_str(arena, report, "name", neap_json_str(object, "/metadata/name"));
    cJSON *entries = neap_json_set(arena, report, "entries", neap_json_array(arena));
    NEAP_JSON_EACH (record, cli_records_of(object, arena)) {
        NEAP_JSON_EACH (stored, neap_history_of(record, arena)) {
            if (!cJSON_IsObject(stored))
                continue;
            cJSON *entry = neap_json_push(entries, neap_json_copy(arena, stored));
            neap_json_remove(entry, "from");
            neap_json_set_str(arena, entry, "policy", neap_json_str(record, "/policy"));
        }
    }
    return report;
}

static const char *text_at(const cJSON *node, const char *pointer)
{
    const char *text = neap_json_str(node, pointer);
    return text ? text : "";
}

static void print_entry(const cJSON *entry, neap_arena *arena)
{
    const char *who = text_at(entry, "/approvedBy");
    cli_print(CLI_DIM, "  %s  ", text_at(entry, "/time"));
    cli_print(CLI_PLAIN, "%s %s: %s", text_at(entry, "/verb"), cli_forecast_subject(entry, arena),
              text_at(entry, "/reason"));
    if (neap_json_true(entry, "/approved"))
        cli_print(CLI_GREEN, "  [forecast %s, approved%s%s]", text_at(entry, "/forecast"), *who ? " by " : "",
                  who);
    if (neap_json_true(entry, "/repair"))
        cli_print(CLI_DIM, "  [repair]");
    if (neap_json_true(entry, "/unconfirmed"))
        cli_print(CLI_YELLOW, "  [its answer was lost]");
    cli_end();
}

static void print_report(const cJSON *report, neap_arena *arena)
{
    const char *ns = text_at(report, "/namespace");
    const cJSON *entries = neap_json_get(report, "entries");
    cli_print(CLI_BOLD, "%s %s%s%s", text_at(report, "/kind"), ns, *ns ? "/" : "", text_at(report, "/name"));
    cli_line(CLI_PLAIN, "%s", entries->child ? "" : ": no disruption is on record");
    NEAP_JSON_EACH (entry, entries)
        print_entry(entry, arena);
}

static int run(const cli_args *args, neap_error *err)
{
    neap_arena *arena = args->arena;
    cJSON *objects = neap_json_array(arena), *list = neap_json_object(arena);
    bool listing = false, from_files = cli_value(args, "filename");
    if ((from_files ? cli_parents_read_files(objects, args, err)
                    : read_cluster(objects, &listing, args, err)) < 0)
        return err->code;
    cJSON *items = neap_json_set(arena, list, "items", neap_json_array(arena));
    NEAP_JSON_EACH (object, objects)
        if (!from_files || !objects->child->next || cli_records_of(object, arena)->child)
            neap_json_push(items, report_of(object, arena));
    if (cli_wants_json(args))
        cli_print_json(listing || neap_json_count(items) != 1 ? list : items->child);
    NEAP_JSON_EACH (report, cli_wants_json(args) ? NULL : items)
        print_report(report, arena);
    return CLI_EXIT_OK;
}

static const cli_flag all_namespaces = {"all-namespaces", 'A', NULL, "without NAME: look in every namespace"};

const cli_command cli_history_command = {
    .name = "history",
    .summary = "show what neap has disturbed, when, why and on whose approval",
    .usage = "KIND[/NAME] | -f FILE...",
    .description =
        "Lists a parent's latest restarts, removals, switchovers and deletions, the oldest first. They "
        "are kept on the parent, so they outlast Events and need no running controller. What others "
        "did, such as a drain's evictions, is not among them.",
    .examples =
        (const cli_example[]){
            {"One parent", "neap history postgrescluster/db -n shop"},
            {"A fleet, for a script", "neap history postgresclusters -A -o json"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_namespace, &all_namespaces, &cli_flag_selector,
                                       &cli_flag_filename, &cli_flag_output, &cli_flag_kubeconfig,
                                       &cli_flag_context, NULL},
    .max_operands = 2,
    .run = run,
};
