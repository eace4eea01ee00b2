/* Deletion, and eviction under disruption budgets. */
#include "api.h"

#include <neap/text.h>

#include <stdlib.h>

bool sim_released(const cJSON *object)
{
    return neap_json_at(object, "/metadata/deletionTimestamp") &&
           neap_json_int(object, "/metadata/deletionGracePeriodSeconds", 0) == 0 &&
           !neap_json_first(neap_json_at(object, "/metadata/finalizers"));
}

static void store_or_remove(sim_server *server, sim_entry *entry, cJSON *object)
{
    if (sim_released(object))
        sim_remove(server, entry);
    else if (!neap_json_equal(object, entry->json))
        sim_store(server, entry->kind, entry, object);
}

void sim_drop_finalizer(sim_server *server, sim_entry *entry, const char *finalizer)
{
    cJSON *object = sim_edit(server, entry), *finalizers = neap_json_at(object, "/metadata/finalizers");
    NEAP_JSON_EACH (item, finalizers) {
        if (neap_json_is(item, "", finalizer)) {
            neap_json_detach(finalizers, item);
            break;
        }
    }
    if (!neap_json_first(finalizers))
        neap_json_remove_at(object, "/metadata/finalizers");
    store_or_remove(server, entry, object);
}

static void add_finalizer(neap_arena *arena, cJSON *metadata, const char *finalizer)
{
    cJSON *finalizers = neap_json_get(metadata, "finalizers");
    if (!finalizers)
        finalizers = neap_json_set(arena, metadata, "finalizers", neap_json_array(arena));
    if (!neap_json_contains(finalizers, finalizer))
        neap_json_push(finalizers, neap_json_string(arena, finalizer));
}

static bool has_ended(const sim_entry *pod)
{
    return neap_json_is(pod->json, "/status/phase", "Succeeded") ||
           neap_json_is(pod->json, "/status/phase", "Failed");
}

static int64_t grace_of(const sim_entry *entry, const cJSON *options)
{
    if (!sim_is(entry, "v1/Pod") || !neap_json_str(entry->json, "/spec/nodeName") || has_ended(entry))
        return 0;
    int64_t usual = neap_json_int(entry->json, "/spec/terminationGracePeriodSeconds", 30);
    usual = neap_json_int(entry->json, "/metadata/deletionGracePeriodSeconds", usual);
    return neap_json_int(options, "/gracePeriodSeconds", usual);
}

static const char *failed_precondition(const sim_entry *entry, const cJSON *options)
{
    const char *uid = neap_json_str(options, "/preconditions/uid");
    const char *version = neap_json_str(options, "/preconditions/resourceVersion");
    if (uid && !neap_same(uid, entry->uid))
        return "UID";
    return version && !neap_json_is(entry->json, "/metadata/resourceVersion", version) ? "ResourceVersion"
                                                                                       : NULL;
}

sim_result sim_delete(sim_server *server, const sim_target *target, const cJSON *options)
{
    neap_arena *arena = &server->scratch;
    sim_entry *entry = sim_get(server, target->kind, target->ns, target->name);
    if (!entry)
        return sim_not_found(server, target);
    const char *failed = failed_precondition(entry, options);
    if (failed)
        return sim_refuse(
            server, 409, "Conflict",
            "Operation cannot be fulfilled on %s \"%s\": the %s in the precondition does not match",
            target->kind->name, target->name, failed);
    if (target->dry_run || neap_json_contains(neap_json_get(options, "dryRun"), "All"))
        return (sim_result){200, entry->json};

    cJSON *object = sim_edit(server, entry), *metadata = neap_json_get(object, "metadata");
    const char *propagation = neap_json_str(options, "/propagationPolicy");
    neap_json_set_int(arena, metadata, "deletionGracePeriodSeconds", grace_of(entry, options));
    if (!entry->deleting) {
        entry->pod.ended_by = server->actor;
        neap_json_set_str(arena, metadata, "deletionTimestamp", sim_timestamp(server));
        if (neap_json_get(metadata, "generation"))
            neap_json_set_int(arena, metadata, "generation", neap_json_int(metadata, "/generation", 0) + 1);
        if (neap_same(propagation, "Orphan") || (!propagation && sim_is(entry, "batch/v1/Job")))
            add_finalizer(arena, metadata, "orphan");
        if (neap_same(propagation, "Foreground"))
            add_finalizer(arena, metadata, "foregroundDeletion");
        if (sim_is(entry, "v1/Namespace"))
            add_finalizer(arena, metadata, "kubernetes");
    }
    store_or_remove(server, entry, object);
    if (!entry->gone || sim_is(entry, "v1/Pod"))
        return (sim_result){200, entry->json};
    return (sim_result){
        200, sim_json(server, "{'kind':'Status','apiVersion':'v1','status':'Success','details':{'uid':'%s'}}",
                      entry->uid)};
}

