#include "plan/forecast/window.h"
#include "trees.h"

/* Times are in UTC, without the year 2025 and the seconds. 1 January was a Wednesday. */
static const char *opening(const char *window, const char *now)
{
    int64_t now_ms = 0, found = 0;
    assert_true(neap_time_parse(&now_ms, neap_arena_printf(&arena, "2025-%s:00Z", now)));
    if (neap_window_opening(&found, window, now_ms / 1000, &err) < 0)
        return err.message;
    if (found == now_ms / 1000)
        return "open";
    return neap_arena_strndup(&arena, neap_time_format(found * 1000, 0).text + 5, 11);
}

TEST(reads_days_as_people_type_them)
{
    static const char *const spellings[] = {
        "Sat,Sun 02:00-05:00",
        "sat, sun  2:00 - 5:00 ",
        "SATURDAY and Sunday 02:00–05:00 utc",
        "Sa-Su 2am to 5am",
        "weekends 2-5 (UTC)",
        "02:00-05:00 Sat. Sun.",
        "Sat 2-5, Sundays 02-05",
        "Sat 2-5; Sun 2-5\n",
        "Sat/Sun: 2-5",
        "every Sats thru Suns from 2 until 5",
    };
    for (size_t i = 0; i < NEAP_COUNT(spellings); i++) {
        assert_string_equal(opening(spellings[i], "01-01T03:00"), "01-04T02:00");
        assert_string_equal(opening(spellings[i], "01-04T04:59"), "open");
        assert_string_equal(opening(spellings[i], "01-04T05:00"), "01-05T02:00");
        assert_string_equal(opening(spellings[i], "01-05T05:00"), "01-11T02:00");
    }
    assert_string_equal(opening("Fri-Mon", "01-06T23:59"), "open");
    assert_string_equal(opening("Fri-Mon", "01-07T00:00"), "01-10T00:00");
    assert_string_equal(opening("01:00-02:00, 12pm-1pm", "01-01T02:00"), "01-01T12:00");
}

TEST(runs_past_midnight_from_the_day_that_it_names)
{
    assert_string_equal(opening("Fri 22:00-02:00", "01-03T01:00"), "01-03T22:00");
    assert_string_equal(opening("Fri 22:00-02:00", "01-04T01:59"), "open");
    assert_string_equal(opening("Fri 22:00-02:00", "01-04T23:00"), "01-10T22:00");
    assert_string_equal(opening("Fri 22:00 - Mon 04:00", "01-06T03:59"), "open");
    assert_string_equal(opening("Fri 22:00 - Mon 04:00", "01-06T04:00"), "01-10T22:00");
    assert_string_equal(opening("Fri 22:00 - Mon 04:00, Wed 1-2", "01-06T04:00"), "01-08T01:00");
    assert_string_equal(opening("Sat 01:00-24:00 Asia/Tokyo", "01-03T15:59"), "01-03T16:00");
}

TEST(follows_the_clocks_of_its_zone)
{
    static const char window[] = "Sun 02:00-05:00 Europe/Berlin";
    assert_string_equal(opening(window, "03-29T12:00"), "03-30T01:00");
    assert_string_equal(opening(window, "03-30T02:59"), "open");
    assert_string_equal(opening(window, "03-30T03:00"), "04-06T00:00");
    assert_string_equal(opening("Sun 02:00-02:30 Europe/Berlin", "03-23T12:00"), "04-06T00:00");
    assert_string_equal(opening(window, "10-25T12:00"), "10-26T00:00");
    assert_string_equal(opening(window, "10-26T03:59"), "open");
    assert_string_equal(opening(window, "10-26T04:00"), "11-02T01:00");
}

TEST(names_what_it_cannot_read)
{
    static const char *const cases[][2] = {
        {" ", "it names no day and no time"},
        {"Satt 2-5", "\"Satt\" is not a day, a time or a time zone"},
        {"Mon-Frj 2-5", "\"Frj\" is not a day"},
        {"Sat 02:00", "a time needs an end"},
        {"Sat 02:00-", "a time of day is missing"},
        {"Sat 02:60-05:00", "\"02:60-05:00\" is not a time of day"},
        {"Sat 02:00-25:00", "\"25:00\" is not a time of day"},
        {"0 2 * * 6", "a time needs an end"},
        {"Sat 2-5pm", "give am or pm for both times"},
        {"Sat 02:00-02:00", "it ends when it starts"},
        {"Fri,Sat 22:00 - Sun 04:00", "must start on one"},
        {"Sat 2-5 Sun", "give the times"},
        {"Sat 2-5 Europe/Berlni", "there is no time zone \"Europe/Berlni\""},
        {"Sat 2-5 UTC; Sun 2-5 Asia/Tokyo", "it names two time zones"},
    };
    for (size_t i = 0; i < NEAP_COUNT(cases); i++) {
        const char *message = opening(cases[i][0], "01-01T00:00");
        if (!strstr(message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(reads_days_as_people_type_them),
        CASE(runs_past_midnight_from_the_day_that_it_names),
        CASE(follows_the_clocks_of_its_zone),
        CASE(names_what_it_cannot_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
