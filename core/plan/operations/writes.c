/* The writes to Operations: tying one to its parent, its status, and pruning. */
#include "requests.h"

#include <neap/transport.h>

#include <string.h>

enum {
    KEPT = 10,          /* finished Operations, of each operation of a parent */
    MAX_WRITES = 16,    /* in one pass */
    PROGRESS_MS = 2000, /* between writes that change only the message: each starts another pass */
};

neap_step *neap_requests_write(planner *p, neap_requests *all, neap_verb verb, const request *r,
                               const char *reason)
{
    if (verb != NEAP_CREATE && ++all->writes > MAX_WRITES)
        return NULL;
    neap_step *step = *all->tail = NEAP_NEW(p->arena, neap_step, 1);
    *step = (neap_step){
        .verb = verb,
        .component = neap_request_component(p, r),
        .kind = all->source->kind,
        .ns = all->ns,
        .name = r->name,
        .reason = reason,
        .live = r->object,
        .propagation = "Background",
    };
    all->tail = &step->next;
    return step;
}

static void tie(planner *p, neap_requests *all, const request *r)
{
    neap_step *step = neap_requests_write(p, all, NEAP_ANNOTATE, r, "it is for this parent");
    cJSON *metadata = neap_json_object(p->arena);
    neap_operation_tie(metadata, p->parent, p->plan->parent_id, p->arena);
    if (neap_json_first(neap_json_at(r->object, "/metadata/ownerReferences")))
        neap_json_remove(metadata, "ownerReferences");
    if (step)
        step->body = neap_metadata_patch(p->arena, r->object, metadata);
}

static cJSON *status_of(const planner *p, const request *r)
{
    cJSON *status = neap_json_copy(p->arena, neap_json_get(r->entry, "outcome"));
    if (!cJSON_IsObject(status)) {
        status = neap_json_object(p->arena);
        neap_json_set_str(p->arena, status, "phase", r->entry ? NEAP_PHASE_RUNNING : NEAP_PHASE_PENDING);
        neap_json_set_str(p->arena, status, "message", r->message);
    }
    neap_json_set_str(p->arena, status, "startedAt", neap_json_str(r->entry, "/startedAt"));
    return status;
}

static bool is_due(planner *p, const request *r, const cJSON *status)
{
    const cJSON *live = neap_json_get(r->object, "status");
    const char *updated = neap_json_str(live, "/updatedAt");
    int64_t since = 0;
    if (!neap_same(neap_json_str(live, "/phase"), neap_json_str(status, "/phase")))
        return r->entry || (r->message && !neap_json_str(live, "/phase"));
    if (neap_same(neap_json_str(live, "/message"), neap_json_str(status, "/message")))
        return false;
    if (!r->entry)
        return r->message != NULL;
    return !updated || !neap_time_parse(&since, updated) || since > neap_planner_now(p) ||
           neap_planner_now(p) - since >= PROGRESS_MS;
}

static void add_to_patch(neap_arena *arena, cJSON *patch, const char *op, const char *path, cJSON *value)
{
    cJSON *entry = neap_json_push(patch, neap_json_object(arena));
    neap_json_set_str(arena, entry, "op", op);
    neap_json_set_str(arena, entry, "path", path);
    neap_json_set(arena, entry, "value", value);
}

static void write_status(planner *p, neap_requests *all, const request *r, cJSON *status)
{
    const char *phase = neap_json_str(status, "/phase"), *message = neap_json_str(status, "/message");
    neap_step *step = neap_requests_write(
        p, all, NEAP_PATCH, r, message ? neap_arena_printf(p->arena, "%s: %s", phase, message) : phase);
    if (!step)
        return;
    cJSON *patch = neap_json_array(p->arena);
    neap_json_set_str(p->arena, status, "updatedAt", neap_time_format(neap_planner_now(p), 0).text);
    add_to_patch(p->arena, patch, "replace", "/metadata/resourceVersion",
                 neap_json_copy(p->arena, neap_json_at(r->object, "/metadata/resourceVersion")));
    add_to_patch(p->arena, patch, "add", "/status", status);
    step->body = patch;
    step->patch_type = NEAP_TYPE_JSON_PATCH;
    step->subresource = "status";
}

static void list_for_people(planner *p, const request *r, const cJSON *status)
{
    struct neap_record *record = p->plan->record;
    if (!record->operations)
        record->operations = neap_json_array(p->arena);
    cJSON *row = neap_json_push(record->operations, neap_json_object(p->arena));
    neap_json_set_str(p->arena, row, "name", r->name);
    neap_json_set_str(p->arena, row, "operation", r->operation);
    neap_json_set_str(p->arena, row, "phase", neap_json_str(status, "/phase"));
    neap_json_set_str(p->arena, row, "message", neap_json_str(status, "/message"));
    neap_json_set(p->arena, row, "result", neap_json_copy(p->arena, neap_json_get(status, "result")));
}

static const char *end_of(const request *r)
{
    const char *end = neap_json_str(r->object, "/status/finishedAt");
    return end ? end : "";
}

/* Names that the policy lacks count as one. */
static bool is_surplus(const neap_requests *all, const request *r)
{
    size_t later = 0;
    bool younger = false;
    for (const request *other = all->first; other && later < KEPT; other = other->next) {
        int order = strcmp(end_of(other), end_of(r));
        later += other->declared == r->declared && neap_operation_finished(other->object) &&
                 (order > 0 || (order == 0 && younger));
        younger |= other == r;
    }
    return later == KEPT;
}

void neap_requests_report(planner *p, neap_requests *all)
{
    for (const request *r = all->first; r; r = r->next) {
        if (neap_operation_finished(r->object))
            continue;
        cJSON *status = status_of(p, r);
        list_for_people(p, r, status);
        if (!neap_label(r->object, NEAP_LABEL_PARENT))
            tie(p, all, r);
        else if (is_due(p, r, status))
            write_status(p, all, r, status);
    }
    for (const request *r = all->first; r && all->writes < MAX_WRITES; r = r->next)
        if (neap_operation_finished(r->object) && is_surplus(all, r))
            neap_requests_write(p, all, NEAP_PRUNE, r,
                                neap_arena_printf(p->arena, "%d later ones have finished", KEPT));
}
