#include "base/zone.h"
#include "trees.h"

#include <stdlib.h>
#include <time.h>

static const neap_zone *zone(const char *name)
{
    const neap_zone *found = NULL;
    assert_outcome(neap_zone_find(&found, name, &err), NULL);
    return found;
}

static const char *epoch_of(const char *name, const char *local)
{
    int64_t ms = 0;
    assert_true(neap_time_parse(&ms, neap_arena_printf(&arena, "%s:00Z", local)));
    neap_timestamp stamp = neap_time_format(neap_zone_epoch(zone(name), ms / 1000) * 1000, 0);
    return neap_arena_strdup(&arena, stamp.text);
}

/* From 2020 to 2045: the files list transitions up to 2037 at most, and give a rule for the rest. */
TEST(agrees_with_libc)
{
    static const char *const names[] = {
        "Europe/Berlin", "Europe/Dublin", "America/New_York", "America/Nuuk", "Australia/Lord_Howe",
        "Asia/Kolkata",  "Etc/GMT+5",     "America/Santiago", "UTC",
    };
    for (size_t i = 0; i < NEAP_COUNT(names); i++) {
        const neap_zone *z = zone(names[i]);
        setenv("TZ", names[i], 1);
        tzset();
        for (time_t at = 1577836800; at < 2366841600; at += 7 * 1800) {
            struct tm local = {0};
            localtime_r(&at, &local);
            assert_int_equal(neap_zone_local(z, at), at + local.tm_gmtoff);
        }
    }
}

TEST(finds_the_first_moment_of_a_local_time)
{
    assert_string_equal(epoch_of("Europe/Berlin", "2027-03-28T01:59"), "2027-03-28T00:59:00Z");
    assert_string_equal(epoch_of("Europe/Berlin", "2027-03-28T02:30"), "2027-03-28T01:00:00Z");
    assert_string_equal(epoch_of("Europe/Berlin", "2027-03-28T03:30"), "2027-03-28T01:30:00Z");
    assert_string_equal(epoch_of("Europe/Berlin", "2027-10-31T02:30"), "2027-10-31T00:30:00Z");
    assert_string_equal(epoch_of("Europe/Berlin", "2027-10-31T03:00"), "2027-10-31T02:00:00Z");
    assert_string_equal(epoch_of("utc", "2027-10-31T03:00"), "2027-10-31T03:00:00Z");
}

TEST(refuses_what_is_no_zone)
{
    static const char *const names[] = {"Europe/Berlni", "Europe", "", "zone.tab", "Europe/../UTC", "/UTC"};
    const neap_zone *found = NULL;
    for (size_t i = 0; i < NEAP_COUNT(names); i++) {
        assert_int_equal(neap_zone_find(&found, names[i], &err), NEAP_EINVALID);
        assert_non_null(strstr(err.message, neap_arena_printf(&arena, "no time zone \"%s\"", names[i])));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(agrees_with_libc),
        CASE(finds_the_first_moment_of_a_local_time),
        CASE(refuses_what_is_no_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
