#include "planning.h"

#include "apply.h"
#include "pass/pause.h"

#include <neap/text.h>

#include <stdio.h>

enum {
    RECHECK_MS = 1000
};

typedef struct question {
    neap_driver *driver;
    const char *key;
    const char *what; /* of a fetch */
} question;

static const question *new_question(neap_planning *planning, const char *key, const char *what)
{
    question *asked = NEAP_NEW(&planning->work->arena, question, 1);
    *asked = (question){&planning->driver, key, what};
    return asked;
}

static void answered(neap_work *w, const cJSON *answer, const void *about)
{
    (void)w;
    const question *asked = about;
    neap_driver_answer(asked->driver, asked->key, answer);
}

static void probe(void *arg, const char *key, const cJSON *request)
{
    neap_planning *planning = arg;
    neap_calls_probe(&planning->work->calls, request, answered, new_question(planning, key, NULL));
}

static void fetched(neap_work *w, const neap_reply *reply, const void *about)
{
    (void)w;
    const question *asked = about;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_error err = NEAP_ERROR_INIT;
    cJSON *object = NULL;
    int rc = neap_fetch_read(&object, reply, asked->what, &arena, &err);
    neap_driver_fetched(asked->driver, asked->key, object, rc < 0 ? err.message : NULL);
    neap_arena_release(&arena);
}

static void fetch(void *arg, const char *key, const neap_kind *kind, const char *ns, const char *name)
{
    neap_planning *planning = arg;
    const char *what = neap_arena_printf(&planning->work->arena, "%s %s", kind->name, name);
    neap_calls_get(&planning->work->calls, kind, ns, name, fetched, new_question(planning, key, what));
}

static neap_kind_state add_kind(void *arg, const char *id, const char **why)
{
    const neap_work *w = ((neap_planning *)arg)->work;
    return w->of.host->add_kind(w->of.arg, id, why);
}

void neap_planning_begin(neap_planning *planning, neap_work *w)
{
    static const neap_driver_host host = {probe, fetch, add_kind};
    neap_loop *loop = w->of.executor->loop;
    planning->work = w;
    planning->driver = neap_driver_make(&host, planning, &w->arena);
    planning->driver.memo = &w->of.carryover->memo;
    planning->pass = (neap_pass){
        .health = w->of.executor->options->health,
        .results = neap_actions_results(&w->of.carryover->actions, &w->arena),
        .taken = neap_carryover_taken(w->of.carryover, &w->arena),
        .now_ms = neap_loop_wall(loop),
    };
    neap_loop_random(loop, planning->pass.seed, sizeof planning->pass.seed);
    neap_fence_begin(&w->of.carryover->fence, &planning->pass);
}

static void announce(neap_work *w, int64_t cpu_us)
{
    const neap_observer *observer = &w->of.executor->options->observer;
    if (observer->planned)
        observer->planned(observer->arg, w->plan, cpu_us);
    NEAP_JSON_EACH (line, w->plan->effects.logs)
        neap_log(NEAP_LOG_INFO, line->valuestring, "policy", w->of.policy, "parent",
                 neap_work_describe(w, &w->arena), NULL);
    NEAP_JSON_EACH (event, w->plan->events)
        neap_events_send(&w->of.executor->events, w->plan, neap_json_str(event, "/type"),
                         neap_json_str(event, "/reason"), neap_json_str(event, "/message"));
}

static neap_stage take_plan(neap_work *w, const neap_plan *plan, int64_t cpu_us)
{
    w->plan = plan;
    if (plan->code == NEAP_OK)
        neap_actions_retain(&w->of.carryover->actions, plan->steps);
    announce(w, cpu_us);
    if (w->of.executor->options->dry_run) {
        neap_apply_only_log(w);
        return NEAP_STAGE_STATUS;
    }
    if (!neap_executor_may_write(w->of.executor)) {
        neap_work_retry_in(w, RECHECK_MS);
        return NEAP_STAGE_DONE;
    }
    return plan->code == NEAP_OK ? NEAP_STAGE_PREFLIGHT : NEAP_STAGE_STATUS;
}

neap_stage neap_stage_plan(neap_work *w, neap_planning *planning)
{
    neap_pass pass = planning->pass;
    neap_carryover *carryover = w->of.carryover;
    if (!w->of.host->prepare(w->of.arg, &pass, &w->plan_arena))
        return NEAP_STAGE_DONE;
    const char *version = neap_json_str(pass.parent, "/metadata/resourceVersion");
    snprintf(carryover->seen, sizeof carryover->seen, "%s", version ? version : "");

    const neap_plan *plan = NULL;
    if (neap_driver_round(&plan, &planning->driver, pass, &w->plan_arena) == NEAP_ROUND_PUT_OFF) {
        neap_work_retry_in(w, RECHECK_MS);
        return NEAP_STAGE_DONE;
    }
    w->shapes = plan ? w->of.host->accept(w->of.arg, plan, &planning->driver) : NULL;
    if (!w->shapes) {
        neap_pause_yield_arena(&w->plan_arena); /* jobs that wait for a Pod hold only their answers */
        return NEAP_STAGE_PLAN;
    }
    neap_memo_settle(&carryover->memo, plan, &w->plan_arena, &w->arena, &w->of.executor->memo_bytes);
    w->view = pass.view;
    w->parent = pass.parent;
    return take_plan(w, plan, planning->driver.cpu_us);
}
