/*
 * Passes run in rounds. Each round plans every parent that still lacks something, and then sends all that the
 * plans asked for at once.
 */
#include "preview.h"

#include "cli/output/print.h"
#include "questions.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

enum {
    PROGRESS_EVERY = 50
};

typedef struct cli_shelf {
    neap_store *store;
    struct cli_shelf *next;
} cli_shelf;

static neap_store *store_of(cli_world *world, const neap_kind *kind)
{
    for (cli_shelf *shelf = world->shelves; shelf; shelf = shelf->next)
        if (neap_store_kind(shelf->store) == kind)
            return shelf->store;
    cli_shelf *shelf = NEAP_NEW(world->workspace->arena, cli_shelf, 1);
    *shelf = (cli_shelf){neap_store_new(kind), world->shelves};
    world->shelves = shelf;
    return shelf->store;
}

static void shelve_new_objects(cli_world *world)
{
    for (; world->shelved < world->inputs->count; world->shelved++) {
        const cli_document *document = &world->inputs->items[world->shelved];
        neap_store_put(store_of(world, document->kind), document->object);
    }
}

static void make_jobs(cli_world *world)
{
    const cli_workspace *workspace = world->workspace;
    neap_arena *arena = workspace->arena;
    world->jobs = NEAP_NEW(arena, cli_job, cli_inputs_parents(world->inputs) * workspace->policy_count + 1);
    for (size_t i = 0; i < world->inputs->count; i++) {
        const cli_document *document = &world->inputs->items[i];
        for (size_t j = 0; document->parent && j < workspace->policy_count; j++)
            if (cli_policy_serves(workspace->policies[j], document->object))
                world->jobs[world->job_count++] = (cli_job){
                    .policy = workspace->policies[j],
                    .parent = *document,
                    .questions = neap_json_object(arena),
                    .answers = neap_json_object(arena),
                    .taken = neap_json_array(arena),
                    .unavailable = neap_json_object(arena),
                    .former_kinds = neap_json_array(arena),
                };
    }
}

static void fail_job(const cli_world *world, cli_job *job, const char *error)
{
    job->error = neap_arena_strdup(world->workspace->arena, error);
    job->plan = NULL;
    job->settled = true;
}

static int make_view(neap_view *view, cli_world *world, cli_job *job, neap_error *err)
{
    *view = (neap_view){.kinds = world->workspace->kinds, .offline = world->offline};
    if (neap_view_declare(view, job->policy, neap_json_count(job->former_kinds), &job->arena, err) < 0)
        return err->code;
    NEAP_JSON_EACH (id, job->former_kinds)
        view->sources[view->count++] =
            neap_source_of_children(neap_kinds_find(view->kinds, id->valuestring), NEAP_SOURCE_FORMER);
    const neap_read_rule *rule = job->policy->reads;
    for (neap_source *source = view->sources; source < view->sources + view->count; source++)
        if (source->role != NEAP_SOURCE_READ || rule++->watch)
            source->store = store_of(world, source->kind);
    return NEAP_OK;
}

static int build_plan(cli_world *world, cli_job *job, neap_error *err)
{
    neap_arena_release(&job->arena);
    neap_view *view = NEAP_NEW(&job->arena, neap_view, 1);
    if (make_view(view, world, job, err) < 0)
        return err->code;
    neap_pass pass = {
        .policy = job->policy,
        .view = view,
        .health = world->workspace->health,
        .parent = job->parent.object,
        .params = world->params,
        .answers = job->answers,
        .taken = job->taken,
        .unavailable = job->unavailable,
        .now_ms = world->now_ms,
    };
    const char *seed = neap_arena_printf(&job->arena, "%s/%s/%s", world->seed, job->policy->name,
                                         cli_key_of(&job->arena, job->parent.kind, job->parent.object));
    neap_sha256(pass.seed, seed, strlen(seed));
    job->plan = neap_plan_build(&pass, &job->arena);
    return NEAP_OK;
}

static int list_former_kind(cli_world *world, const char *id, neap_error *err)
{
    neap_arena *arena = world->workspace->arena;
    const neap_kind *kind = NULL;
    if (cli_workspace_kind(&kind, world->workspace, id, err) < 0)
        return err->code;
    if (!world->cluster || cli_index_get(&world->listed, id))
        return NEAP_OK;
    if (cli_cluster_list(world->inputs, world->cluster, kind, NULL, NEAP_LABEL_POLICY, arena, err) < 0)
        return err->code;
    cli_index_put(&world->listed, id, world, arena);
    return NEAP_OK;
}

