#include "forecast.h"

#include "script/policy/forecast.h"
#include "state.h"

/* What the script asks */

static disruption from_script(const neap_forecaster *f, const cJSON *step)
{
    const char *kind = neap_json_str(step, "/kind");
    return (disruption){
        .verb = neap_json_str(step, "/verb"),
        .kind = kind ? kind : "Pod",
        .name = neap_json_str(step, "/name"),
        .component = f->p->plan->components[f->p->component].name,
        .reason = neap_json_str(step, "/reason"),
        .target = neap_json_str(step, "/target"),
        .from = neap_json_str(step, "/from"),
        .deletes = neap_json_get(step, "deletes"),
        .primary = neap_json_true(step, "/primary"),
        .begun = neap_json_true(step, "/begun"),
        .broken = neap_json_true(step, "/broken"),
        .unlisted = neap_json_true(step, "/unlisted"),
    };
}

static const char *refuse(void *arg, const cJSON *step)
{
    neap_forecaster *f = arg;
    disruption d = from_script(f, step);
    const char *before = neap_refusal_before(f, f->p->component);
    return before ? before : neap_refusal_for(f, &d);
}

static void announce(void *arg, const cJSON *steps)
{
    neap_forecaster *f = arg;
    f->components[f->p->component].announced = steps;
}

static const char *explain(void *arg, const cJSON *before, const cJSON *after, bool partial)
{
    return neap_explain(arg, before, after, partial);
}

void neap_forecast_begin(planner *p)
{
    static const neap_forecast_host host = {refuse, announce, explain};
    neap_forecaster *f = p->forecaster = NEAP_NEW(p->arena, neap_forecaster, 1);
    *f = (neap_forecaster){
        .p = p,
        .components = NEAP_NEW(p->arena, component_outlook, p->plan->component_count + 1),
        .unread = p->tail,
    };
    neap_script_set_forecast_host(p->script, &host, f);
}

/* A component */

/* A set stops whole or not at all, so every stop waits for what that of its primary does. */
static const char *refusal_to_stop(neap_forecaster *f, const cJSON *steps)
{
    NEAP_JSON_EACH (step, steps) {
        if (neap_json_is(step, "/verb", "stop") && neap_json_true(step, "/primary")) {
            disruption d = from_script(f, step);
            return neap_refusal_for(f, &d);
        }
    }
    return NULL;
}

/* They go in order, so all that follow one that waits do too. */
static const char *add_announced(neap_forecaster *f, size_t index)
{
    const char *before = neap_refusal_before(f, index), *first = NULL;
    const char *to_stop = refusal_to_stop(f, f->components[index].announced);
    NEAP_JSON_EACH (step, f->components[index].announced) {
        disruption *d = neap_forecast_add(f, from_script(f, step));
        first = !first && neap_same(d->verb, "stop") ? to_stop : first;
        d->refusal = before ? before : first && !neap_is_exempt(f, d) ? first : neap_refusal_for(f, d);
        first = first || d->unlisted ? first : d->refusal;
    }
    return first;
}

static bool has_unhealthy_member(const neap_component_state *state)
{
    NEAP_JSON_EACH (row, state->members)
        if (cJSON_IsFalse(neap_json_get(row, "healthy")) || neap_json_is(row, "/condition", "silent"))
            return true;
    return false;
}

/* A policy that did not ask, or is held, cannot know that what it waits for has been put off. */
static bool has_work(const neap_forecaster *f, size_t index)
{
    const planner *p = f->p;
    bool knows = f->components[index].announced && !neap_refusal_before(f, index);
    if (p->progress[index].blocked || p->progress[index].lacks ||
        (neap_json_first(p->progress[index].output.waits) &&
         (knows || has_unhealthy_member(&p->plan->components[index]))))
        return true;
    for (const neap_step *step = *f->unread; step; step = step->next)
        if (!step->held && !(step->key && neap_json_true(neap_json_get(p->pass->results, step->key), "/ok")))
            return true;
    return false;
}

/* It stays unready for those that come after it and for pruning. The parent is ready if that is all. */
static void defer(neap_forecaster *f, size_t index, const char *refusal)
{
    planner *p = f->p;
    neap_component_state *state = &p->plan->components[index];
    const char *lost = neap_refusal_before(f, index) ? neap_forecast_lost(f, index) : NULL;
    if (lost) {
        state->waiting = lost;
    } else if (!has_work(f, index) && !p->plan->paused) {
        state->ready = true;
        state->waiting = NULL;
        neap_plan_judge_children(p, index);
        p->progress[index].only_waits = state->ready;
    }
    p->progress[index].waits = true;
    neap_planner_unready(p, index, refusal);
}

