#include "workload.h"

#include <neap/text.h>
#include <stdlib.h>

#define MANAGER "kube-controller-manager"

bool sim_workload_is_current(const sim_workload *workload, const sim_entry *pod)
{
    return neap_json_is(neap_json_get(pod->labels, workload->revision_label), "", workload->revision);
}

static cJSON *owner_references(const sim_workload *workload)
{
    const sim_entry *owner = workload->entry;
    return sim_json(workload->server,
                    "[{'apiVersion':'%s','kind':'%s','name':'%s','uid':'%s','controller':true,'"
                    "blockOwnerDeletion':true}]",
                    owner->kind->api_version, owner->kind->name, owner->name, owner->uid);
}

cJSON *sim_workload_pod(const sim_workload *workload, const char *name)
{
    neap_arena *arena = &workload->server->scratch;
    cJSON *pod = neap_json_copy(arena, neap_json_get(workload->spec, "template"));
    pod = pod ? pod : neap_json_object(arena);
    cJSON *metadata = neap_json_ensure(arena, pod, "/metadata");
    if (name)
        neap_json_set_str(arena, metadata, "name", name);
    else
        neap_json_set_str(arena, metadata, "generateName",
                          neap_arena_printf(arena, "%s-", workload->entry->name));
    neap_json_set_str(arena, neap_json_ensure(arena, metadata, "/labels"), workload->revision_label,
                      workload->revision);
    neap_json_set(arena, metadata, "ownerReferences", owner_references(workload));
    return pod;
}

void sim_workload_create(const sim_workload *workload, const char *kind_id, const cJSON *object)
{
    sim_target target = {
        .kind = sim_kind(workload->server, kind_id), .ns = workload->entry->ns, .manager = MANAGER};
    sim_create(workload->server, &target, object);
}

void sim_workload_delete(const sim_workload *workload, const sim_entry *pod)
{
    sim_target target = sim_target_of(pod, MANAGER);
    if (!pod->deleting)
        sim_delete(workload->server, &target, NULL);
}

static void create_pods(const sim_workload *workload, int count)
{
    enum {
        BURST = 500
    };
    for (int i = 0; i < count && i < BURST; i++)
        sim_workload_create(workload, "v1/Pod", sim_workload_pod(workload, NULL));
}

