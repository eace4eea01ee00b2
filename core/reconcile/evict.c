/*
 * Evicting or deleting a Pod that others keep writing to, as Patroni does in every round.
 *
 * A removal names the Pod's resourceVersion, so any write makes it fail. An eviction fails only after it has
 * been charged to the disruption budget, which then refuses another for two minutes. So if the change was one
 * that cannot matter, the removal is completed at once, by a deletion that names the new version.
 */
#include "job.h"

#include <neap/format.h>

#include <string.h>

enum {
    MAX_ATTEMPTS = 4
};

typedef struct removal {
    neap_step step; /* `live` is the Pod at the version that was last sent */
    reply_fn *replied;
    neap_reply conflict;
    unsigned attempts;
} removal;

/* Its identity, labels, readiness and neap's own marks, which hold its protection and the fence. */
static cJSON *essence(const cJSON *pod, neap_arena *arena)
{
    static const char *const pointers[] = {"/metadata/uid", "/metadata/deletionTimestamp", "/metadata/labels",
                                           "/metadata/ownerReferences"};
    cJSON *out = neap_json_object(arena);
    for (size_t i = 0; i < NEAP_COUNT(pointers); i++)
        neap_json_set(arena, out, pointers[i], neap_json_copy(arena, neap_json_at(pod, pointers[i])));
    NEAP_JSON_EACH (annotation, neap_json_at(pod, "/metadata/annotations"))
        if (neap_has_prefix(annotation->string, NEAP_KEY_PREFIX))
            neap_json_set(arena, out, annotation->string, neap_json_copy(arena, annotation));
    NEAP_JSON_EACH (condition, neap_json_at(pod, "/status/conditions"))
        if (neap_json_is(condition, "/type", "Ready"))
            neap_json_set(arena, out, "ready", neap_json_copy(arena, condition));
    return out;
}

static void answered(job *j, const neap_reply *reply, const void *about);

static void send_as(job *j, const removal *attempt, neap_verb verb)
{
    neap_step step = attempt->step;
    step.verb = verb;
    neap_request request = neap_step_request(j, &step, false, &j->plan_arena);
    neap_job_send(j, &request, answered, attempt);
}

static void reread(job *j, const neap_reply *reply, const void *about)
{
    const removal *last = about;
    neap_arena *arena = &j->plan_arena;
    const cJSON *pod = reply->status == 200 ? neap_job_parse(reply, arena) : NULL;
    if (!pod || !neap_json_equal(essence(pod, arena), essence(last->step.live, arena))) {
        last->replied(j, &last->conflict, &last->step);
        return;
    }
    removal *next = NEAP_NEW(arena, removal, 1);
    *next = *last;
    next->step.live = pod;
    next->attempts++;
    send_as(j, next, NEAP_DELETE);
}

static void answered(job *j, const neap_reply *reply, const void *about)
{
    const removal *attempt = about;
    /* A budget that is being written to also answers 409, and then has granted nothing. */
    bool outrun = reply->status == 409 && strstr(reply->body, "in the precondition");
    if (!outrun || attempt->attempts == MAX_ATTEMPTS) {
        attempt->replied(j, reply, &attempt->step);
        return;
    }
    removal *failed = NEAP_NEW(&j->plan_arena, removal, 1);
    *failed = *attempt;
    failed->conflict = *reply;
    failed->conflict.body = neap_arena_strdup(&j->plan_arena, reply->body);
    neap_job_get(j, attempt->step.kind, attempt->step.ns, attempt->step.name, reread, failed);
}

void neap_remove_pod(job *j, const neap_step *step, reply_fn *replied)
{
    removal *first = NEAP_NEW(&j->plan_arena, removal, 1);
    *first = (removal){.step = *step, .replied = replied, .attempts = 1};
    send_as(j, first, step->verb);
}
