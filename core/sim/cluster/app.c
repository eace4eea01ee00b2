#include "app.h"

#include "pod.h"
#include "sim/apiserver/rights.h"

#include <neap/text.h>
#include <neap/transport.h>

#define MANAGER "application"

bool sim_app_has(const sim_parent *parent, const char *function)
{
    return parent && parent->model && !parent->cluster->error.code &&
           neap_module_has(parent->model, function);
}

static cJSON *keep(neap_arena *arena, const cJSON *value)
{
    neap_arena fresh = NEAP_ARENA_INIT;
    cJSON *copy = neap_json_copy(&fresh, value);
    neap_arena_release(arena);
    *arena = fresh;
    return copy;
}

const cJSON *sim_app_suppose(const sim_parent *parent, const cJSON **state, const char *function,
                             const cJSON *first, const cJSON *second)
{
    if (!sim_app_has(parent, function))
        return NULL;
    sim_cluster *cluster = parent->cluster;
    const cJSON *arguments[] = {*state, first, second};
    neap_returned returned;
    if (neap_module_call(&returned, parent->model, function, arguments, second ? 3 : 2,
                         &cluster->server.scratch, &cluster->error) < 0) {
        neap_wrap(&cluster->error, "the model of policy %s failed in `%s`", parent->policy->name, function);
        return NULL;
    }
    *state = returned.first;
    return returned.values;
}

static void adopt(sim_parent *parent, const cJSON *state)
{
    parent->state = keep(&parent->state_arena, state);
    parent->dirty = true;
    parent->cluster->changed_at = sim_now(&parent->cluster->server);
}

/* As sim_app_suppose, but for real. `parent` may be NULL. */
static const cJSON *call(sim_parent *parent, const char *function, const cJSON *first, const cJSON *second)
{
    const cJSON *state = parent ? parent->state : NULL;
    const cJSON *results = sim_app_suppose(parent, &state, function, first, second);
    if (results && !neap_json_equal(state, parent->state))
        adopt(parent, state);
    return results;
}

static const cJSON *obey(sim_parent *parent, const char *function, const cJSON *request)
{
    const cJSON *state = parent ? parent->state : NULL;
    const cJSON *results = sim_app_suppose(parent, &state, function, request, NULL);
    if (results && !neap_json_equal(state, parent->state)) {
        const cJSON *before = neap_json_copy(&parent->cluster->server.scratch, parent->state);
        adopt(parent, state);
        parent->cluster->obeyed(parent->cluster->arg, parent, before);
    }
    return results;
}

const cJSON *sim_app_time(const sim_parent *parent)
{
    sim_server *server = &parent->cluster->server;
    return neap_json_number(&server->scratch, (double)(sim_now(server) - parent->cluster->began_at) / 1000);
}

void sim_app_check(sim_parent *parent, bool settled)
{
    sim_cluster *cluster = parent->cluster;
    const char *broken =
        neap_json_str(call(parent, "check", neap_json_bool(&cluster->server.scratch, settled), NULL), "/0");
    if (broken)
        cluster->violated(cluster->arg, parent, broken);
}

const cJSON *sim_app_view(const sim_entry *pod)
{
    return pod->pod.parent ? neap_json_get(neap_json_get(pod->pod.parent->view, "pods"), pod->name) : NULL;
}

static void check_write(sim_parent *parent, sim_result result)
{
    if (SIM_FAILED(result) && result.status != 403 && !parent->cluster->error.code)
        neap_fail(&parent->cluster->error, NEAP_EPOLICY,
                  "the model of policy %s made a write that the cluster refuses: %s", parent->policy->name,
                  neap_json_str(result.body, "/message"));
}

