#include "questions.h"

#include <neap/text.h>

#include <string.h>

typedef struct waiter {
    neap_arena *arena;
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

static waiter *new_waiter(const neap_preview *preview, preview_job *job, const char *key)
{
    neap_arena *arena = preview->workspace->arena;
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
    const preview_document *found = preview_inputs_find(f->preview->inputs, f->key);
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
    neap_arena *arena = f->preview->workspace->arena;
    neap_error err = NEAP_ERROR_INIT;
    cJSON *object = NULL;
    int rc = neap_reply_check(reply, "get", f->what, &err);
    if (rc == NEAP_OK)
        rc = neap_json_parse(&object, reply->body, reply->length, arena, &err);
    if (rc == NEAP_OK && neap_same(preview_key_of(arena, f->kind, object), f->key))
        preview_inputs_put(f->preview->inputs, &(preview_document){object, f->kind}, arena);
    else if (rc != NEAP_ENOTFOUND)
        f->error = rc < 0 ? neap_arena_strdup(arena, err.message) : "the server answered with another object";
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

static void ask_for_object(neap_preview *preview, waiter *w, const cJSON *target)
{
    const neap_kind *kind = neap_kinds_find(preview->workspace->kinds, neap_json_str(target, "/kind"));
    if (!kind) {
        give_error(w, "the kind is not known");
        return;
    }
    fetch *f =
        start_fetch(preview, kind, neap_json_str(target, "/namespace"), neap_json_str(target, "/name"));
    if (f->done) {
        give_object(w, f);
        return;
    }
    w->next = f->waiters;
    f->waiters = w;
}

void preview_ask(neap_preview *preview, preview_job *job, const char *key, const cJSON *question)
{
    waiter *w = new_waiter(preview, job, key);
    const cJSON *kept = neap_json_set(w->arena, job->questions, key, neap_json_copy(w->arena, question));
    const cJSON *recalled = preview->recall ? preview->recall(preview->recall_arg, job, key, question) : NULL;
    if (recalled)
        give(w, recalled);
    else if (neap_json_get(question, "fetch"))
        ask_for_object(preview, w, neap_json_get(question, "fetch"));
    else if (preview->cluster)
        preview_batch_probe(&preview->batch, kept, give, w);
    else
        give_error(w, preview->recall ? "the snapshot holds no answer to this probe"
                                      : "there is no cluster to probe; see --live and 'neap simulate'");
}
