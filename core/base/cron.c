#include "cron.h"

#include <neap/arena.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define BLANKS " \t\r\n"
#define BIT(n) (UINT64_C(1) << (n))

enum {
    FIELD_COUNT = 5,
    MINUTE = 60,
    HOUR = 3600,
    DAY = 24 * HOUR,
};

typedef struct field {
    const char *name;
    int least, most;
    const char *const *words; /* for the values from `least` on, up to NULL */
} field;

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                       "thursday", "friday", "saturday", NULL};

static const field fields[FIELD_COUNT] = {
    {"minute", 0, 59},
    {"hour", 0, 23},
    {"day of the month", 1, 31},
    {"month", 1, 12, months},
    {"day of the week", 0, 7, weekdays},
};

static const char *expand(const char *line)
{
    static const char *const words[][2] = {
        {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
        {"@annually", "0 0 1 1 *"},
    };
    size_t length = strcspn(line, BLANKS);
    for (size_t i = 0; !line[length + strspn(line + length, BLANKS)] && i < NEAP_COUNT(words); i++)
        if (strlen(words[i][0]) == length && strncasecmp(line, words[i][0], length) == 0)
            return words[i][1];
    return line;
}

/* These read from `*at` and move it on. They give -1 for what is not allowed. */

static int read_number(const char **at, int least, int most)
{
    char *end = NULL;
    if (!isdigit((unsigned char)**at))
        return -1;
    long value = strtol(*at, &end, 10);
    *at = end;
    return value >= least && value <= most ? (int)value : -1;
}

static int read_value(const char **at, const field *f)
{
    size_t length = 0;
    while (isalpha((unsigned char)(*at)[length]))
        length++;
    for (int i = 0; length >= 3 && f->words && f->words[i]; i++) {
        if (strncasecmp(*at, f->words[i], length) == 0) {
            *at += length;
            return f->least + i;
        }
    }
    return read_number(at, f->least, f->most);
}

static bool skip(const char **at, const char *one_of)
{
    bool found = **at && strchr(one_of, **at);
    *at += found;
    return found;
}

/* "*", "a" or "a-b", each with an optional "/step". */
static bool read_range(uint64_t *bits, const char **at, const field *f)
{
    int first = f->least, last = f->most;
    if (!skip(at, "*?")) {
        first = read_value(at, f);
        last = skip(at, "-") ? read_value(at, f) : **at == '/' ? f->most : first;
    }
    if (f->words == weekdays && first > 0 && last == 0)
        last = f->most; /* as in Fri-Sun */
    int step = skip(at, "/") ? read_number(at, 1, f->most) : 1;
    if (first < 0 || last < first || step < 0)
        return false;
    for (int value = first; value <= last; value += step)
        *bits |= BIT(value);
    return true;
}

static int read_field(uint64_t *bits, const char *text, size_t length, const field *f, neap_error *err)
{
    const char *at = text;
    bool good = read_range(bits, &at, f);
    while (good && skip(&at, ","))
        good = read_range(bits, &at, f);
    if (good && at == text + length)
        return NEAP_OK;
    return neap_fail(err, NEAP_EINVALID,
                     "the %s is \"%.*s\"; it takes %d to %d, as in *, %d-%d, %d,%d or */2", f->name,
                     (int)length, text, f->least, f->most, f->least, f->most - 1, f->least, f->most - 1);
}

static bool has_a_date(const neap_cron *cron)
{
    static const int lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    for (int month = 1; month <= 12; month++)
        if ((cron->months & BIT(month)) && (cron->days & (BIT(lengths[month - 1] + 1) - 1)))
            return true;
    return cron->either_day;
}

int neap_cron_parse(neap_cron *out, const char *line, neap_error *err)
{
    const char *starts[FIELD_COUNT] = {0};
    size_t count = 0;
    for (const char *at = expand(line + strspn(line, BLANKS)); *at; count++) {
        if (count < FIELD_COUNT)
            starts[count] = at;
        at += strcspn(at, BLANKS);
        at += strspn(at, BLANKS);
    }
    if (count != FIELD_COUNT)
        return neap_fail(err, NEAP_EINVALID,
                         "a cron line has five fields (minute, hour, day, month and weekday), not %zu",
                         count);
    *out = (neap_cron){.either_day = !strchr("*?", *starts[2]) && !strchr("*?", *starts[4])};
    uint64_t *bits[FIELD_COUNT] = {&out->minutes, &out->hours, &out->days, &out->months, &out->weekdays};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (read_field(bits[i], starts[i], strcspn(starts[i], BLANKS), &fields[i], err) < 0)
            return NEAP_EINVALID;
    out->weekdays |= out->weekdays >> 7;
    return has_a_date(out) ? NEAP_OK : neap_fail(err, NEAP_EINVALID, "no such month has such a day");
}

static bool allows_day(const neap_cron *cron, const struct tm *date)
{
    bool day = cron->days & BIT(date->tm_mday), weekday = cron->weekdays & BIT(date->tm_wday);
    return (cron->months & BIT(date->tm_mon + 1)) && (cron->either_day ? day || weekday : day && weekday);
}

/* 0 if the line allows that local time; or else seconds after it in which it allows none, at most `longest`.
 */
static int64_t gap_at(const neap_cron *cron, int64_t local_s, int64_t longest)
{
    struct tm date;
    gmtime_r(&(time_t){local_s}, &date);
    if (!allows_day(cron, &date))
        return longest - local_s % longest;
    if (!(cron->hours & BIT(date.tm_hour)))
        return HOUR - local_s % HOUR;
    return cron->minutes & BIT(date.tm_min) ? 0 : MINUTE;
}

static int64_t next_minute(int64_t seconds)
{
    return seconds - seconds % MINUTE + MINUTE;
}

int64_t neap_cron_next(const neap_cron *cron, const neap_zone *zone, int64_t epoch_s)
{
    if (cron->hours == BIT(24) - 1) {
        int64_t at = next_minute(epoch_s);
        for (int64_t gap; (gap = gap_at(cron, neap_zone_local(zone, at), HOUR)) > 0;)
            at += gap;
        return at;
    }
    for (int64_t local = next_minute(neap_zone_local(zone, epoch_s));;) {
        int64_t gap = gap_at(cron, local, DAY);
        if (gap == 0 && neap_zone_epoch(zone, local) > epoch_s)
            return neap_zone_epoch(zone, local);
        local += gap ? gap : MINUTE;
    }
}
