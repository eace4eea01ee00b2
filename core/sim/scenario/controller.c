#include "controller.h"

#include "controller/controller.h"
#include "harm.h"
#include "journal.h"

enum {
    LONGEST_POLL_MS = 10 * 60 * 1000 /* a later pass is an appointment, which no step waits for */
};

static void note_accepted(sim_parent *parent, const neap_plan *plan)
{
    if (plan->error || !sim_app_has(parent, "outcome") ||
        (parent->accepted &&
         neap_json_equal(neap_json_get(parent->accepted, "spec"), neap_json_get(plan->parent, "spec"))))
        return;
    neap_arena_release(&parent->accepted_arena);
    cJSON *object = neap_json_copy(&parent->accepted_arena, plan->parent);
    neap_json_remove(object, "status");
    neap_json_remove_at(object, "/metadata/managedFields");
    parent->accepted = object;
}

static void on_plan(void *arg, const neap_plan *plan, int64_t cpu_us)
{
    (void)cpu_us;
    sim_trial *trial = arg;
    neap_loop *loop = trial->cluster.server.loop;
    sim_parent *parent = NULL;
    HASH_FIND_STR(trial->cluster.parents, plan->parent_id, parent);
    if (!parent || plan->code == NEAP_EASK)
        return;
    if (trial->options->planned)
        trial->options->planned(trial->options->arg, plan);
    sim_faults_learn_actions(&trial->faults, plan);
    neap_arena arena = NEAP_ARENA_INIT;
    parent->planned = true;
    parent->planned_at = neap_loop_now(loop) - (neap_loop_wall(loop) - plan->now_ms);
    if (parent->planned_at > trial->surprised_at && parent->noticed_at > neap_loop_now(loop))
        parent->noticed_at = neap_loop_now(loop);
    note_accepted(parent, plan);
    parent->paused = plan->paused;
    parent->ready = plan->code == NEAP_OK && plan->ready;
    parent->failed = plan->error != NULL;
    parent->polls = plan->effects.requeue_ms >= 0 && plan->effects.requeue_ms <= LONGEST_POLL_MS;
    parent->waiting = neap_arena_strdup(&arena, plan->code == NEAP_OK ? plan->waiting : plan->error);
    parent->degraded = neap_arena_strdup(&arena, plan->code == NEAP_OK ? plan->degraded : plan->error);
    parent->desired = trial->cluster.setup->children && plan->code == NEAP_OK && plan->desired
                          ? neap_json_text(&arena, plan->desired, NEAP_JSON_COMPACT)
                          : neap_arena_strdup(&arena, parent->desired);
    neap_arena_release(&parent->plan_arena);
    parent->plan_arena = arena;
}

static void start_controller(void *arg)
{
    sim_trial *trial = arg;
    const neap_simulation *setup = trial->cluster.setup;
    trial->controller = neap_controller_new(&(neap_controller_options){
        .transport = &trial->link.transport,
        .kinds = trial->cluster.server.kinds,
        .health = setup->health,
        .unfenced = setup->unfenced,
        .observer = {.planned = on_plan, .stepped = sim_note_step, .arg = trial},
    });
    for (size_t i = 0; i < setup->policy_count; i++) {
        const char *name = setup->policies[i]->name;
        neap_controller_serve(trial->controller, setup->policies[i], setup->params);
        neap_served_set_defaults(neap_controller_find(trial->controller, name),
                                 neap_json_get(setup->defaults, name));
    }
}

/* The news of an outage reaches the next controller only now. */
static void restart_controller(void *arg)
{
    sim_trial *trial = arg;
    if (trial->downtime_ms > SIM_RESTART_MS)
        sim_harm_surprise(trial);
    start_controller(trial);
}

static void stop_controller(void *arg)
{
    sim_trial *trial = arg;
    neap_controller_free(trial->controller);
    trial->controller = NULL;
    for (sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next)
        parent->planned = false;
    neap_timer_start(trial->cluster.server.loop, &trial->restart, trial->downtime_ms, restart_controller,
                     trial);
}

void sim_controller_start(sim_trial *trial)
{
    start_controller(trial);
}

void sim_controller_crash(sim_trial *trial, int64_t downtime_ms)
{
    trial->downtime_ms = downtime_ms;
    neap_timer_start(trial->cluster.server.loop, &trial->crash, 0, stop_controller, trial);
}
