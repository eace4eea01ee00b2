#include "against.h"

#include "cli/input/live.h"
#include "cli/input/simulation.h"
#include "cli/output/print.h"
#include "declaration.h"
#include "passes.h"
#include "schema.h"
#include "script/policy/versions.h"
#include "sim/scenario/settle.h"

#include <neap/text.h>

#include <string.h>

/* The same objects, as one policy sees them. */
typedef struct side {
    preview_inputs inputs;
    neap_preview preview;
} side;

static void open_side(side *s, preview_workspace *workspace, preview_cluster *cluster, int64_t now_ms)
{
    s->preview = (neap_preview){workspace, &s->inputs, cluster, workspace->params, now_ms, "", !cluster};
}

static int read_live(side *s, preview_workspace *workspace, preview_cluster *cluster, const cli_args *args,
                     neap_error *err)
{
    preview_inputs files;
    open_side(s, workspace, cluster, preview_wall_clock());
    return cli_live_load(&s->inputs, &files, workspace, cluster, args, err);
}

static int learn_kinds(preview_workspace *workspace, const cJSON *objects, neap_error *err)
{
    const cJSON *own = workspace->policies[0]->crd;
    NEAP_JSON_EACH (object, objects)
        if (neap_json_is(object, "/kind", "CustomResourceDefinition") &&
            neap_kinds_add_crd(workspace->kinds, object, err) < 0)
            return err->code;
    if (own && neap_kinds_add_crd(workspace->kinds, own, err) < 0)
        return err->code;
    return preview_workspace_require_kinds(workspace, err);
}

static int read_settled(side *s, preview_workspace *workspace, const sim_settled *settled, neap_error *err)
{
    open_side(s, workspace, NULL, settled->now_ms);
    if (learn_kinds(workspace, settled->objects, err) < 0)
        return err->code;
    NEAP_JSON_EACH (stored, settled->objects) {
        cJSON *object = neap_json_copy(workspace->arena, stored);
        neap_policy_convert(workspace->policies[0], object, workspace->arena);
        preview_document document = {object, neap_kinds_of(workspace->kinds, object), .parent = true};
        if (document.kind)
            preview_inputs_put(&s->inputs, &document, workspace->arena);
    }
    return preview_inputs_select(&s->inputs, workspace, NULL, err);
}

/* A parent with nothing but what the schema requires, if there is one that the schema admits. */
static void add_sample(preview_inputs *inputs, const preview_workspace *workspace)
{
    neap_arena *arena = workspace->arena;
    const neap_policy *policy = workspace->policies[0];
    if (!policy->crd)
        return;
    const neap_kind *kind = neap_kinds_find(workspace->kinds, policy->parent_kind);
    cJSON *parent = neap_json_object(arena), *metadata = neap_json_ensure(arena, parent, "/metadata");
    neap_json_set_str(arena, parent, "apiVersion", kind->api_version);
    neap_json_set_str(arena, parent, "kind", kind->name);
    neap_json_set_str(arena, metadata, "name", "sample");
    neap_json_set_str(arena, metadata, "namespace", kind->namespaced ? workspace->ns : NULL);
    cJSON *spec = neap_json_set(arena, parent, "spec", cli_schema_sample(cli_spec_schema(policy), arena));
    neap_error ignored = NEAP_ERROR_INIT;
    int line = 0;
    if (neap_openapi_admit(spec, cli_spec_schema(policy), "spec", &line, arena, &ignored) == NEAP_OK)
        preview_inputs_put(inputs, &(preview_document){parent, kind, "the sample", 1, true}, arena);
}

/* Brings the parents up on the model under the old policy, so that there are Pods to restart. */
static int settle(sim_settled *out, cli_simulation *old, const cli_args *args, neap_error *err)
{
    preview_inputs inputs = {0};
    if (!cli_value(args, "filename"))
        add_sample(&inputs, &old->workspace);
    else if (cli_inputs_load(&inputs, &old->workspace, args, err) < 0)
        return neap_wrap(err, "under the old policy");
    cli_simulation_begin(old, &inputs);
    return sim_settle(out, &old->setup, args->arena, err);
}

static int read_sides(side *before, side *after, cli_simulation *old, preview_workspace *workspace,
                      preview_cluster *cluster, const cli_args *args, neap_error *err)
{
    sim_settled settled = {0};
    if (cli_switch(args, "live")) {
        if (cli_cluster_open(cluster, args, err) < 0 ||
            read_live(before, &old->workspace, cluster, args, err) < 0)
            return err->code;
        return read_live(after, workspace, cluster, args, err);
    }
    if (settle(&settled, old, args, err) < 0 || read_settled(before, &old->workspace, &settled, err) < 0)
        return err->code;
    return read_settled(after, workspace, &settled, err);
}

static const char *describe_parents(size_t count, const cli_args *args)
{
    if (cli_switch(args, "live") || cli_value(args, "filename"))
        return neap_arena_printf(args->arena, "Restarts were checked on %zu parent%s %s.", count,
                                 cli_plural(count),
                                 cli_switch(args, "live") ? "in the cluster" : "from the files");
    return count ? "Restarts were checked only on a sample with the required fields. Give your parents with "
                   "-f or "
                   "--live."
                 : "Restarts were not checked. Give your parents with -f or --live.";
}

int cli_against(cli_findings *findings, const char **parents, preview_workspace *workspace,
                preview_cluster *cluster, const cli_args *args, neap_error *err)
{
    if (workspace->policy_count != 1)
        return neap_fail(err, NEAP_EINVALID,
                         "--against compares one policy with its earlier self: give only one");
    if (cli_switch(args, "live") && cli_value(args, "filename"))
        return neap_fail(err, NEAP_EINVALID,
                         "--against takes the parents from -f or from --live, not from both");
    const char *path = cli_value(args, "against");
    cli_args earlier = *args;
    earlier.operands = (cli_strings){&path, 1};
    cli_simulation old;
    side before = {0}, after = {0};
    int rc = cli_simulation_init(&old, &earlier, err);
    if (rc == NEAP_OK)
        rc = read_sides(&before, &after, &old, workspace, cluster, args, err);
    if (rc == NEAP_OK) {
        bool related = cli_compare_declarations(findings, old.workspace.policies[0], workspace->policies[0]);
        *parents = related
                       ? describe_parents(cli_compare_passes(findings, &before.preview, &after.preview), args)
                       : "Nothing else was compared.";
    }
    preview_free(&before.preview);
    preview_free(&after.preview);
    cli_simulation_free(&old);
    return rc;
}
