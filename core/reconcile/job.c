/* A job's start, its rounds of planning and asking, and its end. */
#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LONGEST_RETRY_MS = 60 * 1000,
    LONGEST_COOLING_MS = 300 * 1000,
    PATIENCE = 3, /* passing faults before one is reported; runaways in a row before the whole policy cools */
};

static void plan_round(job *j);

static void use(job *j, revision *r)
{
    if (j->revision)
        j->revision->users--;
    j->revision = r;
    if (r)
        r->users++;
}

static void destroy(job *j)
{
    neap_job_cancel_errands(j);
    if (j->revision && !j->revision->wanted)
        neap_controller_kick(j->controller);
    use(j, NULL);
    if (j->fallback)
        j->fallback->users--;
    j->parent->job = NULL;
    j->controller->running--;
    j->controller->hurried -= j->hurried;
    if (!neap_queue_empty(&j->controller->queue))
        neap_controller_kick(j->controller);
    neap_arena_release(&j->plan_arena);
    neap_arena_release(&j->arena);
    free(j);
}

void neap_job_cancel(job *j)
{
    destroy(j);
}

void neap_job_fail(job *j, const char *reason, const char *message)
{
    if (!j->failure.message)
        j->failure = (neap_failure){reason, neap_arena_strdup(&j->arena, message)};
}

void neap_job_refused(job *j, const neap_reply *reply, const neap_error *err)
{
    bool invalid = neap_preflight_invalid(reply);
    if (reply->status == 409 || (invalid && strstr(err->message, "metadata.uid"))) {
        j->conflict = true;
        return;
    }
    if (!invalid && (reply->status == 0 || reply->status == 429 || reply->status >= 500))
        j->transient = true;
    if (reply->retry_after > 0)
        j->parent->cooling_until = neap_loop_now(j->controller->loop) + (int64_t)reply->retry_after * 1000;
    neap_job_fail(j, invalid ? "InvalidObject" : "WriteFailed", err->message);
}

void neap_job_retry_in(job *j, int64_t delay_ms)
{
    if (j->retry_ms < 0 || delay_ms < j->retry_ms)
        j->retry_ms = delay_ms;
}

bool neap_job_failure_shows(const job *j)
{
    return j->failure.message && (!j->transient || j->parent->failures >= PATIENCE);
}

static bool was_degraded(const neap_plan *plan, const char *reason)
{
    NEAP_JSON_EACH (condition, neap_json_at(plan->parent, "/status/conditions"))
        if (neap_json_is(condition, "/type", "Degraded"))
            return neap_json_is(condition, "/reason", reason);
    return false;
}

/* Logs a fault, and records an Event, when it first appears. */
static void report(job *j)
{
    parent *p = j->parent;
    const neap_plan *plan = j->plan;
    neap_failure fault = j->failure;
    if (!fault.message && plan)
        fault = (neap_failure){plan->degraded_reason, plan->degraded};
    uint64_t complaint = fault.message ? neap_mix(0, fault.message) : 0;
    if (complaint == p->complaint || (!complaint && (j->changed || j->conflict || p->armed)))
        return;
    p->complaint = complaint;
    const char *who = neap_parent_describe(p, &j->arena);
    if (!complaint) {
        neap_log(NEAP_LOG_INFO, "recovered", "policy", p->service->name, "parent", who, NULL);
        return;
    }
    neap_log(j->transient ? NEAP_LOG_WARN : NEAP_LOG_ERROR, j->transient ? "will retry" : "degraded",
             "policy", p->service->name, "parent", who, "reason", fault.reason, "error", fault.message, NULL);
    if (plan && !j->transient && !was_degraded(plan, fault.reason))
        neap_event_send(j->controller, plan, "Warning", fault.reason, fault.message);
}

static uint8_t counted(uint8_t count, bool more)
{
    return more ? count + (count < UINT8_MAX) : 0;
}

