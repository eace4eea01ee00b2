#include "trial.h"

#include "act.h"
#include "base/virtual.h"
#include "checks.h"
#include "controller.h"
#include "drain.h"
#include "expect.h"
#include "harm.h"
#include "journal.h"
#include "operations.h"
#include "pause.h"
#include "repair.h"
#include "sim/cluster/app.h"
#include "sim/cluster/declared.h"
#include "sim/cluster/round.h"

#include <neap/record.h>
#include <neap/text.h>

#include <stdlib.h>

enum {
    DEFAULT_EPOCH_S = 1735689600, /* 2025-01-01 */
    QUIET_MS = 10 * 60 * 1000,    /* with no change for this long, whatever is unready stays so */
    EXPLAINED_MS = 60 * 1000,     /* likewise, if a step asks only for the explanation that it has got */
    LONGEST_STEP_MS = 24 * 3600 * 1000,
    CHANGES_PER_STEP =
        2000, /* and so many more for each object: beyond that, something is going in circles */
    CHANGES_PER_OBJECT = 100,
    WARM_UP_MS = 10 * 60 * 1000,
    REST_MS = 30 * 1000,
};

static void on_change(void *arg, sim_entry *entry, const cJSON *before)
{
    sim_trial *trial = arg;
    if (neap_same(entry->kind->name, "Event"))
        return;
    const sim_parent *parent =
        neap_same(trial->cluster.server.actor, "neap") ? sim_parent_of(&trial->cluster, entry) : NULL;
    trial->written_at = sim_now(&trial->cluster.server);
    if ((!parent || parent->entry != entry || entry->gone) && !sim_is_scheduled(entry))
        trial->moved_at = trial->written_at;
    if (sim_is(entry, SIM_DEFINITION_KIND))
        sim_declare_definition(&trial->cluster, entry);
    sim_cluster_changed(&trial->cluster, entry);
    sim_link_notify(&trial->link);
    sim_note_change(trial, entry, before);
    sim_check_change(trial, entry, before);
    sim_repair_note(trial, entry, before);
    sim_operation_note(trial, entry, before);
}

static void on_role(void *arg, const sim_entry *pod)
{
    sim_note(arg, "app", "role", pod, pod->pod.role ? pod->pod.role : "none");
}

static void on_violation(void *arg, sim_parent *parent, const char *message)
{
    sim_trial *trial = arg;
    parent->ruined |= sim_operation_destroys(parent);
    if (trial->step && !trial->outcome.check && !parent->ruined)
        sim_fail(&trial->outcome, trial->arena, "invariant", "an invariant of %s/%s is broken: %s",
                 parent->entry->kind->name, parent->entry->name, message);
}

static void on_obeyed(void *arg, sim_parent *parent, const cJSON *before)
{
    sim_harm_check_request(arg, parent, before);
}

static void on_wiped(void *arg, sim_parent *parent)
{
    (void)arg;
    parent->ruined |= sim_harm_has_losses(parent);
}

static const cJSON *on_probe(void *arg, const cJSON *probe, int64_t *delay_ms)
{
    return sim_app_answer(&((sim_trial *)arg)->cluster, probe, delay_ms);
}

static sim_fate on_request(void *arg, const sim_request *request)
{
    return sim_faults_intercept(&((sim_trial *)arg)->faults, request);
}

static cJSON *on_fault(void *arg, const char *verb, const sim_entry *about, const char *reason)
{
    sim_harm_surprise(arg);
    return sim_note(arg, "fault", verb, about, reason);
}

static void on_crash(void *arg, int64_t downtime_ms)
{
    sim_controller_crash(arg, downtime_ms);
}

static void on_write_at_rest(void *arg, const char *write)
{
    sim_trial *trial = arg;
    sim_fail(&trial->outcome, trial->arena, "rest", "a restarted controller writes at rest: %s", write);
}

static bool cluster_rests(const sim_cluster *cluster)
{
    for (const sim_parent *parent = cluster->parents; parent; parent = parent->hh.next) {
        if (neap_timer_running(&parent->wake))
            return false;
    }
    return !neap_timer_running(&cluster->tick);
}

