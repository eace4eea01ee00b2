/* A policy swap for 50 parents that share one window, with the real controller on the model cluster. */
#include "controller/controller.h"
#include "sim/scenario/scenario.h"
#include "sim/scenario/trial.h"
#include "trees.h"

#include <neap/log.h>

enum {
    PARENTS = 50,
    BATCH = 5,
    HOUR = 3600,
};

/* Its version is the image, and also a ConfigMap's value, which changes without any disruption. */
static const char source[] =
    "local version = '%s' "
    "local function desired(ctx)"
    "  local labels = { app = ctx.name }"
    "  local template = { metadata = { labels = labels },"
    "                     spec = { containers = { { name = 'main', image = version } } } }"
    "  return { { apiVersion = 'v1', kind = 'ConfigMap', metadata = { name = ctx.name },"
    "             data = { version = version } },"
    "           { apiVersion = 'apps/v1', kind = 'Deployment', metadata = { name = ctx.name },"
    "             spec = { selector = { matchLabels = labels }, template = template } } } "
    "end "
    "return { name = 'app', owns = { 'v1/ConfigMap', 'apps/v1/Deployment' },"
    "         parent = { apiVersion = 'spec.neap.dev/v1', kind = 'App', spec = { type = 'object' } },"
    "         components = { main = { desired = desired } } }";

static neap_policy *policies[3];
static neap_module *no_model;
static neap_scenario scenario;
static neap_simulation setup;
static sim_options options;
static sim_trial trial;

static neap_policy *compile(const char *version)
{
    neap_policy *policy = NULL;
    cJSON *files = neap_json_object(&arena);
    const char *at = strstr(source, "%s");
    neap_json_set_str(&arena, files, "policy.lua",
                      neap_arena_printf(&arena, "%.*s%s%s", (int)(at - source), source, version, at + 2));
    assert_outcome(neap_policy_compile(&policy, files, "app", &err), NULL);
    return policy;
}

static void play(const char *step)
{
    assert_outcome(sim_trial_step(&trial, json(step), &err), NULL);
    assert_null(trial.outcome.check);
}

static void pass_time(int seconds)
{
    play(neap_arena_printf(&arena, "{'title': 'wait', 'action': 'wait', 'lenient': true, 'for': %d}",
                           seconds));
}

static void roll_to(size_t newest)
{
    neap_revision revisions[NEAP_COUNT(policies)] = {0};
    for (size_t i = 0; i <= newest; i++)
        revisions[i].policy = policies[newest - i];
    neap_rollout rollout = {revisions, newest + 1, .max_unavailable = 10, .percent = true};
    assert_outcome(neap_controller_roll(trial.controller, &rollout, &err), NULL);
}

static size_t count(const char *kind, const char *pointer, const char *value)
{
    size_t found = 0;
    SIM_EACH (entry, sim_list(&trial.cluster.server, sim_kind(&trial.cluster.server, kind), NULL))
        found += neap_json_is(entry->json, pointer, value);
    return found;
}

static size_t reached_by(const char *version)
{
    size_t images = count("apps/v1/Deployment", "/spec/template/spec/containers/0/image", version);
    assert_int_equal(count("v1/ConfigMap", "/data/version", version), images);
    return images;
}

static size_t waiting_for(const char *reason)
{
    return count("spec.neap.dev/v1/App", "/status/neap/forecast/waiting/reason", reason);
}

static int open_fleet(void **state)
{
    (void)state;
    neap_log_configure(NEAP_LOG_OFF, false);
    policies[0] = compile("app:1");
    policies[1] = compile("app:bad");
    policies[2] = compile("app:2");
    neap_kinds *kinds = neap_kinds_new();
    assert_outcome(neap_kinds_add_crd(kinds, policies[0]->crd, &err), NULL);
    scenario = neap_scenario_make(kinds, "shop", &arena);
    neap_json_push(scenario.bad_images, neap_json_string(&arena, "app:bad"));
    cJSON *step = neap_scenario_add_apply(&scenario, "create");
    static const char head[] = "'apiVersion': 'spec.neap.dev/v1', 'kind': 'App', 'spec': {}";
    for (int i = 0; i < PARENTS; i++) {
        const char *text =
            neap_arena_printf(&arena, "{%s, 'metadata': {'namespace': 'shop', 'name': 'a%02d'}}", head, i);
        neap_scenario_add_object(&scenario, step, json(text), "test:1");
    }
    setup = (neap_simulation){policies,
                              &no_model,
                              1,
                              kinds,
                              .scenario = &scenario,
                              .defaults = json("{'app': {'neap.dev/window': '02:00-03:00'}}")};
    trial = (sim_trial){.options = &options, .arena = &arena};
    assert_outcome(sim_trial_open(&trial, &setup, &err), NULL);
    assert_outcome(sim_trial_play(&trial, &err), NULL);
    return 0;
}

static int close_fleet(void **state)
{
    sim_outcome outcome;
    sim_trial_close(&outcome, &trial, NEAP_OK, &err);
    neap_kinds_free(setup.kinds);
    for (size_t i = 0; i < NEAP_COUNT(policies); i++)
        neap_policy_free(policies[i]);
    return reset(state);
}

TEST(a_bad_revision_reaches_only_the_first_batch)
{
    roll_to(1);
    pass_time(HOUR);
    assert_int_equal(reached_by("app:bad"), 0);
    assert_int_equal(waiting_for("AwaitingWindow"), PARENTS);

    pass_time(HOUR + HOUR / 2);
    assert_int_equal(reached_by("app:bad"), BATCH);
    assert_int_equal(waiting_for("AwaitingTurn"), PARENTS - BATCH);

    pass_time(23 * HOUR);
    assert_int_equal(reached_by("app:bad"), BATCH);
    assert_int_equal(waiting_for("AwaitingWindow"), PARENTS - BATCH);

    roll_to(2);
    pass_time(HOUR);
    assert_int_equal(reached_by("app:2"), PARENTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_bad_revision_reaches_only_the_first_batch, open_fleet, close_fleet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
