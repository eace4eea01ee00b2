#include "live.h"

#include "cli/output/print.h"
#include "schemas.h"

#include <neap/client.h>
#include <neap/text.h>

int cli_cluster_open(preview_cluster *out, const cli_args *args, neap_error *err)
{
    neap_client_options options = {cli_value(args, "kubeconfig"), cli_value(args, "context")};
    *out = (preview_cluster){.loop = neap_loop_new(),
                             .warn = cli_warn,
                             .progress = cli_progress,
                             .narrow = cli_value(args, "namespace")};
    int rc = neap_client_new(&out->transport, out->loop, &options, err);
    if (rc == NEAP_OK)
        out->ns =
            out->narrow ? out->narrow : neap_arena_strdup(args->arena, neap_client_namespace(out->transport));
    return rc;
}

int cli_learn_kinds(preview_inputs *files, preview_workspace *workspace, preview_cluster *cluster,
                    const cli_args *args, neap_error *err)
{
    if (cli_switch(args, "live")) {
        if (cli_cluster_open(cluster, args, err) < 0)
            return err->code;
        preview_cluster_attach(cluster, workspace);
    }
    cli_schemas_load_carried(workspace);
    return cli_inputs_read(files, workspace, args, cli_values(args, "filename"), err);
}

/* The namespace that every parent in the files is in, or NULL. */
static const char *common_namespace(const preview_inputs *files)
{
    const char *common = NULL;
    for (size_t i = 0; i < files->count; i++) {
        const char *ns = neap_json_str(files->items[i].object, "/metadata/namespace");
        if (!files->items[i].parent)
            continue;
        if (!ns || (common && !neap_same(common, ns)))
            return NULL;
        common = ns;
    }
    return common;
}

/* Policies may be served from files, and whoever plans may not have the right to read the others. */
static void read_defaults(preview_workspace *workspace, const preview_cluster *cluster)
{
    for (size_t i = 0; i < workspace->policy_count; i++) {
        const char *name = workspace->policies[i]->name;
        neap_request request = {"GET",
                                neap_arena_printf(workspace->arena, "/apis/neap.dev/v1/policies/%s", name)};
        neap_error err = NEAP_ERROR_INIT;
        cJSON *policy = NULL;
        if (neap_transport_fetch(&policy, cluster->transport, &request, "get", name, workspace->arena,
                                 &err) == NEAP_OK)
            preview_workspace_learn_defaults(workspace, name, neap_json_at(policy, "/metadata/annotations"));
    }
}

int cli_live_load(preview_inputs *out, preview_inputs *files, preview_workspace *workspace,
                  preview_cluster *cluster, const cli_args *args, neap_error *err)
{
    *out = (preview_inputs){0};
    preview_cluster_attach(cluster, workspace);
    if (cli_inputs_read(files, workspace, args, cli_values(args, "filename"), err) < 0)
        return err->code;
    if (files->snapshot)
        return neap_fail(err, NEAP_EINVALID, "a snapshot stands in for the cluster: leave out --live");
    if (preview_inputs_parents(files) > 0)
        cluster->narrow = common_namespace(files);
    if (preview_cluster_read(out, workspace, cluster, err) < 0)
        return err->code;
    read_defaults(workspace, cluster);
    return preview_inputs_select(out, workspace, cli_value(args, "selector"), err);
}
