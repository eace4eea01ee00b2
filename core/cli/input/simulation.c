#include "simulation.h"

#include "drain.h"
#include "live.h"

#include <neap/format.h>
#include <neap/log.h>
#include <neap/plan.h>
#include <neap/text.h>

static int load_models(cli_simulation *self, neap_error *err)
{
    const preview_workspace *workspace = &self->workspace;
    self->models = NEAP_NEW(workspace->arena, neap_module *, workspace->policy_count);
    for (size_t i = 0; i < workspace->policy_count; i++) {
        int rc = neap_module_load(&self->models[i], workspace->policies[i], "model.lua", err);
        if (rc < 0 && rc != NEAP_ENOTFOUND)
            return rc;
    }
    return NEAP_OK;
}

/* The model's controller serves every parent that it finds, so one that -l leaves out is not put there. */
static bool is_left_out(const preview_workspace *workspace, const preview_document *document)
{
    for (size_t i = 0; !document->parent && i < workspace->policy_count; i++) {
        if (preview_policy_serves(workspace->policies[i], document->object))
            return true;
    }
    return false;
}

/* An object with a uid or a status describes what is; any other is what someone applies. */
static bool exists_already(const preview_document *document)
{
    return !document->file || neap_json_str(document->object, "/metadata/uid") ||
           neap_json_first(neap_json_get(document->object, "status"));
}

/* With `existing` NULL, every object is applied. */
static void add_inputs(cli_simulation *self, cJSON *step, cJSON *existing, const preview_inputs *inputs)
{
    neap_arena *arena = self->workspace.arena;
    for (size_t i = 0; i < inputs->count; i++) {
        const preview_document *document = &inputs->items[i];
        if (is_left_out(&self->workspace, document))
            continue;
        if (existing && exists_already(document))
            neap_json_push(existing, neap_json_copy(arena, document->object));
        else
            neap_scenario_add_object(&self->scenario, step, document->object,
                                     neap_arena_printf(arena, "%s:%d", document->file, document->line));
    }
}

static cJSON *add_step(cli_simulation *self, cli_strings paths)
{
    neap_buf title = NEAP_BUF_INIT;
    for (size_t i = 0; i < paths.count; i++)
        neap_buf_printf(&title, "%s%s", i ? ", " : "apply ", paths.items[i]);
    cJSON *step = neap_scenario_add_apply(&self->scenario, paths.count ? title.data : "the cluster as it is");
    neap_buf_free(&title);
    return step;
}

/* Marks each simulated parent's namespace, and its id under every policy. */
static void note_parents(neap_index *known, const preview_workspace *workspace, const preview_inputs *inputs)
{
    neap_arena *arena = workspace->arena;
    for (size_t i = 0; i < inputs->count; i++) {
        preview_document *document = &inputs->items[i];
        const char *ns = neap_json_str(document->object, "/metadata/namespace");
        for (size_t k = 0; document->parent && k < workspace->policy_count; k++) {
            char *id = neap_arena_alloc(arena, 33);
            neap_parent_id(id, workspace->policies[k]->name, document->kind, ns,
                           neap_json_str(document->object, "/metadata/name"));
            neap_index_put(known, id, document, arena);
            if (ns)
                neap_index_put(known, neap_arena_printf(arena, "%s/", ns), document, arena);
        }
    }
}

static bool is_read(const preview_workspace *workspace, const neap_kind *kind)
{
    for (size_t i = 0; i < workspace->policy_count; i++)
        for (size_t k = 0; k < workspace->policies[i]->reads_count; k++)
            if (neap_same(workspace->policies[i]->reads[k].kind, kind->id))
                return true;
    return false;
}

/* Other namespaces' children would only get in the way, since a timeline knows Pods by name. */
static preview_inputs without_strangers(const preview_workspace *workspace, const preview_inputs *live,
                                        const preview_inputs *files)
{
    neap_index known = {0};
    preview_inputs kept = {0};
    note_parents(&known, workspace, live);
    note_parents(&known, workspace, files);
    for (size_t i = 0; i < live->count; i++) {
        const preview_document *document = &live->items[i];
        const cJSON *metadata = neap_json_get(document->object, "metadata");
        const char *id =
            neap_json_str(neap_json_get(neap_json_get(metadata, "labels"), NEAP_LABEL_PARENT), "");
        const char *ns = neap_json_str(metadata, "/namespace");
        if (!id || !ns || neap_index_get(&known, id) || is_read(workspace, document->kind) ||
            neap_index_get(&known, neap_arena_printf(workspace->arena, "%s/", ns)))
            preview_inputs_put(&kept, document, workspace->arena);
    }
    return kept;
}

