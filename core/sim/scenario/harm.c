#include "harm.h"

#include "journal.h"
#include "operations.h"

#include <neap/text.h>

#define CLAIM "v1/PersistentVolumeClaim"

enum {
    PROMISED_MS = 30 * 1000, /* a budget follows the application within so long */
    WRITE_MS = 1000,         /* from the end of a pass until its writes have arrived */
};

typedef struct harm {
    const char *check, *deed, *detail;
} harm;

void sim_harm_surprise(sim_trial *trial)
{
    trial->surprised_at = sim_now(&trial->cluster.server);
    for (sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next)
        parent->noticed_at = INT64_MAX;
}

static bool is_judged(const sim_parent *parent)
{
    return parent && sim_app_has(parent, "outcome") && parent->accepted && !parent->entry->deleting &&
           !parent->entry->gone;
}

static const cJSON *outcome_of(sim_parent *parent, const cJSON *state)
{
    sim_app_suppose(parent, &state, "step", sim_app_time(parent), NULL);
    return neap_json_first(sim_app_suppose(parent, &state, "outcome", parent->accepted, NULL));
}

bool sim_harm_has_losses(sim_parent *parent)
{
    return is_judged(parent) && neap_json_first(neap_json_get(outcome_of(parent, parent->state), "losses"));
}

int64_t sim_harm_elections(sim_trial *trial)
{
    int64_t count = 0;
    for (sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next)
        count += is_judged(parent) ? neap_json_int(outcome_of(parent, parent->state), "/elections", 0) : 0;
    return count;
}

void sim_harm_report(sim_trial *trial)
{
    cJSON *outages = neap_json_array(trial->arena);
    for (sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        const cJSON *outcome = is_judged(parent) ? outcome_of(parent, parent->state) : NULL;
        NEAP_JSON_EACH (part, neap_json_get(outcome, "outages"))
            neap_json_push(outages, neap_json_copy(trial->arena, part));
    }
    if (outages->child)
        neap_json_set(trial->arena, trial->step, "outages", outages);
}

static harm worsening(sim_parent *parent, const cJSON *without, const cJSON *with)
{
    static const struct {
        const char *key, *check, *deed;
    } sorts[] = {{"losses", "data", "lost acknowledged data"}, {"outages", "service", "ended service"}};
    const cJSON *after = outcome_of(parent, with), *before = NULL;
    for (size_t i = 0; i < NEAP_COUNT(sorts); i++) {
        NEAP_JSON_EACH (part, neap_json_get(after, sorts[i].key)) {
            before = before ? before : outcome_of(parent, without);
            if (part->string && cJSON_IsString(part) &&
                !neap_json_get(neap_json_get(before, sorts[i].key), part->string))
                return (harm){sorts[i].check, sorts[i].deed, part->valuestring};
        }
    }
    return (harm){0};
}

static void suppose_stop(sim_parent *parent, const cJSON **state, const sim_entry *pod)
{
    neap_arena *arena = &parent->cluster->server.scratch;
    sim_app_suppose(parent, state, "stopped", neap_json_string(arena, pod->name),
                    neap_json_bool(arena, true));
}

static void suppose_gone(sim_parent *parent, const cJSON **state, const sim_entry *claim)
{
    sim_app_suppose(parent, state, "changed", claim->json,
                    neap_json_bool(&parent->cluster->server.scratch, true));
}

/* Whether a Pod that is staying, or the one that is `spared`, keeps the claim in being. */
static bool is_held(sim_server *server, const sim_entry *claim, const sim_entry *spared)
{
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), claim->ns)) {
        if ((!pod->deleting || pod == spared) && neap_json_get(sim_pod_uses(server, pod, CLAIM), claim->name))
            return true;
    }
    return false;
}

/*
 * The state once every deletion under way has run its course, but for that of `spared`. With `in_the_end`, a
 * claim that is being deleted goes even if a Pod still holds it.
 */
static const cJSON *foresee(sim_parent *parent, const sim_entry *spared, bool in_the_end)
{
    sim_server *server = &parent->cluster->server;
    const cJSON *state = parent->state;
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        if (pod->pod.parent == parent && pod->deleting && pod != spared && !pod->pod.cut_off)
            suppose_stop(parent, &state, pod);
    }
    SIM_EACH (claim,
              sim_list(server, sim_kind(server, CLAIM), *parent->entry->ns ? parent->entry->ns : NULL)) {
        if (claim->deleting && claim != spared && (in_the_end || !is_held(server, claim, spared)))
            suppose_gone(parent, &state, claim);
    }
    return state;
}

