#include "base/mask.h"

#include <neap/text.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void masks_each_spelling(void **state)
{
    static const struct {
        const char *secret, *text, *masked;
    } cases[] = {
        {"hunter2", "a hunter2, b", "a ***, b"},
        {"hunter2\n", "hunter2!", "***!"},
        {"hunter2", "aHVudGVyMg==", "***"},
        {"p@ss/word", "pg://u:p%40ss%2Fword@h", "pg://u:***@h"},
        {"say \"hi\"", "{\"p\":\"say \\\"hi\\\"\"}", "{\"p\":\"***\"}"},
        {"1234", "pin 1234", "pin ***"},
        {"123", "pin 123", "pin 123"},
        {"orders", "orders-db is ready", "orders-db is ready"},
    };
    (void)state;
    for (size_t i = 0; i < NEAP_COUNT(cases); i++) {
        neap_arena arena = NEAP_ARENA_INIT;
        neap_masker masker = {&arena, NEAP_MASK_STARS};
        neap_mask_public(&masker, "orders-db");
        neap_mask_learn(&masker, cases[i].secret);
        assert_string_equal(neap_mask_text(&masker, cases[i].text), cases[i].masked);
        neap_arena_release(&arena);
    }
}

static void numbers_secrets_in_the_order_in_which_they_show(void **state)
{
    (void)state;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_masker masker = {&arena, NEAP_MASK_NUMBERS};
    neap_mask_learn(&masker, "first");
    neap_mask_learn(&masker, "first and more");
    neap_mask_learn(&masker, "never shown");
    assert_string_equal(neap_mask_text(&masker, "first and more, first, first and more"),
                        "(secret 1), (secret 2), (secret 1)");
    neap_arena_release(&arena);
}

static void masks_a_long_secret_that_was_cut(void **state)
{
    (void)state;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_masker masker = {&arena, NEAP_MASK_STARS};
    const char *key = memset(neap_arena_alloc(&arena, 3001), 'k', 3000);
    neap_mask_learn(&masker, key);
    assert_string_equal(neap_mask_text(&masker, neap_arena_printf(&arena, "key: %.2000s", key)), "key: ***");
    neap_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_each_spelling),
        cmocka_unit_test(numbers_secrets_in_the_order_in_which_they_show),
        cmocka_unit_test(masks_a_long_secret_that_was_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
