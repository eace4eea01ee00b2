/* Whom the controller wakes and in which order, on a transport that answers only when told to. */
#include "fake_transport.h"

#include <neap/controller.h>
#include <neap/log.h>

enum {
    PARENTS = 100,
    LAST = PARENTS - 1,
};

static const char source[] =
    "local function desired(ctx)"
    "  if ctx.params.probes then ctx:http({ pod = ctx.name, port = 80 }) end"
    "  if ctx.parent.data then ctx:list('v1/Pod', { selector = ctx.parent.data.selector }) return {} end"
    "  return { { apiVersion = 'v1', kind = 'Pod', metadata = { name = ctx.name },"
    "             spec = { containers = { { name = 'main', image = 'app' } } } } } "
    "end "
    "return { name = 'demo', parent = { apiVersion = 'v1', kind = 'ConfigMap' }, owns = { 'v1/Pod' },"
    "         components = { main = { desired = desired } } }";

static fake api;
static neap_kinds *kinds;
static neap_controller *controller;
static const neap_call *hurried;
static const char *probing;
static int probes;
static neap_buf passes; /* the parents' names */

static void note_pass(void *arg, const neap_plan *plan, int64_t cpu_us)
{
    (void)arg;
    (void)cpu_us;
    neap_buf_puts(&passes, neap_json_str(plan->parent, "/metadata/name"));
}

static void hurry(neap_transport *transport, neap_call *call)
{
    (void)transport;
    hurried = call;
}

/* No Pod ever answers. */
static neap_call *probe(neap_transport *transport, const cJSON *request, neap_answer_fn *done, void *arg)
{
    (void)transport, (void)request, (void)done, (void)arg;
    probes++;
    return NULL;
}

static neap_call *open_call(const char *part)
{
    neap_call *call = api.calls;
    while (call && !(call->open && strstr(call->request.path, part)))
        call = call->next;
    return call;
}

static neap_call *write_for(int parent)
{
    return open_call(neap_arena_printf(&api.arena, "/pods/p%03d?", parent));
}

/* It has the parent's label and no other mark, so the parent's next pass tries to create its Pod. */
static const char *pod_of(int parent, const char *phase)
{
    char id[33];
    const char *name = neap_arena_printf(&api.arena, "p%03d", parent);
    neap_parent_id(id, "demo", neap_kinds_find(kinds, "v1/ConfigMap"), "n", name);
    return neap_arena_printf(&api.arena,
                             "{'metadata':{'namespace':'n','name':'%s-old','uid':'u','resourceVersion':'2',"
                             "'labels':{'neap.dev/parent':'%s'}},'status':{'phase':'%s'}}",
                             name, id, phase);
}

static void tell(const char *type, int parent, const char *phase)
{
    fake_stream(&api, open_call("/pods?"),
                neap_arena_printf(&api.arena, "{'type':'%s','object':%s}\n", type, pod_of(parent, phase)));
    fake_pass(&api, 10);
}

static void tell_labels(const char *labels)
{
    fake_stream(&api, open_call("/pods?"),
                neap_arena_printf(&api.arena,
                                  "{'type':'MODIFIED','object':{'metadata':{'namespace':'n','name':'other',"
                                  "'uid':'u','resourceVersion':'2','labels':{%s}}}}\n",
                                  labels));
    fake_pass(&api, 10);
}

static void list(const char *collection, bool pods)
{
    neap_buf items = NEAP_BUF_INIT;
    for (int i = 0; i < PARENTS; i++) {
        neap_buf_puts(&items, i ? "," : "{'metadata':{'resourceVersion':'1'},'items':[");
        if (pods)
            neap_buf_puts(&items, pod_of(i, "Running"));
        else
            neap_buf_printf(&items,
                            "{'metadata':{'namespace':'n','name':'p%03d','uid':'%d','resourceVersion':'1'}}",
                            i, i);
    }
    neap_buf_puts(&items, "]}");
    fake_reply(&api, open_call(collection), 200, neap_buf_finish(&items, &api.arena));
}

static int setup(void **unused)
{
    (void)unused;
    fake_open(&api);
    api.transport.hurry = hurry;
    api.transport.probe = probe;
    hurried = NULL;
    kinds = neap_kinds_new();
    controller = neap_controller_new(&(neap_controller_options){
        .transport = &api.transport, .kinds = kinds, .observer.planned = note_pass});

    neap_policy *policy = NULL;
    cJSON *files = neap_json_object(&api.arena);
    neap_json_set_str(&api.arena, files, "policy.lua", source);
    assert_int_equal(neap_policy_compile(&policy, files, "demo", NULL), NEAP_OK);
    cJSON *given = neap_json_object(&api.arena);
    neap_json_set_str(&api.arena, given, "probes", probing);
    neap_controller_serve(controller, policy, given);
    neap_policy_free(policy);
    fake_pass(&api, 10);
    return 0;
}

/* Leaves the controller with no room for more. */
static int setup_amid_bulk_work(void **unused)
{
    setup(unused);
    list("/configmaps?", false);
    list("/pods?", true);
    fake_pass(&api, 10);
    assert_non_null(write_for(0));
    assert_null(write_for(LAST));
    assert_null(hurried);
    return 0;
}

static int setup_with_probes(void **unused)
{
    probing = "yes";
    setup(unused);
    probing = NULL;
    list("/configmaps?", false);
    list("/pods?", true);
    return 0;
}

static int teardown(void **unused)
{
    (void)unused;
    neap_controller_free(controller);
    neap_kinds_free(kinds);
    neap_buf_free(&passes);
    fake_close(&api);
    return 0;
}

