/* The life of a Pod: placed, started, ready, stopped and removed, each after a delay. */
#include "cluster.h"

#include <neap/text.h>

enum {
    START_MS = 1000,
    READY_MS = 2000,
    JOB_MS = 3000,
    STOP_MS = 2000
};

/* Where a Pod's spec names objects of a kind: the key of the reference, and the key of the name in it. */
static const struct {
    const char *kind, *reference, *name;
} references[] = {
    {"v1/ConfigMap", "configMap", "name"},
    {"v1/ConfigMap", "configMapRef", "name"},
    {"v1/ConfigMap", "configMapKeyRef", "name"},
    {"v1/Secret", "secret", "secretName"},
    {"v1/Secret", "secret", "name"},
    {"v1/Secret", "secretRef", "name"},
    {"v1/Secret", "secretKeyRef", "name"},
    {"v1/PersistentVolumeClaim", "persistentVolumeClaim", "claimName"},
};

static void collect_uses(neap_arena *arena, cJSON *names, const cJSON *value, const char *kind)
{
    NEAP_JSON_EACH (part, value) {
        if (!cJSON_IsObject(part) && !cJSON_IsArray(part))
            continue;
        for (size_t i = 0; part->string && i < NEAP_COUNT(references); i++) {
            if (strcmp(part->string, references[i].reference) != 0 || strcmp(kind, references[i].kind) != 0)
                continue;
            const char *name = neap_json_str(neap_json_get(part, references[i].name), "");
            if (name)
                neap_json_set(arena, names, name, neap_json_bool(arena, neap_json_true(part, "/optional")));
        }
        collect_uses(arena, names, part, kind);
    }
}

cJSON *sim_pod_uses(sim_server *server, const sim_entry *pod, const char *kind_id)
{
    cJSON *names = neap_json_object(&server->scratch);
    collect_uses(&server->scratch, names, neap_json_get(pod->json, "spec"), kind_id);
    return names;
}

bool sim_pod_is_primary(const sim_entry *pod)
{
    return pod->pod.running && (neap_same(pod->pod.role, "primary") || neap_same(pod->pod.role, "leader"));
}

static bool lacks(sim_server *server, const sim_entry *pod, const char *kind_id)
{
    NEAP_JSON_EACH (optional, sim_pod_uses(server, pod, kind_id)) {
        const sim_entry *found = sim_get(server, sim_kind(server, kind_id), pod->ns, optional->string);
        if (found ? found->deleting && !neap_json_at(pod->json, "/spec/nodeName") : !cJSON_IsTrue(optional))
            return true;
    }
    return false;
}

static bool has_bad_image(const sim_cluster *cluster, const sim_entry *pod, const char *pointer)
{
    NEAP_JSON_EACH (container, neap_json_at(pod->json, pointer)) {
        const char *image = neap_json_str(container, "/image");
        if (image && neap_json_contains(cluster->setup->scenario->bad_images, image))
            return true;
    }
    return false;
}

/* A Secret or ConfigMap that the inputs do not hold may well exist in the real cluster, so it stops nothing.
 */
static const char *obstacle(const sim_cluster *cluster, const sim_entry *pod)
{
    if (has_bad_image(cluster, pod, "/spec/initContainers") ||
        has_bad_image(cluster, pod, "/spec/containers"))
        return "ImagePullBackOff";
    return pod->pod.crashed ? "CrashLoopBackOff" : NULL;
}

static bool place(sim_cluster *cluster, sim_entry *pod)
{
    sim_server *server = &cluster->server;
    if (!neap_json_at(pod->json, "/spec/nodeName")) {
        const sim_entry *node =
            lacks(server, pod, "v1/PersistentVolumeClaim") ? NULL : sim_choose_node(cluster, pod);
        pod->pod.stuck = node ? NULL : "Unschedulable";
        if (!node)
            return false;
        cJSON *object = sim_edit(server, pod);
        neap_json_set_str(&server->scratch, neap_json_ensure(&server->scratch, object, "/spec"), "nodeName",
                          node->name);
        sim_store(server, pod->kind, pod, object);
    }
    if (!pod->pod.ip) {
        uint32_t address = cluster->addresses++;
        pod->pod.ip =
            neap_arena_printf(&server->arena, "10.244.%u.%u", address / 250 % 256, 2 + address % 250);
        pod->pod.scheduled_at = sim_now(server);
    }
    return true;
}

void sim_pod_stop(sim_cluster *cluster, sim_entry *pod, bool graceful)
{
    if (pod->pod.running && pod->pod.parent)
        sim_app_stopped(pod->pod.parent, pod, graceful);
    pod->pod.running = pod->pod.ready = false;
    pod->pod.role = NULL;
    pod->pod.parent = NULL;
    sim_cluster_wake(cluster, 0);
}

void sim_pod_end(sim_cluster *cluster, sim_entry *pod, int exit_code)
{
    sim_pod_stop(cluster, pod, exit_code == 0);
    pod->pod.ended = true;
    pod->pod.exit_code = exit_code;
}

static void start(sim_cluster *cluster, sim_entry *pod)
{
    if (!sim_cluster_reached(cluster, pod->pod.scheduled_at + START_MS))
        return;
    pod->pod.stuck = obstacle(cluster, pod);
    if (pod->pod.stuck)
        return;
    pod->pod.restarts += pod->pod.started;
    pod->pod.started = pod->pod.running = true;
    pod->pod.started_at = sim_now(&cluster->server);
}

