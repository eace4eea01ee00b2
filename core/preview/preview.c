/*
 * Passes run in rounds. Each round plans every parent that still lacks something, and then sends all that the
 * plans asked for at once.
 */
#include "preview.h"

#include "plan/declare.h"
#include "questions.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

enum {
    PROGRESS_EVERY = 50
};

typedef struct preview_shelf {
    neap_store *store;
    struct preview_shelf *next;
} preview_shelf;

static neap_store *store_of(neap_preview *preview, const neap_kind *kind)
{
    for (preview_shelf *shelf = preview->shelves; shelf; shelf = shelf->next)
        if (neap_store_kind(shelf->store) == kind)
            return shelf->store;
    preview_shelf *shelf = NEAP_NEW(preview->workspace->arena, preview_shelf, 1);
    *shelf = (preview_shelf){neap_store_new(kind), preview->shelves};
    preview->shelves = shelf;
    return shelf->store;
}

static void shelve_new_objects(neap_preview *preview)
{
    for (; preview->shelved < preview->inputs->count; preview->shelved++) {
        const preview_document *document = &preview->inputs->items[preview->shelved];
        neap_store_put(store_of(preview, document->kind), document->object);
    }
}

static int list_former_kind(neap_preview *preview, const char *id, neap_error *err)
{
    neap_arena *arena = preview->workspace->arena;
    const neap_kind *kind = NULL;
    if (preview_workspace_kind(&kind, preview->workspace, id, err) < 0)
        return err->code;
    if (!preview->cluster || neap_index_get(&preview->listed, id))
        return NEAP_OK;
    if (preview_cluster_list(preview->inputs, preview->cluster, kind, NULL, NEAP_LABEL_POLICY, arena, err) <
        0)
        return err->code;
    neap_index_put(&preview->listed, id, preview, arena);
    return NEAP_OK;
}

/* Files hold no object of a kind that is not known, and nor does a cluster. */
static neap_kind_state add_former_kind(void *arg, const char *id, const char **why)
{
    preview_job *job = arg;
    neap_arena *arena = job->preview->workspace->arena;
    neap_error err = NEAP_ERROR_INIT;
    int rc = list_former_kind(job->preview, id, &err);
    if (rc < 0) {
        *why = rc == NEAP_ENOTFOUND ? "" : neap_arena_strdup(arena, err.message);
        return NEAP_KIND_UNAVAILABLE;
    }
    neap_json_push(job->former_kinds, neap_json_string(arena, id));
    return NEAP_KIND_ADDED;
}

static void add_job(neap_preview *preview, const neap_policy *policy, const preview_document *parent)
{
    static const neap_driver_host host = {preview_probe, preview_fetch, add_former_kind,
                                          preview_note_question};
    neap_arena *arena = preview->workspace->arena;
    preview_job *job = &preview->jobs[preview->job_count++];
    *job = (preview_job){
        .policy = policy,
        .parent = *parent,
        .preview = preview,
        .driver = neap_driver_make(&host, job, arena),
        .questions = neap_json_object(arena),
        .taken = neap_json_array(arena),
        .former_kinds = neap_json_array(arena),
    };
}

static void make_jobs(neap_preview *preview)
{
    const preview_workspace *workspace = preview->workspace;
    preview->jobs = NEAP_NEW(workspace->arena, preview_job,
                             preview_inputs_parents(preview->inputs) * workspace->policy_count + 1);
    for (size_t i = 0; i < preview->inputs->count; i++) {
        const preview_document *document = &preview->inputs->items[i];
        for (size_t j = 0; document->parent && j < workspace->policy_count; j++)
            if (preview_policy_serves(workspace->policies[j], document->object))
                add_job(preview, workspace->policies[j], document);
    }
}

static void fail_job(const neap_preview *preview, preview_job *job, const char *error)
{
    job->error = neap_arena_strdup(preview->workspace->arena, error);
    job->plan = NULL;
    job->settled = true;
}

static int make_view(neap_view *view, neap_preview *preview, preview_job *job, neap_error *err)
{
    *view = (neap_view){.kinds = preview->workspace->kinds, .offline = preview->offline};
    if (neap_view_declare_known(view, job->policy, neap_json_count(job->former_kinds), &job->arena, err) < 0)
        return err->code;
    NEAP_JSON_EACH (id, job->former_kinds)
        view->sources[view->count++] =
            neap_source_of_children(neap_kinds_find(view->kinds, id->valuestring), NEAP_SOURCE_FORMER);
    const neap_read_rule *rule = job->policy->reads;
    for (neap_source *source = view->sources; source < view->sources + view->count; source++)
        if ((source->role != NEAP_SOURCE_READ || rule++->watch) && !source->store)
            source->store = store_of(preview, source->kind);
    return NEAP_OK;
}