/* Deletes up to `most` Pods that are or are not current and ready, in order. Returns how many. */
static int delete_pods(const sim_workload *workload, int most, bool current, bool ready)
{
    int count = 0;
    SIM_EACH (pod, workload->pods) {
        if (count >= most || pod->deleting || pod->gone || pod->pod.ready != ready ||
            sim_workload_is_current(workload, pod) != current)
            continue;
        sim_workload_delete(workload, pod);
        count++;
    }
    return count;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int rolling_limit(const sim_workload *workload, const char *name, bool round_up)
{
    const cJSON *limit = neap_json_get(neap_json_at(workload->spec, "/strategy/rollingUpdate"), name);
    return (int)sim_scaled(limit, workload->replicas, round_up,
                           (workload->replicas + (round_up ? 3 : 0)) / 4);
}

static void roll_deployment(const sim_workload *workload, int surge, int unavailable)
{
    int wanted = workload->replicas, excess = workload->updated - wanted;
    excess -= delete_pods(workload, excess, true, false);
    delete_pods(workload, excess, true, true);
    create_pods(workload, least(wanted - workload->updated, wanted + surge - workload->live));
    delete_pods(workload, workload->live, false, false);
    delete_pods(workload, workload->ready - (wanted - unavailable), false, true);
}

static long deletion_cost(const sim_entry *pod)
{
    const char *cost =
        neap_json_str(pod->json, "/metadata/annotations/controller.kubernetes.io~1pod-deletion-cost");
    return cost ? strtol(cost, NULL, 10) : 0;
}

/* Puts the Pods that cost least to delete first, and otherwise keeps their order. */
static void sort_by_deletion_cost(sim_entry **pods)
{
    for (size_t i = 0; pods[i]; i++) {
        sim_entry *pod = pods[i];
        size_t at = i;
        for (; at > 0 && deletion_cost(pods[at - 1]) > deletion_cost(pod); at--)
            pods[at] = pods[at - 1];
        pods[at] = pod;
    }
}

static void run_deployment(const sim_workload *workload)
{
    sort_by_deletion_cost(workload->pods);
    int surge = rolling_limit(workload, "maxSurge", true),
        unavailable = rolling_limit(workload, "maxUnavailable", false);
    bool recreates = neap_json_is(workload->spec, "/strategy/type", "Recreate");
    unavailable = recreates ? 0 : unavailable + (surge + unavailable == 0);
    if (recreates && (workload->live > workload->updated || workload->terminating)) {
        delete_pods(workload, workload->live, false, false);
        delete_pods(workload, workload->live, false, true);
    } else if (!neap_json_true(workload->spec, "/paused")) {
        roll_deployment(workload, surge, unavailable);
    }
    bool available = workload->ready >= workload->replicas - unavailable;
    bool complete = workload->updated_ready == workload->replicas && workload->live == workload->replicas;
    sim_set_status(workload->server, workload->entry,
                   sim_json(workload->server,
                            "{'observedGeneration':%d,'replicas':%d,'updatedReplicas':%d,'readyReplicas':%d,"
                            "'availableReplicas':%d,'conditions':[{'type':'Available','status':'%s'},"
                            "{'type':'Progressing','status':'True','reason':'%s'}]}",
                            workload->generation, workload->live, workload->updated, workload->ready,
                            workload->ready, available ? "True" : "False",
                            complete ? "NewReplicaSetAvailable" : "ReplicaSetUpdated"));
}

static bool has_pod_on(const sim_workload *workload, const sim_entry *node)
{
    SIM_EACH (pod, workload->pods) {
        if (neap_json_is(pod->json, "/spec/nodeName", node->name))
            return true;
    }
    return false;
}

static void run_daemonset(const sim_workload *workload)
{
    sim_server *server = workload->server;
    const neap_kind *nodes = sim_kind(server, "v1/Node");
    const cJSON *spec = neap_json_at(workload->spec, "/template/spec");
    int wanted = 0;
    SIM_EACH (node, sim_list(server, nodes, NULL)) {
        if (!sim_node_suits(server, node, spec))
            continue;
        wanted++;
        if (has_pod_on(workload, node))
            continue;
        cJSON *pod = sim_workload_pod(workload, NULL);
        neap_json_set_str(&server->scratch, neap_json_ensure(&server->scratch, pod, "/spec"), "nodeName",
                          node->name);
        sim_workload_create(workload, "v1/Pod", pod);
    }
    SIM_EACH (pod, workload->pods) {
        const sim_entry *node = sim_get(server, nodes, NULL, neap_json_str(pod->json, "/spec/nodeName"));
        if (!node || !sim_node_suits(server, node, spec))
            sim_workload_delete(workload, pod);
    }
    if (!neap_json_is(workload->spec, "/updateStrategy/type", "OnDelete")) {
        int unavailable = (int)sim_scaled(
            neap_json_at(workload->spec, "/updateStrategy/rollingUpdate/maxUnavailable"), wanted, true, 1);
        delete_pods(workload, workload->live, false, false);
        delete_pods(workload, workload->ready - (wanted - unavailable), false, true);
    }
    sim_set_status(
        server, workload->entry,
        sim_json(server,
                 "{'observedGeneration':%d,'desiredNumberScheduled':%d,'currentNumberScheduled':%d,"
                 "'updatedNumberScheduled':%d,'numberReady':%d,'numberAvailable':%d,'numberMisscheduled':0}",
                 workload->generation, wanted, workload->live, workload->updated, workload->ready,
                 workload->ready));
}

static void run_job(const sim_workload *workload)
{
    sim_server *server = workload->server;
    if (neap_json_first(neap_json_at(workload->entry->json, "/status/conditions"))) {
        int64_t ttl = neap_json_int(workload->spec, "/ttlSecondsAfterFinished", -1);
        sim_target target = sim_target_of(workload->entry, MANAGER);
        if (ttl >= 0 && ttl <= INT32_MAX &&
            sim_cluster_reached(workload->cluster, workload->entry->changed_at + ttl * 1000))
            sim_delete(server, &target, sim_json(server, "{'propagationPolicy':'Background'}"));
        return;
    }
    int succeeded = 0, failed = 0;
    SIM_EACH (pod, workload->pods) {
        succeeded += pod->pod.ended && !pod->pod.exit_code;
        failed += pod->pod.ended && pod->pod.exit_code;
    }
    int left = (int)neap_json_int(workload->spec, "/completions", 1) - succeeded;
    const char *outcome = "";
    if (left <= 0)
        outcome = "{'type':'Complete','status':'True'}";
    else if (failed > neap_json_int(workload->spec, "/backoffLimit", 6))
        outcome = "{'type':'Failed','status':'True','reason':'BackoffLimitExceeded','message':'Job has "
                  "reached the specified backoff limit'}";
    else if (!neap_json_true(workload->spec, "/suspend"))
        create_pods(workload,
                    least(left, (int)neap_json_int(workload->spec, "/parallelism", 1)) - workload->live);
    sim_set_status(server, workload->entry,
                   sim_json(server, "{'active':%d,'succeeded':%d,'failed':%d,'conditions':[%s]}",
                            workload->live, succeeded, failed, outcome));
}

static void adopt(const sim_workload *workload, sim_entry *pod)
{
    neap_arena *arena = &workload->server->scratch;
    const neap_selector *selector = NULL;
    if (neap_selector_from_json(&selector, neap_json_get(workload->spec, "selector"), arena, NULL) < 0 ||
        !selector || !neap_selector_matches(selector, pod->labels))
        return;
    cJSON *object = sim_edit(workload->server, pod);
    neap_json_set(arena, neap_json_get(object, "metadata"), "ownerReferences", owner_references(workload));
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
    {"apps/v1/Deployment", "pod-template-hash", run_deployment},
    {"apps/v1/StatefulSet", "controller-revision-hash", sim_run_statefulset},
    {"apps/v1/DaemonSet", "controller-revision-hash", run_daemonset},
    {"batch/v1/Job", "batch.kubernetes.io/job-name", run_job},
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
                .revision = controllers[i].run == run_job ? entry->name : revision_of(server, entry),
            };
            gather(&workload);
            controllers[i].run(&workload);
        }
    }
}
