#include "worker.h"

#include "plan/reduced.h"

#include <stdlib.h>
#include <string.h>

enum {
    POLL_MS = 1000, /* a bookmark can meet an expectation, and wakes nobody */
    LONGEST_COOLING_MS = 300 * 1000,
    PATIENCE = 3, /* runaways in a row before the whole policy cools */
};

typedef struct neap_worker {
    neap_parent *parent;
    neap_served *served;
    neap_bound_revision *revision;
    neap_bound_revision *home; /* the one that the parent is on, while `revision` is on trial */
    int64_t started_ms;
    bool releases; /* the parent has left the cache */
    bool only_repairs;
    neap_arena arena;
    const cJSON *upcoming; /* as in neap_pass */
} neap_worker;

static int64_t now(const neap_parent *p)
{
    return neap_loop_now(p->schedule.scheduler->loop);
}

static void use(neap_bound_revision **place, neap_bound_revision *r)
{
    if (*place)
        (*place)->jobs--;
    *place = r;
    if (r)
        r->jobs++;
}

/* A parent that cools after a runaway still gets the passes that call only `repair`, which are cheap. */
static bool repairs_while_cooling(const neap_parent *p)
{
    return p->runaway && p->schedule.cooling_until > now(p);
}

static void note_runaway(neap_parent *p, const neap_plan *plan)
{
    bool repaired = plan && plan->code == NEAP_OK && plan->failure == NEAP_ERUNAWAY;
    const char *cause = repaired ? strstr(plan->error, ": ") : NULL; /* after the policy's name */
    free(p->runaway);
    p->runaway = cause ? neap_strdup(cause + 2) : NULL;
}

static void free_worker(neap_worker *worker)
{
    neap_parent *p = worker->parent;
    if (worker->revision && !worker->revision->wanted)
        neap_scheduler_kick(p->schedule.scheduler);
    use(&worker->revision, NULL);
    use(&worker->home, NULL);
    p->worker = NULL;
    p->job = NULL;
    neap_arena_release(&worker->arena);
    free(worker);
}

static bool prepare(void *arg, neap_pass *pass, neap_arena *arena)
{
    const neap_worker *worker = arg;
    const neap_bound_revision *r = worker->revision;
    const neap_object *object = neap_parent_object(worker->parent);
    if (!object || neap_mix(0, neap_object_uid(object)) != worker->parent->carryover.uid ||
        (r->level == NEAP_REVISION_LISTING && !worker->served->withdrawn))
        return false;
    neap_memo_bind(&worker->parent->carryover.memo, r->serial);
    pass->parent = neap_object_parse(object, arena);
    pass->policy = r->policy;
    pass->view = &r->view;
    pass->params = r->params;
    pass->revision = r->id;
    pass->fault = worker->only_repairs ? neap_arena_strdup(arena, worker->parent->runaway) : NULL;
    pass->moving = worker->parent->placement.moving;
    pass->defaults = neap_json_copy(arena, worker->served->defaults);
    pass->upcoming = worker->upcoming;
    return true;
}

static neap_kind_state add_kind(void *arg, const char *id, const char **why)
{
    const neap_worker *worker = arg;
    return neap_revision_add_former(worker->revision, id, worker->parent->ns, why);
}

static void cool_down(const neap_worker *worker, const neap_plan *plan, const neap_driver *driver)
{
    neap_bound_revision *r = worker->revision;
    neap_parent *p = worker->parent;
    unsigned failures = p->carryover.failures;
    note_runaway(p, plan);
    if (worker->only_repairs && p->runaway)
        return;
    r->runaways = plan->failure == NEAP_ERUNAWAY ? r->runaways + (failures == 0) : 0;
    if (plan->failure != NEAP_ERUNAWAY)
        return;
    p->schedule.cooling_until = now(p) + neap_backoff(failures + 1, 2000, LONGEST_COOLING_MS);
    /* However the runaways are spread among its parents, they get at most a third of the loop's time. */
    int64_t took = now(p) - worker->started_ms;
    int64_t spent = driver->cpu_us / 1000 < took ? driver->cpu_us / 1000 : took;
    int64_t rest = r->runaways < PATIENCE ? 0 : neap_backoff(r->runaways - PATIENCE + 1, 1000, 10 * 1000);
    r->cooling_until = now(p) + (neap_driver_exhausted(driver) || rest > 2 * spent ? rest : 2 * spent);
}

/* True if the plan must be made again, under this revision or the parent's old one. */
static bool end_trial(neap_worker *worker, const neap_plan *plan)
{
    bool admitted = neap_rollout_admit(&worker->served->revisions, worker->parent, worker->revision, plan);
    if (!admitted) {
        use(&worker->revision, worker->home);
        worker->upcoming = neap_plan_upcoming(plan, &worker->arena);
    }
    use(&worker->home, NULL);
    return !admitted || worker->parent->placement.moving;
}

static neap_interests *interests_of(void *arg, const neap_source *source)
{
    neap_informer *informer = neap_revision_informer(arg, source);
    return informer ? &informer->interests : NULL;
}

static neap_shapes *accept_plan(void *arg, const neap_plan *plan, const neap_driver *driver)
{
    neap_worker *worker = arg;
    cool_down(worker, plan, driver);
    if (worker->home && end_trial(worker, plan))
        return NULL;
    neap_subscriptions_set(&worker->parent->subscriptions, plan->reads, interests_of, worker->revision);
    return &worker->revision->shapes;
}

static bool follows(void *arg, const neap_source *source)
{
    const neap_informer *informer = neap_revision_informer(((neap_worker *)arg)->revision, source);
    return informer && neap_informer_synced(informer) && !informer->withheld;
}

