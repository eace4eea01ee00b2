#include "cluster.h"

#include "cli/output/print.h"

#include <neap/client.h>
#include <neap/format.h>
#include <neap/text.h>

int cli_cluster_open(cli_cluster *out, const cli_args *args, neap_error *err)
{
    neap_client_options options = {cli_value(args, "kubeconfig"), cli_value(args, "context")};
    *out = (cli_cluster){.loop = neap_loop_new(), .narrow = cli_value(args, "namespace")};
    int rc = neap_client_new(&out->transport, out->loop, &options, err);
    if (rc == NEAP_OK)
        out->ns =
            out->narrow ? out->narrow : neap_arena_strdup(args->arena, neap_client_namespace(out->transport));
    return rc;
}

void cli_cluster_close(cli_cluster *cluster)
{
    if (cluster->transport)
        neap_transport_free(cluster->transport);
    if (cluster->loop)
        neap_loop_free(cluster->loop);
    *cluster = (cli_cluster){0};
}

typedef struct discovery {
    bool done;
    int rc;
    neap_error *err;
} discovery;

static void on_discovered(void *arg, const neap_kind *kind, const neap_error *err)
{
    discovery *state = arg;
    state->done = true;
    state->rc = kind ? NEAP_OK : neap_fail(state->err, err->code, "%s", err->message);
}

static int discover(cli_workspace *workspace, const char *id, neap_error *err)
{
    const cli_cluster *cluster = workspace->discover_arg;
    discovery state = {.err = err};
    neap_discover(cluster->transport, workspace->kinds, id, on_discovered, &state);
    while (!state.done)
        neap_loop_step(cluster->loop, 1000);
    return state.rc;
}

void cli_cluster_attach(cli_cluster *cluster, cli_workspace *workspace)
{
    workspace->discover = discover;
    workspace->discover_arg = cluster;
    workspace->ns = cluster->ns;
}

int cli_learn_kinds(cli_inputs *files, cli_workspace *workspace, cli_cluster *cluster, const cli_args *args,
                    neap_error *err)
{
    if (cli_switch(args, "live")) {
        if (cli_cluster_open(cluster, args, err) < 0)
            return err->code;
        cli_cluster_attach(cluster, workspace);
    }
    return cli_inputs_read(files, workspace, args, cli_values(args, "filename"), err);
}

static const char *page_path(const neap_kind *kind, const char *ns, const char *selector, const char *token,
                             neap_arena *arena)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, kind, kind->namespaced ? ns : NULL, NULL);
    neap_buf_puts(&path, "?limit=500");
    if (!neap_same(selector, "")) {
        neap_buf_puts(&path, "&labelSelector=");
        neap_buf_url(&path, selector);
    }
    if (token) {
        neap_buf_puts(&path, "&continue=");
        neap_buf_url(&path, token);
    }
    return neap_buf_finish(&path, arena);
}

static void add_page(cli_inputs *inputs, const neap_kind *kind, cJSON *items, neap_arena *arena)
{
    while (neap_json_first(items)) {
        cJSON *object = neap_json_detach(items, neap_json_first(items));
        if (!neap_json_str(object, "/metadata/name") ||
            cli_inputs_find(inputs, cli_key_of(arena, kind, object)))
            continue;
        neap_json_set_str(arena, object, "apiVersion", kind->api_version);
        neap_json_set_str(arena, object, "kind", kind->name);
        cli_inputs_put(inputs, &(cli_document){object, kind}, arena);
    }
}

static int list_pages(cli_inputs *inputs, const cli_cluster *cluster, const neap_kind *kind, const char *ns,
                      const char *selector, neap_arena *arena, neap_error *err)
{
    const char *what = neap_arena_printf(arena, "%s%s%s", kind->plural, *kind->group ? "." : "", kind->group);
    const char *token = NULL;
    do {
        cli_progress("Reading %s (%zu objects so far)", what, inputs->count);
        neap_request request = {.method = "GET", .path = page_path(kind, ns, selector, token, arena)};
        cJSON *page = NULL;
        if (neap_transport_fetch(&page, cluster->transport, &request, "list", what, arena, err) < 0)
            return err->code;
        add_page(inputs, kind, neap_json_get(page, "items"), arena);
        token = neap_json_str(page, "/metadata/continue");
    } while (!neap_same(token, ""));
    return NEAP_OK;
}

