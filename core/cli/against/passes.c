#include "passes.h"

#include "preview/report.h"

#include <neap/text.h>

/* One parent's entry in each report. */
typedef struct pair {
    cli_findings *findings;
    const char *label;
    const cJSON *old, *new;
} pair;

static bool had_step(const cJSON *parent, const cJSON *step)
{
    static const char *const keys[] = {"verb", "kind", "namespace", "name", "after"};
    NEAP_JSON_EACH (other, neap_json_get(parent, "steps")) {
        size_t i = 0;
        while (i < NEAP_COUNT(keys) &&
               neap_json_equal(neap_json_get(step, keys[i]), neap_json_get(other, keys[i])))
            i++;
        if (i == NEAP_COUNT(keys))
            return true;
    }
    return false;
}

static void compare_members(const pair *p)
{
    neap_buf names = NEAP_BUF_INIT;
    NEAP_JSON_EACH (name, neap_json_get(p->new, "restarts"))
        if (!neap_json_contains(neap_json_get(p->old, "restarts"), name->valuestring))
            neap_buf_printf(&names, "%s%s", names.length ? ", " : "", name->valuestring);
    if (names.length)
        cli_found(p->findings, CLI_RESTARTS, "%s: %s", p->label, names.data);
    neap_buf_free(&names);
}

static void compare_step(const pair *p, const cJSON *step)
{
    const char *kind = neap_json_str(step, "/kind"), *name = neap_json_str(step, "/name");
    int pods = (int)neap_json_int(step, "/workloadPods", 0);
    bool removes = neap_json_is(step, "/verb", "prune") || neap_json_is(step, "/verb", "delete") ||
                   neap_json_is(step, "/verb", "recreate");
    if (had_step(p->old, step) ||
        (neap_same(kind, "Pod") && neap_json_contains(neap_json_get(p->new, "restarts"), name)))
        return;
    if (pods > 0)
        cli_found(p->findings, CLI_RESTARTS, "%s: %d Pod%s of %s %s: %s", p->label, pods,
                  pods == 1 ? "" : "s", kind, name, neap_json_str(step, "/reason"));
    else if (removes && !neap_same(kind, "ControllerRevision"))
        cli_found(p->findings, CLI_DELETES, "%s: %s %s: %s", p->label, kind, name,
                  neap_json_str(step, "/reason"));
}

/* The server gives a stored parent the defaults of the new schema. NULL if that schema admits it. */
static char *admit(preview_document *parent, neap_arena *arena)
{
    cJSON *copy = neap_json_copy(arena, parent->object);
    neap_error err = NEAP_ERROR_INIT;
    int line = 0;
    if (parent->kind->openapi && neap_openapi_admit(copy, parent->kind->openapi, "", &line, arena, &err) < 0)
        return neap_arena_strdup(arena, err.message);
    parent->object = copy;
    return NULL;
}

static const char *key_of(const preview_document *parent, neap_arena *arena)
{
    return preview_key_of(arena, parent->kind, parent->object);
}

/* The entries of the preview's report, by their parents' keys. */
static neap_index plan(neap_preview *preview)
{
    neap_arena *arena = preview->workspace->arena;
    neap_index entries = {0};
    preview_plan(preview);
    const preview_job *job = preview->jobs;
    NEAP_JSON_EACH (entry, neap_json_get(preview_report_make(preview, NULL), "parents"))
        neap_index_put(&entries, key_of(&job++->parent, arena), entry, arena);
    return entries;
}

static bool has_yet_to_start(const cJSON *parent)
{
    NEAP_JSON_EACH (step, neap_json_get(parent, "steps"))
        if (neap_json_is(step, "/verb", "create"))
            return true;
    return false;
}

static void compare_parent(const pair *p, const char *refusal)
{
    refusal = refusal ? refusal : neap_json_str(p->new, "/error");
    if (!p->new) {
        cli_found(p->findings, CLI_ABANDONS, "%s: the policy no longer serves it", p->label);
    } else if (refusal) {
        cli_found(p->findings, CLI_REFUSES, "%s: %s", p->label, refusal);
    } else {
        compare_members(p);
        NEAP_JSON_EACH (step, neap_json_get(p->new, "steps"))
            compare_step(p, step);
    }
}

size_t cli_compare_passes(cli_findings *findings, neap_preview *old, neap_preview *new)
{
    neap_arena *arena = findings->arena;
    neap_index refusals = {0};
    for (size_t i = 0; i < new->inputs->count; i++) {
        preview_document *parent = &new->inputs->items[i];
        char *refusal = parent->parent ? admit(parent, arena) : NULL;
        if (refusal)
            neap_index_put(&refusals, key_of(parent, arena), refusal, arena);
    }
    neap_index before = plan(old), after = plan(new);
    size_t compared = 0;
    for (const preview_job *job = old->jobs; job < old->jobs + old->job_count; job++) {
        const char *key = key_of(&job->parent, arena);
        pair p = {findings, preview_object_label(arena, job->parent.object), neap_index_get(&before, key),
                  neap_index_get(&after, key)};
        if (job->error) {
            cli_found(findings, CLI_NOTE, "%s: not compared, since it fails already: %s", p.label,
                      neap_json_str(p.old, "/error"));
            continue;
        }
        if (neap_json_true(p.old, "/paused") || has_yet_to_start(p.old))
            cli_found(findings, CLI_NOTE, "%s: restarts may be missed, since it is paused or has not come up",
                      p.label);
        compare_parent(&p, neap_index_get(&refusals, key));
        compared++;
    }
    return compared;
}
