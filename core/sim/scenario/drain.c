#include "drain.h"

#include "harm.h"
#include "journal.h"

#include <neap/text.h>

#include <utlist.h>

enum {
    LOOK_MS = 1000,
    RETRY_MS = 5000
};

typedef struct tenant {
    const sim_entry *pod;
    const char *refusal; /* the server's last, or NULL */
    bool given_up;
    struct tenant *next;
} tenant;

typedef struct sim_drain {
    sim_trial *trial;
    const sim_entry *node;
    tenant *tenants;
    int64_t retry_at;
    neap_timer timer;
    struct sim_drain *next;
} sim_drain;

static const char *refusal_of(neap_arena *arena, sim_result result)
{
    const char *cause = neap_json_str(result.body, "/details/causes/0/message");
    return neap_arena_printf(arena, "%s (%d)", cause ? cause : neap_json_str(result.body, "/message"),
                             result.status);
}

/* `*refusal` holds the last one, so that the timeline has each only once. Returns the status. */
static int evict(sim_trial *trial, const sim_entry *pod, const char **refusal)
{
    sim_server *server = &trial->cluster.server;
    sim_target target = sim_target_of(pod, "kubectl");
    const char *actor = server->actor;
    bool left_already = pod->deleting;
    server->actor = "user";
    sim_result result = sim_evict(server, &target, NULL);
    server->actor = actor;
    const char *cause = SIM_FAILED(result) ? refusal_of(&server->scratch, result) : NULL;
    if (!cause || !neap_same(cause, *refusal)) {
        *refusal = neap_arena_strdup(trial->arena, cause);
        neap_json_set_str(trial->arena, sim_note(trial, "user", "evict", pod, NULL), "error", cause);
    }
    if (!cause && !left_already) {
        neap_json_push(neap_json_get(trial->step, "evicted"), neap_json_string(trial->arena, pod->name));
        sim_harm_check_eviction(trial, pod);
    }
    return result.status;
}

void sim_evict_once(sim_trial *trial, sim_entry *pod)
{
    const char *refusal = NULL;
    evict(trial, pod, &refusal);
    neap_json_set_str(trial->arena, trial->step, "refused", refusal);
}

static bool is_empty(const sim_drain *drain)
{
    for (const tenant *each = drain->tenants; each; each = each->next) {
        if (!each->pod->gone)
            return false;
    }
    return true;
}

/* kubectl retries a refusal by a budget, and gives up on any other. */
static void look(void *arg)
{
    sim_drain *drain = arg;
    sim_server *server = &drain->trial->cluster.server;
    bool due = sim_now(server) >= drain->retry_at, waits = false;
    if (due)
        drain->retry_at = sim_now(server) + RETRY_MS;
    for (tenant *each = drain->tenants; each; each = each->next) {
        if (due && !each->pod->gone && !each->pod->deleting && !each->given_up) {
            int status = evict(drain->trial, each->pod, &each->refusal);
            each->given_up = status >= 300 && status != 429;
        }
        waits |= !each->pod->gone && !each->given_up;
    }
    if (waits)
        neap_timer_start(server->loop, &drain->timer, LOOK_MS, look, drain);
    else if (is_empty(drain))
        sim_note(drain->trial, "user", "drained", drain->node, NULL);
}

static void cordon(sim_trial *trial, const sim_entry *node, bool cordoned)
{
    sim_server *server = &trial->cluster.server;
    sim_target target = sim_target_of(node, "kubectl");
    sim_patch(server, &target, NEAP_TYPE_MERGE_PATCH,
              sim_json(server, "{'spec':{'unschedulable':%s}}", cordoned ? "true" : "null"));
    sim_drain *drain = NULL;
    LL_SEARCH_SCALAR(trial->drains, drain, node, node);
    if (drain) {
        neap_timer_stop(server->loop, &drain->timer);
        LL_DELETE(trial->drains, drain);
    }
}

void sim_drain_start(sim_trial *trial, sim_entry *node)
{
    sim_server *server = &trial->cluster.server;
    cordon(trial, node, true);
    sim_drain *drain = NEAP_NEW(trial->arena, sim_drain, 1);
    *drain = (sim_drain){.trial = trial, .node = node, .retry_at = sim_now(server)};
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        if (sim_pod_node(server, pod) != node || sim_pod_is_daemon(pod))
            continue;
        tenant *added = NEAP_NEW(trial->arena, tenant, 1);
        added->pod = pod;
        LL_APPEND(drain->tenants, added);
    }
    LL_APPEND(trial->drains, drain);
    look(drain);
}

void sim_uncordon(sim_trial *trial, sim_entry *node)
{
    cordon(trial, node, false);
}

bool sim_drains_running(const sim_trial *trial)
{
    for (const sim_drain *drain = trial->drains; drain; drain = drain->next) {
        if (neap_timer_running(&drain->timer))
            return true;
    }
    return false;
}

static const char *describe_wait(const sim_drain *drain, neap_arena *arena)
{
    neap_buf text = NEAP_BUF_INIT;
    for (const tenant *each = drain->tenants; each; each = each->next) {
        if (!each->pod->gone)
            neap_buf_printf(&text, "%sPod %s %s%s", text.length ? "; " : "", each->pod->name,
                            each->pod->deleting ? "is still terminating" : "cannot be evicted: ",
                            each->pod->deleting ? "" : each->refusal);
    }
    return neap_buf_finish(&text, arena);
}

void sim_drains_report(sim_trial *trial)
{
    neap_arena *arena = trial->arena;
    cJSON *drains =
        trial->drains ? neap_json_set(arena, trial->step, "drains", neap_json_array(arena)) : NULL;
    for (const sim_drain *drain = trial->drains; drain; drain = drain->next) {
        cJSON *report = neap_json_push(drains, neap_json_object(arena));
        neap_json_set_str(arena, report, "node", drain->node->name);
        neap_json_set(arena, report, "done", neap_json_bool(arena, is_empty(drain)));
        neap_json_set_str(arena, report, "waiting", is_empty(drain) ? NULL : describe_wait(drain, arena));
    }
}

void sim_drains_stop(sim_trial *trial)
{
    for (sim_drain *drain = trial->drains; drain; drain = drain->next)
        neap_timer_stop(trial->cluster.server.loop, &drain->timer);
}
