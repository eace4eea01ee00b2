#include "dry_run.h"

#include "kube/api/quota.h"
#include "kube/api/refusal.h"
#include "plan/adopt.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

typedef struct trial {
    neap_arena *arena;
    cJSON *check;
    const neap_step *step;
    bool follows_others;
} trial;

/* A step that removes an object may carry the one that is to follow it. */
static bool has_successor(const neap_step *step)
{
    return step->body &&
           (step->verb == NEAP_RECREATE || step->verb == NEAP_EVICT || step->verb == NEAP_DELETE);
}

/* Whether a refusal is about the object, and not about who asks or about what earlier steps would create. */
static bool is_verdict(const trial *t, const neap_reply *reply)
{
    neap_refusal refusal = neap_refusal_of(reply);
    if (refusal == NEAP_REFUSAL_QUOTA)
        return !has_successor(t->step) || !neap_quota_fits_in_place_of(reply, t->step->live);
    if (refusal == NEAP_REFUSAL_DENIED)
        return !(t->follows_others && neap_reply_misses_object(reply));
    return refusal == NEAP_REFUSAL_INVALID;
}

static void note_restart(const trial *t, const neap_reply *reply)
{
    const cJSON *template = neap_json_at(t->step->live, "/spec/template");
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_error ignored = NEAP_ERROR_INIT;
    cJSON *result = NULL;
    if (template && neap_json_parse(&result, reply->body, reply->length, &scratch, &ignored) == NEAP_OK) {
        bool restarts = !neap_json_equal(template, neap_json_at(result, "/spec/template"));
        neap_json_set(t->arena, t->check, "restarts", neap_json_bool(t->arena, restarts));
        if (restarts && t->step->verb == NEAP_ADOPT)
            neap_json_set(t->arena, t->check, "template",
                          neap_json_copy(t->arena, neap_json_at(result, "/spec/template")));
    }
    neap_arena_release(&scratch);
}

static void on_reply(void *arg, const neap_reply *reply)
{
    const trial *t = arg;
    neap_error err = NEAP_ERROR_INIT;
    const char *what = neap_arena_printf(t->arena, "%s %s", t->step->kind->name, t->step->name);
    if (has_successor(t->step) && neap_refusal_of(reply) == NEAP_REFUSAL_CONFLICT) {
        /* Validation comes before storage, so "already exists" means that the successor is valid. */
        neap_json_set_str(t->arena, t->check, "result", "accepted");
    } else if (neap_reply_check(reply, has_successor(t->step) ? "replace" : neap_verb_name(t->step->verb),
                                what, &err) == NEAP_OK) {
        neap_json_set_str(t->arena, t->check, "result", "accepted");
        note_restart(t, reply);
    } else if (is_verdict(t, reply)) {
        neap_json_set_str(t->arena, t->check, "result", "rejected");
        neap_json_set_str(t->arena, t->check, "message", err.message);
    }
}

/* A parent that exists only in a file has no uid to refer to. */
static const char *body_of(const preview_job *job, const neap_step *step, neap_arena *arena)
{
    cJSON *body = neap_json_copy(arena, step->body);
    cJSON *metadata = neap_json_get(body, "metadata");
    neap_json_remove(metadata, "resourceVersion");
    if (!neap_json_str(job->parent.object, "/metadata/uid"))
        neap_json_remove(metadata, "ownerReferences");
    return neap_json_text(arena, body, NEAP_JSON_COMPACT);
}

static trial *new_trial(const preview_job *job, const neap_step *step, cJSON *checks, neap_arena *arena)
{
    trial *t = NEAP_NEW(arena, trial, 1);
    *t = (trial){arena, neap_json_object(arena), step, step != job->plan->steps};
    neap_json_add(arena, checks, preview_step_key(arena, job, step), t->check);
    return t;
}

static void on_adoption_reply(void *arg, const neap_reply *reply)
{
    const trial *t = arg;
    neap_error ignored = NEAP_ERROR_INIT;
    if (neap_reply_check(reply, "adopt", t->step->name, &ignored) < 0)
        return;
    neap_json_set_str(t->arena, t->check, "result", "accepted");
    note_restart(t, reply);
}

/* The update that follows an adoption is in the next plan, but whether it restarts Pods must be known now. */
static void try_adoption(neap_preview *preview, const preview_job *job, const neap_step *step, cJSON *checks)
{
    neap_arena *arena = preview->workspace->arena;
    cJSON *template = neap_adopted_template(job->plan, step, arena), *patch = neap_json_array(arena);
    if (!template)
        return;
    cJSON *operation = neap_json_push(patch, neap_json_object(arena));
    neap_json_set_str(arena, operation, "op", "replace");
    neap_json_set_str(arena, operation, "path", "/spec/template");
    neap_json_set(arena, operation, "value", template);
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, step->kind, step->ns, step->name);
    neap_buf_puts(&path, "?dryRun=All");
    const char *body = neap_json_text(arena, patch, NEAP_JSON_COMPACT);
    neap_request request = {
        .method = "PATCH",
        .path = neap_buf_finish(&path, arena),
        .content_type = "application/json-patch+json",
        .body = body,
        .length = strlen(body),
        .done = on_adoption_reply,
        .arg = new_trial(job, step, checks, arena),
    };
    preview_batch_send(&preview->batch, &request);
}

