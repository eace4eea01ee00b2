#include "workloads.h"

#include "workload.h"

#include <neap/text.h>

static void adopt(const sim_workload *workload, sim_entry *pod)
{
    neap_arena *arena = &workload->server->scratch;
    const neap_selector *selector = NULL;
    if (neap_selector_from_json(&selector, neap_json_get(workload->spec, "selector"), arena, NULL) < 0 ||
        !selector || !neap_selector_matches(selector, pod->labels))
        return;
    cJSON *object = sim_edit(workload->server, pod);
    neap_json_set(arena, neap_json_get(object, "metadata"), "ownerReferences", sim_workload_owner(workload));
    sim_store(workload->server, pod->kind, pod, object);
}

static void gather(sim_workload *workload)
{
    sim_entry **kept = workload->pods =
        sim_list(workload->server, sim_kind(workload->server, "v1/Pod"), workload->entry->ns);
    SIM_EACH (pod, workload->pods) {
        if (!*pod->owner && !pod->deleting)
            adopt(workload, pod);
        if (strcmp(pod->owner, workload->entry->uid) != 0)
            continue;
        if (pod->pod.ended && !sim_is(workload->entry, "batch/v1/Job"))
            sim_workload_delete(workload, pod);
        if (pod->gone)
            continue;
        *kept++ = pod;
        bool live = !pod->deleting && !pod->pod.ended, current = sim_workload_is_current(workload, pod);
        workload->terminating += pod->deleting;
        workload->live += live;
        workload->ready += live && pod->pod.ready;
        workload->updated += live && current;
        workload->updated_ready += live && current && pod->pod.ready;
    }
    *kept = NULL;
}

/* A workload that came with a status keeps the revision that it names, until its template changes. */
static const char *revision_of(sim_server *server, sim_entry *entry)
{
    neap_arena *arena = &server->scratch;
    uint32_t hash =
        sim_hash(neap_json_text(arena, neap_json_at(entry->json, "/spec/template"), NEAP_JSON_CANONICAL));
    const char *named = neap_json_str(entry->json, "/status/updateRevision");
    if (!entry->counter && named) {
        entry->counter = hash;
        entry->seeded_revision = neap_arena_strdup(&server->arena, named);
    }
    if (entry->seeded_revision && entry->counter == hash)
        return entry->seeded_revision;
    return neap_arena_printf(arena, "%.54s-%08x", entry->name, hash);
}

/* A workload that wants more never becomes ready, which beats a run that never ends. */
static int replicas_of(const sim_entry *entry)
{
    enum {
        MOST_REPLICAS = 1000
    };
    int64_t replicas = neap_json_int(entry->json, "/spec/replicas", 1);
    return replicas < MOST_REPLICAS ? (int)replicas : MOST_REPLICAS;
}

static const struct {
    const char *kind, *revision_label;
    void (*run)(const sim_workload *workload);
} controllers[] = {
    {"apps/v1/Deployment", "pod-template-hash", sim_run_deployment},
    {"apps/v1/StatefulSet", "controller-revision-hash", sim_run_statefulset},
    {"apps/v1/DaemonSet", "controller-revision-hash", sim_run_daemonset},
    {"batch/v1/Job", "batch.kubernetes.io/job-name", sim_run_job},
};

void sim_run_workloads(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    for (size_t i = 0; i < NEAP_COUNT(controllers); i++) {
        SIM_EACH (entry, sim_list(server, sim_kind(server, controllers[i].kind), NULL)) {
            if (entry->deleting)
                continue;
            sim_workload workload = {
                .cluster = cluster,
                .server = server,
                .entry = entry,
                .spec = neap_json_get(entry->json, "spec"),
                .generation = (int)neap_json_int(entry->json, "/metadata/generation", 1),
                .replicas = replicas_of(entry),
                .revision_label = controllers[i].revision_label,
                .revision = controllers[i].run == sim_run_job ? entry->name : revision_of(server, entry),
            };
            gather(&workload);
            controllers[i].run(&workload);
        }
    }
}
