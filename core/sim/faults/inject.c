#include "inject.h"

#include "sim/cluster/app.h"
#include "sim/cluster/kubelet.h"
#include "sim/cluster/pod.h"

#include <neap/text.h>

enum {
    TAKEOVER_MS = 15000
}; /* a lease's duration */

/* One command may carry both questions and actions, on its standard input. */
static const char *action_key(neap_arena *arena, const cJSON *probe)
{
    const char *command = neap_json_text(arena, neap_json_at(probe, "/exec/command"), NEAP_JSON_COMPACT);
    const char *input = neap_json_str(probe, "/exec/stdin");
    return neap_arena_printf(arena, "%s%s", command, input ? input : "");
}

void sim_faults_learn_actions(sim_injector *injector, const neap_plan *plan)
{
    for (const neap_step *step = plan->steps; step; step = step->next) {
        const char *key =
            step->verb == NEAP_EXEC ? action_key(&injector->cluster->server.scratch, step->body) : NULL;
        if (key && !neap_json_get(injector->actions, key))
            neap_json_add(injector->arena, injector->actions, key, neap_json_null(injector->arena));
    }
}

static bool is_write(sim_injector *injector, const sim_request *request)
{
    if (!request->probe)
        return !neap_same(request->method, "GET") && !strstr(request->path, "dryRun=") &&
               !strstr(request->path, "/events");
    if (neap_json_get(request->probe, "exec"))
        return neap_json_get(injector->actions,
                             action_key(&injector->cluster->server.scratch, request->probe));
    const char *method = neap_json_str(request->probe, "/http/method");
    return method && !neap_same(method, "GET");
}

