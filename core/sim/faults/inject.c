/* Making a schedule's faults happen, as the controller's writes arrive. */
#include "sim/scenario/trial.h"

#include <neap/text.h>

enum {
    TAKEOVER_MS = 15000
}; /* a lease's duration */

static const char *action_key(neap_arena *arena, const cJSON *probe)
{
    return neap_json_text(arena, neap_json_at(probe, "/exec/command"), NEAP_JSON_COMPACT);
}

void sim_learn_actions(sim_trial *trial, const neap_plan *plan)
{
    for (const neap_step *step = plan->steps; step; step = step->next) {
        const char *key =
            step->verb == NEAP_EXEC ? action_key(&trial->cluster.server.scratch, step->body) : NULL;
        if (key && !neap_json_get(trial->actions, key))
            neap_json_add(trial->arena, trial->actions, key, neap_json_null(trial->arena));
    }
}

static bool is_write(sim_trial *trial, const sim_request *request)
{
    if (!request->probe)
        return !neap_same(request->method, "GET") && !strstr(request->path, "dryRun=") &&
               !strstr(request->path, "/events");
    if (neap_json_get(request->probe, "exec"))
        return neap_json_get(trial->actions, action_key(&trial->cluster.server.scratch, request->probe));
    const char *method = neap_json_str(request->probe, "/http/method");
    return method && !neap_same(method, "GET");
}

static const char *describe(sim_trial *trial, const sim_request *request)
{
    sim_server *server = &trial->cluster.server;
    sim_route route;
    if (request->probe)
        return neap_arena_printf(&server->scratch, "the action on Pod/%s",
                                 neap_json_str(request->probe->child, "/pod"));
    if (SIM_FAILED(sim_route_parse(&route, server, request->path, &server->scratch)) || !route.target.kind)
        return request->path;
    const char *what = neap_same(request->method, "DELETE") ? "deletion" : "write";
    if (route.target.subresource)
        what = neap_same(route.target.subresource, "eviction") ? "eviction" : "status write";
    return neap_arena_printf(&server->scratch, "the %s of %s/%s", what, route.target.kind->name,
                             route.target.name ? route.target.name : "");
}

static void note(sim_trial *trial, const char *verb, const char *format, const sim_request *request)
{
    sim_note(trial, "fault", verb, NULL,
             neap_arena_printf(&trial->cluster.server.scratch, format, describe(trial, request)));
}

static sim_entry *choose_pod(sim_trial *trial, const sim_fault *fault)
{
    sim_server *server = &trial->cluster.server;
    sim_entry **pods = sim_list(server, sim_kind(server, "v1/Pod"), NULL);
    int count = 0;
    SIM_EACH (pod, pods) {
        bool can_lead = pod->pod.ready && pod->pod.role && !sim_pod_is_primary(pod);
        if (!pod->deleting && !pod->pod.ended && !pod->pod.cut_off &&
            (fault->kind != SIM_FAILOVER || can_lead) && sim_parent_of(&trial->cluster, pod))
            pods[count++] = pod;
    }
    return count ? pods[fault->choice % count] : NULL;
}

static void strike_pod(void *arg)
{
    sim_pending *pending = arg;
    sim_trial *trial = pending->trial;
    sim_server *server = &trial->cluster.server;
    sim_entry *pod = choose_pod(trial, pending->fault);
    if (!pod)
        return;
    if (pending->fault->kind == SIM_FAILOVER) {
        cJSON *entry = sim_note(trial, "fault", "failover", pod, NULL);
        const char *refusal =
            sim_app_command(pod->pod.parent, sim_json(server, "{'name':'primary','pod':'%s'}", pod->name));
        neap_json_set_str(trial->arena, entry, "error", refusal);
        return;
    }
    sim_pod_end(&trial->cluster, pod, SIM_KILLED);
    if (pending->fault->kind == SIM_KILL) {
        sim_target target = sim_target_of(pod, "kubelet");
        server->actor = "fault";
        sim_delete(server, &target, sim_json(server, "{'gracePeriodSeconds':0}"));
        server->actor = "cluster";
    }
    sim_note(trial, "fault", pending->fault->kind == SIM_KILL ? "kill" : "fail", pod, NULL);
}

static bool any_kind(const neap_kind *kind)
{
    return kind != NULL;
}

static bool is_pod(const neap_kind *kind)
{
    return neap_same(kind->id, "v1/Pod");
}

static bool is_not_pod(const neap_kind *kind)
{
    return !is_pod(kind);
}

static bool is_custom(const neap_kind *kind)
{
    return !kind->builtin;
}