/* A policy that polls must have looked once more since anything changed. */
static bool all_ready(const sim_trial *trial)
{
    if (!trial->controller || neap_timer_running(&trial->crash) || sim_faults_pending(&trial->faults) ||
        sim_drains_running(trial) || !sim_link_quiet(&trial->link) || !cluster_rests(&trial->cluster))
        return false;
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        bool fresh = parent->planned && (!parent->polls || parent->planned_at > trial->cluster.changed_at);
        if (!parent->entry->gone && !(parent->ready && fresh))
            return false;
    }
    return neap_controller_idle(trial->controller) && !sim_operations_running(trial);
}

static bool reported_ready(const sim_trial *trial)
{
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        if (!parent->entry->gone && !parent->ready)
            return false;
    }
    return true;
}

bool sim_trial_stopped(const sim_trial *trial)
{
    return trial->outcome.check || trial->cluster.error.code;
}

static void advance(sim_trial *trial, int64_t until)
{
    neap_loop_step(trial->cluster.server.loop, until - sim_now(&trial->cluster.server));
    sim_server_sweep(&trial->cluster.server);
}

static void run_for(sim_trial *trial, int64_t ms)
{
    int64_t until = sim_now(&trial->cluster.server) + ms;
    while (!sim_trial_stopped(trial) && sim_now(&trial->cluster.server) < until)
        advance(trial, until);
}

static bool nothing_under_way(const sim_trial *trial)
{
    return trial->controller && neap_controller_drained(trial->controller) && sim_link_quiet(&trial->link) &&
           !sim_faults_pending(&trial->faults) && !neap_timer_running(&trial->crash);
}

/* Between two skips the policies get some seconds in which to notice the time. */
static void run_skipping(sim_trial *trial, int64_t ms)
{
    enum {
        AWAKE_MS = 5000
    };
    sim_server *server = &trial->cluster.server;
    int64_t until = sim_now(server) + ms;
    while (!sim_trial_stopped(trial) && until - sim_now(server) > AWAKE_MS) {
        int64_t skip = sim_pause_skip_ms(ms, sim_now(server) - trial->written_at),
                room = until - sim_now(server) - AWAKE_MS;
        if (skip > 0 && nothing_under_way(trial)) {
            neap_loop_skip(server->loop, skip < room ? skip : room);
            sim_apps_notice_time(&trial->cluster);
        }
        run_for(trial, AWAKE_MS);
    }
    run_for(trial, until - sim_now(server));
}

static void fail_restless(sim_trial *trial)
{
    const sim_server *server = &trial->cluster.server;
    const sim_event *last = &server->history[server->history_count - 1];
    while (last > server->history && neap_same(last->kind->name, "Event"))
        last--;
    sim_fail(&trial->outcome, trial->arena, "settles", "it does not settle: %s/%s keeps changing",
             last->kind->name, last->name);
}

/* Counts the objects that exist, not those made and deleted again, which a loop would supply without end. */
static size_t allowance(sim_server *server)
{
    size_t count = CHANGES_PER_STEP;
    SIM_EACH (entry, sim_list(server, NULL, NULL))
        count += neap_same(entry->kind->name, "Event") ? 0 : CHANGES_PER_OBJECT;
    return count;
}

static bool all_explained(sim_trial *trial)
{
    bool any = false;
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        any |= parent->ready && neap_json_get(sim_forecast_of(trial, parent), "waiting");
        if (parent->entry->gone || parent->ready)
            continue;
        if (!parent->paused && !sim_why_degraded(parent))
            return false;
        any = true;
    }
    return any && !sim_faults_pending(&trial->faults) && !sim_drains_running(trial);
}

