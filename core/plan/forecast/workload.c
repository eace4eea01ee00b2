/* Writes after which Kubernetes itself restarts Pods. */
#include "state.h"

#include <neap/transport.h>

#include <string.h>

bool neap_is_workload(const neap_kind *kind)
{
    return neap_kind_is(kind, "apps", "Deployment") || neap_kind_is(kind, "apps", "StatefulSet") ||
           neap_kind_is(kind, "apps", "DaemonSet");
}

typedef struct counts {
    int64_t all, updated, available;
} counts;

static counts counts_of(const neap_step *step)
{
    const cJSON *status = neap_json_get(step->live, "status");
    if (neap_same(step->kind->name, "DaemonSet"))
        return (counts){neap_json_int(status, "/currentNumberScheduled", 0),
                        neap_json_int(status, "/updatedNumberScheduled", 0),
                        neap_json_int(status, "/numberAvailable", 0)};
    return (counts){neap_json_int(status, "/replicas", neap_json_int(step->live, "/spec/replicas", 1)),
                    neap_json_int(status, "/updatedReplicas", 0),
                    neap_json_int(status, "/availableReplicas", 0)};
}

/* Those that the same step scales away do not come back. */
static int64_t pods_of(const neap_step *step)
{
    int64_t pods = neap_json_int(step->live, "/spec/replicas", counts_of(step).all);
    int64_t wanted = neap_json_int(step->body, "/spec/replicas", pods);
    return wanted < pods ? wanted : pods;
}

/* How many Pods its own controller leaves as they are. */
static int64_t spared(const cJSON *workload)
{
    if (neap_json_is(workload, "/spec/updateStrategy/type", "OnDelete"))
        return INT64_MAX;
    return neap_json_int(workload, "/spec/updateStrategy/rollingUpdate/partition", 0);
}

static const char *short_digest(const cJSON *value, neap_arena *arena)
{
    return neap_arena_strndup(arena, neap_digest_json(value ? value : neap_json_null(arena)).hex, 12);
}

static bool names(const cJSON *node, const char *name)
{
    NEAP_JSON_EACH (member, node)
        if (names(member, name))
            return true;
    return neap_json_is(node, "", name);
}

/* A new annotation on the template is how a policy ties a restart to the files that the Pods mount. */
static bool is_tied(const neap_step *step)
{
    static const char annotations[] = "/spec/template/metadata/annotations";
    NEAP_JSON_EACH (entry, neap_json_at(step->body, annotations))
        if (!neap_json_equal(entry, neap_json_get(neap_json_at(step->live, annotations), entry->string)))
            return true;
    return false;
}

static bool holds_files(const neap_kind *kind)
{
    return neap_kind_is(kind, "", "ConfigMap") || neap_kind_is(kind, "", "Secret");
}

static bool is_its_file(const neap_step *step, const neap_step *file)
{
    return file->verb == NEAP_UPDATE && neap_same(file->ns, step->ns) && holds_files(file->kind) &&
           is_tied(step) && names(neap_json_at(step->body, "/spec/template/spec"), file->name);
}

/* A Secret passes for a ConfigMap whose values are lists, which no reason shows. */
static cJSON *as_files(const slot *at, const cJSON *object, neap_arena *arena)
{
    if (!neap_same(at->kind->name, "Secret"))
        return neap_json_copy(arena, object);
    cJSON *files = neap_json_object(arena), *data = neap_json_ensure(arena, files, "/data");
    neap_json_set_str(arena, files, "kind", "ConfigMap");
    neap_json_set_str(arena, neap_json_ensure(arena, files, "/metadata"), "name",
                      neap_arena_printf(arena, "Secret/%s", at->name));
    NEAP_JSON_EACH (entry, neap_json_get(object, "data")) {
        cJSON *hidden = neap_json_array(arena);
        neap_json_push(hidden, neap_json_string(arena, short_digest(entry, arena)));
        neap_json_set(arena, data, neap_arena_printf(arena, "the secret %s", entry->string), hidden);
    }
    return files;
}

/* The files that matter are those that change under a tied template, and those that it gains or loses by
 * name. */
static const char *explain(neap_forecaster *f, const neap_step *step, cJSON *old_pod, cJSON *new_pod)
{
    neap_arena *arena = f->p->arena;
    cJSON *before = neap_json_object(arena), *after = neap_json_object(arena);
    cJSON *old_files = neap_json_set(arena, before, "objects", neap_json_array(arena));
    cJSON *new_files = neap_json_set(arena, after, "objects", neap_json_array(arena));
    for (const slot *at = f->p->slots; at; at = at->hh.next) {
        if (!holds_files(at->kind) || !neap_same(at->ns, step->ns))
            continue;
        bool had = at->live && names(neap_json_get(old_pod, "spec"), at->name);
        bool has = at->desired && names(neap_json_get(new_pod, "spec"), at->name);
        if (had && has && !(is_tied(step) && at->desired->update == UPDATE_APPLY))
            continue;
        if (had)
            neap_json_push(old_files, as_files(at, at->live, arena));
        if (has)
            neap_json_push(new_files, as_files(at, at->desired->object, arena));
    }
    neap_json_set(arena, before, "pod", old_pod);
    neap_json_set(arena, after, "pod", new_pod);
    return neap_explain(f, before, after, false);
}

