#include "window.h"

#include "base/zone.h"

#include <neap/text.h>

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define FILLER " \t\r,&()"
#define BREAKS ";\n"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    EVERY_DAY = 0x7F,
    WEEKEND = 1 << 0 | 1 << 6,
    EPOCH_WEEKDAY = 4, /* 1970-01-01 was a Thursday */
    MAX_SPANS = 32,
    MAX_ZONE = 64,
};

/* It starts on each of `days`, whose bit 0 is Sunday. `end` lies beyond DAY if it crosses midnight. */
typedef struct span {
    unsigned days;
    int start, end;
} span;

typedef struct reader {
    const char *at;
    neap_error *err;
    const neap_zone *zone;
    span spans[MAX_SPANS];
    size_t count;

    /* The days and times that belong together. */
    unsigned days;
    size_t first;
    bool days_lead;
    bool follows; /* another group, with no semicolon between them */
} reader;

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalpha((uint8_t)text[length]))
        length++;
    return length;
}

static bool take_word(reader *r, const char *word)
{
    bool found = word_length(r->at) == strlen(word) && strncasecmp(r->at, word, strlen(word)) == 0;
    r->at += found ? strlen(word) : 0;
    return found;
}

static void skip_spaces(reader *r)
{
    r->at += strspn(r->at, " \t");
}

static bool take_dash(reader *r)
{
    static const char *const dashes[] = {"-", "–", "—", ".."};
    skip_spaces(r);
    bool found =
        take_word(r, "to") || take_word(r, "through") || take_word(r, "thru") || take_word(r, "until");
    for (size_t i = 0; !found && i < NEAP_COUNT(dashes); i++) {
        found = neap_has_prefix(r->at, dashes[i]);
        r->at += found ? strlen(dashes[i]) : 0;
    }
    skip_spaces(r);
    return found;
}

static int unreadable(const reader *r, const char *from, const char *wanted)
{
    int length = (int)strcspn(from, FILLER BREAKS);
    if (!length)
        return neap_fail(r->err, NEAP_EINVALID, "%s is missing", wanted);
    return neap_fail(r->err, NEAP_EINVALID, "\"%.*s\" is not %s", length, from, wanted);
}

/* From 0 for Sunday, or -1. Two letters or more of the name will do. */
static int take_day(reader *r)
{
    static const char *const names[] = {"sunday",   "monday", "tuesday", "wednesday",
                                        "thursday", "friday", "saturday"};
    size_t length = word_length(r->at);
    size_t stem = length - (length > 3 && tolower((uint8_t)r->at[length - 1]) == 's');
    for (int day = 0; length >= 2 && day < 7; day++) {
        if (strncasecmp(r->at, names[day], stem) == 0) {
            r->at += length;
            r->at += *r->at == '/' || *r->at == ':' || (*r->at == '.' && r->at[1] != '.');
            return day;
        }
    }
    return -1;
}

/* `*days` is 0 if the text names none here. */
static int take_days(unsigned *days, reader *r)
{
    *days = take_word(r, "daily") || take_word(r, "day")          ? EVERY_DAY
            : take_word(r, "weekend") || take_word(r, "weekends") ? WEEKEND
            : take_word(r, "weekday") || take_word(r, "weekdays") ? EVERY_DAY & ~WEEKEND
                                                                  : 0;
    int day = *days ? -1 : take_day(r);
    if (day < 0)
        return NEAP_OK;
    int last = take_dash(r) ? take_day(r) : day;
    if (last < 0)
        return unreadable(r, r->at, "a day");
    for (*days = 1U << last; day != last; day = (day + 1) % 7)
        *days |= 1U << day;
    return NEAP_OK;
}

static int take_digits(reader *r, size_t least)
{
    size_t length = strspn(r->at, "0123456789");
    int value = length == 2 ? (r->at[0] - '0') * 10 + (r->at[1] - '0') : r->at[0] - '0';
    r->at += length;
    return length >= least && length <= 2 ? value : -1;
}

static int take_time(int *seconds, bool *twelve_hours, reader *r)
{
    const char *from = r->at;
    int hour = take_digits(r, 1), minute = 0;
    if (*r->at == ':') {
        r->at++;
        minute = take_digits(r, 2);
    }
    skip_spaces(r);
    bool afternoon = take_word(r, "pm");
    *twelve_hours = afternoon || take_word(r, "am");
    if (*twelve_hours)
        hour = hour >= 1 && hour <= 12 ? hour % 12 + (afternoon ? 12 : 0) : -1;
    *seconds = hour * HOUR + minute * MINUTE;
    return hour < 0 || minute < 0 || minute > 59 || *seconds > DAY ? unreadable(r, from, "a time of day")
                                                                   : NEAP_OK;
}

static int add_span(reader *r, int start, int end)
{
    if (r->count == MAX_SPANS)
        return neap_fail(r->err, NEAP_EINVALID, "it has over %d ranges of time", MAX_SPANS);
    r->spans[r->count++] = (span){0, start, end};
    return NEAP_OK;
}