static void show_metadata(sim_parent *parent, const sim_entry *pod, const cJSON *view)
{
    static const char *const maps[] = {"labels", "annotations"};
    sim_server *server = &parent->cluster->server;
    cJSON *patch = neap_json_object(&server->scratch);
    for (size_t i = 0; i < NEAP_COUNT(maps); i++) {
        const cJSON *wanted = neap_json_get(view, maps[i]),
                    *live = neap_json_get(neap_json_get(pod->json, "metadata"), maps[i]);
        NEAP_JSON_EACH (value, cJSON_IsObject(wanted) ? wanted : NULL) {
            if (!neap_json_equal(cJSON_IsNull(value) ? NULL : value, neap_json_get(live, value->string)))
                neap_json_set(&server->scratch, neap_json_ensure(&server->scratch, patch, "/metadata"),
                              maps[i], neap_json_copy(&server->scratch, wanted));
        }
    }
    sim_target target = sim_target_of(pod, MANAGER);
    if (patch->child)
        check_write(parent, sim_patch(server, &target, NEAP_TYPE_MERGE_PATCH, patch));
}

static void show_pod(sim_parent *parent, sim_entry *pod)
{
    sim_cluster *cluster = parent->cluster;
    const cJSON *view = sim_app_view(pod);
    const char *role = neap_json_str(view, "/role");
    if (!pod->pod.cut_off)
        show_metadata(parent, pod, view);
    if (!neap_same(role, pod->pod.role)) {
        pod->pod.role = neap_arena_strdup(&cluster->server.arena, role);
        pod->pod.reached_by = NULL;
        pod->pod.role_since = sim_now(&cluster->server);
        parent->had_primary |= sim_pod_is_primary(pod);
        cluster->role_changed(cluster->arg, pod);
    }
    if (view && (neap_json_true(view, "/ready") != pod->pod.answers || neap_json_get(view, "exit") ||
                 pod->pod.reached_by))
        sim_cluster_wake(cluster, 0);
}

static void show_object(sim_parent *parent, const cJSON *object, const cJSON *shown)
{
    sim_server *server = &parent->cluster->server;
    NEAP_JSON_EACH (earlier, shown) {
        if (neap_json_equal(earlier, object))
            return;
    }
    const char *ns = neap_json_str(object, "/metadata/namespace");
    sim_target target = {.kind = neap_kinds_of(server->kinds, object),
                         .ns = ns ? ns : parent->entry->ns,
                         .name = neap_json_str(object, "/metadata/name"),
                         .manager = MANAGER,
                         .force = true};
    check_write(parent, target.kind && target.name ? sim_apply(server, &target, object)
                                                   : sim_refuse(server, 400, "BadRequest",
                                                                "an object needs a known kind and a name"));
}

static void step(void *arg)
{
    enum {
        LONGEST_WAKE_S = 1000000
    };
    sim_parent *parent = arg;
    sim_server *server = &parent->cluster->server;
    const char *actor = server->actor;
    const cJSON *epoch = neap_json_number(&server->scratch, (double)neap_loop_wall(server->loop) / 1000);
    const cJSON *view = neap_json_first(call(parent, "step", sim_app_time(parent), epoch));
    parent->dirty = false;
    server->actor = "app";
    NEAP_JSON_EACH (object, neap_json_get(view, "objects"))
        show_object(parent, object, neap_json_get(parent->view, "objects"));
    parent->view = keep(&parent->view_arena, view);
    SIM_EACH (pod, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        if (pod->pod.parent == parent)
            show_pod(parent, pod);
    }
    server->actor = actor;

    const cJSON *wake = neap_json_get(view, "wake");
    neap_timer_stop(server->loop, &parent->wake);
    if (cJSON_IsNumber(wake) &&
        wake->valuedouble < LONGEST_WAKE_S) /* rounded up, so that the time has come */
        neap_timer_start(server->loop, &parent->wake,
                         wake->valuedouble > 0 ? (int64_t)(wake->valuedouble * 1000) + 1 : 1, step, parent);
    sim_app_check(parent, false);
}

static void step_if_dirty(sim_parent *parent)
{
    if (parent->dirty)
        step(parent);
}

/* By name, what `pointer` gives of each object of that kind that the Pod uses. */
static cJSON *used_by(sim_server *server, const sim_entry *pod, const char *kind, const char *pointer)
{
    cJSON *found = neap_json_object(&server->scratch);
    NEAP_JSON_EACH (use, sim_pod_uses(server, pod, kind)) {
        const sim_entry *entry = sim_get(server, sim_kind(server, kind), pod->ns, use->string);
        if (entry)
            neap_json_add(&server->scratch, found, use->string,
                          neap_json_copy(&server->scratch, neap_json_at(entry->json, pointer)));
    }
    return found;
}

