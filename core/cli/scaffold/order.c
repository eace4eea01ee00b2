/* Which objects wait for which. Two that might each need the other share a component. */
#include "release.h"

#include "base/index.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_HOOK_NAME = 48
};

const char *cli_release_pod_spec(const release_object *item)
{
    static const struct {
        const char *group, *kind, *pointer;
    } workloads[] = {
        {"", "Pod", "/spec"},
        {"", "ReplicationController", "/spec/template/spec"},
        {"apps", "Deployment", "/spec/template/spec"},
        {"apps", "StatefulSet", "/spec/template/spec"},
        {"apps", "DaemonSet", "/spec/template/spec"},
        {"apps", "ReplicaSet", "/spec/template/spec"},
        {"batch", "Job", "/spec/template/spec"},
        {"batch", "CronJob", "/spec/jobTemplate/spec/template/spec"},
    };
    for (size_t i = 0; i < NEAP_COUNT(workloads); i++)
        if (neap_kind_is(item->kind, workloads[i].group, workloads[i].kind))
            return workloads[i].pointer;
    return NULL;
}

/* Whether the hook's list of events has one of `events`, which stand between commas too. */
static bool runs_on(const release_object *item, const char *events, neap_arena *arena)
{
    for (const char *at = item->hook; at && *(at += strspn(at, ", ")); at += strcspn(at, ", "))
        if (strstr(events, neap_arena_printf(arena, ",%.*s,", (int)strcspn(at, ", "), at)))
            return true;
    return false;
}

/* It serves or watches the workloads, so it is not ready before they are, and they may need it to start. */
static bool goes_with_workloads(const release_object *item)
{
    const char *group = item->kind->group;
    return item->guessed || cli_release_pod_spec(item) || neap_same(group, "autoscaling") ||
           neap_same(group, "admissionregistration.k8s.io") || neap_same(group, "apiregistration.k8s.io") ||
           neap_kind_is(item->kind, "networking.k8s.io", "Ingress") ||
           (neap_kind_is(item->kind, "", "Service") &&
            neap_json_is(item->object, "/spec/type", "LoadBalancer"));
}

static release_stage stage_by_kind(const release_object *item)
{
    if (neap_kind_is(item->kind, "", "Namespace"))
        return STAGE_NAMESPACES;
    if (neap_kind_is(item->kind, "apiextensions.k8s.io", "CustomResourceDefinition"))
        return STAGE_CRDS;
    if (neap_kind_is(item->kind, "", "Secret"))
        return STAGE_SECRETS;
    if (goes_with_workloads(item))
        return STAGE_WORKLOADS;
    return item->kind->builtin ? STAGE_CONFIG : STAGE_RESOURCES;
}

/* A hook that only an upgrade runs first may need the workloads, which a new parent does not have yet. */
static release_stage stage_of(const release_object *item, neap_arena *arena)
{
    bool first = runs_on(item, ",pre-install,crd-install,PreSync,", arena);
    bool last = runs_on(item, ",post-install,pre-upgrade,post-upgrade,PostSync,", arena);
    bool runs = neap_kind_is(item->kind, "batch", "Job") || neap_kind_is(item->kind, "", "Pod");
    if (item->hook && !first && !last && !runs_on(item, ",Sync,", arena))
        return STAGE_UNUSED;
    if (runs && (first || last))
        return first ? STAGE_PRE_HOOK : STAGE_POST_HOOK;
    return stage_by_kind(item);
}

static bool is_hook(const release_object *item)
{
    return item->stage == STAGE_PRE_HOOK || item->stage == STAGE_POST_HOOK;
}

/* Hooks run by their weights. Among workloads, a webhook comes after its own server. */
static long rank_of(const release_object *item)
{
    const char *weight = cli_release_annotation(item, "helm.sh/hook-weight");
    weight = weight ? weight : cli_release_annotation(item, "argocd.argoproj.io/sync-wave");
    if (is_hook(item))
        return weight ? strtol(weight, NULL, 10) : 0;
    if (item->stage == STAGE_WORKLOADS)
        return cli_release_pod_spec(item) ? 0 : neap_kind_is(item->kind, "", "Service") ? -1 : 1;
    return item->stage == STAGE_CONFIG && strstr(item->kind->name, "RoleBinding");
}

static int compare(const void *left, const void *right)
{
    const release_object *a = left, *b = right;
    if (a->stage != b->stage)
        return a->stage < b->stage ? -1 : 1;
    if (rank_of(a) != rank_of(b))
        return rank_of(a) < rank_of(b) ? -1 : 1;
    if (is_hook(a) && !neap_same(a->name, b->name))
        return strcmp(a->name, b->name);
    return (a->position > b->position) - (a->position < b->position);
}

static const char *component_of(const release_object *item, neap_index *taken, neap_arena *arena)
{
    static const char *const names[] = {
        [STAGE_NAMESPACES] = "namespaces", [STAGE_CRDS] = "crds",      [STAGE_CONFIG] = "config",
        [STAGE_SECRETS] = "secrets",       [STAGE_PRE_HOOK] = "pre",   [STAGE_WORKLOADS] = "workloads",
        [STAGE_RESOURCES] = "resources",   [STAGE_POST_HOOK] = "post", [STAGE_UNUSED] = "unused",
    };
    if (!is_hook(item))
        return names[item->stage];
    const char *stem = neap_arena_printf(arena, "%s-%.*s", names[item->stage], LONGEST_HOOK_NAME, item->name);
    const char *name = stem;
    for (int number = 2; neap_index_get(taken, name); number++)
        name = neap_arena_printf(arena, "%s-%d", stem, number);
    neap_index_put(taken, name, taken, arena);
    return name;
}

void cli_release_order(cli_release *release)
{
    neap_index taken = {0};
    for (release_object *item = release->objects; item < release->objects + release->count; item++) {
        item->stage = stage_of(item, release->arena);
        item->install_only = runs_on(item, ",pre-install,post-install,", release->arena) &&
                             !runs_on(item, ",pre-upgrade,post-upgrade,", release->arena);
        release->used += item->stage != STAGE_UNUSED;
    }
    qsort(release->objects, release->count, sizeof *release->objects, compare);
    for (release_object *item = release->objects; item < release->objects + release->count; item++)
        item->component = component_of(item, &taken, release->arena);
}