static void try_step(neap_preview *preview, const preview_job *job, const neap_step *step, cJSON *checks)
{
    neap_arena *arena = preview->workspace->arena;
    trial *t = new_trial(job, step, checks, arena);
    bool create = has_successor(step);
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, step->kind, step->ns, create ? NULL : step->name);
    neap_buf_printf(&path, "?dryRun=All&%s&fieldManager=", create ? "fieldValidation=Strict" : "force=true");
    neap_buf_url(&path, neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", job->policy->name));
    const char *body = body_of(job, step, arena);
    neap_request request = {
        .method = create ? "POST" : "PATCH",
        .path = neap_buf_finish(&path, arena),
        .content_type = create ? NEAP_TYPE_JSON : NEAP_TYPE_APPLY,
        .body = body,
        .length = strlen(body),
        .done = on_reply,
        .arg = t,
    };
    preview_batch_send(&preview->batch, &request);
}

typedef struct parent_trial {
    neap_arena *arena;
    cJSON *check;
} parent_trial;

static void on_parent_reply(void *arg, const neap_reply *reply)
{
    const parent_trial *t = arg;
    neap_refusal refusal = neap_refusal_of(reply);
    neap_error err = NEAP_ERROR_INIT;
    if (neap_reply_check(reply, "apply", "it", &err) == NEAP_OK) {
        neap_json_set_str(t->arena, t->check, "result", "accepted");
    } else if (refusal == NEAP_REFUSAL_INVALID || refusal == NEAP_REFUSAL_DENIED ||
               refusal == NEAP_REFUSAL_QUOTA) {
        neap_json_set_str(t->arena, t->check, "result", "rejected");
        neap_json_set_str(t->arena, t->check, "message", err.message);
    }
}

/* Only the server knows CEL rules and admission. The file replaces the live parent, as it does in the plan.
 */
static void try_parent(neap_preview *preview, const preview_document *parent, cJSON *check)
{
    neap_arena *arena = preview->workspace->arena;
    parent_trial *t = NEAP_NEW(arena, parent_trial, 1);
    *t = (parent_trial){arena, check};
    bool exists = neap_json_str(parent->object, "/metadata/resourceVersion");
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, parent->kind, neap_json_str(parent->object, "/metadata/namespace"),
                   exists ? neap_json_str(parent->object, "/metadata/name") : NULL);
    neap_buf_puts(&path, "?dryRun=All");
    const char *body = neap_json_text(arena, parent->object, NEAP_JSON_COMPACT);
    neap_request request = {
        .method = exists ? "PUT" : "POST",
        .path = neap_buf_finish(&path, arena),
        .content_type = NEAP_TYPE_JSON,
        .body = body,
        .length = strlen(body),
        .done = on_parent_reply,
        .arg = t,
    };
    preview_batch_send(&preview->batch, &request);
}

const char *preview_parent_check_key(neap_arena *arena, const preview_job *job)
{
    return neap_arena_printf(arena, "%s apply %s", job->policy->name,
                             preview_key_of(arena, job->parent.kind, job->parent.object));
}

cJSON *preview_dry_run(neap_preview *preview)
{
    neap_arena *arena = preview->workspace->arena;
    cJSON *checks = neap_json_object(arena);
    neap_index tried = {0};
    for (size_t i = 0; i < preview->job_count; i++) {
        const preview_job *job = &preview->jobs[i];
        if (job->parent.file)
            try_parent(
                preview, &job->parent,
                neap_json_add(arena, checks, preview_parent_check_key(arena, job), neap_json_object(arena)));
        for (const neap_step *step = job->plan ? job->plan->steps : NULL; step; step = step->next) {
            const char *key = preview_step_key(arena, job, step);
            bool writes = step->verb == NEAP_CREATE || step->verb == NEAP_UPDATE || has_successor(step);
            if (writes && !neap_index_get(&tried, key))
                try_step(preview, job, step, checks);
            else if (step->verb == NEAP_ADOPT && !neap_index_get(&tried, key))
                try_adoption(preview, job, step, checks);
            neap_index_put(&tried, key, preview, arena);
        }
    }
    preview_batch_run(&preview->batch, "Checking with dry runs");
    for (cJSON *check = checks->child, *next; check; check = next) {
        next = check->next;
        if (!check->child)
            neap_json_detach(checks, check);
    }
    return checks;
}
