/*
 * When a round is taken from the last pass, paused, or run anew. Each round gets other params, which the memo
 * takes to be fixed: so the plan's log tells in which round the policy began to run.
 */
#include "pass/driver.h"
#include "pass/pause.h"
#include "script_fixture.h"

#include <neap/format.h>
#include <neap/record.h>

#define POD "ctx:get('v1/Pod', 'p', 'prod')"
#define ASK "ctx:fetch('v1/Secret', 's').type"

typedef struct job {
    neap_arena arena, plan_arena;
    neap_driver driver;
} job;

static neap_memo memo;
static size_t spent;
static neap_pass inputs;
static int rounds, asked, status;
static const char *answer;
static const cJSON *written; /* what the last plan would make of the parent */

static void fetch(void *arg, const char *key, const neap_kind *kind, const char *ns, const char *name)
{
    (void)kind, (void)ns, (void)name;
    job *j = arg;
    cJSON *object = neap_json_object(&j->arena);
    neap_json_set_str(&j->arena, object, "type", answer);
    neap_driver_fetched(&j->driver, key, object, NULL);
    asked++;
}

static void probe(void *arg, const char *key, const cJSON *request)
{
    (void)request;
    job *j = arg;
    cJSON *reply = neap_json_object(&j->arena);
    neap_json_set_int(&j->arena, reply, "status", status);
    neap_json_set_str(&j->arena, reply, "body", answer);
    neap_driver_answer(&j->driver, key, reply);
}

static void set_parent(fixture *f, int version)
{
    char id[33];
    neap_parent_id(id, "demo", neap_kinds_find(f->kinds, "v1/ConfigMap"), "prod", "shop");
    cJSON *parent = neap_json_copy(&f->arena, f->input.parent), *metadata = neap_json_get(parent, "metadata");
    neap_json_set_str(&f->arena, metadata, "resourceVersion", neap_arena_printf(&f->arena, "%d", version));
    neap_json_set_str(&f->arena, neap_json_ensure(&f->arena, metadata, "/annotations"),
                      NEAP_RECORD_PREFIX "demo", neap_arena_printf(&f->arena, "{\"parent\":\"%s\"}", id));
    inputs.parent = parent;
}

static void put_pod(fixture *f, const char *name, int version, const char *parent_id)
{
    static const char text[] =
        "{'metadata':{'namespace':'prod','name':'%s','uid':'%s','resourceVersion':'%d',"
        "'labels':{'neap.dev/parent':'%s'}}}";
    neap_store_put(f->stores[PODS],
                   json(f, neap_arena_printf(&f->arena, text, name, name, version, parent_id)));
}

static void beat(fixture *f, int version, const char *holder)
{
    static const char text[] = "{'metadata':{'namespace':'prod','name':'p','uid':'p','resourceVersion':'%d',"
                               "'annotations':{'neap.dev/heartbeat':'at','at':'%d','holder':'%s'}}}";
    neap_store_put(f->stores[PODS], json(f, neap_arena_printf(&f->arena, text, version, version, holder)));
}

/* The policy polls, and logs its round and the value of `expression`. Its plan changes the parent's record.
 */
static void begin(fixture *f, const char *expression)
{
    neap_memo_clear(&memo);
    load(f, neap_arena_printf(&f->arena, "ctx:requeue(5) ctx:log(ctx.params.round, %s)", expression), NULL);
    inputs = (neap_pass){.policy = f->policy, .view = &f->view, .now_ms = 1000 * 1000};
    set_parent(f, 1);
    rounds = asked = 0;
    answer = "a";
    status = 200;
}

static void open_job(job *j)
{
    static const neap_driver_host host = {.probe = probe, .fetch = fetch};
    *j = (job){0};
    j->driver = neap_driver_make(&host, j, &j->arena);
    j->driver.memo = &memo;
}

/* What the policy has logged, or NULL if the round has asked. */
static const char *run_round(fixture *f, job *j)
{
    const neap_plan *plan = NULL;
    inputs.params = json(f, neap_arena_printf(&f->arena, "{'round':%d}", ++rounds));
    neap_driver_round(&plan, &j->driver, inputs, &j->plan_arena);
    if (!plan) {
        neap_pause_yield_arena(&j->plan_arena);
        return NULL;
    }
    const char *said =
        neap_arena_strdup(&f->arena, plan->error ? plan->error : neap_json_str(plan->effects.logs, "/0"));
    neap_parent_write write;
    cJSON *parent = neap_json_copy(&f->arena, inputs.parent);
    if (neap_write_after(&write, plan, parent, NULL, &f->arena))
        neap_json_merge_patch(&f->arena, parent, write.body);
    written = parent;
    neap_memo_settle(j->driver.memo, plan, &j->plan_arena, &j->arena, &spent);
    neap_arena_release(&j->plan_arena);
    neap_arena_release(&j->arena);
    return said;
}