static neap_pass_end schedule(job *j)
{
    parent *p = j->parent;
    const neap_plan *plan = j->plan;
    bool failed = j->failure.message || (plan && plan->failure != NEAP_OK);
    if (failed || (!j->conflict && !p->armed))
        p->failures = counted(p->failures, failed);
    if (!p->armed)
        p->conflicts = counted(p->conflicts, j->conflict);
    if (failed)
        neap_job_retry_in(j, neap_backoff(p->failures, 250, LONGEST_RETRY_MS));
    if (j->conflict)
        neap_job_retry_in(j, neap_backoff(p->conflicts, 2, 5000));

    int64_t wish = plan && plan->code == NEAP_OK ? plan->effects.requeue_ms : -1;
    bool unsettled = j->retry_ms >= 0;
    if (wish >= 0)
        neap_job_retry_in(j, wish);
    if (j->retry_ms >= 0)
        neap_parent_wake_later(p, j->retry_ms, unsettled);
    if (failed)
        return NEAP_PASS_FAILED;
    if (j->changed || j->conflict || p->armed)
        return NEAP_PASS_AGAIN;
    return j->retry_ms >= 0 ? NEAP_PASS_LATER : NEAP_PASS_DONE;
}

/* Changes to the parent are not queued while its job runs, since most are the job's own. */
static neap_priority next_priority(const job *j)
{
    const parent *p = j->parent;
    const neap_object *object = neap_parent_object(p);
    bool news = object && !neap_version_at_least(p->seen, neap_object_version(object));
    if (p->armed)
        return NEAP_REPAIR;
    return p->again == NEAP_UNQUEUED && (j->changed || news) ? NEAP_CHANGE : p->again;
}

void neap_job_end(job *j)
{
    parent *p = j->parent;
    neap_controller *controller = j->controller;
    const neap_observer *observer = &controller->options.observer;
    report(j);
    neap_pass_end end = schedule(j);
    neap_rollout_advance(p, j->current, &j->plan_arena); /* may give this very parent a turn */
    neap_priority next = next_priority(j);
    p->repairing = p->repairing && end == NEAP_PASS_AGAIN;
    if (observer->ended && j->plan)
        observer->ended(observer->arg, j->plan->policy, end, j->started_ms - p->queued_ms,
                        neap_loop_now(controller->loop) - j->started_ms);
    bool finished = j->releasing && end == NEAP_PASS_DONE && !neap_parent_object(p);
    destroy(j);
    if (finished)
        neap_parent_free(p);
    else if (next != NEAP_UNQUEUED)
        neap_parent_wake(p, next);
}

static void answered(job *j, const cJSON *answer, const void *key)
{
    neap_json_add(&j->arena, j->answers, key, neap_json_copy(&j->arena, answer));
    if (!j->errands)
        plan_round(j);
}

typedef struct fetch {
    const char *key, *what;
} fetch;

static void fetched(job *j, const neap_reply *reply, const void *about)
{
    const fetch *asked = about;
    neap_error err = NEAP_ERROR_INIT;
    cJSON *answer = neap_json_add(&j->arena, j->answers, asked->key, neap_json_object(&j->arena));
    int rc = neap_reply_check(reply, "get", asked->what, &err);
    if (rc == NEAP_OK && !neap_json_set(&j->arena, answer, "object", neap_job_parse(reply, &j->arena)))
        rc = neap_fail(&err, NEAP_ERROR, "cannot get %s: the reply is not JSON", asked->what);
    if (rc < 0 && !neap_job_absent(reply))
        neap_json_set_str(&j->arena, answer, "error", err.message);
    if (!j->errands)
        plan_round(j);
}

static void ask(job *j, const cJSON *question)
{
    const char *key = neap_arena_strdup(&j->arena, question->string);
    const cJSON *target = neap_json_get(question, "fetch");
    if (!target) {
        neap_job_probe(j, question, answered, key);
        return;
    }
    const neap_kind *kind = neap_kinds_find(j->controller->options.kinds, neap_json_str(target, "/kind"));
    const char *name = neap_json_str(target, "/name");
    fetch *asked = NEAP_NEW(&j->arena, fetch, 1);
    *asked = (fetch){key, neap_arena_printf(&j->arena, "%s %s", kind->name, name)};
    neap_job_get(j, kind, kind->namespaced ? neap_json_str(target, "/namespace") : NULL, name, fetched,
                 asked);
}