/* Times without days hold every day, and days without times all day. */
static int end_group(reader *r)
{
    if (r->follows && r->count == r->first)
        return neap_fail(r->err, NEAP_EINVALID,
                         "give the times after the last day too, or put a semicolon before it");
    if (r->days && r->count == r->first && add_span(r, 0, DAY) < 0)
        return NEAP_EINVALID;
    for (; r->first < r->count; r->first++)
        r->spans[r->first].days = r->days ? r->days : EVERY_DAY;
    r->days = 0;
    r->days_lead = r->follows = false;
    return NEAP_OK;
}

/* As in "Sat 22:00 - Sun 04:00". */
static int add_long_span(reader *r, int start, int last, int end)
{
    for (int first = 0; first < 7 && r->count == r->first; first++) {
        if (r->days != 1U << first)
            continue;
        end += (last - first + 7) % 7 * DAY;
        return add_span(r, start, end > start ? end : end + 7 * DAY) < 0 ? NEAP_EINVALID : end_group(r);
    }
    return neap_fail(r->err, NEAP_EINVALID,
                     "a range that ends on a day must start on one, as in Sat 22:00 - Sun 04:00");
}

static int take_span(reader *r)
{
    int start = 0, end = 0;
    bool start_twelve = false, end_twelve = false;
    if (take_time(&start, &start_twelve, r) < 0)
        return NEAP_EINVALID;
    if (!take_dash(r))
        return neap_fail(r->err, NEAP_EINVALID, "a time needs an end, as in 02:00-05:00");
    int last = take_day(r);
    skip_spaces(r);
    if (take_time(&end, &end_twelve, r) < 0)
        return NEAP_EINVALID;
    if (start_twelve != end_twelve)
        return neap_fail(r->err, NEAP_EINVALID, "give am or pm for both times, or for neither");
    if (last >= 0 && !(start == end && r->days == 1U << last))
        return add_long_span(r, start, last, end);
    if (start == end)
        return neap_fail(r->err, NEAP_EINVALID, "it ends when it starts; a whole day is 00:00-24:00");
    return add_span(r, start, end > start ? end : end + DAY);
}

static int take_zone(reader *r)
{
    char name[MAX_ZONE];
    size_t length = strcspn(r->at, FILLER BREAKS);
    snprintf(name, sizeof name, "%.*s", (int)length, r->at);
    const neap_zone *zone = NULL;
    if (neap_zone_find(&zone, name, r->err) < 0)
        return memchr(r->at, '/', length) ? NEAP_EINVALID
                                          : unreadable(r, r->at, "a day, a time or a time zone");
    if (r->zone && r->zone != zone)
        return neap_fail(r->err, NEAP_EINVALID, "it names two time zones");
    r->zone = zone;
    r->at += length;
    return NEAP_OK;
}

static int take_token(reader *r)
{
    unsigned days = 0;
    bool timed = r->count > r->first;
    if (strchr(BREAKS, *r->at)) {
        r->at++;
        return end_group(r);
    }
    if (isdigit((uint8_t)*r->at))
        return take_span(r);
    if (take_word(r, "and") || take_word(r, "every") || take_word(r, "on") || take_word(r, "from"))
        return NEAP_OK;
    if (take_days(&days, r) < 0)
        return NEAP_EINVALID;
    if (!days)
        return take_zone(r);
    if (timed && r->days_lead) {
        end_group(r);
        r->follows = true;
    }
    r->days_lead |= r->count == r->first;
    r->days |= days;
    return NEAP_OK;
}

static int parse(reader *r)
{
    while (*(r->at += strspn(r->at, FILLER)))
        if (take_token(r) < 0)
            return NEAP_EINVALID;
    if (end_group(r) < 0)
        return NEAP_EINVALID;
    if (!r->count)
        return neap_fail(r->err, NEAP_EINVALID, "it names no day and no time");
    return r->zone ? NEAP_OK : neap_zone_find(&r->zone, "UTC", r->err);
}

/* Two weeks, since a change of clocks may skip a span altogether. */
static int64_t next_opening(const span *s, const neap_zone *zone, int64_t now_s)
{
    int64_t today = neap_zone_local(zone, now_s) / DAY;
    for (int64_t day = today - 7; day <= today + 14; day++) {
        if (!(s->days >> (day + 7 + EPOCH_WEEKDAY) % 7 & 1))
            continue;
        int64_t start = neap_zone_epoch(zone, day * DAY + s->start);
        int64_t end = neap_zone_epoch(zone, day * DAY + s->end);
        if (start < end && now_s < end)
            return start > now_s ? start : now_s;
    }
    return INT64_MAX;
}

int neap_window_opening(int64_t *out, const char *text, int64_t now_s, neap_error *err)
{
    reader r = {.at = text, .err = err};
    if (parse(&r) < 0)
        return NEAP_EINVALID;
    *out = INT64_MAX;
    for (size_t i = 0; i < r.count; i++) {
        int64_t opening = next_opening(&r.spans[i], r.zone, now_s);
        *out = opening < *out ? opening : *out;
    }
    return NEAP_OK;
}