static const char *poll(fixture *f)
{
    job j;
    open_job(&j);
    const char *said = NULL;
    while (!said)
        said = run_round(f, &j);
    inputs.now_ms += 5000;
    return said;
}

/* The parent has its record already, so the plan has nothing to write. */
static void begin_at_rest(fixture *f, const char *expression)
{
    begin(f, neap_arena_printf(&f->arena, "rawset(ctx.memory, 'x', 1) and %s", expression));
    poll(f);
    neap_memo_clear(&memo);
    inputs.parent = written;
    rounds = asked = 0;
}

static int teardown(void **state)
{
    neap_memo_clear(&memo);
    assert_int_equal(spent, 0);
    return fixture_teardown(state);
}

static void asks_again_and_keeps_the_plan_until_an_answer_differs(void **state)
{
    fixture *f = *state;
    begin(f, ASK);
    assert_string_equal(poll(f), "1 a");
    assert_string_equal(poll(f), "1 a");
    answer = "b";
    assert_string_equal(poll(f), "6 b"); /* and round 5 did not run the policy */
    assert_int_equal(asked, 3);
}

static void plans_anew_when_what_it_read_has_changed(void **state)
{
    fixture *f = *state;
    begin(f, POD " ~= nil, #ctx:list('v1/Node')");
    assert_string_equal(poll(f), "1 false 0");
    put_pod(f, "other", 1, "");
    assert_string_equal(poll(f), "1 false 0");
    put_pod(f, "p", 2, "");
    assert_string_equal(poll(f), "3 true 0");
    put_pod(f, "p", 3, "");
    assert_string_equal(poll(f), "4 true 0");
    neap_store_put(f->stores[NODES], json(f, "{'metadata':{'name':'n','uid':'n','resourceVersion':'1'}}"));
    assert_string_equal(poll(f), "5 true 1");
}

static void plans_anew_for_a_change_of_parent_child_result_or_binding(void **state)
{
    fixture *f = *state;
    char id[33];
    neap_parent_id(id, "demo", neap_kinds_find(f->kinds, "v1/ConfigMap"), "prod", "shop");
    begin(f, "'x'");
    assert_string_equal(poll(f), "1 x");
    set_parent(f, 2);
    assert_string_equal(poll(f), "2 x");
    put_pod(f, "child", 1, id);
    assert_string_equal(poll(f), "3 x");
    inputs.results = json(f, "{'main/k':{'ok':true}}");
    assert_string_equal(poll(f), "4 x");
    neap_memo_bind(&memo, 7);
    assert_string_equal(poll(f), "5 x");
    assert_string_equal(poll(f), "5 x");
}

static void plans_anew_behind_a_fence_and_after_five_minutes(void **state)
{
    fixture *f = *state;
    begin(f, "'x'");
    assert_string_equal(poll(f), "1 x");
    inputs.armed = true;
    assert_string_equal(poll(f), "2 x");
    inputs.armed = false;
    inputs.now_ms += 294 * 1000;
    assert_string_equal(poll(f), "2 x");
    assert_string_equal(poll(f), "4 x");
}

static void keeps_nothing_that_used_the_clock_or_chance(void **state)
{
    fixture *f = *state;
    begin(f, "ctx:now()");
    assert_string_equal(poll(f), "1 1000");
    assert_string_equal(poll(f), "2 1005");
    begin(f, "#ctx:random(8)");
    assert_string_equal(poll(f), "1 8");
    assert_string_equal(poll(f), "2 8");
}

static void keeps_a_plan_until_its_deadline_is_nearer_than_the_next_poll(void **state)
{
    fixture *f = *state;
    begin(f, "ctx:reached(1012)");
    assert_string_equal(poll(f), "1 false");
    assert_string_equal(poll(f), "1 false");
    assert_string_equal(poll(f), "3 false");
    assert_string_equal(poll(f), "4 true");
    assert_string_equal(poll(f), "4 true");
}

static void keeps_the_plans_of_all_who_rest_and_of_one_who_does_not(void **state)
{
    fixture *f = *state;
    spent = 1; /* another parent's */
    begin_at_rest(f, ASK);
    assert_string_equal(poll(f), "1 a");
    assert_string_equal(poll(f), "1 a");
    assert_int_equal(asked, 2);
    begin(f, "'x'");
    assert_string_equal(poll(f), "1 x");
    assert_string_equal(poll(f), "2 x");
    spent--;
}