static int load_live(cli_simulation *self, const cli_args *args, cJSON *existing, neap_error *err)
{
    preview_cluster cluster;
    preview_inputs live = {0}, files = {0};
    int rc = cli_cluster_open(&cluster, args, err);
    if (rc == NEAP_OK)
        rc = cli_live_load(&live, &files, &self->workspace, &cluster, args, err);
    if (rc == NEAP_OK && cli_value(args, "drain"))
        rc = cli_drain_narrow(&live, &self->workspace, &cluster, cli_drain_node(args), err);
    preview_cluster_close(&cluster);
    if (rc < 0)
        return rc;

    /* If the files hold parents, only those are simulated. */
    for (size_t i = 0; preview_inputs_parents(&files) && i < live.count; i++) {
        preview_document *document = &live.items[i];
        document->parent &= preview_inputs_find(&files, preview_key_of(args->arena, document->kind,
                                                                       document->object)) != NULL;
    }
    live = without_strangers(&self->workspace, &live, &files);
    self->scenario.ns = self->workspace.ns;
    self->setup.epoch_ms = preview_wall_clock();
    cJSON *step = add_step(self, cli_values(args, "filename"));
    add_inputs(self, step, existing, &live);
    add_inputs(self, step, NULL, &files);
    return NEAP_OK;
}

static int load_files(cli_simulation *self, const cli_args *args, cJSON *existing, neap_error *err)
{
    preview_inputs inputs;
    cli_strings paths = cli_values(args, "filename");
    bool continues = cli_value(args, "scenario") || cli_value(args, "then");
    if (continues && !paths.count)
        return NEAP_OK;
    int rc = continues ? cli_inputs_read(&inputs, &self->workspace, args, paths, err)
                       : cli_inputs_load(&inputs, &self->workspace, args, err);
    if (rc < 0)
        return rc;
    if (inputs.snapshot && neap_json_str(inputs.snapshot, "/time"))
        neap_time_parse(&self->setup.epoch_ms, neap_json_str(inputs.snapshot, "/time"));
    add_inputs(self, add_step(self, paths), existing, &inputs);
    return NEAP_OK;
}

static int load_sequel(cli_simulation *self, const cli_args *args, neap_error *err)
{
    for (const cli_setting *setting = args->settings; setting; setting = setting->next) {
        const char *path = setting->value;
        cli_strings paths = {&path, 1};
        preview_inputs inputs;
        if (neap_same(setting->flag->name, "scenario") && neap_scenario_read(&self->scenario, path, err) < 0)
            return err->code;
        if (!neap_same(setting->flag->name, "then"))
            continue;
        if (cli_inputs_read(&inputs, &self->workspace, args, paths, err) < 0)
            return err->code;
        add_inputs(self, add_step(self, paths), NULL, &inputs);
    }
    return NEAP_OK;
}

/* A policy that makes CRDs may define a kind that it names only during the run. */
static int require_kinds(preview_workspace *workspace, neap_error *err)
{
    for (size_t i = 0; i < workspace->policy_count; i++)
        for (size_t k = 0; k < workspace->policies[i]->owns_count; k++)
            if (neap_same(workspace->policies[i]->owns[k],
                          "apiextensions.k8s.io/v1/CustomResourceDefinition"))
                return NEAP_OK;
    return preview_workspace_require_kinds(workspace, err);
}

int cli_simulation_init(cli_simulation *out, const cli_args *args, neap_error *err)
{
    *out = (cli_simulation){0};
    preview_workspace *workspace = &out->workspace;
    if (cli_workspace_load(workspace, args, err) < 0 || load_models(out, err) < 0)
        return err->code;
    out->existing = neap_json_array(args->arena);
    out->scenario = neap_scenario_make(workspace->kinds, cli_value(args, "namespace"), args->arena);
    out->setup = (neap_simulation){
        .policies = workspace->policies,
        .models = out->models,
        .policy_count = workspace->policy_count,
        .kinds = workspace->kinds,
        .params = workspace->params,
        .health = workspace->health,
        .existing = out->existing,
        .scenario = &out->scenario,
    };
    neap_log_configure(cli_switch(args, "log") ? NEAP_LOG_DEBUG : NEAP_LOG_OFF, false);
    return NEAP_OK;
}

void cli_simulation_begin(cli_simulation *simulation, const preview_inputs *inputs)
{
    add_inputs(simulation, add_step(simulation, (cli_strings){0}), simulation->existing, inputs);
}

int cli_simulation_load(cli_simulation *out, const cli_args *args, neap_error *err)
{
    if (cli_simulation_init(out, args, err) < 0)
        return err->code;
    preview_workspace *workspace = &out->workspace;
    cJSON *existing = out->existing;
    int rc =
        cli_switch(args, "live") ? load_live(out, args, existing, err) : load_files(out, args, existing, err);
    if (rc < 0 || load_sequel(out, args, err) < 0 || require_kinds(workspace, err) < 0)
        return err->code;
    out->setup.defaults = workspace->defaults;
    if (!out->scenario.steps->child)
        return neap_fail(err, NEAP_EINVALID,
                         "nothing to simulate: give the parents with -f FILE, or steps that apply them");
    if (cli_value(args, "drain"))
        cli_drain_add_step(&out->scenario, cli_drain_node(args));
    return NEAP_OK;
}

void cli_simulation_free(cli_simulation *simulation)
{
    for (size_t i = 0; simulation->models && i < simulation->workspace.policy_count; i++)
        neap_module_free(simulation->models[i]);
    preview_workspace_free(&simulation->workspace);
}
