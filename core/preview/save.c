/*
 * Secrets' values are replaced by stand-ins, which changes whatever a policy derives from them: a copy's
 * hash, a checksum in a Pod template, a probe's headers. So the snapshot is replayed before it is saved. Each
 * replay shows what the derived values become, and the next one stores those. What still differs after that
 * is listed in `doubts`.
 */
#include "save.h"

#include "replay.h"
#include "snapshot.h"

#include <neap/format.h>
#include <neap/text.h>
#include <neap/yaml.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_REPLAYS = 5
};

typedef struct replay {
    const neap_preview *real;
    neap_masker *masker;
    neap_arena arena;
    preview_workspace workspace;
    preview_inputs inputs;
    neap_preview preview;
    neap_index real_jobs;
    neap_index answered; /* the real questions whose answers have been given, by job and key */
    cJSON *snapshot;
} replay;

static const char *job_key(neap_arena *arena, const preview_job *job)
{
    return neap_arena_printf(arena, "%s %s", job->policy->name,
                             preview_key_of(arena, job->parent.kind, job->parent.object));
}

static bool same_target(const cJSON *a, const cJSON *b)
{
    static const char *const fields[] = {"namespace", "pod", "port", "container", "kind", "name"};
    for (size_t i = 0; i < NEAP_COUNT(fields); i++)
        if (!neap_json_equal(neap_json_get(a->child, fields[i]), neap_json_get(b->child, fields[i])))
            return false;
    return neap_same(a->child->string, b->child->string);
}

/* The same question, or else the first one left that went to the same place with other credentials. */
static const char *real_key(replay *r, const preview_job *real, const char *key, const cJSON *question)
{
    const char *job = job_key(&r->arena, real);
    bool exact = neap_json_get(real->questions, key) != NULL;
    NEAP_JSON_EACH (asked, real->questions) {
        if (exact ? !neap_same(asked->string, key) : !same_target(asked, question))
            continue;
        const char *mark = neap_arena_printf(&r->arena, "%s %s", job, asked->string);
        if (exact || !neap_index_get(&r->answered, mark)) {
            neap_index_put(&r->answered, mark, asked, &r->arena);
            return asked->string;
        }
    }
    return NULL;
}

/* A fetched object is among the snapshot's objects, so of a fetch only a failure is kept. */
static const cJSON *recall(void *arg, const preview_job *job, const char *key, const cJSON *question)
{
    replay *r = arg;
    const preview_job *real = neap_index_get(&r->real_jobs, job_key(&r->arena, job));
    const char *asked = real ? real_key(r, real, key, question) : NULL;
    const cJSON *answer = asked ? neap_json_get(real->driver.answers, asked) : NULL;
    if (!answer || (neap_json_get(question, "fetch") && !neap_json_get(answer, "error")))
        return NULL;
    cJSON *copy = neap_json_copy(&r->arena, answer);
    neap_mask_tree(r->masker, copy);
    return neap_json_set(&r->arena, neap_json_get(r->snapshot, "answers"),
                         preview_snapshot_answer_key(&r->arena, job->policy, job->parent.object, key), copy);
}

static void drop_foreign_managers(cJSON *object)
{
    cJSON *managers = neap_json_at(object, "/metadata/managedFields");
    for (cJSON *entry = neap_json_first(managers), *next; entry; entry = next) {
        const char *manager = neap_json_str(entry, "/manager");
        next = entry->next;
        if (!manager || !neap_has_prefix(manager, NEAP_MANAGER_PREFIX))
            neap_json_detach(managers, entry);
    }
}

static void add_kind(replay *r, const neap_kind *kind)
{
    cJSON *kinds = neap_json_get(r->snapshot, "kinds");
    if (!kind || kind->builtin)
        return;
    NEAP_JSON_EACH (known, kinds)
        if (neap_kinds_of(r->workspace.kinds, known) == kind)
            return;
    neap_json_push(kinds, preview_snapshot_kind(kind, &r->arena));
}

static void add_policy(replay *r, const neap_policy *policy)
{
    const neap_kinds *kinds = r->workspace.kinds;
    neap_json_set_str(&r->arena, neap_json_get(r->snapshot, "policies"), policy->name, policy->revision);
    add_kind(r, neap_kinds_find(kinds, policy->parent_kind));
    for (size_t i = 0; i < policy->owns_count; i++)
        add_kind(r, neap_kinds_find(kinds, policy->owns[i]));
    for (size_t i = 0; i < policy->reads_count; i++)
        add_kind(r, neap_kinds_find(kinds, policy->reads[i].kind));
}