static void only_a_plan_at_rest_outlasts_a_heartbeat(void **state)
{
    fixture *f = *state;
    beat(f, 1, "a");
    begin_at_rest(f, POD ".metadata.annotations.holder");
    assert_string_equal(poll(f), "1 a");
    beat(f, 2, "a");
    assert_string_equal(poll(f), "1 a");
    beat(f, 3, "b");
    assert_string_equal(poll(f), "3 b");

    begin(f, POD ".metadata.annotations.holder");
    assert_string_equal(poll(f), "1 b");
    beat(f, 4, "b");
    assert_string_equal(poll(f), "2 b");
}

static void overlooks_the_heartbeat_in_an_answer_and_nothing_else(void **state)
{
    fixture *f = *state;
    begin_at_rest(f, "ctx:http({ pod = 'p', port = 1, heartbeat = { '/seen/at' } }).body");
    answer = "{\"seen\":{\"at\":1,\"lag\":0}}";
    assert_string_equal(poll(f), "1 {\"seen\":{\"at\":1,\"lag\":0}}");
    answer = "{\"seen\":{\"at\":2,\"lag\":0}}";
    assert_contains(poll(f), "1 {\"seen\":{\"at\":1,");
    answer = "{\"seen\":{\"at\":3,\"lag\":1}}";
    assert_contains(poll(f), "6 {\"seen\":{\"at\":3,");
    status = 503;
    assert_contains(poll(f), "8 {");
    answer = "no JSON";
    assert_string_equal(poll(f), "10 no JSON");
    answer = "nor this";
    assert_string_equal(poll(f), "12 nor this");
}

static void replays_a_paused_round_whose_reads_have_changed(void **state)
{
    fixture *f = *state;
    job j;
    begin(f, POD " ~= nil, " ASK);
    open_job(&j);
    assert_null(run_round(f, &j));
    put_pod(f, "p", 1, "");
    assert_string_equal(run_round(f, &j), "2 true a");
}

static void gives_way_to_another_round_and_to_a_policy_that_loads(void **state)
{
    fixture *f = *state;
    neap_memo others = {0};
    job first, second;
    begin(f, ASK);
    open_job(&first);
    open_job(&second);
    second.driver.memo = &others;
    assert_null(run_round(f, &first));
    assert_null(run_round(f, &second));
    assert_int_equal(first.plan_arena.size, 0);

    neap_policy *loaded = NULL;
    assert_int_equal(neap_policy_compile(&loaded, f->policy->files, "demo", &f->err), NEAP_OK);
    neap_policy_free(loaded);
    assert_string_equal(run_round(f, &second), "3 a");
    assert_string_equal(run_round(f, &first), "4 a");
    neap_memo_clear(&others);
}

static void goes_on_inside_pcall_and_a_callback(void **state)
{
    fixture *f = *state;
    begin(f, "select(2, pcall(string.gsub, 'xy', '.', function(name)"
             "  return ctx:probe({ { fetch = { kind = 'v1/Secret', name = name } } })[1].object.type end))");
    assert_string_equal(poll(f), "1 aa 2");
    assert_int_equal(rounds, 3);
}

static void stops_a_runaway_that_has_paused(void **state)
{
    fixture *f = *state;
    begin(f, ASK ", (function() while true do end end)()");
    assert_contains(poll(f), "stopped after 500 ms of CPU time");
}

#define CASE(function) cmocka_unit_test_setup_teardown(function, fixture_setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(asks_again_and_keeps_the_plan_until_an_answer_differs),
        CASE(plans_anew_when_what_it_read_has_changed),
        CASE(plans_anew_for_a_change_of_parent_child_result_or_binding),
        CASE(plans_anew_behind_a_fence_and_after_five_minutes),
        CASE(keeps_nothing_that_used_the_clock_or_chance),
        CASE(keeps_a_plan_until_its_deadline_is_nearer_than_the_next_poll),
        CASE(keeps_the_plans_of_all_who_rest_and_of_one_who_does_not),
        CASE(only_a_plan_at_rest_outlasts_a_heartbeat),
        CASE(overlooks_the_heartbeat_in_an_answer_and_nothing_else),
        CASE(replays_a_paused_round_whose_reads_have_changed),
        CASE(gives_way_to_another_round_and_to_a_policy_that_loads),
        CASE(goes_on_inside_pcall_and_a_callback),
        CASE(stops_a_runaway_that_has_paused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
