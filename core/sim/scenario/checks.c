#include "checks.h"

#include "harm.h"
#include "journal.h"
#include "operations.h"

#include <neap/format.h>
#include <neap/record.h>
#include <neap/text.h>

/* A controller that probes just before it disrupts can be held to any role that is this old. */
enum {
    NOTICEABLE_MS = 1000
};

/** A serving Pod that neap took down, until its successor is ready or the run has settled without one. */
typedef struct sim_disruption {
    const sim_entry *pod;
    const sim_parent *parent;
    const char *component;
    int members;        /* of its component, itself included */
    int64_t generation; /* of its parent: a later one may scale away what this one only restarted */
    bool primary, over;
    struct sim_disruption *next;
} sim_disruption;

static const char *annotation(const cJSON *object, const char *key)
{
    return neap_json_str(neap_json_get(neap_json_at(object, "/metadata/annotations"), key), "");
}

static const sim_entry *successor(sim_trial *trial, const sim_disruption *disruption)
{
    return sim_get(&trial->cluster.server, disruption->pod->kind, disruption->pod->ns, disruption->pod->name);
}

static int count_members(sim_trial *trial, const sim_disruption *disruption)
{
    int count = 0;
    SIM_EACH (pod, sim_list(&trial->cluster.server, disruption->pod->kind, disruption->pod->ns)) {
        if (pod->pod.parent == disruption->parent &&
            neap_same(annotation(pod->json, NEAP_ANNOTATION_COMPONENT), disruption->component))
            count++;
    }
    return count;
}

/* Its node died while it was stopping, and another member has joined in its place. */
static bool superseded(const sim_disruption *old, const sim_disruption *new)
{
    int others = new->members - (old->pod->pod.parent != NULL);
    return old->pod->pod.cut_off && others >= old->members;
}

/* What is on record of the member set that the Pod belongs to; or NULL. */
static const cJSON *set_of(const sim_parent *parent, const sim_entry *pod)
{
    const cJSON *record = neap_record_of(parent->policy, parent->entry->kind, parent->entry->json,
                                         &parent->cluster->server.scratch);
    const char *set = neap_json_str(neap_json_get(pod->labels, "neap.dev/set"), "");
    return set ? neap_json_get(neap_json_at(record, "/memory/members"), set) : NULL;
}

/* A set that hibernates waits for a Pod to stop, and not for one to start. */
static bool hibernates(const sim_disruption *disruption)
{
    return neap_json_true(set_of(disruption->parent, disruption->pod), "/asleep");
}

/* It is to come back. Should the set shrink meanwhile, it leaves as a replica. */
static bool restarts(const sim_parent *parent, const sim_entry *pod)
{
    return neap_json_is(neap_json_get(neap_json_get(set_of(parent, pod), "members"), pod->name), "/phase",
                        "active");
}

static void check_alone(sim_trial *trial, const sim_disruption *new)
{
    for (const sim_disruption *old = trial->disruptions; old; old = old->next) {
        const sim_entry *down = successor(trial, old);
        if (!old->over && !superseded(old, new) && down && down != new->pod &&
            old->parent == new->parent &&neap_same(old->component, new->component) &&
            (down->deleting || !hibernates(new))) {
            sim_fail(&trial->outcome, trial->arena, "one at a time",
                     "neap disrupted Pod %s while Pod %s was still down from its own disruption",
                     new->pod->name, down->name);
            return;
        }
    }
}

/* A request that was on its way when the primary moved is excused. */
static bool removes_primary_knowingly(const sim_trial *trial, const sim_entry *pod)
{
    int64_t sent_at = sim_now(&trial->cluster.server) - trial->faults.request_age;
    return sim_pod_is_primary(pod) && pod->pod.role_since <= sent_at - NOTICEABLE_MS;
}

static void check_removal(sim_trial *trial, const sim_entry *entry)
{
    const sim_parent *parent = sim_parent_of(&trial->cluster, entry);
    const char *protection = annotation(entry->json, NEAP_ANNOTATION_PROTECT);
    if (!parent || parent->entry->deleting || parent->entry->gone)
        return;
    if (protection)
        sim_fail(&trial->outcome, trial->arena, "protected", "neap deleted %s/%s, which is protected: %s",
                 entry->kind->name, entry->name, protection);
    if (!sim_is(entry, "v1/Pod") || !sim_pod_serves(entry) || sim_operation_destroys(parent))
        return;
    sim_disruption *disruption = NEAP_NEW(trial->arena, sim_disruption, 1);
    *disruption = (sim_disruption){
        .pod = entry,
        .parent = parent,
        .component = neap_arena_strdup(trial->arena, annotation(entry->json, NEAP_ANNOTATION_COMPONENT)),
        .generation = neap_json_int(parent->entry->json, "/metadata/generation", 0),
        .primary = removes_primary_knowingly(trial, entry) && !restarts(parent, entry),
        .next = trial->disruptions,
    };
    disruption->members = count_members(trial, disruption);
    if (trial->faults.request_age && parent->ready && trial->controller &&
        neap_controller_idle(trial->controller))
        sim_fail(&trial->outcome, trial->arena, "fence",
                 "an old leader disrupted Pod %s after the new one had finished", entry->name);
    check_alone(trial, disruption);
    trial->disruptions = disruption;
}

void sim_check_change(sim_trial *trial, const sim_entry *entry, const cJSON *before)
{
    bool was_staying = !neap_json_at(before, "/metadata/deletionTimestamp");
    bool by_neap = was_staying && neap_same(trial->cluster.server.actor, "neap");
    if (was_staying && entry->deleting && neap_same(entry->pod.ended_by, "cluster"))
        sim_harm_check_rollout(trial, entry);
    if (by_neap && entry->deleting)
        check_removal(trial, entry);
    if (by_neap && (entry->deleting || entry->gone))
        sim_harm_check_deletion(trial, entry);
    trial->outcome.revived |= trial->faults.request_age && !before;
    if (!entry->pod.answers || entry->pod.cut_off || entry->deleting)
        return;
    for (sim_disruption *disruption = trial->disruptions; disruption; disruption = disruption->next)
        disruption->over |=
            neap_same(disruption->pod->name, entry->name) && neap_same(disruption->pod->ns, entry->ns);
}

void sim_check_settled(sim_trial *trial)
{
    for (const sim_disruption *disruption = trial->disruptions; disruption; disruption = disruption->next) {
        int left = count_members(trial, disruption);
        bool same_spec = !disruption->parent->entry->gone &&
                         disruption->generation ==
                             neap_json_int(disruption->parent->entry->json, "/metadata/generation", 0);
        if (disruption->primary && same_spec && !disruption->over && !successor(trial, disruption) &&
            left > 0 && left < disruption->members)
            sim_fail(&trial->outcome, trial->arena, "primary",
                     "neap removed the primary, Pod %s, and kept other members", disruption->pod->name);
    }
    trial->disruptions = NULL;
    for (sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        if (!parent->entry->gone)
            sim_app_check(parent, !neap_json_get(sim_forecast_of(trial, parent), "waiting"));
    }
}
