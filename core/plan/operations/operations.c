/* Starting and calling operations. One of each name runs at a time, the oldest request first. */
#include "operations.h"

#include "plan/forecast/forecast.h"
#include "requests.h"

/* For the Operations of a parent that has no namespace. */
#define NAMESPACE_PARAM "/operationsNamespace"
#define DEFAULT_NAMESPACE "neap-system"

enum {
    POLL_MS = 10 * 1000,
    MAX_OUTCOMES = 8, /* of Operations that never ran, in the record at a time */
};

static const neap_source *find_source(const neap_view *view)
{
    for (const neap_source *source = view->sources; source < view->sources + view->count; source++)
        if (source->role == NEAP_SOURCE_READ && neap_same(source->kind->id, NEAP_OPERATION_KIND))
            return source;
    return NULL;
}

/* An outage says nothing of whether the kind and the right are there. */
static const char *why_unavailable(const planner *p, const neap_source *source)
{
    const neap_error *lack = source->error;
    if (lack && lack->code != NEAP_ENOTFOUND && lack->code != NEAP_EFORBIDDEN)
        return neap_json_str(p->plan->record->stored, "/operations/unavailable");
    return lack ? neap_arena_strdup(p->arena, lack->message) : NULL;
}

static neap_requests *open_requests(planner *p, const neap_source *source)
{
    neap_arena *arena = p->arena;
    const char *elsewhere = neap_json_str(p->pass->params, NAMESPACE_PARAM);
    neap_requests *all = NEAP_NEW(arena, neap_requests, 1);
    *all = (neap_requests){
        .source = source,
        .ns = *p->ns      ? p->ns
              : elsewhere ? elsewhere
                          : DEFAULT_NAMESPACE,
        .record = neap_json_ensure(arena, p->plan->record->next, "/operations"),
        .offered = neap_json_object(arena),
        .tail = &p->plan->record->operation_writes,
    };
    cJSON *names = neap_json_set(arena, all->record, "offered", neap_json_array(arena));
    NEAP_JSON_EACH (declared, neap_policy_operations(p->pass->policy))
        neap_json_push(names, neap_json_string(arena, declared->string));
    neap_json_set_str(arena, all->record, "namespace", *p->ns ? NULL : all->ns);
    neap_json_set_str(arena, all->record, "unavailable", why_unavailable(p, source));
    return all;
}

static const char *hold_reason(const planner *p)
{
    return p->plan->paused ? "the parent is paused" : neap_fallback_hold(p->fallback);
}

/* Its predecessor's scratch objects may have the names that it is about to use. */
static const char *obstacle(const planner *p, const neap_requests *all, const request *r)
{
    NEAP_JSON_EACH (entry, neap_json_get(all->record, "running"))
        if (neap_json_is(entry, "/operation", r->operation) && neap_json_get(entry, "startedAt"))
            return neap_arena_printf(p->arena, "it comes after %s", neap_json_str(entry, "/name"));
    for (const request *earlier = all->first; earlier != r; earlier = earlier->next)
        if (earlier->declared == r->declared && !earlier->entry && !neap_operation_finished(earlier->object))
            return neap_arena_printf(p->arena, "it comes after %s", earlier->name);
    const char *component = neap_request_component(p, r);
    for (const slot *at = p->slots; at; at = at->hh.next)
        if (neap_same(neap_annotation(at->live, NEAP_ANNOTATION_COMPONENT), component) && !neap_is_kept(at))
            return neap_arena_printf(p->arena, "%s of the last one is still there",
                                     neap_planner_describe(p, at));
    return NULL;
}

/* One pass must go by without the actions of the last one, so that their results are forgotten. */
static bool follows_cancelled(const planner *p, const request *r)
{
    NEAP_JSON_EACH (entry, neap_json_at(p->plan->record->stored, "/operations/running"))
        if (neap_json_is(entry, "/operation", r->operation) && !neap_json_get(entry, "outcome"))
            return true;
    return false;
}

static size_t count_outcomes(const neap_requests *all)
{
    size_t count = 0;
    NEAP_JSON_EACH (entry, neap_json_get(all->record, "running"))
        count += neap_json_get(entry, "outcome") != NULL;
    return count;
}

static void start(planner *p, neap_requests *all, request *r)
{
    cJSON *args = NULL;
    neap_error err = NEAP_ERROR_INIT;
    bool admitted = neap_request_admit(&args, p, r, &err) == NEAP_OK;
    r->message = admitted ? obstacle(p, all, r) : NULL;
    if (admitted && !r->message && follows_cancelled(p, r)) {
        neap_planner_requeue(p, 1000);
        return;
    }
    if (r->message || (!admitted && count_outcomes(all) >= MAX_OUTCOMES) ||
        !neap_request_refresh(p, all, r) || neap_operation_finished(r->object))
        return;
    if (!admitted)
        neap_request_end(p, all, r, NEAP_PHASE_FAILED, err.message, NULL);
    else if (neap_json_is(r->object, "/status/phase", NEAP_PHASE_RUNNING))
        neap_request_end(p, all, r, NEAP_PHASE_FAILED,
                         "it had started, but the parent's record of it is lost, as after a restore", NULL);
    else
        neap_json_set_str(p->arena, neap_request_enter(p, all, r), "startedAt",
                          neap_time_format(neap_planner_now(p), 0).text);
}