static void add_object(replay *r, const preview_document *document)
{
    cJSON *object = neap_json_copy(&r->arena, document->object);
    if (!neap_index_get(&r->real->fetches, preview_key_of(&r->arena, document->kind, object)))
        drop_foreign_managers(object);
    neap_mask_object(r->masker, object);
    add_kind(r, document->kind);
    neap_json_push(neap_json_get(r->snapshot, document->parent ? "parents" : "objects"), object);
    preview_document copy = {neap_json_copy(&r->arena, object), document->kind, .parent = document->parent};
    preview_inputs_put(&r->inputs, &copy, &r->arena);
}

/* Marks the parents' ids and namespaces, and each "KIND NAMESPACE" that a pass read from. */
static void mark_relevant(neap_index *marks, preview_job *job, neap_arena *arena)
{
    const char *ns = neap_json_str(job->parent.object, "/metadata/namespace");
    char id[33];
    neap_parent_id(id, job->policy->name, job->parent.kind, ns ? ns : "",
                   neap_json_str(job->parent.object, "/metadata/name"));
    neap_index_put(marks, id, job, arena);
    neap_index_put(marks, ns ? ns : "", job, arena);
    for (const neap_read *read = job->plan ? job->plan->reads : NULL; read; read = read->next)
        neap_index_put(marks,
                       neap_arena_printf(arena, "%s %s", read->source->kind->id, read->ns ? read->ns : ""),
                       job, arena);
}

/* Children are listed in every namespace. Those of other people's parents have no place in a snapshot. */
static bool is_relevant(replay *r, const neap_index *marks, const preview_document *document)
{
    const cJSON *metadata = neap_json_get(document->object, "metadata");
    const char *parent =
        neap_json_str(neap_json_get(neap_json_get(metadata, "labels"), NEAP_LABEL_PARENT), "");
    const char *ns = neap_json_str(metadata, "/namespace"), *kind = document->kind->id;
    return !parent || !ns || neap_index_get(marks, parent) || neap_index_get(marks, ns) ||
           neap_index_get(marks, neap_arena_printf(&r->arena, "%s %s", kind, ns)) ||
           neap_index_get(marks, neap_arena_printf(&r->arena, "%s ", kind)) ||
           neap_index_get(&r->real->fetches, preview_key_of(&r->arena, document->kind, document->object));
}

static void add_objects(replay *r)
{
    neap_index marks = {0};
    for (size_t i = 0; i < r->real->job_count; i++)
        mark_relevant(&marks, &r->real->jobs[i], &r->arena);
    for (size_t i = 0; i < r->real->inputs->count; i++)
        if (is_relevant(r, &marks, &r->real->inputs->items[i]))
            add_object(r, &r->real->inputs->items[i]);
}

static cJSON *new_snapshot(const neap_preview *real, const cJSON *checks, neap_arena *arena)
{
    cJSON *snapshot = neap_json_object(arena);
    neap_json_set_str(arena, snapshot, "apiVersion", "neap.dev/v1");
    neap_json_set_str(arena, snapshot, "kind", "Snapshot");
    neap_json_set_int(arena, snapshot, "version", PREVIEW_SNAPSHOT_VERSION);
    neap_json_set_str(arena, snapshot, "time", neap_time_format(real->now_ms, 3).text);
    neap_json_set_str(arena, snapshot, "seed", real->seed);
    neap_json_set(arena, snapshot, "doubts", neap_json_array(arena));
    neap_json_set(arena, snapshot, "policies", neap_json_object(arena));
    neap_json_set(arena, snapshot, "params", neap_json_copy(arena, real->params));
    neap_json_set(arena, snapshot, "defaults", neap_json_copy(arena, real->workspace->defaults));
    neap_json_set(arena, snapshot, "parents", neap_json_array(arena));
    neap_json_set(arena, snapshot, "objects", neap_json_array(arena));
    neap_json_set(arena, snapshot, "answers", neap_json_object(arena));
    neap_json_set(arena, snapshot, "checks", neap_json_copy(arena, checks));
    neap_json_set(arena, snapshot, "kinds", neap_json_array(arena));
    return snapshot;
}

