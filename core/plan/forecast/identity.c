/*
 * The forecast's id. The record keeps a short key for each disruption that the forecast began with, and the
 * id stands for as long as no other appears. So it survives progress and a change of roles, and nothing else.
 */
#include "state.h"

#include <stdlib.h>
#include <string.h>

enum {
    ID_LENGTH = 10
};

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, KEY_LENGTH);
}

static const char *sorted_keys(const neap_forecaster *f)
{
    neap_buf keys = NEAP_BUF_INIT;
    for (const disruption *d = f->first; d; d = d->next)
        neap_buf_puts(&keys, neap_disruption_key(d, f->p->arena).hex);
    if (keys.length)
        qsort(keys.data, keys.length / KEY_LENGTH, KEY_LENGTH, by_bytes);
    return neap_buf_finish(&keys, f->p->arena);
}

static const char *short_digest(const char *text, neap_arena *arena)
{
    return neap_arena_strndup(arena, neap_digest_of(text, strlen(text)).hex, ID_LENGTH);
}

static bool is_busy(const planner *p)
{
    for (size_t i = 0; i < p->plan->component_count; i++)
        if (!p->plan->components[i].ready)
            return true;
    return false;
}

/* An edit that takes something out of a forecast makes another, although nothing in it is new. */
static bool goes_on(neap_forecaster *f, int64_t count)
{
    const cJSON *earlier = neap_forecast_earlier(f, "tracking");
    const char *revision = neap_json_str(f->p->plan->record->next, "/revision");
    bool edited = !neap_json_is(earlier, "/spec", neap_json_str(neap_forecast_tracking(f), "/spec"));
    if (!neap_json_str(neap_forecast_earlier(f, "forecast"), "/id") ||
        (edited && (!count || count < neap_json_int(earlier, "/count", 0))) ||
        (neap_json_true(earlier, "/upcoming") && !neap_json_is(earlier, "/policy", revision)))
        return false;
    if (!count)
        return is_busy(f->p);
    if (!neap_json_get(earlier, "keys"))
        return neap_json_is(earlier, "/digest", short_digest(sorted_keys(f), f->p->arena));
    for (const disruption *d = f->first; d; d = d->next)
        if ((edited || !d->minor) && !neap_forecast_covers(f, d))
            return false;
    return true;
}

/* The uid keeps an approval in Git from covering a parent that is made again. */
static const char *begin(neap_forecaster *f, cJSON *tracking, int64_t serial)
{
    neap_arena *arena = f->p->arena;
    const char *keys = sorted_keys(f);
    neap_json_set_int(arena, tracking, "serial", serial);
    if (strlen(keys) <= (size_t)MAX_KEYS * KEY_LENGTH)
        neap_json_set_str(arena, tracking, "keys", keys);
    else
        neap_json_set_str(arena, tracking, "digest", short_digest(keys, arena));
    const char *parent = f->p->uid ? f->p->uid : "";
    return short_digest(
        neap_arena_printf(arena, "%s %s %lld %s", f->p->identity, parent, (long long)serial, keys), arena);
}

const char *neap_forecast_identify(neap_forecaster *f)
{
    static const char *const kept[] = {"serial", "keys", "digest"};
    neap_arena *arena = f->p->arena;
    const cJSON *earlier = neap_forecast_earlier(f, "tracking");
    int64_t count = 0, serial = neap_json_int(earlier, "/serial", 0);
    for (const disruption *d = f->first; d; d = d->next)
        count += !d->minor;
    if (!count && !neap_forecast_earlier(f, "forecast"))
        return NULL;
    cJSON *tracking = neap_forecast_tracking(f);
    neap_json_set_int(arena, tracking, "count", count);
    neap_json_set_str(arena, tracking, "seen", f->seen && *f->seen ? f->seen : NULL);
    if (!goes_on(f, count))
        return count ? begin(f, tracking, serial < INT64_MAX ? serial + 1 : 0) : NULL;
    for (size_t i = 0; i < NEAP_COUNT(kept); i++)
        neap_json_set(arena, tracking, kept[i], neap_json_copy(arena, neap_json_get(earlier, kept[i])));
    return neap_json_str(neap_forecast_earlier(f, "forecast"), "/id");
}
