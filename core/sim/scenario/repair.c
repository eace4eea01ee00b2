#include "repair.h"

#include "journal.h"

#include <neap/text.h>

#include <utlist.h>

#define CLAIM "v1/PersistentVolumeClaim"
#define MEMBER_LABEL "neap.dev/member"
#define PHASE_ANNOTATION "neap.dev/phase"

typedef struct sim_absence {
    const sim_entry *pod;
    sim_parent *parent;
    cJSON *claims; /* their uids */
    bool primary;
    struct sim_absence *next;
} sim_absence;

static sim_absence *absence_of(const sim_trial *trial, const sim_entry *pod)
{
    sim_absence *absence = trial->absences;
    while (absence && !(neap_same(absence->pod->name, pod->name) && neap_same(absence->pod->ns, pod->ns)))
        absence = absence->next;
    return absence;
}

static cJSON *claims_of(sim_trial *trial, const sim_entry *pod)
{
    sim_server *server = &trial->cluster.server;
    cJSON *uids = neap_json_array(trial->arena);
    NEAP_JSON_EACH (use, sim_pod_uses(server, pod, CLAIM)) {
        const sim_entry *claim = sim_get(server, sim_kind(server, CLAIM), pod->ns, use->string);
        neap_json_push(uids, neap_json_string(trial->arena, claim ? claim->uid : ""));
    }
    return uids;
}

void sim_repair_note(sim_trial *trial, const sim_entry *entry, const cJSON *before)
{
    if (!sim_is(entry, "v1/Pod") || !neap_json_get(entry->labels, MEMBER_LABEL))
        return;
    sim_absence *absence = absence_of(trial, entry);
    bool taken = (entry->deleting || entry->gone) && !neap_same(entry->pod.ended_by, "neap");
    if (absence && !before) {
        LL_DELETE(trial->absences, absence);
    } else if (!absence && (taken || entry->pod.ended)) {
        absence = NEAP_NEW(trial->arena, sim_absence, 1);
        *absence = (sim_absence){entry, sim_parent_of(&trial->cluster, entry), claims_of(trial, entry),
                                 sim_pod_is_primary(entry)};
        LL_APPEND(trial->absences, absence);
    }
}

static bool has_its_data(sim_server *server, const sim_absence *absence)
{
    NEAP_JSON_EACH (uid, absence->claims) {
        const sim_entry *claim = sim_by_uid(server, uid->valuestring);
        if (!claim || claim->gone || claim->deleting ||
            !neap_json_is(neap_json_get(neap_json_at(claim->json, "/metadata/annotations"), PHASE_ANNOTATION),
                          "", "active"))
            return false;
    }
    return absence->claims->child != NULL;
}

/* Replicas may rightly wait for their primary. */
static bool lacks_primary(sim_server *server, const sim_absence *absence)
{
    SIM_EACH (pod, sim_list(server, absence->pod->kind, absence->pod->ns)) {
        if (pod->pod.parent == absence->parent && sim_pod_is_primary(pod))
            return false;
    }
    return !absence->primary && absence->parent->had_primary;
}

static bool is_excused(sim_server *server, const sim_absence *absence)
{
    const sim_parent *parent = absence->parent;
    return !sim_app_has(parent, "outcome") || parent->ready || parent->entry->deleting ||
           parent->entry->gone || (absence->pod->pod.cut_off && !absence->pod->gone) ||
           !has_its_data(server, absence) ||
           *sim_list(server, sim_kind(server, "v1/ResourceQuota"), absence->pod->ns) ||
           lacks_primary(server, absence);
}

void sim_repair_check(sim_trial *trial)
{
    for (sim_absence **link = &trial->absences; *link;) {
        sim_absence *absence = *link;
        const sim_parent *parent = absence->parent;
        if (!parent || parent->ready) {
            *link = absence->next;
            continue;
        }
        link = &absence->next;
        if (!is_excused(&trial->cluster.server, absence))
            sim_fail(&trial->outcome, trial->arena, "repair",
                     "Pod %s was lost and stays away, although its data is there; %s/%s says: %s",
                     absence->pod->name, parent->entry->kind->name, parent->entry->name,
                     parent->waiting ? parent->waiting : "nothing");
    }
}