/* The files that explain a hash may be updated while the workload waits, so the first explanation stays. */
static const char *published_reason(const neap_forecaster *f, const disruption *d)
{
    NEAP_JSON_EACH (step, neap_json_get(neap_forecast_earlier(f, "forecast"), "steps"))
        if (neap_json_is(step, "/kind", d->kind) && neap_json_is(step, "/name", d->name) &&
            neap_same(neap_json_str(step, "/namespace"), d->ns) && neap_forecast_covers(f, d))
            return neap_json_str(step, "/reason");
    return NULL;
}

static bool same_images(const neap_step *step)
{
    NEAP_JSON_EACH (container, neap_json_at(step->body, "/spec/containers"))
        NEAP_JSON_EACH (running, neap_json_at(step->live, "/spec/containers"))
            if (neap_json_is(running, "/name", neap_json_str(container, "/name")) &&
                !neap_json_is(running, "/image", neap_json_str(container, "/image")))
                return false;
    return true;
}

/* A rollout that was held back by a partition, `OnDelete` or a pause goes on. */
static bool releases_pods(const neap_step *step)
{
    bool resumes = neap_json_true(step->live, "/spec/paused") && !neap_json_true(step->body, "/spec/paused");
    return (resumes || spared(step->body) < spared(step->live)) &&
           counts_of(step).updated < counts_of(step).all;
}

/* A file without a status says nothing of the Pods. */
static void judge_pods(disruption *d, const neap_step *step)
{
    counts pods = counts_of(step);
    bool known = neap_json_at(step->live, "/status/observedGeneration");
    d->pods = pods_of(step) - spared(step->body);
    d->begun = known && pods.available == 0;
    d->broken = known && pods.updated <= pods.all - pods.available;
}

bool neap_workload_restart(disruption *d, neap_forecaster *f, neap_step *step)
{
    neap_arena *arena = f->p->arena;
    bool bare = neap_kind_is(step->kind, "", "Pod");
    if (step->verb != NEAP_UPDATE || step->repair ||
        (bare ? same_images(step) : !neap_is_workload(step->kind) || pods_of(step) <= spared(step->body)))
        return false;
    cJSON *before = NULL, *after = NULL;
    neap_step_sides(&before, &after, step, arena);
    if (!bare) {
        before = neap_json_remove_at(before, "/spec/template");
        after = neap_json_remove_at(after, "/spec/template");
        judge_pods(d, step);
    }
    bool same = neap_json_equal(before, after);
    if (same && !releases_pods(step))
        return false;
    const char *place = neap_arena_printf(arena, "%s/%s", step->kind->name, step->name);
    d->verb = "restart";
    d->from = neap_arena_printf(arena, "%s %s", place, short_digest(before, arena));
    d->target = neap_arena_printf(arena, "%s %s", place, short_digest(after, arena));
    if (same || spared(step->body))
        d->target = neap_arena_printf(arena, "%s from %lld", d->target, (long long)spared(step->body));
    const char *reason = same ? "its rollout was held back, and goes on" : published_reason(f, d);
    reason = reason ? reason : explain(f, step, before, after);
    d->reason = step->reason = reason ? reason : step->reason;
    step->restarts = true;
    return true;
}

/* Its new selector may match only the Pods that are to come. */
static bool is_its_service(const neap_step *step, const neap_step *service)
{
    if (service->verb != NEAP_UPDATE || !neap_kind_is(service->kind, "", "Service"))
        return false;
    const cJSON *old = neap_json_at(step->live, "/spec/template/metadata/labels");
    const cJSON *new = neap_json_at(step->body, "/spec/template/metadata/labels");
    NEAP_JSON_EACH (label, neap_json_at(service->body, "/spec/selector"))
        if (neap_json_equal(label, neap_json_get(new, label->string)) &&
            !neap_json_equal(label, neap_json_get(old, label->string)))
            return true;
    return false;
}

static void scale(planner *p, const neap_step *step)
{
    int64_t now = neap_json_int(step->live, "/spec/replicas", 1);
    int64_t wanted = neap_json_int(step->body, "/spec/replicas", now);
    if (wanted == now)
        return;
    neap_step *patch = neap_planner_step(
        p, NEAP_PATCH, neap_slot_find(p, step->kind, step->ns, step->name), step->component,
        neap_arena_printf(p->arena, "replicas %lld -> %lld", (long long)now, (long long)wanted));
    cJSON *body = neap_metadata_patch(p->arena, step->live, neap_json_object(p->arena));
    neap_json_set_int(p->arena, neap_json_ensure(p->arena, body, "/spec"), "replicas", wanted);
    patch->body = body;
    patch->patch_type = NEAP_TYPE_MERGE_PATCH;
}

void neap_workload_defer(neap_forecaster *f, const neap_step *step)
{
    for (neap_step *other = f->p->plan->steps; other; other = other->next)
        if (!other->held && !other->repair && neap_same(other->component, step->component) &&
            (is_its_file(step, other) || is_its_service(step, other)))
            other->held = step->held;
    scale(f->p, step);
}
