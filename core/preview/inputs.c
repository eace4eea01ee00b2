#include "inputs.h"

#include "script/policy/versions.h"

#include <neap/format.h>
#include <neap/selector.h>
#include <neap/text.h>

const char *preview_object_key(neap_arena *arena, const neap_kind *kind, const char *ns, const char *name)
{
    return neap_arena_printf(arena, "%s/%s/%s/%s", kind->group, kind->name, ns ? ns : "", name ? name : "");
}

const char *preview_key_of(neap_arena *arena, const neap_kind *kind, const cJSON *object)
{
    return preview_object_key(arena, kind, neap_json_str(object, "/metadata/namespace"),
                              neap_json_str(object, "/metadata/name"));
}

static void keep(cJSON *object, const cJSON *existing, const char *key, neap_arena *arena)
{
    const cJSON *value = neap_json_get(existing, key);
    if (value)
        neap_json_set(arena, object, key, neap_json_copy(arena, value));
}

static bool same_content(const cJSON *a, const cJSON *b)
{
    for (int side = 0; side < 2; side++)
        NEAP_JSON_EACH (field, side ? a : b)
            if (!neap_same(field->string, "metadata") && !neap_same(field->string, "status") &&
                !neap_json_equal(field, neap_json_get(side ? b : a, field->string)))
                return false;
    return true;
}

/* Gives `object` what applying it over `existing` would leave in place: identity, status, neap's record. */
static void apply_over(cJSON *object, const cJSON *existing, neap_arena *arena)
{
    static const char *const kept[] = {"uid",        "resourceVersion",   "creationTimestamp",
                                       "finalizers", "deletionTimestamp", "ownerReferences"};
    static const char *const maps[] = {"/metadata/labels", "/metadata/annotations"};
    cJSON *metadata = neap_json_get(object, "metadata");
    for (size_t i = 0; i < NEAP_COUNT(kept); i++)
        keep(metadata, neap_json_get(existing, "metadata"), kept[i], arena);
    keep(object, existing, "status", arena);

    for (size_t i = 0; i < NEAP_COUNT(maps); i++) {
        const cJSON *map = neap_json_at(existing, maps[i]);
        NEAP_JSON_EACH (entry, map) {
            bool unset = !neap_json_get(neap_json_at(object, maps[i]), entry->string);
            if (neap_has_prefix(entry->string, NEAP_RECORD_PREFIX) ||
                (unset && neap_has_prefix(entry->string, NEAP_KEY_PREFIX)))
                keep(neap_json_ensure(arena, object, maps[i]), map, entry->string, arena);
        }
    }
    int64_t generation = neap_json_int(existing, "/metadata/generation", 0);
    if (generation > 0)
        neap_json_set_int(arena, metadata, "generation", generation + !same_content(object, existing));
}

preview_document *preview_inputs_find(const preview_inputs *inputs, const char *key)
{
    const size_t *position = neap_index_get(&inputs->positions, key);
    return position ? &inputs->items[*position] : NULL;
}

void preview_inputs_put(preview_inputs *inputs, const preview_document *document, neap_arena *arena)
{
    const char *key = preview_key_of(arena, document->kind, document->object);
    preview_document *existing = preview_inputs_find(inputs, key);
    if (existing) {
        apply_over(document->object, existing->object, arena);
        *existing = *document;
        return;
    }
    if (!inputs->items || inputs->count == inputs->capacity) {
        inputs->capacity = inputs->capacity ? inputs->capacity * 2 : 16;
        preview_document *items = NEAP_NEW(arena, preview_document, inputs->capacity);
        for (size_t i = 0; inputs->items && i < inputs->count; i++)
            items[i] = inputs->items[i];
        inputs->items = items;
    }
    size_t *position = NEAP_NEW(arena, size_t, 1);
    *position = inputs->count++;
    inputs->items[*position] = *document;
    neap_index_put(&inputs->positions, key, position, arena);
}

void preview_document_convert(preview_document *document, const preview_workspace *workspace)
{
    for (size_t i = 0; i < workspace->policy_count; i++)
        if (neap_policy_convert(workspace->policies[i], document->object, workspace->arena))
            document->kind = neap_kinds_of(workspace->kinds, document->object);
}

int preview_inputs_select(preview_inputs *inputs, const preview_workspace *workspace, const char *labels,
                          neap_error *err)
{
    const neap_selector *selector = NULL;
    if (neap_selector_parse(&selector, labels, workspace->arena, err) < 0)
        return neap_wrap(err, "--selector");
    for (size_t i = 0; i < inputs->count; i++) {
        preview_document *document = &inputs->items[i];
        bool served = false;
        if (document->parent)
            preview_document_convert(document, workspace);
        for (size_t j = 0; document->parent && j < workspace->policy_count; j++)
            served = served || preview_policy_serves(workspace->policies[j], document->object);
        document->parent =
            served && neap_selector_matches(selector, neap_json_at(document->object, "/metadata/labels"));
    }
    return NEAP_OK;
}

size_t preview_inputs_parents(const preview_inputs *inputs)
{
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++)
        count += inputs->items[i].parent;
    return count;
}

const char *preview_document_label(neap_arena *arena, const preview_document *document)
{
    const char *label = preview_object_label(arena, document->object);
    return document->file ? neap_arena_printf(arena, "%s:%d: %s", document->file, document->line, label)
                          : label;
}

const char *preview_object_label(neap_arena *arena, const cJSON *object)
{
    const char *kind = neap_json_str(object, "/kind");
    const char *ns = neap_json_str(object, "/metadata/namespace");
    const char *name = neap_json_str(object, "/metadata/name");
    if (!name || !*name)
        return kind ? kind : "object";
    return neap_arena_printf(arena, "%s %s%s%s", kind ? kind : "object", ns ? ns : "",
                             neap_same(ns, "") ? "" : "/", name);
}
