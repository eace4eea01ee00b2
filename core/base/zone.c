/* Reads TZif files (RFC 8536). libc has one zone for the whole process, chosen through its environment. */
#include "zone.h"

#include <neap/text.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    HEADER_SIZE = 44,
    TYPE_SIZE = 6,
    MAX_FILE_SIZE = 1 << 20,
};

/* A yearly change of clocks: on the `week`th `weekday` of `month`, where 5 is the last. */
typedef struct change {
    long month, week, weekday, time;
} change;

struct neap_zone {
    struct neap_zone *next;
    char *name;
    neap_buf file;
    const uint8_t *times, *indices, *types; /* in `file` */
    size_t count;

    /* The rule for the time after the last transition. */
    bool has_rule, has_summer;
    long standard, summer;
    change start, end;
};

static int64_t big_endian(const uint8_t *bytes, size_t size)
{
    uint64_t value = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return (int64_t)value;
}

static bool skip(const char **text, char c)
{
    return **text == c && ++*text;
}

static long read_number(const char **text)
{
    long value = 0;
    for (; isdigit((uint8_t)(**text)) && value < 1000; ++*text)
        value = value * 10 + (**text - '0');
    return value;
}

/* [+-]h[:mm[:ss]], in seconds. */
static long read_clock(const char **text)
{
    bool negative = !skip(text, '+') && skip(text, '-');
    long seconds = read_number(text) * HOUR;
    for (long unit = 60; unit && skip(text, ':'); unit /= 60)
        seconds += read_number(text) * unit;
    return negative ? -seconds : seconds;
}

static bool skip_abbreviation(const char **text)
{
    const char *start = *text;
    if (skip(text, '<')) {
        *text += strcspn(*text, ">");
        return skip(text, '>');
    }
    while (isalpha((uint8_t)(**text)))
        ++*text;
    return *text != start;
}

static bool read_change(change *out, const char **text)
{
    if (!skip(text, ',') || !skip(text, 'M'))
        return false;
    out->month = read_number(text);
    out->week = skip(text, '.') ? read_number(text) : 0;
    out->weekday = skip(text, '.') ? read_number(text) : 0;
    out->time = skip(text, '/') ? read_clock(text) : 2L * HOUR;
    return out->week > 0;
}

/* Such as "CET-1CEST,M3.5.0,M10.5.0/3", whose offsets count westwards. */
static void read_rule(neap_zone *zone, const char *text)
{
    if (!skip(&text, '\n') || !skip_abbreviation(&text))
        return;
    zone->standard = -read_clock(&text);
    zone->has_summer = skip_abbreviation(&text);
    if (zone->has_summer)
        zone->summer = *text == ',' ? zone->standard + HOUR : -read_clock(&text);
    zone->has_rule =
        !zone->has_summer || (read_change(&zone->start, &text) && read_change(&zone->end, &text));
}

static size_t header_count(const uint8_t *header, size_t index)
{
    return (uint32_t)big_endian(header + 20 + 4 * index, 4);
}

/* The size of the header at `offset` with its data, or 0 if the file does not hold all of that. */
static size_t block_size(const neap_buf *file, size_t offset, size_t time_size)
{
    if (file->length < offset + HEADER_SIZE || memcmp(file->data + offset, "TZif", 4) != 0)
        return 0;
    const size_t sizes[] = {1, 1, time_size + 4, time_size + 1, TYPE_SIZE, 1};
    uint64_t size = HEADER_SIZE;
    for (size_t i = 0; i < NEAP_COUNT(sizes); i++)
        size += (uint64_t)sizes[i] * header_count((const uint8_t *)file->data + offset, i);
    return size <= file->length - offset ? (size_t)size : 0;
}

/* The first block has 32-bit times, for older readers. */
static bool parse(neap_zone *zone)
{
    size_t first = block_size(&zone->file, 0, 4), second = first ? block_size(&zone->file, first, 8) : 0;
    if (!second)
        return false;
    const uint8_t *header = (const uint8_t *)zone->file.data + first;
    size_t type_count = header_count(header, 4);
    zone->count = header_count(header, 3);
    zone->times = header + HEADER_SIZE;
    zone->indices = zone->times + 8 * zone->count;
    zone->types = zone->indices + zone->count;
    for (size_t i = 0; i < zone->count; i++)
        if (zone->indices[i] >= type_count)
            return false;
    read_rule(zone, zone->file.data + first + second);
    return type_count > 0;
}

