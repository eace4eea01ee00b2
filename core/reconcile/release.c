/*
 * A parent that leaves its policy's selection has not been deleted, so its children stay. Only the finalizer
 * comes off, since nobody would remove it later.
 */
#include "job.h"

#include <string.h>

static void released(job *j, const neap_reply *reply, const void *about)
{
    (void)about;
    if (reply->status != 404 && neap_execute_parent_written(j, reply))
        neap_log(NEAP_LOG_INFO, "no longer selected; its children stay", "policy", j->parent->service->name,
                 "parent", neap_parent_describe(j->parent, &j->arena), NULL);
    neap_job_end(j);
}

static bool selects(const char *text, const cJSON *object, neap_arena *arena)
{
    const neap_selector *selector = NULL;
    neap_selector_parse(&selector, text, arena, NULL);
    return neap_selector_matches(selector, neap_json_at(object, "/metadata/labels"));
}

static void found(job *j, const neap_reply *reply, const void *about)
{
    (void)about;
    const service *s = j->parent->service;
    neap_arena *arena = &j->plan_arena;
    neap_error err = NEAP_ERROR_INIT;
    neap_parent_write write;
    const cJSON *object = reply->status == 200 ? neap_job_parse(reply, arena) : NULL;
    if (!neap_job_absent(reply) && neap_reply_check(reply, "get", s->source.kind->plural, &err) < 0) {
        neap_job_refused(j, reply, &err);
    } else if (object && !selects(s->own_selector, object, arena) &&
               selects(j->controller->options.selector, object, arena) &&
               neap_write_release(&write, s->revisions->policy, object, arena)) {
        neap_job_write_parent(j, &write, released);
        return;
    }
    neap_job_end(j);
}

void neap_release(job *j)
{
    const parent *p = j->parent;
    j->releasing = true;
    j->parent->complaint = 0;
    if (p->service->own_selector && !j->controller->options.dry_run)
        neap_job_get(j, p->service->source.kind, p->ns, p->name, found, NULL);
    else
        neap_job_end(j);
}

/* A child's identity starts "policy:group/Kind/namespace/name:". */
static void follow(service *s, const neap_object *child)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const neap_kind *kind = s->source.kind;
    const char *identity =
        neap_json_str(neap_object_parse(child, &arena), "/metadata/annotations/neap.dev~1identity");
    const char *prefix = neap_arena_printf(&arena, "%s:%s/%s/", s->name, kind->group, kind->name);
    const char *slash =
        identity && neap_has_prefix(identity, prefix) ? strchr(identity + strlen(prefix), '/') : NULL;
    if (slash) {
        const char *ns = neap_arena_strndup(&arena, identity + strlen(prefix),
                                            (size_t)(slash - identity) - strlen(prefix));
        const char *name = neap_arena_strndup(&arena, slash + 1, strcspn(slash + 1, ":"));
        if (*name && (!s->source.ns || neap_same(ns, s->source.ns)))
            neap_parent_wake(neap_parent_ensure(s, ns, name), NEAP_BULK);
    }
    neap_arena_release(&arena);
}

void neap_release_find_strays(const revision *r)
{
    service *s = r->service;
    if (!s->synced || !s->own_selector)
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    const neap_selector *ours = NULL;
    neap_selector_parse(&ours, neap_arena_printf(&arena, NEAP_LABEL_POLICY "=%s", s->name), &arena, NULL);
    for (size_t i = 0; i < r->policy->owns_count; i++) {
        neap_objects children = neap_store_select(r->view.sources[i].store, NULL, ours, &arena);
        for (size_t k = 0; k < children.count; k++)
            if (!neap_parent_find(s, neap_object_parent(children.items[k])))
                follow(s, children.items[k]);
    }
    neap_arena_release(&arena);
}