static void stall(sim_trial *trial, const sim_fault *fault)
{
    static const struct {
        const char *name;
        bool (*chosen)(const neap_kind *kind);
    } groups[] = {{"every kind", any_kind},
                  {"Pods", is_pod},
                  {"all but Pods", is_not_pod},
                  {"custom kinds", is_custom}};
    size_t group = (size_t)fault->choice % NEAP_COUNT(groups);
    sim_link_stall(&trial->link, fault->delay_ms, groups[group].chosen);
    sim_note(trial, "fault", "stale", NULL,
             neap_arena_printf(&trial->cluster.server.scratch, "the watches of %s stall for %gs",
                               groups[group].name, fault->delay_ms / 1000.0));
}

/* A leader that thaws finds its lease expired, so only what it had already sent can still arrive. */
static void hold(sim_pending *pending, const sim_request *request)
{
    neap_arena *arena = pending->trial->arena;
    pending->held = true;
    pending->sent_at = sim_now(&pending->trial->cluster.server);
    pending->request =
        (sim_request){neap_arena_strdup(arena, request->method), neap_arena_strdup(arena, request->path),
                      neap_arena_strdup(arena, request->content_type),
                      neap_arena_strdup(arena, request->body), neap_json_copy(arena, request->probe)};
    note(pending->trial, "freeze", "the leader freezes with %s under way, and another takes over", request);
    sim_trial_crash(pending->trial, TAKEOVER_MS);
}

static void thaw(sim_pending *pending)
{
    sim_trial *trial = pending->trial;
    pending->held = false;
    note(trial, "thaw", "%s arrives from the old leader", &pending->request);
    trial->request_age = sim_now(&trial->cluster.server) - pending->sent_at;
    sim_link_land(&trial->link, &pending->request);
    trial->request_age = 0;
}

static sim_fate inject(sim_pending *pending, const sim_request *request, sim_fate fate)
{
    sim_trial *trial = pending->trial;
    const sim_fault *fault = pending->fault;
    if (fate != SIM_DELIVERED && fault->kind < SIM_KILL)
        return fate;
    switch (fault->kind) {
    case SIM_CRASH:
        note(trial, "crash", fault->choice ? "the controller dies after %s" : "the controller dies before %s",
             request);
        sim_trial_crash(trial, SIM_RESTART_MS);
        return fault->choice ? SIM_UNANSWERED : SIM_DROPPED;
    case SIM_DROP:
        note(trial, "drop", "%s never arrives", request);
        return SIM_DROPPED;
    case SIM_LOSE:
        note(trial, "lose", "the reply to %s never arrives", request);
        return SIM_UNANSWERED;
    case SIM_STALE:
        stall(trial, fault);
        break;
    case SIM_FREEZE:
        hold(pending, request);
        return SIM_DROPPED;
    case SIM_KILL:
    case SIM_FAIL:
    case SIM_FAILOVER:
        if (fault->delay_ms)
            neap_timer_start(trial->cluster.server.loop, &pending->timer, fault->delay_ms, strike_pod,
                             pending);
        else
            strike_pod(pending);
        break;
    }
    return fate;
}

sim_fate sim_intercept(void *arg, const sim_request *request)
{
    sim_trial *trial = arg;
    sim_fate fate = SIM_DELIVERED;
    if (!is_write(trial, request))
        return fate;
    if (trial->at_rest) {
        sim_fail(&trial->outcome, trial->arena, "rest", "a restarted controller writes at rest: %s",
                 describe(trial, request));
        return fate;
    }
    int point = ++trial->outcome.points.count;
    if (request->probe || neap_same(request->method, "DELETE") || strstr(request->path, "/eviction"))
        neap_json_push(trial->critical, neap_json_integer(trial->arena, point));
    for (size_t i = 0; i < trial->options->schedule.count; i++) {
        sim_pending *pending = &trial->pending[i];
        pending->trial = trial;
        pending->fault = &trial->options->schedule.faults[i];
        if (pending->held && pending->fault->at + pending->fault->choice == point)
            thaw(pending);
        if (pending->fault->at == point)
            fate = inject(pending, request, fate);
    }
    return fate;
}

bool sim_faults_pending(const sim_trial *trial)
{
    for (size_t i = 0; i < trial->options->schedule.count; i++) {
        if (neap_timer_running(&trial->pending[i].timer))
            return true;
    }
    return false;
}

bool sim_faults_thaw(sim_trial *trial, bool all)
{
    bool any = false;
    for (size_t i = 0; i < trial->options->schedule.count; i++) {
        if (trial->pending[i].held && (all || !trial->pending[i].fault->choice)) {
            thaw(&trial->pending[i]);
            any = true;
        }
    }
    return any;
}
