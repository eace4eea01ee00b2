/*
 * Objects that are made only once: those with `update = "once"`, and Jobs that their TTL deletes.
 *
 * A TTL may remove a Job before any pass has seen it finish. So a Job is created without its TTL, and gets
 * it once the record says how it ended.
 */
#include "planner.h"

#include <string.h>
#include <strings.h>

#define TTL "ttlSecondsAfterFinished"

static const cJSON *desired_ttl(const slot *at)
{
    return neap_kind_is(at->kind, "batch", "Job") ? neap_json_at(at->desired->object, "/spec/" TTL) : NULL;
}

static bool job_is(const slot *at, const char *type)
{
    NEAP_JSON_EACH (condition, neap_json_at(at->live, "/status/conditions"))
        if (neap_json_is(condition, "/type", type) && neap_json_is(condition, "/status", "True"))
            return neap_kind_is(at->kind, "batch", "Job");
    return false;
}

/* A Job that is not `once` is done only for as long as the policy returns the same one. */
static const char *done_as_desired(const planner *p, const slot *at)
{
    return neap_arena_printf(p->arena, LIFE_DONE " %.16s", at->desired->hash.hex);
}

void neap_once_observe(const planner *p, slot *at)
{
    bool complete = job_is(at, "Complete");
    bool as_desired = at->desired->update == UPDATE_MANUAL ||
                      neap_same(neap_annotation(at->live, NEAP_ANNOTATION_APPLIED), at->desired->hash.hex);
    if (at->desired->update == UPDATE_ONCE)
        at->once = complete ? LIFE_DONE : LIFE_CREATED;
    else if (complete && as_desired && desired_ttl(at))
        at->once = done_as_desired(p, at);
}

/* The annotation lists "Kind/name", separated by commas. */
static bool may_create_again(const planner *p, const slot *at)
{
    const char *allowed = neap_annotation(p->pass->parent, NEAP_ANNOTATION_CREATE_AGAIN);
    const char *wanted = neap_arena_printf(p->arena, "%s/%s", at->kind->name, at->name);
    while (allowed && *(allowed += strspn(allowed, ", "))) {
        size_t length = strcspn(allowed, ", ");
        if (length == strlen(wanted) && strncasecmp(allowed, wanted, length) == 0)
            return true;
        allowed += length;
    }
    return false;
}

void neap_once_recall(planner *p, slot *at)
{
    const char *life = neap_json_str(neap_members_find(&p->once, at->key), "");
    if (!life || may_create_again(p, at))
        return;
    if (at->desired->update == UPDATE_ONCE || (desired_ttl(at) && neap_same(life, done_as_desired(p, at))))
        at->once = life;
}

bool neap_once_done(const slot *at)
{
    return neap_has_prefix(at->once, LIFE_DONE);
}

bool neap_once_lacks_ttl(const slot *at)
{
    return desired_ttl(at) && !neap_json_at(at->live, "/spec/" TTL);
}

cJSON *neap_once_withhold_ttl(const slot *at)
{
    if (!neap_once_lacks_ttl(at) || job_is(at, "Complete") || job_is(at, "Failed"))
        return NULL;
    return neap_json_remove(neap_json_get(at->desired->object, "spec"), TTL);
}

void neap_once_put_ttl(const planner *p, cJSON *object, const cJSON *ttl)
{
    neap_json_set(p->arena, neap_json_ensure(p->arena, object, "/spec"), TTL, neap_json_copy(p->arena, ttl));
}
