#include "act.h"

#include "approve.h"
#include "controller.h"
#include "drain.h"
#include "harm.h"
#include "journal.h"
#include "operations.h"
#include "sim/cluster/nodes.h"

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

/* A step may name a Pod with its kind, or without. */
static const char *pod_reference(sim_trial *trial, const char *name)
{
    return strncasecmp(name, "Pod/", 4) == 0
               ? name
               : neap_arena_printf(&trial->cluster.server.scratch, "Pod/%s", name);
}

static int missing(const char *reference, neap_error *err)
{
    return neap_fail(err, NEAP_EINVALID, "there is no %s at this step", reference);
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
    if (sim_is(entry, "v1/Node") && neap_json_at(body, "/metadata/labels"))
        trial->cluster.stand_in_nodes = false;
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

static int act_on_target(sim_trial *trial, const cJSON *step, neap_error *err)
{
    const char *action = neap_json_str(step, "/action"), *reference = neap_json_str(step, "/target");
    if (neap_same(action, "delete"))
        reference = neap_json_str(step, "/delete");
    if (neap_same(action, "primary"))
        reference = pod_reference(trial, neap_json_str(step, "/primary"));
    const sim_parent *parent = first_parent(trial);
    sim_entry *entry = reference ? sim_find(trial, step, reference) : NULL;
    if (!reference && parent && !parent->entry->gone)
        entry = parent->entry;
    if (!entry)
        return missing(reference ? reference : "parent", err);
    if (neap_same(action, "patch"))
        return patch(trial, step, entry, err);
    if (neap_same(action, "do"))
        return sim_operation_request(trial, neap_json_get(step, "do"), entry, err);
    return neap_same(action, "delete") ? delete_object(trial, step, entry, err)
                                       : command(trial, step, entry, err);
}

static void fail_pod(sim_trial *trial, sim_entry *pod)
{
    sim_pod_stop(&trial->cluster, pod, false);
    pod->pod.crashed = true;
}

static void recover_pod(sim_trial *trial, sim_entry *pod)
{
    (void)trial;
    pod->pod.crashed = pod->pod.hung = pod->pod.unready = false;
}

static void terminate_pod(sim_trial *trial, sim_entry *pod)
{
    sim_pod_end(&trial->cluster, pod, SIM_KILLED);
}

static void hang_pod(sim_trial *trial, sim_entry *pod)
{
    (void)trial;
    pod->pod.hung = true;
}

static void unready_pod(sim_trial *trial, sim_entry *pod)
{
    (void)trial;
    pod->pod.unready = true;
}

static void lose_node(sim_trial *trial, sim_entry *node)
{
    sim_node_set_lost(&trial->cluster, node, true);
}

static void revive_node(sim_trial *trial, sim_entry *node)
{
    sim_node_set_lost(&trial->cluster, node, false);
}

typedef struct action {
    const char *key;
    void (*act)(sim_trial *trial, sim_entry *subject);
    bool undoes; /* of a node: "Pod/NAME" means what it meant in an earlier step, wherever the Pod is now */
} action;

static const action pod_actions[] = {
    {"fail", fail_pod},
    {"recover", recover_pod},
    {"terminate", terminate_pod},
    {"hang", hang_pod},
    {"unready", unready_pod},
    {"evict", sim_evict_once},
    {0},
};

static const action node_actions[] = {
    {"drain", sim_drain_start},
    {"uncordon", sim_uncordon, true},
    {"loseNode", lose_node},
    {"reviveNode", revive_node, true},
    {0},
};

static const action *find_action(const action *actions, const cJSON *step)
{
    while (actions->key && !neap_json_is(step, "/action", actions->key))
        actions++;
    return actions->key ? actions : NULL;
}

static int act_on_pod(sim_trial *trial, const cJSON *step, const action *chosen, neap_error *err)
{
    const char *reference = pod_reference(trial, neap_json_get(step, chosen->key)->valuestring);
    sim_entry *pod = sim_find(trial, step, reference);
    if (!pod)
        return missing(reference, err);
    chosen->act(trial, pod);
    if (chosen->act != sim_evict_once)
        sim_note(trial, "user", chosen->key, pod, NULL);
    trial->cluster.changed_at = sim_now(&trial->cluster.server);
    sim_cluster_wake(&trial->cluster, 0);
    return NEAP_OK;
}

static int name_node(const char **name, sim_trial *trial, const cJSON *step, const action *chosen,
                     neap_error *err)
{
    const char *given = neap_json_get(step, chosen->key)->valuestring;
    *name = strncasecmp(given, "Node/", 5) == 0 ? given + 5 : given;
    if (strncasecmp(given, "Pod/", 4) != 0)
        return NEAP_OK;
    *name = chosen->undoes ? neap_json_str(neap_json_get(trial->nodes_named, given + 4), "") : NULL;
    if (*name)
        return NEAP_OK;
    const sim_entry *pod = sim_find(trial, step, given);
    if (!pod)
        return missing(given, err);
    *name = neap_json_str(pod->json, "/spec/nodeName");
    if (!*name)
        return neap_fail(err, NEAP_EINVALID, "%s is on no node at this step", given);
    neap_json_set_str(trial->arena, trial->nodes_named, given + 4, *name);
    return NEAP_OK;
}

static int missing_node(sim_server *server, const char *name, neap_error *err)
{
    cJSON *names = neap_json_array(&server->scratch);
    SIM_EACH (node, sim_list(server, sim_kind(server, "v1/Node"), NULL))
        neap_json_push(names, neap_json_string(&server->scratch, node->name));
    return neap_fail(err, NEAP_EINVALID, "there is no Node/%s at this step; the nodes are %s", name,
                     sim_list_text(&server->scratch, names));
}

static int act_on_node(sim_trial *trial, const cJSON *step, const action *chosen, neap_error *err)
{
    sim_server *server = &trial->cluster.server;
    const char *name = NULL;
    if (name_node(&name, trial, step, chosen, err) < 0)
        return NEAP_EINVALID;
    sim_entry *node = sim_get(server, sim_kind(server, "v1/Node"), NULL, name);
    if (!node)
        return missing_node(server, name, err);
    sim_note(trial, "user", chosen->key, node, NULL);
    chosen->act(trial, node);
    return NEAP_OK;
}

static int approve(sim_trial *trial, const cJSON *step, neap_error *err)
{
    const char *reference = neap_json_str(step, "/target");
    const sim_entry *entry = reference ? sim_find(trial, step, reference) : NULL;
    return reference && !entry ? missing(reference, err) : sim_approve(trial, entry, err);
}

static int act(sim_trial *trial, const cJSON *step, neap_error *err)
{
    if (neap_json_is(step, "/action", "apply"))
        return apply(trial, neap_json_get(step, "apply"), err);
    if (neap_json_is(step, "/action", "restart")) {
        sim_note(trial, "user", "restart", NULL, "the controller");
        const cJSON *down = neap_json_get(step, "down");
        sim_controller_crash(trial, down ? (int64_t)(down->valuedouble * 1000) : SIM_RESTART_MS);
    }
    const action *on_pod = find_action(pod_actions, step), *on_node = find_action(node_actions, step);
    int rc = NEAP_OK;
    if (on_pod)
        rc = act_on_pod(trial, step, on_pod, err);
    else if (neap_json_is(step, "/action", "approve"))
        rc = approve(trial, step, err);
    else if (on_node)
        rc = act_on_node(trial, step, on_node, err);
    else if (neap_json_get(step, "patch") || neap_json_get(step, "delete") ||
             neap_json_get(step, "command") || neap_json_get(step, "primary") || neap_json_get(step, "do"))
        rc = act_on_target(trial, step, err);
    return rc < 0 ? neap_wrap(err, "%s", neap_json_str(step, "/place")) : NEAP_OK;
}

static bool surprises(const cJSON *step)
{
    static const char *const keys[] = {"delete", "fail", "terminate", "loseNode", "primary", "command"};
    for (size_t i = 0; i < NEAP_COUNT(keys); i++) {
        if (neap_json_is(step, "/action", keys[i]))
            return true;
    }
    return false;
}

int sim_act(sim_trial *trial, const cJSON *step, neap_error *err)
{
    trial->cluster.server.actor = "user";
    int rc = act(trial, step, err);
    trial->cluster.server.actor = "cluster";
    if (rc == NEAP_OK && surprises(step))
        sim_harm_surprise(trial);
    /* After a failover, a step may name a Pod that only the undisturbed run has. */
    return trial->options->baseline ? NEAP_OK : rc;
}
