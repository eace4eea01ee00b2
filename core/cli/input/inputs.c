#include "inputs.h"

#include "admit.h"
#include "cli/output/print.h"
#include "files.h"
#include "preview/snapshot.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

static bool is_crd(const cJSON *object)
{
    return neap_json_is(object, "/apiVersion", "apiextensions.k8s.io/v1") &&
           neap_json_is(object, "/kind", "CustomResourceDefinition");
}

/* A policy's own definition of its parent outranks an installed one, which it is going to replace. */
static int register_kinds(preview_inputs *inputs, preview_workspace *workspace, const cli_entry *entries,
                          neap_error *err)
{
    bool added = false;
    for (const cli_entry *entry = entries; entry; entry = entry->next) {
        if (preview_is_snapshot(entry->object) &&
            preview_snapshot_load(inputs, workspace, entry->object, entry->file, err) < 0)
            return err->code;
        if (is_crd(entry->object) && neap_kinds_add_crd(workspace->kinds, entry->object, err) < 0)
            return neap_wrap(err, "%s:%d", entry->file, entry->object->valueint);
        added = added || is_crd(entry->object);
    }
    for (size_t i = 0; added && i < workspace->policy_count; i++)
        if (workspace->policies[i]->crd &&
            neap_kinds_add_crd(workspace->kinds, workspace->policies[i]->crd, err) < 0)
            return err->code;
    return NEAP_OK;
}

static int add_entry(preview_inputs *inputs, preview_workspace *workspace, const cli_entry *entry,
                     neap_error *err)
{
    neap_arena *arena = workspace->arena;
    preview_document document = {
        .object = entry->object, .file = entry->file, .line = entry->object->valueint};
    if (cli_admit(&document, workspace, err) < 0)
        return err->code;
    const preview_document *earlier =
        preview_inputs_find(inputs, preview_key_of(arena, document.kind, document.object));
    if (earlier && earlier->file == document.file && !neap_json_equal(earlier->object, document.object))
        return neap_fail(err, NEAP_EINVALID, "%s: it is already defined on line %d",
                         preview_document_label(arena, &document), earlier->line);
    document.parent = true;
    preview_inputs_put(inputs, &document, arena);
    return NEAP_OK;
}

static bool is_read_by(const neap_policy *policy, const neap_kind *kind)
{
    for (size_t i = 0; i < policy->reads_count; i++)
        if (neap_same(policy->reads[i].kind, kind->id))
            return true;
    return false;
}

static bool is_owned_by(const neap_policy *policy, const neap_kind *kind)
{
    for (size_t i = 0; i < policy->owns_count; i++)
        if (neap_same(policy->owns[i], kind->id))
            return true;
    return false;
}

/* Why an object that seems meant as a parent is none. NULL if it has another use. */
static const char *why_unserved(const preview_workspace *workspace, const preview_document *document)
{
    const char *why = document->kind->builtin ? NULL : "no policy serves, owns or reads its kind";
    if (!document->file ||
        neap_json_get(neap_json_at(document->object, "/metadata/labels"), NEAP_LABEL_PARENT))
        return NULL;
    bool owned = false, selected_out = false;
    for (size_t i = 0; i < workspace->policy_count; i++) {
        const neap_policy *policy = workspace->policies[i];
        if (preview_policy_serves(policy, document->object) || is_read_by(policy, document->kind))
            return NULL;
        owned = owned || is_owned_by(policy, document->kind);
        if (neap_same(policy->parent_kind, document->kind->id)) {
            selected_out = true;
            why = neap_arena_printf(workspace->arena, "policy %s serves only parents with the labels %s",
                                    policy->name, policy->parent_selector);
        }
    }
    return owned && !selected_out ? NULL : why;
}

/* A Policy object gives its defaults, and is an input only if a policy knows its kind. */
static bool takes_as_policy(preview_workspace *workspace, const cJSON *object)
{
    if (!neap_json_is(object, "/apiVersion", "neap.dev/v1") || !neap_json_is(object, "/kind", "Policy"))
        return false;
    preview_workspace_learn_defaults(workspace, neap_json_str(object, "/metadata/name"),
                                     neap_json_at(object, "/metadata/annotations"));
    return !neap_kinds_find(workspace->kinds, "neap.dev/v1/Policy");
}

static int read_quietly(preview_inputs *out, preview_workspace *workspace, const cli_args *args,
                        cli_strings paths, neap_error *err)
{
    cli_entry *entries = NULL;
    *out = (preview_inputs){0};
    if (cli_files_read(&entries, paths, workspace->arena, err) < 0 ||
        register_kinds(out, workspace, entries, err) < 0 ||
        preview_workspace_require_kinds(workspace, err) < 0)
        return err->code;
    for (const cli_entry *entry = entries; entry; entry = entry->next)
        if (!preview_is_snapshot(entry->object) && !takes_as_policy(workspace, entry->object) &&
            add_entry(out, workspace, entry, err) < 0)
            return err->code;
    return preview_inputs_select(out, workspace, cli_value(args, "selector"), err);
}

static void warn_of_unserved(const preview_inputs *inputs, const preview_workspace *workspace)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const char *why = why_unserved(workspace, &inputs->items[i]);
        if (why)
            cli_warn("%s matches no policy: %s", preview_document_label(workspace->arena, &inputs->items[i]),
                     why);
    }
}

int cli_inputs_read(preview_inputs *out, preview_workspace *workspace, const cli_args *args,
                    cli_strings paths, neap_error *err)
{
    int rc = read_quietly(out, workspace, args, paths, err);
    if (rc == NEAP_OK)
        warn_of_unserved(out, workspace);
    return rc;
}

static int fail_without_parent(const preview_inputs *inputs, const preview_workspace *workspace,
                               const cli_args *args, neap_error *err)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const char *why = why_unserved(workspace, &inputs->items[i]);
        if (why)
            return neap_fail(err, NEAP_EINVALID, "%s matches no policy: %s",
                             preview_document_label(workspace->arena, &inputs->items[i]), why);
    }
    cli_strings paths = cli_values(args, "filename");
    const char *selector = cli_value(args, "selector");
    neap_buf kinds = NEAP_BUF_INIT;
    for (size_t i = 0; i < workspace->policy_count; i++)
        neap_buf_printf(&kinds, "%s%s", i ? " or " : "", workspace->policies[i]->parent_kind);
    return neap_fail(err, NEAP_EINVALID, "no parent in %s: expected the kind %s%s%s",
                     paths.count > 1                  ? "the files"
                     : neap_same(paths.items[0], "-") ? "<stdin>"
                                                      : paths.items[0],
                     neap_buf_finish(&kinds, workspace->arena), selector ? " with the labels " : "",
                     selector ? selector : "");
}

int cli_inputs_load(preview_inputs *out, preview_workspace *workspace, const cli_args *args, neap_error *err)
{
    cli_strings paths = cli_values(args, "filename");
    if (paths.count == 0)
        return neap_fail(err, NEAP_EINVALID, "no input: give the parents with -f FILE");
    if (read_quietly(out, workspace, args, paths, err) < 0)
        return err->code;
    if (preview_inputs_parents(out) == 0 && !out->snapshot)
        return fail_without_parent(out, workspace, args, err);
    warn_of_unserved(out, workspace);
    return NEAP_OK;
}
