#include "evict.h"

#include "kube/api/refusal.h"
#include "request.h"

#include <neap/format.h>
#include <neap/text.h>

enum {
    MAX_ATTEMPTS = 4
};

typedef struct removal {
    neap_step step; /* `live` is the Pod at the version that was last sent */
    neap_replied_fn *replied;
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

static void answered(neap_work *w, const neap_reply *reply, const void *about);

static void send_as(neap_work *w, const removal *attempt, neap_verb verb)
{
    neap_step step = attempt->step;
    step.verb = verb;
    neap_request request = neap_step_request(w->of.policy, &step, false, &w->plan_arena);
    neap_calls_send(&w->calls, request, answered, attempt);
}

static void reread(neap_work *w, const neap_reply *reply, const void *about)
{
    const removal *last = about;
    neap_arena *arena = &w->plan_arena;
    const cJSON *pod = neap_refusal_of(reply) == NEAP_REFUSAL_NONE ? neap_reply_parse(reply, arena) : NULL;
    if (!pod || !neap_json_equal(essence(pod, arena), essence(last->step.live, arena))) {
        last->replied(w, &last->conflict, &last->step);
        return;
    }
    removal *next = NEAP_NEW(arena, removal, 1);
    *next = *last;
    next->step.live = pod;
    next->attempts++;
    send_as(w, next, NEAP_DELETE);
}

static void answered(neap_work *w, const neap_reply *reply, const void *about)
{
    const removal *attempt = about;
    if (!neap_reply_says_outrun(reply) || attempt->attempts == MAX_ATTEMPTS) {
        attempt->replied(w, reply, &attempt->step);
        return;
    }
    removal *failed = NEAP_NEW(&w->plan_arena, removal, 1);
    *failed = *attempt;
    failed->conflict = *reply;
    failed->conflict.body = neap_arena_strdup(&w->plan_arena, reply->body);
    neap_calls_get(&w->calls, attempt->step.kind, attempt->step.ns, attempt->step.name, reread, failed);
}

void neap_remove_pod(neap_work *w, const neap_step *step, neap_replied_fn *replied)
{
    removal *first = NEAP_NEW(&w->plan_arena, removal, 1);
    *first = (removal){.step = *step, .replied = replied, .attempts = 1};
    send_as(w, first, step->verb);
}