/* The Deployment or the like that neap has made, and that keeps the Pod; or NULL. */
static const sim_entry *workload_of(sim_parent *parent, const sim_entry *pod)
{
    const sim_entry *owner = sim_by_uid(&parent->cluster->server, pod->owner);
    return owner && owner != parent->entry && !owner->deleting && !owner->gone ? owner : NULL;
}

/* A workload's Pod gets clients only while it is ready, and nobody asks it for a second opinion. */
static harm harm_of_deleting(sim_parent *parent, const sim_entry *entry)
{
    bool claim = sim_is(entry, CLAIM);
    if (!claim &&
        (!entry->pod.running || entry->pod.cut_off || (!entry->pod.ready && workload_of(parent, entry))))
        return (harm){0};
    const cJSON *with = foresee(parent, NULL, claim);
    if (entry->gone)
        (claim ? suppose_gone : suppose_stop)(parent, &with, entry);
    return worsening(parent, foresee(parent, entry, claim), with);
}

static void blame(sim_trial *trial, sim_parent *parent, harm found, const char *act)
{
    if (found.check && sim_operation_destroys(parent))
        parent->ruined = true;
    else if (found.check && !trial->outcome.check)
        sim_fail(&trial->outcome, trial->arena, found.check, "%s, which %s of %s/%s: %s", act, found.deed,
                 parent->entry->kind->name, parent->entry->name, found.detail);
}

/* The pass that acts began after the last surprise. A frozen leader's request comes from an older one. */
static bool could_know(const sim_trial *trial, const sim_parent *parent)
{
    return parent->planned_at > trial->surprised_at && !trial->faults.request_age;
}

void sim_harm_check_deletion(sim_trial *trial, const sim_entry *entry)
{
    sim_parent *parent =
        sim_is(entry, "v1/Pod") || sim_is(entry, CLAIM) ? sim_parent_of(&trial->cluster, entry) : NULL;
    if (is_judged(parent) && could_know(trial, parent))
        blame(trial, parent, harm_of_deleting(parent, entry),
              neap_arena_printf(&trial->cluster.server.scratch, "neap %s %s %s",
                                sim_is(entry, CLAIM) ? "deleted" : "stopped", entry->kind->name,
                                entry->name));
}

void sim_harm_check_rollout(sim_trial *trial, const sim_entry *pod)
{
    sim_parent *parent = sim_parent_of(&trial->cluster, pod);
    const sim_entry *workload = is_judged(parent) && !pod->pod.tainted ? workload_of(parent, pod) : NULL;
    if (!workload || trial->surprised_at > sim_now(&trial->cluster.server) - WRITE_MS)
        return;
    sim_app_hear(parent);
    blame(trial, parent, harm_of_deleting(parent, pod),
          neap_arena_printf(&trial->cluster.server.scratch, "neap's %s %s stopped Pod %s",
                            workload->kind->name, workload->name, pod->name));
}

static bool makes_budgets(const neap_policy *policy)
{
    for (size_t i = 0; i < policy->owns_count; i++) {
        if (neap_same(policy->owns[i], "policy/v1/PodDisruptionBudget"))
            return true;
    }
    return false;
}

void sim_harm_check_eviction(sim_trial *trial, const sim_entry *pod)
{
    sim_parent *parent = sim_parent_of(&trial->cluster, pod);
    int64_t now = sim_now(&trial->cluster.server);
    if (!is_judged(parent) || !makes_budgets(parent->policy) || !trial->controller ||
        (parent->noticed_at > now - WRITE_MS && trial->surprised_at > now - PROMISED_MS))
        return;
    blame(trial, parent, harm_of_deleting(parent, pod),
          neap_arena_printf(&trial->cluster.server.scratch, "the budget allowed the eviction of Pod %s",
                            pod->name));
}

void sim_harm_check_request(sim_trial *trial, sim_parent *parent, const cJSON *before)
{
    if (is_judged(parent) && could_know(trial, parent))
        blame(trial, parent, worsening(parent, before, parent->state), "neap sent a request");
}
