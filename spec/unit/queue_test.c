#include "trees.h"

#include "base/breaker.h"
#include "controller/queue.h"

TEST(the_most_urgent_goes_first_and_equals_in_order)
{
    neap_queue queue = {0};
    neap_queue_item items[4] = {0};
    neap_queue_add(&queue, &items[2], NEAP_CHANGE);
    neap_queue_add(&queue, &items[3], NEAP_BULK);
    neap_queue_add(&queue, &items[0], NEAP_REPAIR);
    neap_queue_add(&queue, &items[1], NEAP_REPAIR);
    for (size_t i = 0; i < NEAP_COUNT(items); i++) {
        assert_false(neap_queue_empty(&queue));
        assert_ptr_equal(neap_queue_pop(&queue), &items[i]);
    }
    assert_true(neap_queue_empty(&queue));
    assert_null(neap_queue_pop(&queue));
}

TEST(an_item_is_queued_once_and_only_moves_up)
{
    neap_queue queue = {0};
    neap_queue_item raised = {0}, first = {0}, second = {0}, removed = {0};
    neap_queue_add(&queue, &raised, NEAP_BULK);
    neap_queue_add(&queue, &first, NEAP_CHANGE);
    neap_queue_add(&queue, &removed, NEAP_CHANGE);
    neap_queue_add(&queue, &second, NEAP_CHANGE);
    neap_queue_add(&queue, &first, NEAP_CHANGE);
    neap_queue_add(&queue, &first, NEAP_BULK);
    neap_queue_add(&queue, &raised, NEAP_REPAIR);
    neap_queue_remove(&queue, &removed);
    neap_queue_remove(&queue, &removed);
    assert_ptr_equal(neap_queue_pop(&queue), &raised);
    assert_ptr_equal(neap_queue_pop(&queue), &first);
    assert_ptr_equal(neap_queue_pop(&queue), &second);
    assert_null(neap_queue_pop(&queue));
}

TEST(no_lane_starves_while_the_others_stay_full)
{
    neap_queue queue = {0};
    neap_queue_item items[NEAP_REPAIR + 1] = {0};
    unsigned turns[NEAP_REPAIR + 1] = {0};
    for (int round = 0; round < 160; round++) {
        for (neap_priority priority = NEAP_BULK; priority <= NEAP_REPAIR; priority++)
            neap_queue_add(&queue, &items[priority], priority);
        turns[neap_queue_pop(&queue) - items]++;
    }
    assert_int_equal(turns[NEAP_BULK], 20);
    assert_int_equal(turns[NEAP_CHANGE], 20);
    assert_int_equal(turns[NEAP_REPAIR], 120);
}

TEST(backoff_doubles_up_to_its_limit)
{
    assert_int_equal(neap_backoff(1, 250, 60000), 250);
    assert_int_equal(neap_backoff(4, 250, 60000), 2000);
    assert_int_equal(neap_backoff(UINT32_MAX, 250, 60000), 60000);
}

static neap_breaker *new_breaker(void)
{
    return NEAP_NEW(&arena, neap_breaker, 1);
}

TEST(the_breaker_doubles_its_wait_after_the_free_times)
{
    neap_breaker *breaker = new_breaker();
    uint64_t key = neap_mix(0, "write");
    int64_t now = 0;
    for (int i = 0; i < 3; i++)
        assert_int_equal(neap_breaker_admit(breaker, key, 3, now), 0);
    for (int64_t wait = 1000; wait < 4000000; wait *= 2) {
        int64_t expected = wait < 300000 ? wait : 300000;
        assert_int_equal(neap_breaker_admit(breaker, key, 3, now), expected);
        assert_int_equal(neap_breaker_admit(breaker, key, 3, now + expected - 1), 1);
        now += expected;
        assert_int_equal(neap_breaker_admit(breaker, key, 3, now), 0);
    }
    assert_int_equal(neap_breaker_admit(breaker, neap_mix(0, "another"), 3, now), 0);
}

TEST(the_breaker_forgets_after_a_quiet_spell)
{
    neap_breaker *breaker = new_breaker();
    uint64_t key = neap_mix(0, "write");
    for (int64_t now = 0; now < 200000; now += 31001) {
        assert_int_equal(neap_breaker_admit(breaker, key, 2, now), 0);
        assert_int_equal(neap_breaker_admit(breaker, key, 2, now), 0);
        assert_int_equal(neap_breaker_admit(breaker, key, 2, now), 1000);
    }
}

TEST(a_key_depends_on_the_order_and_the_bounds_of_its_parts)
{
    uint64_t key = neap_mix(neap_mix(0, "a"), "bc");
    assert_true(key != neap_mix(neap_mix(0, "bc"), "a"));
    assert_true(key != neap_mix(neap_mix(0, "ab"), "c"));
    assert_true(neap_mix(key, NULL) == neap_mix(key, ""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_most_urgent_goes_first_and_equals_in_order),
        CASE(an_item_is_queued_once_and_only_moves_up),
        CASE(no_lane_starves_while_the_others_stay_full),
        CASE(backoff_doubles_up_to_its_limit),
        CASE(the_breaker_doubles_its_wait_after_the_free_times),
        CASE(the_breaker_forgets_after_a_quiet_spell),
        CASE(a_key_depends_on_the_order_and_the_bounds_of_its_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