/* Names come from annotations, and must lead to no other file. Zones' names start with a capital. */
static bool is_zone_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((uint8_t)*c) && !strchr("/_+-", *c))
            return false;
    return isupper((uint8_t)*name) && !strstr(name, "//");
}

static bool load(neap_zone *zone, const char *folder, const char *name)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_error unread = NEAP_ERROR_INIT;
    neap_buf_printf(&path, "%s/%s", folder, name);
    bool loaded = is_zone_name(name) &&
                  neap_buf_read_file(&zone->file, path.data, MAX_FILE_SIZE, &unread) == NEAP_OK &&
                  parse(zone);
    neap_buf_free(&path);
    return loaded;
}

int neap_zone_find(const neap_zone **out, const char *name, neap_error *err)
{
    static const neap_zone utc = {.has_rule = true};
    static neap_zone *known;
    *out = strcasecmp(name, "UTC") == 0 ? &utc : NULL;
    for (const neap_zone *zone = known; zone && !*out; zone = zone->next)
        *out = neap_same(zone->name, name) ? zone : NULL;
    if (*out)
        return NEAP_OK;

    const char *folder = getenv("TZDIR");
    folder = folder && *folder ? folder : "/usr/share/zoneinfo";
    neap_zone zone = {.next = known};
    if (!load(&zone, folder, name)) {
        neap_buf_free(&zone.file);
        return neap_fail(err, NEAP_EINVALID, "there is no time zone \"%s\" in %s; zones are named like %s",
                         name, folder, "Europe/Berlin");
    }
    zone.name = neap_strdup(name);
    *out = known = memcpy(neap_alloc(sizeof zone), &zone, sizeof zone);
    return NEAP_OK;
}

/* The local time of a change in the year of `local_s`. */
static int64_t time_of(const change *c, int64_t local_s)
{
    time_t seconds = (time_t)local_s;
    struct tm now = {0};
    gmtime_r(&seconds, &now);
    bool last = c->week == 5;
    struct tm from = {
        .tm_year = now.tm_year, .tm_mon = (int)c->month - !last, .tm_mday = last ? -6 : (int)c->week * 7 - 6};
    int64_t midnight = timegm(&from);
    return midnight + (c->weekday - from.tm_wday + 7) % 7 * DAY + c->time;
}

static long offset_by_rule(const neap_zone *zone, int64_t epoch_s)
{
    if (!zone->has_summer)
        return zone->standard;
    int64_t start = time_of(&zone->start, epoch_s + zone->standard) - zone->standard;
    int64_t end = time_of(&zone->end, epoch_s + zone->standard) - zone->summer;
    bool summer = start < end ? epoch_s >= start && epoch_s < end : epoch_s >= start || epoch_s < end;
    return summer ? zone->summer : zone->standard;
}

int64_t neap_zone_local(const neap_zone *zone, int64_t epoch_s)
{
    size_t passed = 0;
    for (size_t high = zone->count; passed < high;) {
        size_t middle = (passed + high) / 2;
        if (big_endian(zone->times + 8 * middle, 8) <= epoch_s)
            passed = middle + 1;
        else
            high = middle;
    }
    if (passed == zone->count && zone->has_rule)
        return epoch_s + offset_by_rule(zone, epoch_s);
    size_t type = passed ? zone->indices[passed - 1] : 0;
    return epoch_s + big_endian(zone->types + TYPE_SIZE * type, 4);
}

/* Assumes that the clocks change at most once in two days. */
int64_t neap_zone_epoch(const neap_zone *zone, int64_t local_s)
{
    int64_t by_old = local_s - (neap_zone_local(zone, local_s - DAY) - (local_s - DAY));
    int64_t by_new = local_s - (neap_zone_local(zone, local_s + DAY) - (local_s + DAY));
    if (neap_zone_local(zone, by_old) == local_s)
        return by_old;
    while (by_new < by_old) { /* the jump lies between them */
        int64_t middle = by_new + (by_old - by_new) / 2;
        if (neap_zone_local(zone, middle) >= local_s)
            by_old = middle;
        else
            by_new = middle + 1;
    }
    return by_new;
}