bool sim_pod_ready(const sim_entry *pod)
{
    NEAP_JSON_EACH (condition, neap_json_at(pod->json, "/status/conditions")) {
        if (neap_json_is(condition, "/type", "Ready"))
            return neap_json_is(condition, "/status", "True");
    }
    return false;
}

int64_t sim_scaled(const cJSON *value, int64_t total, bool round_up, int64_t otherwise)
{
    if (!cJSON_IsString(value))
        return neap_json_int(value, "", otherwise);
    int64_t percent = strtol(value->valuestring, NULL, 10);
    return (percent < 0 || percent > 100 ? total * 100 : percent * total + (round_up ? 99 : 0)) / 100;
}

static bool covers(sim_server *server, const sim_entry *budget, const sim_entry *pod)
{
    const neap_selector *selector = NULL;
    const cJSON *wanted = neap_json_at(budget->json, "/spec/selector");
    return wanted && neap_selector_from_json(&selector, wanted, &server->scratch, NULL) == NEAP_OK &&
           neap_selector_matches(selector, pod->labels);
}

sim_budget sim_budget_of(sim_server *server, const sim_entry *budget)
{
    sim_budget count = {0};
    int64_t scale = 0;
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), budget->ns)) {
        if (!covers(server, budget, pod))
            continue;
        const sim_entry *owner = sim_by_uid(server, pod->owner);
        if (owner && !owner->gone && owner->kind->builtin)
            scale = neap_json_int(owner->json, "/spec/replicas", 0);
        count.expected++;
        count.healthy += !pod->deleting && sim_pod_ready(pod);
    }
    const cJSON *least = neap_json_at(budget->json, "/spec/minAvailable");
    const cJSON *most = neap_json_at(budget->json, "/spec/maxUnavailable");
    if (scale && !cJSON_IsNumber(least))
        count.expected = scale;
    count.desired = most ? count.expected - sim_scaled(most, count.expected, true, 0)
                         : sim_scaled(least, count.expected, true, 0);
    count.desired = count.desired < 0 ? 0 : count.desired;
    return count;
}

static bool allows(sim_server *server, const sim_entry *budget, const sim_entry *pod)
{
    sim_budget count = sim_budget_of(server, budget);
    if (sim_pod_ready(pod))
        return count.healthy > count.desired;
    return neap_json_is(budget->json, "/spec/unhealthyPodEvictionPolicy", "AlwaysAllow") ||
           (count.desired > 0 ? count.healthy >= count.desired : count.healthy > 0);
}

static sim_result check_budgets(sim_server *server, const sim_entry *pod)
{
    const sim_entry *found = NULL;
    if (pod->deleting || !neap_json_is(pod->json, "/status/phase", "Running"))
        return (sim_result){200};
    SIM_EACH (budget, sim_list(server, sim_kind(server, "policy/v1/PodDisruptionBudget"), pod->ns)) {
        if (!covers(server, budget, pod))
            continue;
        if (found)
            return sim_refuse(server, 500, "",
                              "This pod has more than one PodDisruptionBudget, which the eviction "
                              "subresource does not support.");
        found = budget;
    }
    if (!found || allows(server, found, pod))
        return (sim_result){200};
    sim_result refusal = sim_refuse(server, 429, "TooManyRequests",
                                    "Cannot evict pod as it would violate the pod's disruption budget.");
    cJSON *body = neap_json_copy(&server->scratch, refusal.body);
    neap_json_set(&server->scratch, body, "details",
                  sim_json(server,
                           "{'causes':[{'reason':'DisruptionBudget','message':'The disruption budget %s "
                           "needs more healthy pods'}]}",
                           found->name));
    return (sim_result){refusal.status, body};
}

sim_result sim_evict(sim_server *server, const sim_target *target, const cJSON *eviction)
{
    const sim_entry *pod = sim_get(server, target->kind, target->ns, target->name);
    sim_result result = pod ? check_budgets(server, pod) : sim_not_found(server, target);
    if (!SIM_FAILED(result))
        result = sim_delete(server, target, neap_json_get(eviction, "deleteOptions"));
    if (SIM_FAILED(result))
        return result;
    return (sim_result){
        201, sim_json(server, "{'kind':'Status','apiVersion':'v1','status':'Success','code':201}")};
}