static void a_lost_child_goes_ahead_of_bulk_work_at_once(void **unused)
{
    (void)unused;
    tell("DELETED", LAST, "Running");
    assert_non_null(write_for(LAST));
    assert_ptr_equal(hurried, write_for(LAST));
    assert_null(write_for(LAST - 1));
}

static void so_does_a_pod_that_has_failed(void **unused)
{
    (void)unused;
    tell("MODIFIED", LAST, "Failed");
    assert_non_null(write_for(LAST));
}

static void another_change_gets_the_next_free_place(void **unused)
{
    (void)unused;
    tell("MODIFIED", LAST, "Running");
    assert_null(write_for(LAST));
    fake_lose(write_for(0));
    fake_pass(&api, 10);
    assert_non_null(write_for(LAST));
    assert_null(hurried);
}

static void a_job_that_is_under_way_is_hurried(void **unused)
{
    (void)unused;
    tell("DELETED", 3, "Running");
    assert_ptr_equal(hurried, write_for(3));
}

static void a_repair_keeps_its_place_while_it_waits_for_the_cache(void **unused)
{
    (void)unused;
    tell("DELETED", LAST, "Running");
    fake_reply(&api, write_for(LAST), 201, "{'metadata':{'resourceVersion':'2'}}");
    fake_pass(&api, 10);
    assert_non_null(write_for(LAST)); /* the next pass, which still finds no Pod of its own */
    fake_reply(&api, write_for(LAST), 201, "{'metadata':{'resourceVersion':'3'}}");
    fake_pass(&api, 10);
    assert_null(write_for(LAST));
    fake_stream(&api, open_call("/pods?"),
                "{'type':'BOOKMARK','object':{'metadata':{'resourceVersion':'3'}}}\n");
    fake_pass(&api, 1100);
    assert_non_null(write_for(LAST));
}

static void many_losses_do_not_all_start_at_once(void **unused)
{
    (void)unused;
    for (int i = LAST; i >= PARENTS / 2; i--)
        tell("DELETED", i, "Running");
    assert_non_null(write_for(LAST - 1));
    assert_null(write_for(PARENTS / 2));
}

static void assert_woken(const char *labels, const char *parents)
{
    neap_buf_truncate(&passes, 0);
    tell_labels(labels);
    for (const char *name = "abcd"; *name; name++)
        assert_int_equal(strchr(neap_buf_text(&passes), *name) != NULL, strchr(parents, *name) != NULL);
}

/* The parents a to d, which only list Pods. */
static int setup_with_readers(void **unused)
{
    static const char *const selectors[] = {"app=x,set=a", "app=x,set=b", "set in (a,c)", "app=x,set=a,!off"};
    setup(unused);
    neap_buf items = NEAP_BUF_INIT;
    for (int i = 0; i < 4; i++)
        neap_buf_printf(&items,
                        "%s{'metadata':{'namespace':'n','name':'%c','uid':'u','resourceVersion':'1'},"
                        "'data':{'selector':'%s'}}",
                        i ? "," : "{'metadata':{'resourceVersion':'1'},'items':[", 'a' + i, selectors[i]);
    neap_buf_puts(&items, "]}");
    fake_reply(&api, open_call("/configmaps?"), 200, neap_buf_finish(&items, &api.arena));
    list("/pods?", true);
    fake_pass(&api, 10);
    return 0;
}

static void a_change_wakes_those_whose_selector_it_enters_or_leaves(void **unused)
{
    (void)unused;
    assert_woken("'app':'x'", "");
    assert_woken("'app':'x','set':'a','off':''", "ac");
    assert_woken("'app':'x','set':'a'", "acd");
    assert_woken("'app':'x','set':'b'", "abcd");
    assert_woken("'set':'c'", "bc");
    assert_woken("", "c");
    assert_woken("'set':'b'", "");
}

static void a_parent_that_never_stops_changing_is_paced_and_misses_nothing(void **unused)
{
    (void)unused;
    for (int i = 0; i < 50; i++)
        assert_woken("'set':'c'", "c");
    for (int i = 0; i < 200; i++)
        tell_labels("'set':'c'");
    neap_buf_truncate(&passes, 0);
    for (int i = 0; i < 1000; i++) /* ten seconds of the loop's virtual time */
        tell_labels("'set':'c'");
    assert_in_range(passes.length, 60, 100);

    tell_labels("'app':'x','set':'b'");
    assert_non_null(strchr(passes.data, 'b'));
    fake_pass(&api, 1000);
    assert_true(neap_controller_idle(controller));
    assert_int_equal(passes.data[passes.length - 1], 'c');
}

static void few_jobs_probe_at_once_unless_their_pods_are_slow_or_they_repair(void **unused)
{
    (void)unused;
    fake_pass(&api, 10);
    assert_int_equal(probes, 16);
    tell("DELETED", LAST, "Running");
    assert_int_equal(probes, 17);
    fake_pass(&api, 1000);
    assert_int_equal(probes, PARENTS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup_amid_bulk_work, teardown)
#define READER_TEST(name) cmocka_unit_test_setup_teardown(name, setup_with_readers, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_lost_child_goes_ahead_of_bulk_work_at_once),
        TEST(so_does_a_pod_that_has_failed),
        TEST(another_change_gets_the_next_free_place),
        TEST(a_job_that_is_under_way_is_hurried),
        TEST(a_repair_keeps_its_place_while_it_waits_for_the_cache),
        TEST(many_losses_do_not_all_start_at_once),
        READER_TEST(a_change_wakes_those_whose_selector_it_enters_or_leaves),
        READER_TEST(a_parent_that_never_stops_changing_is_paced_and_misses_nothing),
        cmocka_unit_test_setup_teardown(few_jobs_probe_at_once_unless_their_pods_are_slow_or_they_repair,
                                        setup_with_probes, teardown),
    };
    neap_log_configure(NEAP_LOG_OFF, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