static void expect(void *arg, const neap_expectation *expected)
{
    neap_worker *worker = arg;
    neap_informer *informer = expected->source ? neap_revision_informer(worker->revision, expected->source)
                                               : &worker->served->informer;
    if (informer)
        neap_expectations_add(&worker->parent->expectations, informer, expected);
}

/* Changes to the parent are not queued while its job runs, since most are the job's own. */
static neap_priority next_priority(const neap_parent *p, const neap_job_result *result)
{
    const neap_object *object = neap_parent_object(p);
    bool news = object && !neap_version_at_least(p->carryover.seen, neap_object_version(object));
    if (neap_fence_is_armed(&p->carryover.fence))
        return NEAP_REPAIR;
    return p->again == NEAP_UNQUEUED && (result->changed || news) ? NEAP_CHANGE : p->again;
}

static void note_result(const neap_worker *worker, const neap_job_result *result)
{
    neap_parent *p = worker->parent;
    const neap_observer *observer = &worker->served->host.options->observer;
    if (result->assessed) {
        p->assessed = true;
        p->ready = result->ready;
        neap_summary_note_status(&p->summary, result->plan, result->ready, result->degraded_reason);
    }
    if (result->plan)
        neap_summary_note_plan(&p->summary, result->plan);
    if (result->pause_ms) {
        p->schedule.cooling_until = now(p) + result->pause_ms;
        note_runaway(p, NULL);
    }
    if (result->retry_ms >= 0)
        neap_parent_wake_later(p, result->retry_ms, result->unsettled);
    p->schedule.repairing &= result->end == NEAP_PASS_AGAIN;
    if (observer->ended && result->plan && !worker->served->withdrawn)
        observer->ended(observer->arg, result->plan->policy, result->end,
                        worker->started_ms - p->schedule.queued_ms, now(p) - worker->started_ms);
}

static void ended(void *arg, const neap_job_result *result)
{
    neap_worker *worker = arg;
    neap_parent *p = worker->parent;
    neap_revisions *revisions = &worker->served->revisions;
    note_result(worker, result);
    neap_rollout_advance(revisions, p, result); /* may give this very parent a turn */
    neap_priority next = next_priority(p, result);
    bool released = worker->releases && result->end == NEAP_PASS_DONE && !neap_parent_object(p);
    free_worker(worker);
    if (released) {
        neap_rollout_forget(revisions, p);
        neap_parent_free(p);
    } else if (next != NEAP_UNQUEUED) {
        neap_parent_wake(p, next);
    }
}

static void run(neap_parent *p, neap_executor *executor, neap_bound_revision *r, neap_bound_revision *home)
{
    static const neap_job_host host = {prepare, add_kind, accept_plan, follows, expect, ended};
    neap_served *s = p->parents->served;
    neap_worker *worker = p->worker = neap_alloc(sizeof *worker);
    *worker =
        (neap_worker){.parent = p, .served = s, .started_ms = now(p), .releases = !neap_parent_object(p)};
    worker->only_repairs = repairs_while_cooling(p);
    use(&worker->revision, r);
    use(&worker->home, home);
    p->again = NEAP_UNQUEUED;
    p->job = neap_job_new(&(neap_job_options){
        .executor = executor,
        .carryover = &p->carryover,
        .host = &host,
        .arg = worker,
        .policy = s->name,
        .kind = s->informer.kind,
        .ns = p->ns,
        .name = p->name,
        .release = worker->releases ? r->policy : NULL,
        .unserved = s->withdrawn,
    });
    if (p->schedule.repairing)
        neap_job_hurry(p->job);
    neap_job_start(p->job);
}

static bool must_wait(neap_parent *p, int64_t delay_ms)
{
    if (delay_ms > 0)
        neap_parent_wake_later(p, delay_ms, true);
    return delay_ms > 0;
}

static bool cache_lags(neap_parent *p)
{
    if (neap_expectations_sweep(&p->expectations))
        return false;
    if (neap_expectations_wait(&p->expectations, now(p)))
        neap_fence_disarm(&p->carryover.fence);
    return must_wait(p, POLL_MS);
}

void neap_worker_start(neap_parent *p, neap_executor *executor)
{
    neap_revisions *revisions = &p->parents->served->revisions;
    const neap_object *object = neap_parent_object(p);
    neap_schedule_stop_timer(&p->schedule);
    if (!object) {
        run(p, executor, revisions->newest, NULL);
        return;
    }
    if (p->parents->served->withdrawn) {
        neap_carryover_check_uid(&p->carryover, neap_object_uid(object));
        if (!p->assessed) /* only once, since another controller may have taken over */
            run(p, executor, revisions->newest, NULL);
        return;
    }
    bool only_repairs = repairs_while_cooling(p);
    if ((!only_repairs && must_wait(p, neap_schedule_delay(&p->schedule))) || cache_lags(p))
        return;
    neap_carryover_check_uid(&p->carryover, neap_object_uid(object));
    neap_schedule_pace(&p->schedule);

    neap_bound_revision *home = NULL, *r = neap_rollout_choose(&home, revisions, p);
    /* Without a revision it is woken again when one becomes ready. */
    if (r && only_repairs)
        run(p, executor, home ? home : r, NULL);
    else if (r && !must_wait(p, r->cooling_until - now(p)))
        run(p, executor, r, home);
    else
        neap_fence_disarm(&p->carryover.fence);
}

void neap_worker_cancel(neap_parent *p)
{
    if (!p->job)
        return;
    neap_job_cancel(p->job);
    free_worker(p->worker);
}

const neap_bound_revision *neap_worker_revision(const neap_parent *p)
{
    return p->worker && !p->worker->home && !p->worker->releases ? p->worker->revision : NULL;
}