static void play(replay *r, const cJSON *checks)
{
    const neap_preview *real = r->real;
    r->workspace = *real->workspace;
    r->workspace.arena = &r->arena;
    r->workspace.discover = NULL;
    r->snapshot = new_snapshot(real, checks, &r->arena);
    neap_mask_tree(r->masker, neap_json_get(r->snapshot, "params"));
    NEAP_JSON_EACH (check, neap_json_get(r->snapshot, "checks")) {
        neap_mask_tree(r->masker, neap_json_get(check, "message"));
        neap_mask_tree(r->masker, neap_json_get(check, "template"));
    }
    for (size_t i = 0; i < r->workspace.policy_count; i++)
        add_policy(r, r->workspace.policies[i]);
    add_objects(r);
    for (size_t i = 0; i < real->job_count; i++)
        neap_index_put(&r->real_jobs, job_key(&r->arena, &real->jobs[i]), &real->jobs[i], &r->arena);

    r->preview = (neap_preview){
        &r->workspace,          &r->inputs,         .params = neap_json_get(r->snapshot, "params"),
        .now_ms = real->now_ms, .seed = real->seed, .recall = recall,
        .recall_arg = r};
    preview_plan(&r->preview);
}

/* Fills the snapshot's doubts. True if another replay would do better. */
static bool review(replay *r)
{
    neap_index replayed_jobs = {0};
    for (size_t i = 0; i < r->preview.job_count; i++)
        neap_index_put(&replayed_jobs, job_key(&r->arena, &r->preview.jobs[i]), &r->preview.jobs[i],
                       &r->arena);
    bool learnt = false;
    cJSON *doubts = neap_json_get(r->snapshot, "doubts");
    for (size_t i = 0; i < r->real->job_count; i++) {
        const preview_job *real = &r->real->jobs[i];
        const preview_job *replayed = neap_index_get(&replayed_jobs, job_key(&r->arena, real));
        learnt |= preview_replay_learn(r->masker, real, replayed, &r->arena);
        preview_replay_judge(doubts, real, replayed, &r->arena);
    }
    return learnt;
}

static bool write_all(FILE *file, const neap_buf *text)
{
    if (!file)
        return false;
    bool written = fwrite(text->data, 1, text->length, file) == text->length;
    return fclose(file) == 0 && written;
}

/* A link or a device is written through. A file is replaced only once the new one is whole. */
static int write_privately(const char *path, const neap_buf *text, neap_arena *arena, neap_error *err)
{
    struct stat info;
    bool written;
    if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode)) {
        written = write_all(fopen(path, "w"), text);
    } else {
        char *draft = neap_arena_printf(arena, "%s.XXXXXX", path);
        int fd = mkstemp(draft);
        written = fd >= 0 && write_all(fdopen(fd, "w"), text) && rename(draft, path) == 0;
        int cause = errno;
        if (!written && fd >= 0)
            unlink(draft);
        errno = cause;
    }
    return written ? NEAP_OK : neap_fail(err, NEAP_ERROR, "cannot write %s: %s", path, strerror(errno));
}

static int write_snapshot(const char *path, replay *r, neap_error *err)
{
    neap_buf text = NEAP_BUF_INIT;
    if (neap_same(strrchr(path, '.'), ".json")) {
        neap_json_print(&text, r->snapshot, NEAP_JSON_PRETTY);
        neap_buf_putc(&text, '\n');
    } else {
        neap_yaml_print(&text, r->snapshot);
    }
    cJSON *read_back = NULL;
    int rc = neap_yaml_parse(&read_back, text.data, text.length, path, &r->arena, err);
    if (rc < 0)
        neap_wrap(err, "the snapshot could not be replayed; narrow it with -n or -l");
    else
        rc = write_privately(path, &text, &r->arena, err);
    neap_buf_free(&text);
    if (rc == NEAP_OK)
        preview_snapshot_warn(&r->workspace, r->snapshot);
    return rc;
}

int preview_snapshot_save(const char *path, const neap_preview *preview, const cJSON *checks, neap_error *err)
{
    neap_masker *masker = preview_masker(preview, NEAP_MASK_STAND_INS, preview->workspace->arena);
    int rc = NEAP_OK;
    bool again = true;
    for (int count = 1; again; count++) {
        preview->workspace->progress("Checking the snapshot");
        replay r = {preview, masker};
        play(&r, checks);
        again = review(&r) && count < MAX_REPLAYS;
        if (!again)
            rc = write_snapshot(path, &r, err);
        preview_free(&r.preview);
        neap_arena_release(&r.arena);
    }
    return rc;
}
