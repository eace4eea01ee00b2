#include "questions.h"

#include <neap/text.h>

#include <string.h>

typedef struct waiter {
    neap_arena *arena;
    cli_job *job;
    const char *key;
    struct waiter *next;
} waiter;

/* One object, read by name once for all who ask. */
typedef struct fetch {
    cli_world *world;
    const neap_kind *kind;
    const char *key, *what;
    const char *error;
    bool done;
    waiter *waiters;
} fetch;

static waiter *new_waiter(const cli_world *world, cli_job *job, const char *key)
{
    neap_arena *arena = world->workspace->arena;
    waiter *w = NEAP_NEW(arena, waiter, 1);
    *w = (waiter){arena, job, neap_arena_strdup(arena, key)};
    return w;
}

static void give(void *arg, const cJSON *answer)
{
    const waiter *w = arg;
    neap_json_set(w->arena, w->job->answers, w->key, neap_json_copy(w->arena, answer));
}

static void give_error(waiter *w, const char *error)
{
    cJSON *answer = neap_json_object(w->arena);
    neap_json_set_str(w->arena, answer, "error", error);
    neap_json_set(w->arena, w->job->answers, w->key, answer);
}

static void give_object(waiter *w, const fetch *f)
{
    const cli_document *found = cli_inputs_find(f->world->inputs, f->key);
    if (!found && f->error) {
        give_error(w, f->error);
        return;
    }
    cJSON *answer = neap_json_object(w->arena);
    if (found)
        neap_json_set(w->arena, answer, "object", neap_json_copy(w->arena, found->object));
    neap_json_set(w->arena, w->job->answers, w->key, answer);
}

static void on_fetched(void *arg, const neap_reply *reply)
{
    fetch *f = arg;
    neap_arena *arena = f->world->workspace->arena;
    neap_error err = NEAP_ERROR_INIT;
    cJSON *object = NULL;
    int rc = neap_reply_check(reply, "get", f->what, &err);
    if (rc == NEAP_OK)
        rc = neap_json_parse(&object, reply->body, reply->length, arena, &err);
    if (rc == NEAP_OK && neap_same(cli_key_of(arena, f->kind, object), f->key))
        cli_inputs_put(f->world->inputs, &(cli_document){object, f->kind}, arena);
    else if (rc != NEAP_ENOTFOUND)
        f->error = rc < 0 ? neap_arena_strdup(arena, err.message) : "the server answered with another object";
    f->done = true;
    for (waiter *w = f->waiters; w; w = w->next)
        give_object(w, f);
}

static fetch *start_fetch(cli_world *world, const neap_kind *kind, const char *ns, const char *name)
{
    neap_arena *arena = world->workspace->arena;
    if (!kind->namespaced)
        ns = NULL;
    const char *key = cli_object_key(arena, kind, ns, name);
    fetch *f = cli_index_get(&world->fetches, key);
    if (f)
        return f;
    f = NEAP_NEW(arena, fetch, 1);
    *f = (fetch){world, kind, key, neap_arena_printf(arena, "%s/%s", kind->plural, name),
                 .done = !world->cluster || cli_inputs_find(world->inputs, key)};
    cli_index_put(&world->fetches, key, f, arena);
    if (!f->done) {
        neap_buf path = NEAP_BUF_INIT;
        neap_kind_path(&path, kind, ns, name);
        neap_request request = {"GET", neap_buf_finish(&path, arena), .done = on_fetched, .arg = f};
        cli_batch_send(&world->batch, &request);
    }
    return f;
}

bool cli_look_for(cli_world *world, const neap_kind *kind, const char *ns, const char *name)
{
    return !start_fetch(world, kind, ns, name)->done;
}

static void ask_for_object(cli_world *world, waiter *w, const cJSON *target)
{
    const neap_kind *kind = neap_kinds_find(world->workspace->kinds, neap_json_str(target, "/kind"));
    if (!kind) {
        give_error(w, "the kind is not known");
        return;
    }
    fetch *f = start_fetch(world, kind, neap_json_str(target, "/namespace"), neap_json_str(target, "/name"));
    if (f->done) {
        give_object(w, f);
        return;
    }
    w->next = f->waiters;
    f->waiters = w;
}

void cli_ask(cli_world *world, cli_job *job, const char *key, const cJSON *question)
{
    waiter *w = new_waiter(world, job, key);
    const cJSON *kept = neap_json_set(w->arena, job->questions, key, neap_json_copy(w->arena, question));
    const cJSON *recalled = world->recall ? world->recall(world->recall_arg, job, key, question) : NULL;
    if (recalled)
        give(w, recalled);
    else if (neap_json_get(question, "fetch"))
        ask_for_object(world, w, neap_json_get(question, "fetch"));
    else if (world->cluster)
        cli_batch_probe(&world->batch, kept, give, w);
    else
        give_error(w, world->recall ? "the snapshot holds no answer to this probe"
                                    : "there is no cluster to probe; see --live and 'neap simulate'");
}