/* `step` may be NULL. */
static void settle(sim_trial *trial, const cJSON *step)
{
    enum {
        MOST_CHANGES = 1000000
    };
    sim_server *server = &trial->cluster.server;
    int64_t began = sim_now(server);
    size_t first = server->history_count, allowed = CHANGES_PER_STEP;
    while (!sim_trial_stopped(trial) && !all_ready(trial)) {
        int64_t quiet_at = (trial->moved_at > began ? trial->moved_at : began) + QUIET_MS;
        if (neap_json_at(step, "/expect/stuck") && sim_now(server) >= quiet_at - QUIET_MS + EXPLAINED_MS &&
            all_explained(trial))
            return;
        size_t changes = server->history_count - first;
        if (sim_now(server) >= quiet_at) {
            if (trial->written_at > quiet_at - QUIET_MS / 2 && reported_ready(trial) &&
                !sim_operations_running(trial))
                fail_restless(trial);
            return;
        }
        if (changes > allowed)
            allowed = allowance(server);
        if (changes > allowed || changes > MOST_CHANGES || sim_now(server) - began > LONGEST_STEP_MS)
            fail_restless(trial);
        advance(trial, quiet_at);
    }
}

static void play(sim_trial *trial, const cJSON *step)
{
    const cJSON *length = neap_json_get(step, "for"), *pause = neap_json_get(step, "wait");
    if (pause)
        run_skipping(trial, sim_pause_ms(pause));
    if (length)
        run_for(trial, (int64_t)(length->valuedouble * 1000));
    else
        settle(trial, step);
    if (!sim_trial_stopped(trial) && (!length || !step->next) && sim_faults_thaw(&trial->faults, !step->next))
        settle(trial, step);
    sim_journal_end_step(trial);
    sim_drains_report(trial);
    if (!trial->options->brief)
        sim_harm_report(trial);
    sim_operation_report(trial, step);
    if (!sim_trial_stopped(trial))
        sim_expect(trial, step);
    if (!sim_trial_stopped(trial) && !length)
        sim_repair_check(trial);
    if (!sim_trial_stopped(trial) && !length && neap_json_true(trial->step, "/ready"))
        sim_check_settled(trial);
}

static bool any_fence_unsettled(sim_trial *trial)
{
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        const sim_entry *entry = parent->entry;
        neap_arena *arena = &trial->cluster.server.scratch;
        if (!entry->gone &&
            neap_json_at(neap_record_of(parent->policy, entry->kind, entry->json, arena), "/fence/step"))
            return true;
    }
    return false;
}

/* An action whose answer was lost stays on record until it can no longer be on its way. */
static void await_fences(sim_trial *trial)
{
    int64_t until = sim_now(&trial->cluster.server) + QUIET_MS;
    while (!sim_trial_stopped(trial) && any_fence_unsettled(trial) && sim_now(&trial->cluster.server) < until)
        advance(trial, until);
}

static void rest(sim_trial *trial)
{
    if (!neap_json_true(trial->step, "/ready"))
        return;
    await_fences(trial);
    settle(trial, NULL);
    if (sim_operations_due(trial, REST_MS))
        return;
    trial->faults.at_rest = true;
    sim_controller_crash(trial, 0);
    run_for(trial, REST_MS);
}

/* A cluster's record of who leads is all that tells a model, which starts from nothing, where the primary is.
 */
static void restore_primaries(sim_trial *trial, sim_parent *parent, const cJSON *status)
{
    const char *name = neap_json_str(status, "/name");
    if (name && (neap_json_is(status, "/role", "primary") || neap_json_is(status, "/role", "leader")))
        sim_app_command(parent, sim_json(&trial->cluster.server, "{'name':'primary','pod':'%s'}", name));
    NEAP_JSON_EACH (part, status)
        restore_primaries(trial, parent, part);
}

static void warm_up(sim_trial *trial)
{
    int64_t until = sim_now(&trial->cluster.server) + WARM_UP_MS;
    while (!sim_trial_stopped(trial) && !cluster_rests(&trial->cluster) &&
           sim_now(&trial->cluster.server) < until)
        advance(trial, until);
}

