#include "cli/input/files.h"
#include "cli/input/live.h"
#include "cli/input/resolve.h"
#include "cli/output/print.h"
#include "cli/output/status_report.h"

#include <neap/text.h>

#include <string.h>

static int read_files(cJSON *objects, const cli_args *args, neap_error *err)
{
    if (args->operands.count > 0)
        return neap_fail(err, NEAP_EINVALID, "give either KIND/NAME or -f FILE, not both");
    cli_entry *entries = NULL;
    if (cli_files_read(&entries, cli_values(args, "filename"), args->arena, err) < 0)
        return err->code;
    for (const cli_entry *entry = entries; entry; entry = entry->next)
        neap_json_push(objects, entry->object);
    return entries ? NEAP_OK : neap_fail(err, NEAP_EINVALID, "no object in %s", cli_value(args, "filename"));
}

static int read_one(cJSON *objects, const preview_cluster *cluster, const neap_kind *kind, const char *name,
                    neap_arena *arena, neap_error *err)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, kind, kind->namespaced ? cluster->ns : NULL, name);
    const char *what =
        kind->namespaced ? neap_arena_printf(arena, "%s/%s in namespace %s", kind->plural, name, cluster->ns)
                         : neap_arena_printf(arena, "%s/%s", kind->plural, name);
    neap_request request = {"GET", neap_buf_finish(&path, arena)};
    cJSON *object = NULL;
    int rc = neap_transport_fetch(&object, cluster->transport, &request, "get", what, arena, err);
    neap_json_push(objects, object);
    return rc;
}

static int read_all(cJSON *objects, const preview_cluster *cluster, const neap_kind *kind,
                    const cli_args *args, neap_error *err)
{
    preview_inputs found = {0};
    const char *ns = cli_switch(args, "all-namespaces") ? NULL : cluster->ns;
    int rc = preview_cluster_list(&found, cluster, kind, ns, cli_value(args, "selector"), args->arena, err);
    for (size_t i = 0; i < found.count; i++)
        neap_json_push(objects, found.items[i].object);
    if (rc == NEAP_OK && found.count == 0)
        cli_warn("there are no %s%s%s", kind->plural, ns && kind->namespaced ? " in namespace " : "",
                 ns && kind->namespaced ? ns : "");
    return rc;
}

/* `*name` is NULL if only a kind was given. */
static int parse_target(const char **kind, const char **name, const cli_args *args, neap_error *err)
{
    if (args->operands.count == 0)
        return neap_fail(err, NEAP_EINVALID, "give a parent as KIND/NAME, or a file with -f");
    const char *first = args->operands.items[0], *slash = strchr(first, '/');
    *kind = neap_arena_strndup(args->arena, first, strcspn(first, "/"));
    *name = slash ? slash + 1 : args->operands.items[1];
    if (!**kind || (slash && args->operands.count > 1) || (*name && (!**name || strchr(*name, '/'))))
        return neap_fail(err, NEAP_EINVALID, "expected one KIND/NAME, not \"%s%s%s\"", first,
                         args->operands.count > 1 ? " " : "",
                         args->operands.count > 1 ? args->operands.items[1] : "");
    return NEAP_OK;
}

static int read_cluster(cJSON *objects, bool *listing, preview_workspace *workspace, const cli_args *args,
                        neap_error *err)
{
    const char *word = NULL, *name = NULL;
    if (parse_target(&word, &name, args, err) < 0)
        return err->code;
    *listing = !name;
    preview_cluster cluster;
    const neap_kind *kind = NULL;
    int rc = cli_cluster_open(&cluster, args, err);
    if (rc == NEAP_OK)
        rc = cli_resolve_kind(&kind, workspace, &cluster, word, err);
    if (rc == NEAP_OK)
        rc = name ? read_one(objects, &cluster, kind, name, args->arena, err)
                  : read_all(objects, &cluster, kind, args, err);
    preview_cluster_close(&cluster);
    return rc;
}

static void present(const cJSON *objects, bool listing, const preview_workspace *workspace,
                    const cli_args *args)
{
    neap_arena *arena = args->arena;
    cJSON *list = neap_json_object(arena),
          *items = neap_json_set(arena, list, "items", neap_json_array(arena));
    NEAP_JSON_EACH (object, objects)
        neap_json_push(items, cli_status_report(object, workspace->health, preview_wall_clock(), arena));
    if (cli_wants_json(args)) {
        cli_print_json(listing || neap_json_count(items) != 1 ? list : items->child);
        return;
    }
    NEAP_JSON_EACH (report, items) {
        cli_status_print(report, arena);
        if (report->next && neap_json_first(neap_json_get(report, "policies")))
            cli_end();
    }
}

static int run(const cli_args *args, neap_error *err)
{
    preview_workspace workspace;
    cJSON *objects = neap_json_array(args->arena);
    bool listing = false;
    int rc = cli_workspace_init(&workspace, args, err);
    if (rc == NEAP_OK)
        rc = cli_value(args, "filename") ? read_files(objects, args, err)
                                         : read_cluster(objects, &listing, &workspace, args, err);
    if (rc == NEAP_OK)
        present(objects, listing, &workspace, args);
    preview_workspace_free(&workspace);
    return rc;
}

static const cli_flag all_namespaces = {"all-namespaces", 'A', NULL, "without NAME: look in every namespace"};

const cli_command cli_status_command = {
    .name = "status",
    .summary = "show a parent's components, members and what it waits for",
    .usage = "KIND[/NAME] | -f FILE...",
    .description =
        "Shows what the controller has recorded on a parent: its components, their members with role, "
        "revision "
        "and health, what is being waited for, and the last error. KIND is a name, plural or short name, in "
        "any "
        "case. Without NAME it shows every object of the kind.\n\n"
        "For any object it gives the verdict by which neap judges readiness. With -f the objects come from "
        "files, and no cluster is needed.",
    .examples =
        (const cli_example[]){
            {"One parent", "neap status postgrescluster/db -n shop"},
            {"Try a readiness script on a saved object",
             "neap status -f certificate.yaml --health-dir health/ -o json"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_namespace, &all_namespaces, &cli_flag_selector,
                                       &cli_flag_filename, &cli_flag_output, &cli_flag_health_dir,
                                       &cli_flag_kubeconfig, &cli_flag_context, NULL},
    .max_operands = 2,
    .run = run,
};
