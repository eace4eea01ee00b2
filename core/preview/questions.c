#include "questions.h"

#include <neap/text.h>

#include <string.h>

typedef struct waiter {
    preview_job *job;
    const char *key;
    struct waiter *next;
} waiter;

/* One object, read by name once for all who ask. */
typedef struct fetch {
    neap_preview *preview;
    const neap_kind *kind;
    const char *key, *what;
    const char *error;
    bool done;
    waiter *waiters;
} fetch;

static waiter *new_waiter(preview_job *job, const char *key)
{
    waiter *w = NEAP_NEW(job->preview->workspace->arena, waiter, 1);
    *w = (waiter){job, key};
    return w;
}

static void give(void *arg, const cJSON *answer)
{
    const waiter *w = arg;
    neap_driver_answer(&w->job->driver, w->key, answer);
}

static void give_object(const waiter *w, const fetch *f)
{
    const preview_document *found = preview_inputs_find(f->preview->inputs, f->key);
    neap_driver_fetched(&w->job->driver, w->key, found ? found->object : NULL, found ? NULL : f->error);
}

static void on_fetched(void *arg, const neap_reply *reply)
{
    fetch *f = arg;
    neap_arena *arena = f->preview->workspace->arena;
    neap_error err = NEAP_ERROR_INIT;
    cJSON *object = NULL;
    if (neap_fetch_read(&object, reply, f->what, arena, &err) < 0)
        f->error = neap_arena_strdup(arena, err.message);
    else if (object && neap_same(preview_key_of(arena, f->kind, object), f->key))
        preview_inputs_put(f->preview->inputs, &(preview_document){object, f->kind}, arena);
    else if (object)
        f->error = "the server answered with another object";
    f->done = true;
    for (waiter *w = f->waiters; w; w = w->next)
        give_object(w, f);
}

static fetch *start_fetch(neap_preview *preview, const neap_kind *kind, const char *ns, const char *name)
{
    neap_arena *arena = preview->workspace->arena;
    if (!kind->namespaced)
        ns = NULL;
    const char *key = preview_object_key(arena, kind, ns, name);
    fetch *f = neap_index_get(&preview->fetches, key);
    if (f)
        return f;
    f = NEAP_NEW(arena, fetch, 1);
    *f = (fetch){preview, kind, key, neap_arena_printf(arena, "%s/%s", kind->plural, name),
                 .done = !preview->cluster || preview_inputs_find(preview->inputs, key)};
    neap_index_put(&preview->fetches, key, f, arena);
    if (!f->done) {
        neap_buf path = NEAP_BUF_INIT;
        neap_kind_path(&path, kind, ns, name);
        neap_request request = {"GET", neap_buf_finish(&path, arena), .done = on_fetched, .arg = f};
        preview_batch_send(&preview->batch, &request);
    }
    return f;
}

bool preview_look_for(neap_preview *preview, const neap_kind *kind, const char *ns, const char *name)
{
    return !start_fetch(preview, kind, ns, name)->done;
}

void preview_note_question(void *arg, const char *key, const cJSON *question)
{
    preview_job *job = arg;
    neap_arena *arena = job->preview->workspace->arena;
    neap_json_set(arena, job->questions, key, neap_json_copy(arena, question));
}

static bool recall(waiter *w)
{
    const neap_preview *preview = w->job->preview;
    const cJSON *question = neap_json_get(w->job->questions, w->key);
    const cJSON *answer =
        preview->recall ? preview->recall(preview->recall_arg, w->job, w->key, question) : NULL;
    if (answer)
        give(w, answer);
    return answer != NULL;
}

void preview_fetch(void *arg, const char *key, const neap_kind *kind, const char *ns, const char *name)
{
    waiter *w = new_waiter(arg, key);
    if (recall(w))
        return;
    fetch *f = start_fetch(w->job->preview, kind, ns, name);
    if (f->done) {
        give_object(w, f);
        return;
    }
    w->next = f->waiters;
    f->waiters = w;
}

void preview_probe(void *arg, const char *key, const cJSON *probe)
{
    waiter *w = new_waiter(arg, key);
    neap_preview *preview = w->job->preview;
    neap_arena *arena = preview->workspace->arena;
    if (recall(w))
        return;
    if (preview->cluster) {
        preview_batch_probe(&preview->batch, neap_json_copy(arena, probe), give, w);
        return;
    }
    cJSON *answer = neap_json_object(arena);
    neap_json_set_str(arena, answer, "error",
                      preview->recall ? "the snapshot holds no answer to this probe"
                                      : "there is no cluster to probe; see --live and 'neap simulate'");
    give(w, answer);
}