int sim_trial_open(sim_trial *trial, const neap_simulation *setup, neap_error *err)
{
    sim_cluster *cluster = &trial->cluster;
    int64_t start_ms = setup->scenario->start_ms ? setup->scenario->start_ms : setup->epoch_ms;
    neap_loop *loop =
        neap_loop_new_virtual(start_ms ? start_ms : DEFAULT_EPOCH_S * INT64_C(1000), trial->options->seed);
    *cluster = (sim_cluster){.setup = setup,
                             .began_at = neap_loop_now(loop),
                             .addresses = (uint32_t)trial->options->seed * 1000,
                             .round = sim_cluster_round,
                             .role_changed = on_role,
                             .violated = on_violation,
                             .obeyed = on_obeyed,
                             .wiped = on_wiped,
                             .arg = trial};
    sim_server_init(&cluster->server, loop, setup->kinds);
    cluster->server.changed = on_change;
    cluster->server.arg = trial;
    sim_link_init(&trial->link, &cluster->server);
    trial->link.answer = on_probe;
    trial->link.arg = trial;
    trial->link.intercept = on_request;
    sim_faults_init(&trial->faults, &trial->options->schedule, cluster, &trial->link, trial->arena,
                    (sim_fault_observer){on_fault, on_crash, on_write_at_rest, trial});
    sim_journal_open(trial);
    if (sim_declare(cluster, err) < 0)
        return NEAP_EINVALID;

    sim_seed(cluster);
    warm_up(trial);
    for (sim_parent *parent = cluster->parents; parent; parent = parent->hh.next)
        restore_primaries(trial, parent,
                          parent->entry->gone ? NULL : neap_json_get(parent->entry->json, "status"));
    warm_up(trial);
    trial->origin = sim_now(&cluster->server);
    sim_controller_start(trial);
    return NEAP_OK;
}

static void tear_down(sim_trial *trial)
{
    neap_loop *loop = trial->cluster.server.loop;
    neap_controller_free(trial->controller);
    neap_transport_free(&trial->link.transport);
    neap_timer_stop(loop, &trial->crash);
    neap_timer_stop(loop, &trial->restart);
    sim_faults_stop(&trial->faults);
    sim_drains_stop(trial);
    sim_cluster_release(&trial->cluster);
    neap_loop_free(loop);
}

int sim_trial_step(sim_trial *trial, const cJSON *step, neap_error *err)
{
    sim_journal_begin_step(trial, neap_json_str(step, "/title"));
    if (neap_json_at(step, "/expect/elections"))
        trial->elections = sim_harm_elections(trial);
    int rc = sim_act(trial, step, err);
    if (rc == NEAP_OK)
        play(trial, step);
    else
        neap_json_detach(neap_json_get(trial->outcome.report, "steps"), trial->step);
    return rc;
}

int sim_trial_play(sim_trial *trial, neap_error *err)
{
    NEAP_JSON_EACH (step, trial->cluster.setup->scenario->steps) {
        if (!sim_trial_stopped(trial) && sim_trial_step(trial, step, err) < 0)
            return err->code;
    }
    return NEAP_OK;
}

int sim_trial_close(sim_outcome *out, sim_trial *trial, int rc, neap_error *err)
{
    if (trial->cluster.error.code)
        rc = neap_fail(err, trial->cluster.error.code, "%s", trial->cluster.error.message);
    if (rc == NEAP_OK)
        sim_journal_close(trial);
    trial->outcome.points = trial->faults.points;
    *out = trial->outcome;
    tear_down(trial);
    return rc;
}

int sim_trial_run(sim_outcome *out, const neap_simulation *simulation, const sim_options *options,
                  neap_arena *arena, neap_error *err)
{
    sim_trial trial = {.options = options, .arena = arena};
    int rc = sim_trial_open(&trial, simulation, err);
    if (rc == NEAP_OK)
        rc = sim_trial_play(&trial, err);
    if (rc == NEAP_OK && options->rest && !sim_trial_stopped(&trial))
        rest(&trial);
    return sim_trial_close(out, &trial, rc, err);
}

int neap_simulate(cJSON **report, const neap_simulation *simulation, neap_arena *arena, neap_error *err)
{
    sim_outcome outcome;
    int rc = sim_trial_run(&outcome, simulation, &(sim_options){0}, arena, err);
    *report = outcome.report;
    return rc;
}