static int build_plan(neap_preview *preview, preview_job *job, neap_error *err)
{
    neap_arena_release(&job->arena);
    neap_view *view = NEAP_NEW(&job->arena, neap_view, 1);
    if (make_view(view, preview, job, err) < 0)
        return err->code;
    neap_pass pass = {
        .policy = job->policy,
        .view = view,
        .health = preview->workspace->health,
        .parent = job->parent.object,
        .params = preview->params,
        .defaults = neap_json_get(preview->workspace->defaults, job->policy->name),
        .taken = job->taken,
        .now_ms = preview->now_ms,
    };
    const char *seed = neap_arena_printf(&job->arena, "%s/%s/%s", preview->seed, job->policy->name,
                                         preview_key_of(&job->arena, job->parent.kind, job->parent.object));
    neap_sha256(pass.seed, seed, strlen(seed));
    neap_driver_round(&job->plan, &job->driver, pass, &job->arena);
    return NEAP_OK;
}

static bool is_taken(const preview_job *job, const neap_step *step)
{
    NEAP_JSON_EACH (name, job->taken)
        if (neap_json_is(name, "/name", step->name) && neap_json_is(name, "/kind", step->kind->id) &&
            neap_same(neap_json_str(name, "/namespace"), step->ns))
            return true;
    return false;
}

/* Tells the next pass what the conflict of a real create would. True if there is to be one. */
static bool check_creates(neap_preview *preview, preview_job *job)
{
    neap_arena *arena = preview->workspace->arena;
    bool again = false;
    for (const neap_step *step = job->plan->steps; step; step = step->next) {
        if (step->verb != NEAP_CREATE)
            continue;
        if (!preview_inputs_find(preview->inputs,
                                 preview_object_key(&job->arena, step->kind, step->ns, step->name))) {
            again |= preview->cluster && preview_look_for(preview, step->kind, step->ns, step->name);
        } else if (!is_taken(job, step)) {
            cJSON *name = neap_json_push(job->taken, neap_json_object(arena));
            neap_json_set_str(arena, name, "kind", step->kind->id);
            neap_json_set_str(arena, name, "namespace", *step->ns ? step->ns : NULL);
            neap_json_set_str(arena, name, "name", step->name);
            again = true;
        }
    }
    return again;
}

static size_t count_known(const neap_kinds *kinds, const neap_policy *policy)
{
    size_t known = 0;
    for (size_t i = 0; i < policy->owns_count; i++)
        known += neap_kinds_find(kinds, policy->owns[i]) != NULL;
    return known;
}

/* So that a plan shows the objects of the kinds that it defines. True if there are more of them now. */
static bool learn_kinds(neap_kinds *kinds, const preview_job *job)
{
    size_t before = count_known(kinds, job->policy);
    if (before == job->policy->owns_count)
        return false;
    neap_error ignored = NEAP_ERROR_INIT;
    NEAP_JSON_EACH (object, job->plan->desired)
        if (neap_json_is(object, "/kind", "CustomResourceDefinition"))
            neap_kinds_add_crd(kinds, object, &ignored);
    return count_known(kinds, job->policy) > before;
}

static int advance(neap_preview *preview, preview_job *job, neap_error *err)
{
    if (build_plan(preview, job, err) < 0)
        return err->code;
    const neap_plan *plan = job->plan;
    if (!plan)
        return NEAP_OK;
    if (plan->code != NEAP_OK)
        return neap_fail(err, plan->code, "%s", plan->error);
    job->error = plan->error;
    job->settled = !learn_kinds(preview->workspace->kinds, job) && !check_creates(preview, job);
    return NEAP_OK;
}

/* False if there was nothing left to do. */
static bool run_round(neap_preview *preview)
{
    bool busy = false;
    shelve_new_objects(preview);
    for (size_t i = 0; i < preview->job_count; i++) {
        preview_job *job = &preview->jobs[i];
        neap_error err = NEAP_ERROR_INIT;
        if (job->settled)
            continue;
        if (preview->cluster && i % PROGRESS_EVERY == 0)
            preview->workspace->progress("Planning: %zu of %zu parents", i, preview->job_count);
        busy = true;
        if (advance(preview, job, &err) < 0)
            fail_job(preview, job, err.message);
    }
    preview_batch_run(&preview->batch, "Asking the cluster");
    return busy;
}

void preview_plan(neap_preview *preview)
{
    preview->batch = (preview_batch){preview->cluster ? preview->cluster->transport : NULL,
                                     preview->workspace->arena, preview->workspace->progress};
    make_jobs(preview);
    while (run_round(preview))
        continue;
}

void preview_free(neap_preview *preview)
{
    for (size_t i = 0; i < preview->job_count; i++)
        neap_arena_release(&preview->jobs[i].arena);
    for (preview_shelf *shelf = preview->shelves; shelf; shelf = shelf->next)
        neap_store_free(shelf->store);
    *preview = (neap_preview){0};
}

const char *preview_step_key(neap_arena *arena, const preview_job *job, const neap_step *step)
{
    return neap_arena_printf(arena, "%s %s %s", job->policy->name, neap_verb_name(step->verb),
                             preview_object_key(arena, step->kind, step->ns, step->name));
}