static void keep_running(sim_cluster *cluster, sim_entry *pod)
{
    if (!pod->pod.parent && (pod->pod.parent = sim_parent_of(cluster, pod))) {
        sim_app_started(pod->pod.parent, pod);
        sim_cluster_wake(cluster, 0);
        return;
    }
    const cJSON *view = sim_app_view(pod);
    bool runs_once = neap_json_is(pod->json, "/spec/restartPolicy", "Never") ||
                     neap_json_is(pod->json, "/spec/restartPolicy", "OnFailure");
    const sim_entry *owner = sim_by_uid(&cluster->server, pod->owner);
    if (neap_json_get(view, "exit"))
        sim_pod_end(cluster, pod, (int)neap_json_int(view, "/exit", 1));
    else if (view)
        pod->pod.ready = neap_json_true(view, "/ready");
    else if (!runs_once || !owner || !sim_is(owner, "batch/v1/Job"))
        pod->pod.ready = sim_cluster_reached(cluster, pod->pod.started_at + READY_MS);
    else if (sim_cluster_reached(cluster, pod->pod.started_at + JOB_MS))
        sim_pod_end(cluster, pod, 0);
}

static const char *phase_of(const sim_pod *pod)
{
    if (pod->ended)
        return pod->exit_code ? "Failed" : "Succeeded";
    return pod->started ? "Running" : "Pending";
}

static cJSON *container_status(sim_server *server, const sim_pod *pod, const cJSON *container)
{
    neap_arena *arena = &server->scratch;
    cJSON *status = sim_json(server, "{'ready':%s,'started':%s,'restartCount':%d}",
                             pod->ready ? "true" : "false", pod->running ? "true" : "false", pod->restarts);
    neap_json_set_str(arena, status, "name", neap_json_str(container, "/name"));
    neap_json_set_str(arena, status, "image", neap_json_str(container, "/image"));
    cJSON *state;
    if (pod->running) {
        int64_t since = neap_loop_wall(server->loop) - (sim_now(server) - pod->started_at);
        state = sim_json(server, "{'running':{'startedAt':'%s'}}", neap_time_format(since, 0).text);
    } else if (pod->ended || (pod->started && !pod->stuck)) {
        state = sim_json(server, "{'terminated':{'exitCode':%d}}", pod->exit_code);
    } else {
        state =
            sim_json(server, "{'waiting':{'reason':'%s'}}", pod->stuck ? pod->stuck : "ContainerCreating");
    }
    neap_json_set(arena, status, "state", state);
    return status;
}

static const char *ready_since(sim_server *server, const sim_entry *entry)
{
    const char *since = neap_json_str(entry->json, "/status/conditions/1/lastTransitionTime");
    return since && sim_pod_ready(entry) == entry->pod.ready ? since : sim_timestamp(server);
}

static cJSON *status_of(sim_server *server, const sim_entry *entry)
{
    const sim_pod *pod = &entry->pod;
    if (!pod->ip && !pod->ended)
        return sim_json(server,
                        "{'phase':'Pending','conditions':[{'type':'PodScheduled','status':'False',"
                        "'reason':'Unschedulable','message':'no node suits it, or a claim is missing'}]}");
    cJSON *status =
        sim_json(server,
                 "{'phase':'%s','conditions':[{'type':'PodScheduled','status':'True'},"
                 "{'type':'Ready','status':'%s','lastTransitionTime':'%s'}],'containerStatuses':[]}",
                 phase_of(pod), pod->ready ? "True" : "False", ready_since(server, entry));
    if (pod->started) {
        const char *node = neap_json_str(entry->json, "/spec/nodeName");
        neap_json_set_str(&server->scratch, status, "podIP", pod->ip);
        const sim_entry *host = sim_get(server, sim_kind(server, "v1/Node"), NULL, node);
        neap_json_set_str(&server->scratch, status, "hostIP",
                          host ? neap_json_str(host->json, "/status/addresses/0/address") : NULL);
    }
    NEAP_JSON_EACH (container, neap_json_at(entry->json, "/spec/containers"))
        neap_json_push(neap_json_get(status, "containerStatuses"), container_status(server, pod, container));
    return status;
}

static void publish(sim_server *server, sim_entry *entry)
{
    const sim_pod *pod = &entry->pod;
    uint64_t state = (uint64_t)(pod->stuck ? sim_hash(pod->stuck) : 0) << 32 | (uint64_t)pod->restarts << 4 |
                     (uint64_t)(pod->started | pod->running << 1 | pod->ready << 2 | pod->ended << 3);
    if (state != pod->shown) {
        entry->pod.shown = state;
        sim_set_status(server, entry, status_of(server, entry));
    }
}

static void terminate(sim_cluster *cluster, sim_entry *pod)
{
    if (pod->pod.running)
        sim_pod_stop(cluster, pod, true);
    if (sim_cluster_reached(cluster, pod->deleted_at + STOP_MS) &&
        neap_json_int(pod->json, "/metadata/deletionGracePeriodSeconds", 0) > 0) {
        sim_target target = sim_target_of(pod, "kubelet");
        sim_delete(&cluster->server, &target, sim_json(&cluster->server, "{'gracePeriodSeconds':0}"));
    }
}

void sim_run_kubelet(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        if (pod->deleting)
            terminate(cluster, pod);
        else if (!pod->pod.running && !pod->pod.ended && place(cluster, pod))
            start(cluster, pod);
        if (pod->pod.running)
            keep_running(cluster, pod);
        publish(server, pod);
    }
}
