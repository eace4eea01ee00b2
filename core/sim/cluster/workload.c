#include "workload.h"

#include <neap/text.h>

bool sim_workload_is_current(const sim_workload *workload, const sim_entry *pod)
{
    return neap_json_is(neap_json_get(pod->labels, workload->revision_label), "", workload->revision);
}

cJSON *sim_workload_owner(const sim_workload *workload)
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
    neap_json_set(arena, metadata, "ownerReferences", sim_workload_owner(workload));
    return pod;
}

void sim_workload_create(const sim_workload *workload, const char *kind_id, const cJSON *object)
{
    sim_target target = {.kind = sim_kind(workload->server, kind_id),
                         .ns = workload->entry->ns,
                         .manager = SIM_CONTROLLER_MANAGER};
    sim_create(workload->server, &target, object);
}

void sim_workload_delete(const sim_workload *workload, const sim_entry *pod)
{
    sim_target target = sim_target_of(pod, SIM_CONTROLLER_MANAGER);
    if (!pod->deleting)
        sim_delete(workload->server, &target, NULL);
}

void sim_workload_create_pods(const sim_workload *workload, int count)
{
    enum {
        BURST = 500
    };
    for (int i = 0; i < count && i < BURST; i++)
        sim_workload_create(workload, "v1/Pod", sim_workload_pod(workload, NULL));
}

int sim_workload_delete_pods(const sim_workload *workload, int most, bool current, bool ready)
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