static cJSON *without_owners(sim_server *server, const sim_entry *entry)
{
    cJSON *object = sim_edit(server, entry);
    neap_json_remove_at(object, "/metadata/managedFields");
    return object;
}

/* The model's function that hears of the event, or NULL. */
static const char *listener(const sim_parent *parent, const sim_event *event)
{
    const char *kind = event->kind->id;
    if (neap_same(kind, "v1/Node"))
        return "node_changed";
    bool nearby = !*parent->entry->ns || neap_same(event->ns, parent->entry->ns);
    bool data = neap_same(kind, "v1/ConfigMap") || neap_same(kind, "v1/Secret") ||
                neap_same(kind, "v1/PersistentVolumeClaim");
    return nearby && data ? "changed" : NULL;
}

void sim_app_hear(sim_parent *parent)
{
    sim_server *server = &parent->cluster->server;
    for (; parent->model && parent->heard < server->history_count; parent->heard++) {
        const sim_event *event = &server->history[parent->heard];
        const char *function = listener(parent, event);
        cJSON *object = NULL;
        if (!function || !sim_app_has(parent, function) ||
            neap_json_parse(&object, event->text, strlen(event->text), &server->scratch, NULL) < 0)
            continue;
        neap_json_remove_at(object, "/metadata/managedFields");
        call(parent, function, object, neap_json_bool(&server->scratch, event->removed));
        if (event->removed && neap_same(event->kind->id, "v1/PersistentVolumeClaim"))
            parent->cluster->wiped(parent->cluster->arg, parent);
    }
}

void sim_app_started(sim_parent *parent, const sim_entry *pod)
{
    if (!parent->model)
        return;
    sim_server *server = &parent->cluster->server;
    neap_arena *arena = &server->scratch;
    cJSON *about = neap_json_object(arena);
    neap_json_set_str(arena, about, "name", pod->name);
    neap_json_set_str(arena, about, "ip", pod->pod.ip);
    neap_json_set_str(arena, about, "node", neap_json_str(pod->json, "/spec/nodeName"));
    neap_json_set(arena, about, "object", without_owners(server, pod));
    neap_json_set(arena, about, "claims", used_by(server, pod, "v1/PersistentVolumeClaim", "/metadata/uid"));
    neap_json_set(arena, about, "config", used_by(server, pod, "v1/ConfigMap", "/data"));
    sim_app_hear(parent);
    cJSON *named = neap_json_object(arena);
    neap_json_set_str(arena, neap_json_ensure(arena, named, "/metadata"), "name", parent->entry->name);
    call(parent, "started", about, parent->entry->gone ? named : without_owners(server, parent->entry));
    parent->dirty = true;
}

void sim_app_stopped(sim_parent *parent, const sim_entry *pod, bool graceful)
{
    neap_arena *arena = &parent->cluster->server.scratch;
    call(parent, "stopped", neap_json_string(arena, pod->name), neap_json_bool(arena, graceful));
}

bool sim_app_cut_off(sim_parent *parent, const sim_entry *pod, bool cut)
{
    if (!sim_app_has(parent, "cut_off"))
        return !parent || !parent->model;
    neap_arena *arena = &parent->cluster->server.scratch;
    call(parent, "cut_off", neap_json_string(arena, pod->name), neap_json_bool(arena, cut));
    parent->dirty = true;
    return true;
}

void sim_apps_run(sim_cluster *cluster)
{
    for (sim_parent *parent = cluster->parents; parent; parent = parent->hh.next) {
        sim_app_hear(parent);
        step_if_dirty(parent);
    }
}

void sim_apps_notice_time(sim_cluster *cluster)
{
    for (sim_parent *parent = cluster->parents; parent; parent = parent->hh.next)
        if (parent->model)
            step(parent);
}

const char *sim_app_command(sim_parent *parent, const cJSON *command)
{
    if (!sim_app_has(parent, "command"))
        return "the policy has no model.lua with a `command` function";
    const char *refusal = neap_json_str(call(parent, "command", command, NULL), "/0");
    step_if_dirty(parent);
    return refusal;
}

