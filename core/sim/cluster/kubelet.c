#include "kubelet.h"

#include "app.h"
#include "pod.h"
#include "pod_status.h"
#include "scheduler.h"

#include <neap/text.h>

enum {
    START_MS = 1000,
    READY_MS = 2000,
    JOB_MS = 3000,
    STOP_MS = 2000
};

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
    const char *unplaced = neap_json_at(pod->json, "/spec/nodeName") ? NULL : sim_schedule_pod(cluster, pod);
    if (!neap_same(unplaced, pod->pod.unplaced)) {
        pod->pod.unplaced = neap_arena_strdup(&server->arena, unplaced);
        pod->pod.stuck = unplaced ? "Unschedulable" : NULL;
        pod->pod.shown = unplaced ? SIM_NOTHING_SHOWN : pod->pod.shown;
    }
    if (unplaced)
        return false;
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
    pod->pod.running = pod->pod.answers = false;
    pod->pod.ready &= pod->pod.cut_off;
    pod->pod.role = pod->pod.reached_by = NULL;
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
        pod->pod.answers = neap_json_true(view, "/ready");
    else if (!runs_once || !owner || !sim_is(owner, "batch/v1/Job"))
        pod->pod.answers = sim_cluster_reached(cluster, pod->pod.started_at + READY_MS);
    else if (sim_cluster_reached(cluster, pod->pod.started_at + JOB_MS))
        sim_pod_end(cluster, pod, 0);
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

static void tend(sim_cluster *cluster, sim_entry *pod)
{
    if (pod->deleting)
        terminate(cluster, pod);
    else if (!pod->pod.running && !pod->pod.ended && place(cluster, pod))
        start(cluster, pod);
    if (pod->pod.running)
        keep_running(cluster, pod);
    pod->pod.ready = pod->pod.answers && !pod->pod.unready;
    sim_pod_publish(&cluster->server, pod);
}

void sim_run_kubelet(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    for (; cluster->vanished; cluster->vanished = cluster->vanished->pod.next_vanished)
        sim_pod_stop(cluster, cluster->vanished, false);
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        if (!pod->pod.cut_off)
            tend(cluster, pod);
    }
}
