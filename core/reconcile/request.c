#include "request.h"

#include "base/mask.h"
#include "kube/api/refusal.h"

#include <neap/text.h>

#include <string.h>

static cJSON *delete_options(const neap_step *step, neap_arena *arena)
{
    cJSON *options = neap_json_object(arena);
    neap_json_set_str(arena, options, "apiVersion", "v1");
    neap_json_set_str(arena, options, "kind", "DeleteOptions");
    neap_json_set_str(arena, options, "propagationPolicy", step->propagation);
    cJSON *preconditions = neap_json_ensure(arena, options, "/preconditions");
    neap_json_set_str(arena, preconditions, "uid", neap_json_str(step->live, "/metadata/uid"));
    neap_json_set_str(arena, preconditions, "resourceVersion",
                      neap_json_str(step->live, "/metadata/resourceVersion"));
    return options;
}

static cJSON *eviction(const neap_step *step, neap_arena *arena)
{
    cJSON *body = neap_json_object(arena);
    neap_json_set_str(arena, body, "apiVersion", "policy/v1");
    neap_json_set_str(arena, body, "kind", "Eviction");
    cJSON *metadata = neap_json_ensure(arena, body, "/metadata");
    neap_json_set_str(arena, metadata, "name", step->name);
    neap_json_set_str(arena, metadata, "namespace", step->ns);
    neap_json_set(arena, body, "deleteOptions", delete_options(step, arena));
    return body;
}

static bool removes(const neap_step *step)
{
    return step->verb == NEAP_RECREATE || step->verb == NEAP_PRUNE || step->verb == NEAP_DELETE ||
           step->verb == NEAP_EVICT;
}

neap_request neap_step_request(const char *policy, const neap_step *step, bool dry_run, neap_arena *arena)
{
    neap_request request = {.method = "PATCH", .content_type = NEAP_TYPE_JSON};
    const cJSON *body = step->body;
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, step->kind, step->ns, removes(step) && dry_run ? NULL : step->name);

    if (removes(step) && dry_run) {
        /* Validation comes before storage, so "already exists" means that the successor is valid. */
        request.method = "POST";
        neap_buf_puts(&path, "?dryRun=All&fieldValidation=Strict");
    } else if (step->verb == NEAP_EVICT) {
        request.method = "POST";
        neap_buf_puts(&path, "/eviction");
        body = eviction(step, arena);
    } else if (removes(step)) {
        request.method = "DELETE";
        body = delete_options(step, arena);
    } else if (step->verb == NEAP_CREATE || step->verb == NEAP_UPDATE) {
        request.content_type = NEAP_TYPE_APPLY;
        /* An apply refuses unknown fields anyway: validation would only read it again for duplicate keys. */
        neap_buf_printf(&path, "?fieldManager=neap%%2F%s&force=true&fieldValidation=Ignore%s", policy,
                        dry_run ? "&dryRun=All" : "");
    } else {
        request.content_type = step->patch_type ? step->patch_type : NEAP_TYPE_MERGE_PATCH;
        if (step->subresource) {
            neap_buf_putc(&path, '/');
            neap_buf_url(&path, step->subresource);
        }
        /* An action's fields are not the object's desired state, and must not be mistaken for it. */
        neap_buf_printf(&path, "?fieldManager=neap%s%s", step->key ? "-action%2F" : "%2F", policy);
    }
    request.path = neap_buf_finish(&path, arena);
    request.body = neap_json_text(arena, body, NEAP_JSON_COMPACT);
    return request;
}

/* Webhooks and policies may quote what they refuse. */
static void mask_values(neap_error *err, const cJSON *secret)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_masker masker = {&scratch, NEAP_MASK_STARS};
    neap_mask_learn_values(&masker, secret);
    neap_fail(err, err->code, "%s", neap_mask_text(&masker, err->message));
    neap_arena_release(&scratch);
}

int neap_step_check(const neap_step *step, const neap_reply *reply, neap_error *err)
{
    if (neap_refusal_of(reply) == NEAP_REFUSAL_NONE)
        return NEAP_OK;
    neap_buf what = NEAP_BUF_INIT;
    neap_buf_printf(&what, "%s %s%s%s", step->kind->name, step->ns, *step->ns ? "/" : "", step->name);
    int rc = neap_reply_check(reply, neap_verb_name(step->verb), what.data, err);
    neap_buf_free(&what);
    if (neap_kind_is(step->kind, "", "Secret"))
        mask_values(err, step->body);
    return rc;
}