int cli_cluster_list(cli_inputs *inputs, const cli_cluster *cluster, const neap_kind *kind, const char *ns,
                     const char *selector, neap_arena *arena, neap_error *err)
{
    int rc = list_pages(inputs, cluster, kind, ns, selector, arena, err);
    if (rc != NEAP_EFORBIDDEN || ns || !kind->namespaced || !cluster->narrow)
        return rc;
    rc = list_pages(inputs, cluster, kind, cluster->narrow, selector, arena, err);
    if (rc == NEAP_OK)
        cli_warn("%s may be listed only in namespace %s: any in other namespaces are not seen", kind->plural,
                 cluster->narrow);
    return rc;
}

/* The namespace that every parent in the files is in, or NULL. */
static const char *common_namespace(const cli_inputs *files)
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

/* A stored parent gets the defaults of the policy's schema, as it will once that is installed. */
static void default_parent(cli_document *parent, neap_arena *arena)
{
    cJSON *copy = neap_json_copy(arena, parent->object);
    neap_error ignored = NEAP_ERROR_INIT;
    int line = 0;
    if (neap_openapi_admit(copy, parent->kind->openapi, "", &line, arena, &ignored) == NEAP_OK)
        parent->object = copy;
}

static int list_parents(cli_inputs *out, const cli_workspace *workspace, const cli_cluster *cluster,
                        const neap_policy *policy, const char *ns, neap_error *err)
{
    const neap_kind *kind = neap_kinds_find(workspace->kinds, policy->parent_kind);
    size_t first = out->count;
    int rc = cli_cluster_list(out, cluster, kind, ns, policy->parent_selector, workspace->arena, err);
    if (rc == NEAP_ENOTFOUND && policy->crd) {
        cli_warn("the cluster does not serve %s yet; 'neap manifests' installs it", kind->id);
        return NEAP_OK;
    }
    for (size_t i = first; i < out->count; i++) {
        out->items[i].parent = true;
        if (policy->crd && kind->openapi)
            default_parent(&out->items[i], workspace->arena);
    }
    return rc;
}

static int list_others(cli_inputs *out, const cli_workspace *workspace, const cli_cluster *cluster,
                       const neap_policy *policy, neap_error *err)
{
    int rc = NEAP_OK;
    for (size_t i = 0; rc == NEAP_OK && i < policy->owns_count; i++)
        rc = cli_cluster_list(out, cluster, neap_kinds_find(workspace->kinds, policy->owns[i]), NULL,
                              NEAP_LABEL_POLICY, workspace->arena, err);
    for (size_t i = 0; rc == NEAP_OK && i < policy->reads_count; i++) {
        const neap_read_rule *rule = &policy->reads[i];
        if (rule->watch)
            rc = cli_cluster_list(out, cluster, neap_kinds_find(workspace->kinds, rule->kind), rule->ns,
                                  rule->selector, workspace->arena, err);
        if (rc < 0 && rule->optional) {
            cli_warn("going on without %s, which is optional: %s", rule->kind, err->message);
            rc = NEAP_OK;
        }
    }
    return rc;
}

int cli_live_load(cli_inputs *out, cli_inputs *files, cli_workspace *workspace, cli_cluster *cluster,
                  const cli_args *args, neap_error *err)
{
    *out = (cli_inputs){0};
    cli_cluster_attach(cluster, workspace);
    if (cli_inputs_read(files, workspace, args, cli_values(args, "filename"), err) < 0)
        return err->code;
    if (files->snapshot)
        return neap_fail(err, NEAP_EINVALID, "a snapshot stands in for the cluster: leave out --live");
    if (cli_inputs_parents(files) > 0)
        cluster->narrow = common_namespace(files);

    int rc = NEAP_OK;
    for (size_t i = 0; rc == NEAP_OK && i < workspace->policy_count; i++)
        rc = list_parents(out, workspace, cluster, workspace->policies[i], cluster->narrow, err);
    for (size_t i = 0; rc == NEAP_OK && i < workspace->policy_count; i++)
        rc = list_others(out, workspace, cluster, workspace->policies[i], err);
    return rc < 0 ? rc : cli_inputs_select(out, workspace, args, err);
}
