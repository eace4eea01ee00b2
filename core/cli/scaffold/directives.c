/* The `neap` table of each object. Adoption removes the fields that it lacks, so others' are ignored. */
#include "release.h"

#include <neap/text.h>

#include <string.h>

static void set(const release_object *item, const char *key, const char *value, neap_arena *arena)
{
    neap_json_set_str(arena, neap_json_ensure(arena, item->object, "/neap"), key, value);
}

static void add_pointer(const release_object *item, const char *key, const char *pointer, neap_arena *arena)
{
    cJSON *directives = neap_json_ensure(arena, item->object, "/neap"),
          *list = neap_json_get(directives, key);
    if (!cJSON_IsArray(list))
        list = neap_json_set(arena, directives, key, neap_json_array(arena));
    neap_json_push(list, neap_json_string(arena, pointer));
}

static bool is_autoscaled(const cli_release *release, const release_object *item)
{
    RELEASE_EACH (other, release) {
        const cJSON *target = neap_json_at(other->object, "/spec/scaleTargetRef");
        const char *kind = neap_json_str(target, "/kind"); /* KEDA's default is a Deployment */
        bool near = !other->ns || !item->ns || neap_same(other->ns, item->ns);
        if (near && neap_json_is(target, "/name", item->name) &&
            neap_same(kind ? kind : "Deployment", item->kind->name))
            return true;
    }
    return false;
}

/* A Job or an injector fills in an empty CA bundle. `client` leads to what would hold it. */
static void leave_ca(const release_object *item, const char *client, neap_arena *arena)
{
    const cJSON *config = neap_json_at(item->object, client);
    const char *bundle = neap_json_str(config, "/caBundle");
    bool empty = neap_same(bundle, "") || neap_same(bundle, "Cg=="); /* a newline is the usual placeholder */
    if (empty && (neap_json_get(config, "service") || neap_json_get(config, "url")))
        add_pointer(item, "ignore", neap_arena_printf(arena, "%s/caBundle", client), arena);
}

static void leave_to_others(const cli_release *release, const release_object *item)
{
    neap_arena *arena = release->arena;
    const cJSON *object = item->object;
    if (is_autoscaled(release, item))
        add_pointer(item, "ignore", "/spec/replicas", arena);
    if ((neap_kind_is(item->kind, "", "Secret") || neap_kind_is(item->kind, "", "ConfigMap")) &&
        !cli_release_has_data(item))
        add_pointer(item, "ignore", "/data", arena);
    for (size_t i = 0; item->kind->builtin && i < neap_json_count(neap_json_get(object, "webhooks")); i++)
        leave_ca(item, neap_arena_printf(arena, "/webhooks/%zu/clientConfig", i), arena);
    if (neap_kind_is(item->kind, "apiregistration.k8s.io", "APIService"))
        leave_ca(item, "/spec", arena);
    if (item->stage == STAGE_CRDS)
        leave_ca(item, "/spec/conversion/webhook/clientConfig", arena);
}

/* Deleting a CRD deletes every object of its kind. */
static bool is_kept(const release_object *item)
{
    const char *options = cli_release_annotation(item, "argocd.argoproj.io/sync-options");
    return item->stage == STAGE_CRDS || neap_kind_is(item->kind, "", "PersistentVolume") ||
           neap_same(cli_release_annotation(item, "helm.sh/resource-policy"), "keep") ||
           neap_same(cli_release_annotation(item, "kustomize.toolkit.fluxcd.io/prune"), "disabled") ||
           (options && (strstr(options, "Prune=false") || strstr(options, "Delete=false")));
}

/*
 * Helm never updates what only an install makes. A Job or a Pod cannot be updated, and as "manual" its
 * defaulted fields do not become the policy's on adoption, where they would count as a change. A chart
 * draws new passwords whenever it is rendered, and those must not replace the ones in use.
 */
static void choose_update(const release_object *item, neap_arena *arena)
{
    bool is_job = neap_kind_is(item->kind, "batch", "Job"), is_pod = neap_kind_is(item->kind, "", "Pod");
    bool is_secret = item->stage == STAGE_SECRETS && cli_release_has_data(item);
    if (item->install_only || is_job || is_pod || is_secret)
        set(item, "update", item->install_only && is_job ? "once" : "manual", arena);
    if (!item->install_only && (is_job || is_pod))
        add_pointer(item, "recreate", is_job ? "/spec/template" : "/spec/containers", arena);
}

void cli_release_direct(cli_release *release)
{
    RELEASE_EACH (item, release) {
        choose_update(item, release->arena);
        leave_to_others(release, item);
        if (is_kept(item))
            set(item, "prune", "keep", release->arena);
    }
}
