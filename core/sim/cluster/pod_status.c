#include "pod_status.h"

#include "sim/apiserver/api.h"

#include <neap/text.h>

static const char *phase_of(const sim_pod *pod)
{
    if (pod->ended)
        return pod->exit_code ? "Failed" : "Succeeded";
    return pod->started ? "Running" : "Pending";
}

static cJSON *container_status(sim_server *server, const sim_pod *pod, const cJSON *container)
{
    neap_arena *arena = &server->scratch;
    bool ready = container->next ? pod->answers : pod->ready; /* a sidecar comes last */
    cJSON *status = sim_json(server, "{'ready':%s,'started':%s,'restartCount':%d}", ready ? "true" : "false",
                             pod->running ? "true" : "false", pod->restarts);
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

static cJSON *unplaced_status(sim_server *server, const sim_pod *pod)
{
    cJSON *status =
        sim_json(server, "{'phase':'Pending','conditions':[{'type':'PodScheduled','status':'False',"
                         "'reason':'Unschedulable'}]}");
    neap_json_set_str(&server->scratch, neap_json_at(status, "/conditions/0"), "message", pod->unplaced);
    return status;
}

static cJSON *status_of(sim_server *server, const sim_entry *entry)
{
    const sim_pod *pod = &entry->pod;
    if (!pod->ip && !pod->ended)
        return unplaced_status(server, pod);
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

void sim_pod_publish(sim_server *server, sim_entry *entry)
{
    const sim_pod *pod = &entry->pod;
    uint64_t state =
        (uint64_t)(pod->stuck ? sim_hash(pod->stuck) : 0) << 32 | (uint64_t)pod->restarts << 5 |
        (uint64_t)(pod->started | pod->running << 1 | pod->ready << 2 | pod->ended << 3 | pod->answers << 4);
    if (state != pod->shown) {
        entry->pod.shown = state;
        sim_set_status(server, entry, status_of(server, entry));
    }
}