void neap_forecast_component(planner *p, size_t index)
{
    neap_forecaster *f = p->forecaster;
    if (!p->fallback->cause.code) {
        const char *announced = add_announced(f, index), *found = neap_backstop_component(f, index);
        const char *own = announced ? announced : found, *before = neap_refusal_before(f, index);
        f->components[index].refusal = own ? own : before;
        if (own || (before && !p->plan->components[index].ready))
            defer(f, index, f->components[index].refusal);
    }
    f->unread = p->tail;
}

/* An operation takes the place after the components, and has no say in the parent's readiness. */

void neap_forecast_enter_operation(planner *p, const char *component)
{
    p->plan->components[p->component].name = component;
    p->forecaster->components[p->component] = (component_outlook){0};
}

const char *neap_forecast_leave_operation(planner *p)
{
    neap_forecaster *f = p->forecaster;
    const char *announced = add_announced(f, p->component), *found = neap_backstop_component(f, p->component);
    f->unread = p->tail;
    return announced ? announced : found;
}

/* The parent */

static void tell(neap_forecaster *f, const cJSON *forecast)
{
    planner *p = f->p;
    const rules *r = neap_rules_of(f);
    const char *reason = neap_json_str(forecast, "/waiting/reason");
    if (r->invalid)
        neap_planner_notice(p, "InvalidWindow", r->invalid);
    if (r->doubt)
        neap_planner_notice(p, "InvalidApproval", r->doubt);
    p->plan->record->invalid_rule = r->invalid ? r->invalid : r->doubt;
    if (!reason || r->invalid)
        return;
    cJSON *event = neap_json_push(p->notices, neap_json_object(p->arena));
    neap_json_set_str(p->arena, event, "type", "Normal");
    neap_json_set_str(p->arena, event, "reason", reason);
    neap_json_set_str(p->arena, event, "message", neap_json_str(forecast, "/waiting/message"));
}

/* Only the serial outlasts a forecast. */
static cJSON *last_serial(const neap_forecaster *f)
{
    const cJSON *serial = neap_json_get(neap_forecast_earlier(f, "tracking"), "serial");
    cJSON *tracking = serial ? neap_json_object(f->p->arena) : NULL;
    if (tracking)
        neap_json_set(f->p->arena, tracking, "serial", neap_json_copy(f->p->arena, serial));
    return tracking;
}

/* A fallback learns nothing new, and an approval must outlast it. */
static cJSON *make(neap_forecaster *f, const char **id)
{
    planner *p = f->p;
    if (p->fallback->cause.code) {
        f->tracking = neap_json_copy(p->arena, neap_forecast_earlier(f, "tracking"));
        return neap_json_copy(p->arena, neap_forecast_earlier(f, "forecast"));
    }
    neap_backstop_prunes(f);
    *id = neap_forecast_identify(f);
    if (p->pass->upcoming && !(*id && neap_json_int(f->tracking, "/count", 0)))
        return neap_forecast_adopt(f, p->pass->upcoming);
    if (!*id)
        f->tracking = last_serial(f);
    return *id ? neap_forecast_describe(f, *id) : NULL;
}

void neap_forecast_end(planner *p)
{
    neap_forecaster *f = p->forecaster;
    cJSON *next = p->plan->record->next;
    const char *id = NULL;
    if (!f) { /* a deletion waits for nobody */
        neap_json_remove(next, "forecast");
        return;
    }
    neap_journal_settle(f);
    p->plan->forecast = neap_json_set(p->arena, next, "forecast", make(f, &id));
    neap_json_set(p->arena, next, "tracking", f->tracking);
    neap_journal_prepare(f, id);
    tell(f, p->plan->forecast);
}

const cJSON *neap_forecast_revised(const planner *p)
{
    const neap_forecaster *f = p->forecaster;
    const char *id = neap_json_str(p->plan->forecast, "/id");
    if (!id || !f->rules->approval || neap_json_true(f->tracking, "/upcoming"))
        return NULL;
    const char *earlier = neap_json_str(neap_forecast_earlier(f, "forecast"), "/id");
    bool matters = neap_is_approved(f, id) || neap_is_approved(f, earlier);
    return matters && !neap_same(id, earlier) ? p->plan->record->next : NULL;
}