static int64_t cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now); /* a pass never waits, and this clock costs no system call */
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void cool_down(job *j)
{
    revision *r = j->revision;
    parent *p = j->parent;
    int64_t now = neap_loop_now(j->controller->loop);
    r->runaways = j->plan->failure == NEAP_ERUNAWAY ? r->runaways + (p->failures == 0) : 0;
    if (j->plan->failure != NEAP_ERUNAWAY)
        return;
    p->cooling_until = now + neap_backoff(p->failures + 1U, 2000, LONGEST_COOLING_MS);
    /* However the runaways are spread among its parents, they get at most a third of the loop's time. */
    int64_t spent = j->cpu_us / 1000 < now - j->started_ms ? j->cpu_us / 1000 : now - j->started_ms;
    int64_t rest = r->runaways < PATIENCE ? 0 : neap_backoff(r->runaways - PATIENCE + 1, 1000, 10 * 1000);
    r->cooling_until = now + (j->pass.fault || rest > 2 * spent ? rest : 2 * spent);
}

/* True if the plan was made on trial and must be made again, under this revision or the parent's old one. */
static bool trial_needs_replay(job *j)
{
    revision *home = j->fallback;
    if (!home)
        return false;
    j->fallback = NULL;
    home->users--;
    if (neap_rollout_admit(j->parent, j->revision, j->plan))
        return j->parent->moving;
    use(j, home);
    return true;
}

static void accept_plan(job *j)
{
    parent *p = j->parent;
    const neap_plan *plan = j->plan;
    const neap_observer *observer = &j->controller->options.observer;
    neap_interest_set(p, j->revision, plan->reads);
    if (plan->code == NEAP_OK)
        neap_action_retain(p, plan->steps);
    if (observer->planned)
        observer->planned(observer->arg, plan, j->cpu_us);
    NEAP_JSON_EACH (line, plan->effects.logs)
        neap_log(NEAP_LOG_INFO, line->valuestring, "policy", p->service->name, "parent",
                 neap_parent_describe(p, &j->arena), NULL);
    NEAP_JSON_EACH (event, plan->events)
        neap_event_send(j->controller, plan, neap_json_str(event, "/type"), neap_json_str(event, "/reason"),
                        neap_json_str(event, "/message"));
    neap_execute(j);
}

/* False if there is room for none of them. Then the pass is to be made again, knowing that they cannot be
 * had. */
static bool watch_missing_kinds(job *j)
{
    cJSON *unavailable = neap_json_copy(&j->arena, j->revision->unavailable);
    bool watching = false;
    NEAP_JSON_EACH (id, j->plan->missing_kinds) {
        if (neap_revision_watch_former(j->revision, id->valuestring, j->parent->ns))
            watching = true;
        else
            neap_json_add(&j->arena, unavailable, id->valuestring,
                          neap_json_string(&j->arena, "too many kinds that are not in `owns` are watched"));
    }
    j->unavailable = unavailable;
    return watching;
}

static bool build_plan(job *j)
{
    parent *p = j->parent;
    const revision *r = j->revision;
    const neap_object *object = neap_parent_object(p);
    if (j->plan || !j->current) {
        neap_arena_release(&j->plan_arena);
        j->current = object ? neap_object_parse(object, &j->plan_arena) : NULL;
    }
    j->plan = NULL;
    if (!object || neap_mix(0, neap_object_uid(object)) != p->uid || !r->ready)
        return false;
    snprintf(p->seen, sizeof p->seen, "%s", neap_object_version(object));
    j->pass.parent = j->current;
    j->pass.policy = r->policy;
    j->pass.view = &r->view;
    j->pass.params = r->params;
    j->pass.revision = r->id;
    j->pass.unavailable = j->unavailable ? j->unavailable : r->unavailable;
    j->pass.moving = p->moving;
    if (++j->rounds > NEAP_MAX_ROUNDS)
        j->pass.fault =
            neap_arena_printf(&j->arena, "it still had questions after %d rounds", NEAP_MAX_ROUNDS);

    int64_t start = cpu_us();
    j->plan = neap_plan_build(&j->pass, &j->plan_arena);
    j->cpu_us += cpu_us() - start;
    return true;
}