static void offer(planner *p, neap_requests *all, request *r)
{
    cJSON *args = NULL;
    neap_error err = NEAP_ERROR_INIT;
    const char *fault = neap_json_str(neap_json_get(p->fallback->failed_operations, r->key), "");
    if (!fault && neap_request_admit(&args, p, r, &err) < 0) /* the policy has changed */
        fault = err.message;
    if (!fault && neap_json_get(all->offered, r->operation))
        fault = "the parent's record says that another of its name is running";
    if (fault) {
        neap_request_end(p, all, r, NEAP_PHASE_FAILED, fault, NULL);
        return;
    }
    const char *since = neap_json_str(r->entry, "/startedAt");
    const cJSON *state = neap_json_get(r->entry, "state");
    int64_t started = 0;
    if (since)
        neap_time_parse(&started, since);
    cJSON *op = neap_json_add(p->arena, all->offered, r->operation, neap_json_object(p->arena));
    neap_json_set_str(p->arena, op, "name", r->operation);
    neap_json_set_str(p->arena, op, "id", r->name);
    neap_json_set_str(p->arena, op, "schedule", neap_json_str(r->object, "/spec/schedule"));
    neap_json_set_int(p->arena, op, "started", started / 1000);
    neap_json_set(p->arena, op, "args", args);
    neap_json_set(p->arena, op, "state", cJSON_IsObject(state) ? neap_json_copy(p->arena, state) : NULL);
}

int neap_operations_begin(planner *p, neap_error *err)
{
    const neap_source *source = neap_policy_operations(p->pass->policy) ? find_source(p->pass->view) : NULL;
    if (!source)
        return NEAP_OK;
    neap_requests *all = p->requests = open_requests(p, source);
    neap_requests_find(p, all);
    const char *held = hold_reason(p);
    for (request *r = all->first; r; r = r->next) {
        r->message = held;
        if (!held && !r->entry && !neap_operation_finished(r->object))
            start(p, all, r);
        if (!held && neap_request_is_running(r))
            offer(p, all, r);
    }
    return all->offered->child ? neap_script_offer_operations(p->script, all->offered, err) : NEAP_OK;
}

/* Even a claim is scratch, unless the policy says otherwise. */
static void mark_scratch(const planner *p, cJSON *objects)
{
    NEAP_JSON_EACH (object, objects)
        if (!neap_json_at(object, "/neap/prune"))
            neap_json_set_str(p->arena, neap_json_ensure(p->arena, object, "/neap"), "prune", "delete");
}

static int call(planner *p, neap_requests *all, request *r, neap_error *err)
{
    neap_output output;
    const cJSON *op = neap_json_get(all->offered, r->operation);
    all->calling = r;
    neap_forecast_enter_operation(p, neap_request_component(p, r));
    if (neap_script_operation(&output, p->script, r->operation, err) < 0)
        return err->code;
    const char *phase = neap_json_str(op, "/phase"), *message = neap_json_str(op, "/message");
    if (phase) {
        neap_request_end(p, all, r, phase, message, neap_json_get(op, "result"));
        return NEAP_OK;
    }
    neap_json_remove(r->entry, "state");
    neap_json_set(p->arena, r->entry, "state", neap_json_copy(p->arena, neap_json_get(op, "state")));
    mark_scratch(p, output.objects);
    const char *waiting = NULL;
    if (neap_plan_aside(&waiting, p, neap_request_component(p, r), &output, err) < 0)
        return err->code;
    const char *refusal = neap_forecast_leave_operation(p);
    waiting = refusal ? refusal : waiting;
    r->message = message && waiting ? neap_arena_printf(p->arena, "%s; %s", message, waiting)
                 : message          ? message
                                    : waiting;
    neap_planner_requeue(p, POLL_MS);
    return NEAP_OK;
}

int neap_operations_advance(planner *p, neap_error *err)
{
    neap_requests *all = p->requests;
    cJSON *schedules = NULL;
    if (!all)
        return NEAP_OK;
    p->stage = STAGE_OPERATION;
    for (request *r = all->first; r && !hold_reason(p); r = r->next)
        if (neap_request_is_running(r) && call(p, all, r, err) < 0)
            return err->code;
    all->calling = NULL;
    if (p->fallback->failed_schedules)
        neap_planner_degrade(p, "InvalidSchedule", p->fallback->failed_schedules);
    else if (!p->fallback->cause.code && neap_script_schedules(&schedules, p->script, err) < 0)
        return err->code;
    neap_schedules_plan(p, all, schedules);
    neap_requests_report(p, all);
    return NEAP_OK;
}

bool neap_operations_blame(fallback *f, const planner *p, const neap_error *err)
{
    if (p->stage != STAGE_OPERATION)
        return false;
    const char *message = neap_arena_strdup(p->arena, err->message);
    if (!p->requests->calling) {
        f->failed_schedules = message;
        return true;
    }
    if (!f->failed_operations)
        f->failed_operations = neap_json_object(p->arena);
    neap_json_set_str(p->arena, f->failed_operations, p->requests->calling->key, message);
    return true;
}
