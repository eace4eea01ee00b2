#include "volumes.h"

#include "pod.h"
#include "sim/apiserver/claims.h"

#include <neap/format.h>
#include <neap/text.h>

#define SELECTED_NODE "volume.kubernetes.io/selected-node"

static bool is_bound(const sim_entry *claim)
{
    return neap_json_at(claim->json, "/status/capacity") != NULL;
}

/* Inputs are only part of a cluster: as long as they hold no class, every name is taken for one. */
bool sim_claim_can_bind(sim_server *server, const sim_entry *claim)
{
    if (is_bound(claim) || neap_json_at(claim->json, "/spec/volumeName") ||
        neap_json_is(claim->json, "/spec/storageClassName", SIM_DEFAULT_CLASS) ||
        sim_class_of(server, claim->json))
        return true;
    SIM_EACH (class, sim_list(server, sim_kind(server, SIM_CLASS_KIND), NULL)) {
        if (!neap_json_get(class->labels, NEAP_LABEL_PARENT))
            return false;
    }
    return true;
}

static bool is_local(sim_server *server, const sim_entry *claim)
{
    return neap_json_is(sim_class_of(server, claim->json), "/provisioner", "kubernetes.io/no-provisioner");
}

static const char *selected_node(const sim_entry *claim)
{
    return neap_json_str(neap_json_get(neap_json_at(claim->json, "/metadata/annotations"), SELECTED_NODE),
                         "");
}

const char *sim_claim_node(sim_server *server, const sim_entry *claim)
{
    return is_local(server, claim) ? selected_node(claim) : NULL;
}

const cJSON *sim_claim_terms(sim_server *server, const sim_entry *claim)
{
    const sim_entry *volume = sim_get(server, sim_kind(server, "v1/PersistentVolume"), NULL,
                                      neap_json_str(claim->json, "/spec/volumeName"));
    return volume ? neap_json_at(volume->json, "/spec/nodeAffinity/required/nodeSelectorTerms") : NULL;
}

void sim_claim_place(sim_server *server, sim_entry *claim, const sim_entry *node)
{
    if (!is_local(server, claim) || selected_node(claim))
        return;
    cJSON *object = sim_edit(server, claim);
    neap_json_set_str(&server->scratch, neap_json_ensure(&server->scratch, object, "/metadata/annotations"),
                      SELECTED_NODE, node->name);
    sim_store(server, claim->kind, claim, object);
}

static bool in_use(sim_server *server, const sim_entry *claim)
{
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), claim->ns)) {
        if (neap_json_at(pod->json, "/spec/nodeName") &&
            neap_json_get(sim_pod_uses(server, pod, claim->kind->id), claim->name))
            return true;
    }
    return false;
}

static void provide(sim_server *server, sim_entry *claim, const cJSON *wanted)
{
    neap_arena *arena = &server->scratch;
    cJSON *object = sim_edit(server, claim), *spec = neap_json_ensure(arena, object, "/spec");
    cJSON *status = neap_json_set(arena, object, "status", sim_json(server, "{'phase':'Bound'}"));
    if (!neap_json_get(spec, "volumeName"))
        neap_json_set_str(arena, spec, "volumeName", neap_arena_printf(arena, "pvc-%s", claim->uid));
    neap_json_set(arena, status, "accessModes", neap_json_copy(arena, neap_json_get(spec, "accessModes")));
    neap_json_set(arena, status, "capacity", neap_json_copy(arena, wanted));
    sim_store(server, claim->kind, claim, object);
}

/* As a CSI resizer reports a size that its driver can never provide. */
static void refuse_resize(sim_server *server, sim_entry *claim, const cJSON *wanted)
{
    neap_arena *arena = &server->scratch;
    cJSON *status = neap_json_copy(arena, neap_json_get(claim->json, "status"));
    neap_json_set(arena, status, "allocatedResources", neap_json_copy(arena, wanted));
    neap_json_set(arena, status, "allocatedResourceStatuses",
                  sim_json(server, "{'storage':'ControllerResizeInfeasible'}"));
    neap_json_set(arena, status, "conditions",
                  sim_json(server, "[{'type':'ControllerResizeError','status':'True',"
                                   "'message':'the size is above the maxSize of the storage class'}]"));
    sim_set_status(server, claim, status);
}

static bool is_too_large(sim_server *server, const sim_entry *claim)
{
    const cJSON *most = neap_json_at(sim_class_of(server, claim->json), "/parameters/maxSize");
    return most && sim_claim_size(claim->json) > sim_quantity(most);
}

static void serve_claim(sim_server *server, sim_entry *claim)
{
    const cJSON *wanted = neap_json_at(claim->json, "/spec/resources/requests");
    if (claim->deleting) {
        if (!in_use(server, claim))
            sim_drop_finalizer(server, claim, SIM_CLAIM_FINALIZER);
        return;
    }
    if (neap_json_equal(wanted, neap_json_at(claim->json, "/status/capacity")) ||
        neap_json_is(claim->json, "/status/phase", "Lost") || !sim_claim_can_bind(server, claim))
        return;
    if (is_bound(claim) && is_too_large(server, claim))
        refuse_resize(server, claim, wanted);
    else
        provide(server, claim, wanted);
}

void sim_run_volumes(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    SIM_EACH (claim, sim_list(server, sim_kind(server, "v1/PersistentVolumeClaim"), NULL))
        serve_claim(server, claim);
}