static void plan_round(job *j)
{
    do {
        if (!build_plan(j)) {
            neap_job_end(j);
            return;
        }
        if (j->plan->missing_kinds && watch_missing_kinds(j)) {
            j->plan = NULL;
            neap_job_retry_in(j, 1000);
            neap_job_end(j);
            return;
        }
        if (j->plan->code == NEAP_EASK) {
            NEAP_JSON_EACH (question, j->plan->effects.questions)
                ask(j, question);
            j->plan = NULL;
            j->current = NULL;
            neap_arena_release(&j->plan_arena);
            return;
        }
        cool_down(j);
    } while (j->plan->missing_kinds || trial_needs_replay(j));
    accept_plan(j);
}

/* A parent of the same name and another uid has nothing to do with its namesake's actions. */
static void check_uid(parent *p, const neap_object *object)
{
    uint64_t uid = neap_mix(0, neap_object_uid(object));
    if (uid == p->uid)
        return;
    p->uid = uid;
    p->armed = 0;
    p->finished_step = p->taken_step = 0;
    p->anchored = false;
    neap_action_retain(p, NULL);
}

static bool must_wait(parent *p, int64_t until)
{
    int64_t left = until - neap_loop_now(p->service->controller->loop);
    if (left > 0)
        neap_parent_wake_later(p, left, true);
    return left > 0;
}

static void prepare(job *j)
{
    parent *p = j->parent;
    j->answers = neap_json_object(&j->arena);
    j->pass = (neap_pass){
        .health = j->controller->options.health,
        .answers = j->answers,
        .results = neap_action_results(p, &j->arena),
        .now_ms = neap_loop_wall(j->controller->loop),
        .finished_step = p->finished_step,
        .taken_step = p->taken_step,
        .armed = j->armed != 0,
    };
    neap_loop_random(j->controller->loop, j->pass.seed, sizeof j->pass.seed);
    cJSON *taken = NULL;
    if (p->taken && neap_json_parse(&taken, p->taken, strlen(p->taken), &j->arena, NULL) == NEAP_OK)
        j->pass.taken = taken;
}

static job *create(parent *p)
{
    job *j = p->job = neap_alloc(sizeof *j);
    j->parent = p;
    j->controller = p->service->controller;
    j->controller->running++;
    j->started_ms = neap_loop_now(j->controller->loop);
    j->retry_ms = -1;
    j->armed = p->armed;
    p->armed = 0;
    p->again = NEAP_UNQUEUED;
    if (p->repairing)
        neap_job_hurry(j);
    return j;
}

void neap_job_start(parent *p)
{
    const neap_object *object = neap_parent_object(p);
    neap_parent_stop_timer(p);
    if (!object) {
        neap_release(create(p));
        return;
    }
    if (must_wait(p, p->cooling_until) || (!p->repairing && must_wait(p, p->resting_until)))
        return;
    if (!neap_expect_sweep(p)) {
        neap_expect_wait(p);
        return;
    }
    check_uid(p, object);
    if (!p->repairing)
        neap_parent_pace(p);

    job *j = create(p);
    j->current = neap_object_parse(object, &j->plan_arena);
    use(j, neap_rollout_choose(&j->fallback, p, j->current, &j->plan_arena));
    if (j->fallback)
        j->fallback->users++;
    /* Without a revision it is woken again when one becomes ready. */
    if (!j->revision || must_wait(p, j->revision->cooling_until)) {
        destroy(j);
        return;
    }
    prepare(j);
    plan_round(j);
}
