#include "collector.h"

#include <neap/text.h>

static bool finalized_by(const sim_entry *entry, const char *finalizer)
{
    return !entry->gone && entry->deleting &&
           neap_json_contains(neap_json_at(entry->json, "/metadata/finalizers"), finalizer);
}

static void discard(sim_server *server, const sim_entry *entry, const char *propagation)
{
    sim_target target = sim_target_of(entry, SIM_CONTROLLER_MANAGER);
    if (!entry->gone && !entry->deleting)
        sim_delete(server, &target, sim_json(server, "{'propagationPolicy':'%s'}", propagation));
}

static cJSON *reference_to(const cJSON *object, const sim_entry *owner)
{
    NEAP_JSON_EACH (reference, neap_json_at(object, "/metadata/ownerReferences")) {
        if (neap_json_is(reference, "/uid", owner->uid))
            return reference;
    }
    return NULL;
}

static void disown(sim_server *server, const sim_entry *entry, const sim_entry *owner)
{
    cJSON *object = sim_edit(server, entry);
    sim_target target = sim_target_of(entry, SIM_CONTROLLER_MANAGER);
    neap_json_detach(neap_json_at(object, "/metadata/ownerReferences"), reference_to(object, owner));
    sim_replace(server, &target, object);
}

static void orphan_dependents(sim_server *server, sim_entry *owner)
{
    SIM_EACH (entry, sim_list(server, NULL, owner->ns)) {
        if (reference_to(entry->json, owner))
            disown(server, entry, owner);
    }
    sim_drop_finalizer(server, owner, "orphan");
}

static void await_dependents(sim_server *server, sim_entry *owner)
{
    bool blocked = false;
    SIM_EACH (entry, sim_list(server, NULL, owner->ns)) {
        const cJSON *reference = reference_to(entry->json, owner);
        if (reference)
            discard(server, entry, "Foreground");
        blocked |= !entry->gone && neap_json_true(reference, "/blockOwnerDeletion");
    }
    if (!blocked)
        sim_drop_finalizer(server, owner, "foregroundDeletion");
}

static void empty_namespace(sim_server *server, sim_entry *ns)
{
    SIM_EACH (entry, sim_list(server, NULL, ns->name))
        discard(server, entry, "Background");
    if (!*sim_list(server, NULL, ns->name))
        sim_drop_finalizer(server, ns, "kubernetes");
}

/* An owner that the model never held is taken to exist: the inputs are only part of a cluster. */
static bool abandoned(const sim_server *server, sim_entry *entry)
{
    if (entry->live_owner && !entry->live_owner->gone)
        return false;
    const cJSON *owners = neap_json_at(entry->json, "/metadata/ownerReferences");
    NEAP_JSON_EACH (reference, owners) {
        const sim_entry *owner = sim_by_uid(server, neap_json_str(reference, "/uid"));
        if (!owner || (*owner->ns && !*entry->ns))
            return false;
        if (!owner->gone && (!*owner->ns || neap_same(owner->ns, entry->ns))) {
            entry->live_owner = owner;
            return false;
        }
    }
    return neap_json_first(owners) != NULL;
}

void sim_run_collector(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    SIM_EACH (entry, sim_list(server, NULL, NULL)) {
        if (finalized_by(entry, "orphan"))
            orphan_dependents(server, entry);
        else if (finalized_by(entry, "foregroundDeletion"))
            await_dependents(server, entry);
        else if (finalized_by(entry, "kubernetes"))
            empty_namespace(server, entry);
        else if (abandoned(server, entry))
            discard(server, entry, "Background");
    }
}
