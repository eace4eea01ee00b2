#include "fake_transport.h"

#include "kube/api/throttle.h"

enum {
    TICKETS = 1000
};

static fake api;
static neap_throttle *throttle;
static neap_ticket tickets[TICKETS];
static size_t admitted;

static int setup(void **unused)
{
    (void)unused;
    fake_open(&api);
    throttle = neap_throttle_new(api.transport.loop);
    admitted = 0;
    return 0;
}

static int teardown(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < TICKETS; i++)
        neap_throttle_leave(&tickets[i], NEAP_TICKET_CANCELLED);
    neap_throttle_free(throttle);
    fake_close(&api);
    return 0;
}

static void admit(void *arg)
{
    (void)arg;
    admitted++;
}

static bool enter(size_t ticket, size_t pod)
{
    neap_throttle_enter(throttle, &tickets[ticket], neap_arena_printf(&api.arena, "n/%zu", pod), admit, NULL);
    return tickets[ticket].state == NEAP_TICKET_ADMITTED;
}

static void one_pod_cannot_take_every_place(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < 500; i++)
        enter(i, 0);
    fake_pass(&api, 5000);
    assert_int_equal(admitted, NEAP_THROTTLE_PER_POD);
    assert_true(enter(500, 1));
    neap_throttle_leave(&tickets[0], NEAP_TICKET_ANSWERED);
    assert_int_equal(tickets[NEAP_THROTTLE_PER_POD].state, NEAP_TICKET_ADMITTED);
}

static void slow_probes_make_way_up_to_a_limit(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < TICKETS; i++)
        enter(i, i);
    assert_int_equal(admitted, NEAP_THROTTLE_FRESH);
    fake_pass(&api, NEAP_THROTTLE_FRESH_MS + 1);
    assert_int_equal(admitted, 2 * NEAP_THROTTLE_FRESH);
    fake_pass(&api, 60000);
    assert_int_equal(admitted, NEAP_THROTTLE_OPEN);
}

static void silent_pods_delay_only_each_other_until_they_answer(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < 900; i++) {
        assert_true(enter(i, i));
        neap_throttle_leave(&tickets[i], NEAP_TICKET_TIMED_OUT);
    }
    admitted = 0;
    for (size_t i = 0; i < 900; i++)
        enter(i, i);
    fake_pass(&api, 60000);
    assert_int_equal(admitted, NEAP_THROTTLE_SILENT);
    assert_true(enter(900, 900));
    assert_false(enter(901, 0));
    neap_throttle_leave(&tickets[0], NEAP_TICKET_ANSWERED);
    assert_true(enter(0, 0));
}

static void a_hurried_probe_is_admitted_next(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < 100; i++)
        enter(i, i);
    neap_throttle_hurry(&tickets[0]);
    neap_throttle_hurry(&tickets[99]);
    assert_int_equal(admitted, NEAP_THROTTLE_FRESH);
    neap_throttle_leave(&tickets[0], NEAP_TICKET_ANSWERED);
    assert_int_equal(tickets[99].state, NEAP_TICKET_ADMITTED);
    assert_int_equal(tickets[NEAP_THROTTLE_FRESH].state, NEAP_TICKET_IN_LINE);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_pod_cannot_take_every_place),
        TEST(slow_probes_make_way_up_to_a_limit),
        TEST(silent_pods_delay_only_each_other_until_they_answer),
        TEST(a_hurried_probe_is_admitted_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
