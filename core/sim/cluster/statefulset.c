#include "workload.h"

#include <neap/text.h>

#include <stdlib.h>

static int ordinal_of(const sim_entry *pod)
{
    const char *dash = strrchr(pod->name, '-');
    return dash ? (int)strtol(dash + 1, NULL, 10) : 0;
}

static const sim_entry *pod_at(const sim_workload *set, int ordinal)
{
    SIM_EACH (pod, set->pods) {
        if (ordinal_of(pod) == ordinal)
            return pod;
    }
    return NULL;
}

static void add_claim(const sim_workload *set, cJSON *pod, const cJSON *template, const char *pod_name)
{
    neap_arena *arena = &set->server->scratch;
    const char *volume = neap_json_str(template, "/metadata/name");
    if (!volume)
        return;
    const char *name = neap_arena_printf(arena, "%s-%s", volume, pod_name);
    cJSON *claim = neap_json_copy(arena, template), *metadata = neap_json_get(claim, "metadata");
    neap_json_set_str(arena, metadata, "name", name);
    NEAP_JSON_EACH (label, neap_json_at(set->spec, "/selector/matchLabels"))
        neap_json_set(arena, neap_json_ensure(arena, metadata, "/labels"), label->string,
                      neap_json_copy(arena, label));
    sim_workload_create(set, "v1/PersistentVolumeClaim", claim);

    cJSON *spec = neap_json_get(pod, "spec"), *volumes = neap_json_get(spec, "volumes");
    if (!volumes)
        volumes = neap_json_set(arena, spec, "volumes", neap_json_array(arena));
    neap_json_push(volumes, sim_json(set->server, "{'name':'%s','persistentVolumeClaim':{'claimName':'%s'}}",
                                     volume, name));
}

static void create_member(const sim_workload *set, int ordinal)
{
    neap_arena *arena = &set->server->scratch;
    const char *name = neap_arena_printf(arena, "%s-%d", set->entry->name, ordinal);
    cJSON *pod = sim_workload_pod(set, name), *labels = neap_json_at(pod, "/metadata/labels");
    cJSON *spec = neap_json_ensure(arena, pod, "/spec");
    neap_json_set_str(arena, labels, "statefulset.kubernetes.io/pod-name", name);
    neap_json_set_str(arena, labels, "apps.kubernetes.io/pod-index", neap_arena_printf(arena, "%d", ordinal));
    neap_json_set_str(arena, spec, "hostname", name);
    neap_json_set_str(arena, spec, "subdomain", neap_json_str(set->spec, "/serviceName"));
    NEAP_JSON_EACH (template, neap_json_get(set->spec, "volumeClaimTemplates"))
        add_claim(set, pod, template, name);
    sim_workload_create(set, "v1/Pod", pod);
}

static bool serves(const sim_entry *pod)
{
    return pod && !pod->deleting && pod->pod.ready;
}

/* Returns whether the set has exactly its members, so that it may roll. */
static bool scale(const sim_workload *set, bool ordered)
{
    bool whole = true;
    for (int ordinal = 0; ordinal < set->replicas && (whole || !ordered); ordinal++) {
        const sim_entry *pod = pod_at(set, ordinal);
        if (!pod)
            create_member(set, ordinal);
        whole &= ordered ? serves(pod) : pod != NULL;
    }
    const sim_entry *highest = NULL;
    SIM_EACH (pod, set->pods) {
        if (ordinal_of(pod) >= set->replicas && (!highest || ordinal_of(pod) > ordinal_of(highest)))
            highest = pod;
        if (ordinal_of(pod) >= set->replicas && !ordered)
            sim_workload_delete(set, pod);
    }
    if (highest && whole && ordered)
        sim_workload_delete(set, highest);
    return whole && !highest;
}

static void roll(const sim_workload *set)
{
    int64_t partition = neap_json_int(set->spec, "/updateStrategy/rollingUpdate/partition", 0);
    for (int ordinal = set->replicas - 1; ordinal >= partition && ordinal >= 0; ordinal--) {
        const sim_entry *pod = pod_at(set, ordinal);
        if (pod && !sim_workload_is_current(set, pod))
            sim_workload_delete(set, pod);
        if (!serves(pod))
            return;
    }
}

void sim_run_statefulset(const sim_workload *set)
{
    bool rolls = !neap_json_is(set->spec, "/updateStrategy/type", "OnDelete");
    if (scale(set, !neap_json_is(set->spec, "/podManagementPolicy", "Parallel")) && rolls)
        roll(set);
    /* Under OnDelete the real controller, too, leaves currentRevision behind. */
    const char *current = neap_json_str(set->entry->json, "/status/currentRevision");
    if (!current || (rolls && set->updated_ready == set->replicas))
        current = set->revision;
    sim_set_status(
        set->server, set->entry,
        sim_json(set->server,
                 "{'observedGeneration':%d,'replicas':%d,'readyReplicas':%d,'availableReplicas':%d,"
                 "'updatedReplicas':%d,'currentRevision':'%s','updateRevision':'%s'}",
                 set->generation, set->live + set->terminating, set->ready, set->ready, set->updated, current,
                 set->revision));
}