static cJSON *answer_http(sim_parent *parent, const cJSON *request, neap_arena *arena)
{
    const cJSON *results = obey(parent, "http", request), *body = neap_json_at(results, "/1");
    if (!cJSON_IsNumber(neap_json_first(results)))
        return NULL;
    cJSON *answer = neap_json_object(arena);
    neap_json_set_int(arena, answer, "status", neap_json_int(results, "/0", 500));
    neap_json_set_str(arena, answer, "body", "");
    if (body && !cJSON_IsNull(body))
        neap_json_set_str(arena, answer, "body",
                          cJSON_IsString(body) ? body->valuestring
                                               : neap_json_text(arena, body, NEAP_JSON_CANONICAL));
    return answer;
}

static cJSON *answer_exec(sim_parent *parent, const cJSON *request, neap_arena *arena)
{
    const cJSON *results = obey(parent, "exec", request);
    if (!cJSON_IsNumber(neap_json_first(results)))
        return NULL;
    const char *out = neap_json_str(results, "/1"), *errors = neap_json_str(results, "/2");
    cJSON *answer = neap_json_object(arena);
    neap_json_set_int(arena, answer, "code", neap_json_int(results, "/0", 1));
    neap_json_set_str(arena, answer, "stdout", out ? out : "");
    neap_json_set_str(arena, answer, "stderr", errors ? errors : "");
    return answer;
}

static cJSON *failure(neap_arena *arena, const char *kind, const char *message)
{
    cJSON *answer = neap_json_object(arena);
    neap_json_set_str(arena, answer, "error", message);
    neap_json_set_str(arena, answer, "kind", kind);
    return answer;
}

static cJSON *time_out(neap_arena *arena, const cJSON *probe, int64_t *delay_ms)
{
    enum {
        HTTP_S = 5,
        EXEC_S = 10,
        LONGEST_S = 300
    };
    const cJSON *given = neap_json_get(neap_json_first(probe), "timeout");
    double seconds = neap_json_get(probe, "http") ? HTTP_S : EXEC_S;
    if (cJSON_IsNumber(given) && given->valuedouble > 0 && given->valuedouble <= LONGEST_S)
        seconds = given->valuedouble;
    *delay_ms = (int64_t)(seconds * 1000);
    return failure(arena, "timeout", neap_arena_printf(arena, "timed out after %g s", seconds));
}

/* Returns the refusal, or NULL. */
static const char *authorize_exec(sim_server *server, const cJSON *request)
{
    sim_target target = {sim_kind(server, "v1/Pod"), neap_json_str(request, "/namespace"),
                         neap_json_str(request, "/pod"), "exec"};
    sim_result result = sim_authorize(server, "get", &target);
    if (!SIM_FAILED(result))
        result = sim_authorize(server, "create", &target);
    return SIM_FAILED(result) ? neap_json_str(result.body, "/message") : NULL;
}

const cJSON *sim_app_answer(sim_cluster *cluster, const cJSON *probe, int64_t *delay_ms)
{
    sim_server *server = &cluster->server;
    neap_arena *arena = &server->scratch;
    const cJSON *request = neap_json_first(probe);
    cJSON *answer = NULL;
    const char *name = neap_json_str(request, "/pod"), *cause = "is not running";
    const sim_entry *pod =
        sim_get(server, sim_kind(server, "v1/Pod"), neap_json_str(request, "/namespace"), name);
    const char *refusal = neap_json_get(probe, "exec") ? authorize_exec(server, request) : NULL;
    if (refusal)
        return failure(arena, "forbidden", refusal);
    if (pod && (pod->pod.cut_off || (pod->pod.hung && pod->pod.running)))
        return time_out(arena, probe, delay_ms);
    if (pod && pod->pod.running) {
        sim_parent *parent = pod->pod.parent;
        cause = parent && parent->model ? "refuses the connection" : "has no model.lua to answer for it";
        answer = neap_json_get(probe, "http") ? answer_http(parent, request, arena)
                                              : answer_exec(parent, request, arena);
        if (parent)
            step_if_dirty(parent);
    }
    return answer ? answer
                  : failure(arena, "refused", neap_arena_printf(arena, "Pod %s %s", name ? name : "", cause));
}
