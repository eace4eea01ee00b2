/* The actions of a scenario's steps. */
#include "trial.h"

#include <neap/text.h>

#include <strings.h>

static sim_parent *first_parent(const sim_trial *trial)
{
    for (sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        if (!parent->entry->gone)
            return parent;
    }
    return trial->cluster.parents;
}

sim_entry *sim_find(sim_trial *trial, const cJSON *step, const char *reference)
{
    sim_server *server = &trial->cluster.server;
    const sim_parent *parent = first_parent(trial);
    const char *ns = neap_json_str(step, "/namespace"), *name = strrchr(reference, '/') + 1;
    const char *wanted = neap_arena_strndup(&server->scratch, reference, (size_t)(name - 1 - reference));
    if (!ns)
        ns = parent && *parent->entry->ns ? parent->entry->ns : trial->cluster.setup->scenario->ns;
    for (const neap_kind **kind = sim_known_kinds(server); *kind; kind++) {
        bool named = strcasecmp((*kind)->name, wanted) == 0 || neap_same((*kind)->id, wanted);
        sim_entry *entry = named ? sim_get(server, *kind, ns, name) : NULL;
        if (entry)
            return entry;
    }
    return NULL;
}

static int check(sim_result result, neap_error *err)
{
    return SIM_FAILED(result) ? neap_fail(err, NEAP_EINVALID, "%s", neap_json_str(result.body, "/message"))
                              : NEAP_OK;
}

static int apply(sim_trial *trial, const cJSON *items, neap_error *err)
{
    NEAP_JSON_EACH (item, items) {
        sim_result result = sim_seed_apply(&trial->cluster, neap_json_get(item, "object"));
        if (check(result, err) < 0)
            return neap_wrap(err, "%s", neap_json_str(item, "/place"));
        sim_note(trial, "user", "apply",
                 sim_by_uid(&trial->cluster.server, neap_json_str(result.body, "/metadata/uid")), NULL);
    }
    return NEAP_OK;
}

static int patch(sim_trial *trial, const cJSON *step, sim_entry *entry, neap_error *err)
{
    sim_target target = sim_target_of(entry, "kubectl-patch");
    const cJSON *body = neap_json_get(step, "patch");
    if (entry->kind->has_status && neap_json_get(body, "status") && neap_json_count(body) == 1)
        target.subresource = "status";
    sim_note(trial, "user", "patch", entry, NULL);
    return check(sim_patch(&trial->cluster.server, &target, NEAP_TYPE_MERGE_PATCH, body), err);
}

static int delete_object(sim_trial *trial, const cJSON *step, sim_entry *entry, neap_error *err)
{
    sim_server *server = &trial->cluster.server;
    sim_target target = sim_target_of(entry, "kubectl");
    const char *propagation = neap_json_is(step, "/cascade", "foreground") ? "Foreground" : "Background";
    if (neap_json_is(step, "/cascade", "orphan"))
        propagation = "Orphan";
    int rc =
        check(sim_delete(server, &target, sim_json(server, "{'propagationPolicy':'%s'}", propagation)), err);
    sim_note(trial, "user", "delete", entry, NULL);
    return rc;
}

static int fail_pod(sim_trial *trial, const cJSON *step, sim_entry *pod, neap_error *err)
{
    (void)step, (void)err;
    sim_pod_stop(&trial->cluster, pod, false);
    pod->pod.crashed = true;
    sim_note(trial, "user", "fail", pod, NULL);
    return NEAP_OK;
}

static int recover_pod(sim_trial *trial, const cJSON *step, sim_entry *pod, neap_error *err)
{
    (void)step, (void)err;
    pod->pod.crashed = false;
    sim_cluster_wake(&trial->cluster, 0);
    sim_note(trial, "user", "recover", pod, NULL);
    return NEAP_OK;
}

static int terminate_pod(sim_trial *trial, const cJSON *step, sim_entry *pod, neap_error *err)
{
    (void)step, (void)err;
    sim_pod_end(&trial->cluster, pod, SIM_KILLED);
    sim_note(trial, "user", "terminate", pod, NULL);
    return NEAP_OK;
}

static int command(sim_trial *trial, const cJSON *step, sim_entry *entry, neap_error *err)
{
    const cJSON *given = neap_json_get(step, "command");
    sim_parent *parent = sim_parent_of(&trial->cluster, entry);
    if (!given)
        given = sim_json(&trial->cluster.server, "{'name':'primary','pod':'%s'}", entry->name);
    sim_note(trial, "user", neap_json_str(given, "/name"), entry, NULL);
    const char *refusal = parent ? sim_app_command(parent, given) : "it belongs to no parent";
    return refusal ? neap_fail(err, NEAP_EINVALID, "cannot do that to %s/%s: %s", entry->kind->name,
                               entry->name, refusal)
                   : NEAP_OK;
}

typedef enum {
    ON_TARGET,
    ON_REFERENCE,
    ON_POD
} subject;

static const struct {
    const char *key;
    subject subject;
    int (*act)(sim_trial *trial, const cJSON *step, sim_entry *entry, neap_error *err);
} actions[] = {
    {"patch", ON_TARGET, patch},  {"command", ON_TARGET, command},  {"delete", ON_REFERENCE, delete_object},
    {"fail", ON_POD, fail_pod},   {"recover", ON_POD, recover_pod}, {"terminate", ON_POD, terminate_pod},
    {"primary", ON_POD, command},
};

static int act_on_subject(sim_trial *trial, const cJSON *step, size_t action, neap_error *err)
{
    const char *key = actions[action].subject == ON_TARGET ? "target" : actions[action].key;
    const char *reference = neap_json_str(neap_json_get(step, key), "");
    if (actions[action].subject == ON_POD)
        reference = neap_arena_printf(&trial->cluster.server.scratch, "Pod/%s", reference);
    const sim_parent *parent = first_parent(trial);
    sim_entry *entry = reference ? sim_find(trial, step, reference) : NULL;
    if (!reference && parent && !parent->entry->gone)
        entry = parent->entry;
    if (!entry)
        return neap_fail(err, NEAP_EINVALID, "there is no %s at this step", reference ? reference : "parent");
    return actions[action].act(trial, step, entry, err);
}

static int act(sim_trial *trial, const cJSON *step, neap_error *err)
{
    if (neap_json_is(step, "/action", "apply"))
        return apply(trial, neap_json_get(step, "apply"), err);
    if (neap_json_is(step, "/action", "restart")) {
        sim_note(trial, "user", "restart", NULL, "the controller");
        sim_trial_crash(trial, SIM_RESTART_MS);
    }
    for (size_t i = 0; i < NEAP_COUNT(actions); i++) {
        if (neap_json_is(step, "/action", actions[i].key) && act_on_subject(trial, step, i, err) < 0)
            return neap_wrap(err, "%s", neap_json_str(step, "/place"));
    }
    return NEAP_OK;
}

int sim_act(sim_trial *trial, const cJSON *step, neap_error *err)
{
    trial->cluster.server.actor = "user";
    int rc = act(trial, step, err);
    trial->cluster.server.actor = "cluster";
    /* After a failover, a step may name a Pod that only the undisturbed run has. */
    return trial->options->baseline ? NEAP_OK : rc;
}