static const char *describe(sim_injector *injector, const sim_request *request)
{
    sim_server *server = &injector->cluster->server;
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

static void note(sim_injector *injector, const char *verb, const char *format, const sim_request *request)
{
    injector->observer.struck(
        injector->observer.arg, verb, NULL,
        neap_arena_printf(&injector->cluster->server.scratch, format, describe(injector, request)));
}

static sim_entry *choose_pod(sim_injector *injector, const sim_fault *fault)
{
    sim_server *server = &injector->cluster->server;
    sim_entry **pods = sim_list(server, sim_kind(server, "v1/Pod"), NULL);
    int count = 0;
    SIM_EACH (pod, pods) {
        bool can_lead = pod->pod.ready && pod->pod.role && !sim_pod_is_primary(pod);
        if (!pod->deleting && !pod->pod.ended && !pod->pod.cut_off &&
            (fault->kind != SIM_FAILOVER || can_lead) && sim_parent_of(injector->cluster, pod))
            pods[count++] = pod;
    }
    return count ? pods[fault->choice % count] : NULL;
}

static void strike_pod(void *arg)
{
    sim_pending *pending = arg;
    sim_injector *injector = pending->injector;
    sim_server *server = &injector->cluster->server;
    sim_entry *pod = choose_pod(injector, pending->fault);
    if (!pod)
        return;
    if (pending->fault->kind == SIM_FAILOVER) {
        cJSON *entry = injector->observer.struck(injector->observer.arg, "failover", pod, NULL);
        const char *refusal =
            sim_app_command(pod->pod.parent, sim_json(server, "{'name':'primary','pod':'%s'}", pod->name));
        neap_json_set_str(injector->arena, entry, "error", refusal);
        return;
    }
    sim_pod_end(injector->cluster, pod, SIM_KILLED);
    if (pending->fault->kind == SIM_KILL) {
        sim_target target = sim_target_of(pod, "kubelet");
        server->actor = "fault";
        sim_delete(server, &target, sim_json(server, "{'gracePeriodSeconds':0}"));
        server->actor = "cluster";
    }
    injector->observer.struck(injector->observer.arg, pending->fault->kind == SIM_KILL ? "kill" : "fail", pod,
                              NULL);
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

static void stall(sim_injector *injector, const sim_fault *fault)
{
    static const struct {
        const char *name;
        bool (*chosen)(const neap_kind *kind);
    } groups[] = {{"every kind", any_kind},
                  {"Pods", is_pod},
                  {"all but Pods", is_not_pod},
                  {"custom kinds", is_custom}};
    size_t group = (size_t)fault->choice % NEAP_COUNT(groups);
    sim_link_stall(injector->link, fault->delay_ms, groups[group].chosen);
    injector->observer.struck(injector->observer.arg, "stale", NULL,
                              neap_arena_printf(&injector->cluster->server.scratch,
                                                "the watches of %s stall for %gs", groups[group].name,
                                                fault->delay_ms / 1000.0));
}

/* A leader that thaws finds its lease expired, so only what it had already sent can still arrive. */
static void hold(sim_pending *pending, const sim_request *request)
{
    neap_arena *arena = pending->injector->arena;
    pending->held = true;
    pending->sent_at = sim_now(&pending->injector->cluster->server);
    pending->request =
        (sim_request){neap_arena_strdup(arena, request->method), neap_arena_strdup(arena, request->path),
                      neap_arena_strdup(arena, request->content_type),
                      neap_arena_strdup(arena, request->body), neap_json_copy(arena, request->probe)};
    note(pending->injector, "freeze", "the leader freezes with %s under way, and another takes over",
         request);
    pending->injector->observer.crash(pending->injector->observer.arg, TAKEOVER_MS);
}

static void thaw(sim_pending *pending)
{
    sim_injector *injector = pending->injector;
    pending->held = false;
    note(injector, "thaw", "%s arrives from the old leader", &pending->request);
    injector->request_age = sim_now(&injector->cluster->server) - pending->sent_at;
    sim_link_land(injector->link, &pending->request);
    injector->request_age = 0;
}

static sim_fate inject(sim_pending *pending, const sim_request *request, sim_fate fate)
{
    sim_injector *injector = pending->injector;
    const sim_fault *fault = pending->fault;
    if (fate != SIM_DELIVERED && fault->kind < SIM_KILL)
        return fate;
    switch (fault->kind) {
    case SIM_CRASH:
        note(injector, "crash",
             fault->choice ? "the controller dies after %s" : "the controller dies before %s", request);
        injector->observer.crash(injector->observer.arg, SIM_RESTART_MS);
        return fault->choice ? SIM_UNANSWERED : SIM_DROPPED;
    case SIM_DROP:
        note(injector, "drop", "%s never arrives", request);
        return SIM_DROPPED;
    case SIM_LOSE:
        note(injector, "lose", "the reply to %s never arrives", request);
        return SIM_UNANSWERED;
    case SIM_STALE:
        stall(injector, fault);
        break;
    case SIM_FREEZE:
        hold(pending, request);
        return SIM_DROPPED;
    case SIM_KILL:
    case SIM_FAIL:
    case SIM_FAILOVER:
        if (fault->delay_ms)
            neap_timer_start(injector->cluster->server.loop, &pending->timer, fault->delay_ms, strike_pod,
                             pending);
        else
            strike_pod(pending);
        break;
    }
    return fate;
}

sim_fate sim_faults_intercept(sim_injector *injector, const sim_request *request)
{
    sim_fate fate = SIM_DELIVERED;
    if (!is_write(injector, request))
        return fate;
    if (injector->at_rest) {
        injector->observer.wrote_at_rest(injector->observer.arg, describe(injector, request));
        return fate;
    }
    int point = ++injector->points.count;
    if (request->probe || neap_same(request->method, "DELETE") || strstr(request->path, "/eviction"))
        neap_json_push(injector->critical, neap_json_integer(injector->arena, point));
    for (size_t i = 0; i < injector->schedule->count; i++) {
        sim_pending *pending = &injector->pending[i];
        if (pending->held && pending->fault->at + pending->fault->choice == point)
            thaw(pending);
        if (pending->fault->at == point)
            fate = inject(pending, request, fate);
    }
    return fate;
}

bool sim_faults_pending(const sim_injector *injector)
{
    for (size_t i = 0; i < injector->schedule->count; i++) {
        if (neap_timer_running(&injector->pending[i].timer))
            return true;
    }
    return false;
}

bool sim_faults_thaw(sim_injector *injector, bool all)
{
    bool any = false;
    for (size_t i = 0; i < injector->schedule->count; i++) {
        if (injector->pending[i].held && (all || !injector->pending[i].fault->choice)) {
            thaw(&injector->pending[i]);
            any = true;
        }
    }
    return any;
}

void sim_faults_init(sim_injector *injector, const sim_schedule *schedule, sim_cluster *cluster,
                     sim_link *link, neap_arena *arena, sim_fault_observer observer)
{
    *injector = (sim_injector){schedule, cluster, link, arena, observer, .actions = neap_json_object(arena)};
    injector->points.critical = injector->critical = neap_json_array(arena);
    for (size_t i = 0; i < schedule->count; i++)
        injector->pending[i] = (sim_pending){injector, &schedule->faults[i]};
}

void sim_faults_stop(sim_injector *injector)
{
    for (size_t i = 0; i < injector->schedule->count; i++)
        neap_timer_stop(injector->cluster->server.loop, &injector->pending[i].timer);
}
