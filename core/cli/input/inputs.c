#include "inputs.h"

#include "admit.h"
#include "cli/output/print.h"
#include "files.h"
#include "preview/snapshot.h"

#include <neap/format.h>
#include <neap/selector.h>
#include <neap/text.h>

#include <string.h>

cli_document *cli_inputs_find(const cli_inputs *inputs, const char *key)
{
    const size_t *position = cli_index_get(&inputs->positions, key);
    return position ? &inputs->items[*position] : NULL;
}

void cli_inputs_put(cli_inputs *inputs, const cli_document *document, neap_arena *arena)
{
    const char *key = cli_key_of(arena, document->kind, document->object);
    cli_document *existing = cli_inputs_find(inputs, key);
    if (existing) {
        cli_admit_over(document->object, existing->object, arena);
        *existing = *document;
        return;
    }
    if (!inputs->items || inputs->count == inputs->capacity) {
        inputs->capacity = inputs->capacity ? inputs->capacity * 2 : 16;
        cli_document *items = NEAP_NEW(arena, cli_document, inputs->capacity);
        for (size_t i = 0; inputs->items && i < inputs->count; i++)
            items[i] = inputs->items[i];
        inputs->items = items;
    }
    size_t *position = NEAP_NEW(arena, size_t, 1);
    *position = inputs->count++;
    inputs->items[*position] = *document;
    cli_index_put(&inputs->positions, key, position, arena);
}

size_t cli_inputs_parents(const cli_inputs *inputs)
{
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++)
        count += inputs->items[i].parent;
    return count;
}

const char *cli_document_label(neap_arena *arena, const cli_document *document)
{
    const char *label = cli_object_label(arena, document->object);
    return document->file ? neap_arena_printf(arena, "%s:%d: %s", document->file, document->line, label)
                          : label;
}

static bool is_crd(const cJSON *object)
{
    return neap_json_is(object, "/apiVersion", "apiextensions.k8s.io/v1") &&
           neap_json_is(object, "/kind", "CustomResourceDefinition");
}

/* A policy's own definition of its parent outranks an installed one, which it is going to replace. */
static int register_kinds(cli_inputs *inputs, cli_workspace *workspace, const cli_entry *entries,
                          neap_error *err)
{
    bool added = false;
    for (const cli_entry *entry = entries; entry; entry = entry->next) {
        if (cli_is_snapshot(entry->object) && cli_snapshot_load(inputs, workspace, entry, err) < 0)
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

static int add_entry(cli_inputs *inputs, cli_workspace *workspace, const cli_entry *entry, neap_error *err)
{
    neap_arena *arena = workspace->arena;
    cli_document document = {.object = entry->object, .file = entry->file, .line = entry->object->valueint};
    if (cli_admit(&document, workspace, err) < 0)
        return err->code;
    const cli_document *earlier = cli_inputs_find(inputs, cli_key_of(arena, document.kind, document.object));
    if (earlier && earlier->file == document.file && !neap_json_equal(earlier->object, document.object))
        return neap_fail(err, NEAP_EINVALID, "%s: it is already defined on line %d",
                         cli_document_label(arena, &document), earlier->line);
    document.parent = true;
    cli_inputs_put(inputs, &document, arena);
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
static const char *why_unserved(const cli_workspace *workspace, const cli_document *document)
{
    const char *why = document->kind->builtin ? NULL : "no policy serves, owns or reads its kind";
    if (!document->file ||
        neap_json_get(neap_json_at(document->object, "/metadata/labels"), NEAP_LABEL_PARENT))
        return NULL;
    bool owned = false, selected_out = false;
    for (size_t i = 0; i < workspace->policy_count; i++) {
        const neap_policy *policy = workspace->policies[i];
        if (cli_policy_serves(policy, document->object) || is_read_by(policy, document->kind))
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

int cli_inputs_select(cli_inputs *inputs, const cli_workspace *workspace, const cli_args *args,
                      neap_error *err)
{
    const neap_selector *selector = NULL;
    if (neap_selector_parse(&selector, cli_value(args, "selector"), workspace->arena, err) < 0)
        return neap_wrap(err, "--selector");
    for (size_t i = 0; i < inputs->count; i++) {
        cli_document *document = &inputs->items[i];
        bool served = false;
        for (size_t j = 0; document->parent && j < workspace->policy_count; j++)
            served = served || cli_policy_serves(workspace->policies[j], document->object);
        document->parent =
            served && neap_selector_matches(selector, neap_json_at(document->object, "/metadata/labels"));
    }
    return NEAP_OK;
}

static int read_quietly(cli_inputs *out, cli_workspace *workspace, const cli_args *args, cli_strings paths,
                        neap_error *err)
{
    cli_entry *entries = NULL;
    *out = (cli_inputs){0};
    if (cli_files_read(&entries, paths, workspace->arena, err) < 0 ||
        register_kinds(out, workspace, entries, err) < 0 || cli_workspace_require_kinds(workspace, err) < 0)
        return err->code;
    for (const cli_entry *entry = entries; entry; entry = entry->next)
        if (!cli_is_snapshot(entry->object) && add_entry(out, workspace, entry, err) < 0)
            return err->code;
    return cli_inputs_select(out, workspace, args, err);
}

static void warn_of_unserved(const cli_inputs *inputs, const cli_workspace *workspace)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const char *why = why_unserved(workspace, &inputs->items[i]);
        if (why)
            cli_warn("%s matches no policy: %s", cli_document_label(workspace->arena, &inputs->items[i]),
                     why);
    }
}

int cli_inputs_read(cli_inputs *out, cli_workspace *workspace, const cli_args *args, cli_strings paths,
                    neap_error *err)
{
    int rc = read_quietly(out, workspace, args, paths, err);
    if (rc == NEAP_OK)
        warn_of_unserved(out, workspace);
    return rc;
}

static int fail_without_parent(const cli_inputs *inputs, const cli_workspace *workspace, const cli_args *args,
                               neap_error *err)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const char *why = why_unserved(workspace, &inputs->items[i]);
        if (why)
            return neap_fail(err, NEAP_EINVALID, "%s matches no policy: %s",
                             cli_document_label(workspace->arena, &inputs->items[i]), why);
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

int cli_inputs_load(cli_inputs *out, cli_workspace *workspace, const cli_args *args, neap_error *err)
{
    cli_strings paths = cli_values(args, "filename");
    if (paths.count == 0)
        return neap_fail(err, NEAP_EINVALID, "no input: give the parents with -f FILE");
    if (read_quietly(out, workspace, args, paths, err) < 0)
        return err->code;
    if (cli_inputs_parents(out) == 0 && !out->snapshot)
        return fail_without_parent(out, workspace, args, err);
    warn_of_unserved(out, workspace);
    return NEAP_OK;
}