/* Files hold no object of a kind that is not known, and nor does a cluster. */
static void add_former_kinds(cli_world *world, cli_job *job)
{
    neap_arena *arena = world->workspace->arena;
    NEAP_JSON_EACH (id, job->plan->missing_kinds) {
        neap_error err = NEAP_ERROR_INIT;
        int rc = list_former_kind(world, id->valuestring, &err);
        if (rc == NEAP_OK)
            neap_json_push(job->former_kinds, neap_json_copy(arena, id));
        else
            neap_json_set_str(arena, job->unavailable, id->valuestring,
                              rc == NEAP_ENOTFOUND ? "" : err.message);
    }
}

static bool is_taken(const cli_job *job, const neap_step *step)
{
    NEAP_JSON_EACH (name, job->taken)
        if (neap_json_is(name, "/name", step->name) && neap_json_is(name, "/kind", step->kind->id) &&
            neap_same(neap_json_str(name, "/namespace"), step->ns))
            return true;
    return false;
}

/* Tells the next pass what the conflict of a real create would. True if there is to be one. */
static bool check_creates(cli_world *world, cli_job *job)
{
    neap_arena *arena = world->workspace->arena;
    bool again = false;
    for (const neap_step *step = job->plan->steps; step; step = step->next) {
        if (step->verb != NEAP_CREATE)
            continue;
        if (!cli_inputs_find(world->inputs, cli_object_key(&job->arena, step->kind, step->ns, step->name))) {
            again |= world->cluster && cli_look_for(world, step->kind, step->ns, step->name);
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

static int advance(cli_world *world, cli_job *job, neap_error *err)
{
    if (build_plan(world, job, err) < 0)
        return err->code;
    const neap_plan *plan = job->plan;
    if (plan->code == NEAP_EASK) {
        NEAP_JSON_EACH (question, plan->effects.questions)
            cli_ask(world, job, question->string, question);
        return NEAP_OK;
    }
    if (plan->code == NEAP_ENOTFOUND && neap_json_first(plan->missing_kinds)) {
        add_former_kinds(world, job);
        return NEAP_OK;
    }
    if (plan->code != NEAP_OK)
        return neap_fail(err, plan->code, "%s", plan->error);
    job->settled = !check_creates(world, job);
    return NEAP_OK;
}

/* False if there was nothing left to do. */
static bool run_round(cli_world *world, bool last)
{
    bool busy = false;
    shelve_new_objects(world);
    for (size_t i = 0; i < world->job_count; i++) {
        cli_job *job = &world->jobs[i];
        neap_error err = NEAP_ERROR_INIT;
        if (job->settled)
            continue;
        if (world->cluster && i % PROGRESS_EVERY == 0)
            cli_progress("Planning: %zu of %zu parents", i, world->job_count);
        busy = true;
        if (last)
            fail_job(world, job, "the policy keeps asking new questions; ask several at once with ctx:probe");
        else if (advance(world, job, &err) < 0)
            fail_job(world, job, err.message);
    }
    cli_batch_run(&world->batch, "Asking the cluster");
    return busy;
}

void cli_world_plan(cli_world *world)
{
    world->batch = (cli_batch){world->cluster ? world->cluster->transport : NULL, world->workspace->arena};
    make_jobs(world);
    for (int round = 0; run_round(world, round == NEAP_MAX_ROUNDS);)
        round++;
}

void cli_world_free(cli_world *world)
{
    for (size_t i = 0; i < world->job_count; i++)
        neap_arena_release(&world->jobs[i].arena);
    for (cli_shelf *shelf = world->shelves; shelf; shelf = shelf->next)
        neap_store_free(shelf->store);
    *world = (cli_world){0};
}

const char *cli_step_key(neap_arena *arena, const cli_job *job, const neap_step *step)
{
    return neap_arena_printf(arena, "%s %s %s", job->policy->name, neap_verb_name(step->verb),
                             cli_object_key(arena, step->kind, step->ns, step->name));
}
