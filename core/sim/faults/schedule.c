#include "schedule.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[] = {
    [SIM_CRASH] = "crash",   [SIM_DROP] = "drop", [SIM_LOSE] = "lose", [SIM_STALE] = "stale",
    [SIM_FREEZE] = "freeze", [SIM_KILL] = "kill", [SIM_FAIL] = "fail", [SIM_FAILOVER] = "failover",
};

const char *sim_schedule_text(const sim_schedule *schedule, neap_arena *arena)
{
    neap_buf text = NEAP_BUF_INIT;
    for (size_t i = 0; i < schedule->count; i++) {
        const sim_fault *fault = &schedule->faults[i];
        neap_buf_printf(&text, "%s%s@%d", i ? "," : "", names[fault->kind], fault->at);
        if (fault->delay_ms)
            neap_buf_printf(&text, "+%d", fault->delay_ms);
        if (fault->choice)
            neap_buf_printf(&text, ":%d", fault->choice);
    }
    return neap_buf_finish(&text, arena);
}

static int take_number(const char **text, char mark)
{
    enum {
        LARGEST = 10000000
    };
    char *end = NULL;
    if (**text != mark || !isdigit((unsigned char)(*text)[1]))
        return 0;
    long number = strtol(*text + 1, &end, 10);
    if (number > LARGEST)
        return 0;
    *text = end;
    return (int)number;
}

static bool take_fault(sim_fault *out, const char **text)
{
    size_t length = strcspn(*text, "@"), kind = 0;
    while (kind < NEAP_COUNT(names) &&
           (strlen(names[kind]) != length || strncmp(*text, names[kind], length) != 0))
        kind++;
    *text += length;
    out->kind = (sim_fault_kind)kind;
    out->at = take_number(text, '@');
    out->delay_ms = take_number(text, '+');
    out->choice = take_number(text, ':');
    return kind < NEAP_COUNT(names) && out->at > 0 && (!**text || **text == ',');
}

int sim_schedule_parse(sim_schedule *out, const char *text, neap_error *err)
{
    *out = (sim_schedule){0};
    do {
        const char *start = text;
        if (out->count == SIM_MAX_FAULTS)
            return neap_fail(err, NEAP_EINVALID, "a schedule has at most %d faults", SIM_MAX_FAULTS);
        if (!take_fault(&out->faults[out->count++], &text))
            return neap_fail(
                err, NEAP_EINVALID,
                "\"%.*s\" is not a fault: write KIND@WRITE[+MILLISECONDS][:CHOICE], where KIND is crash, "
                "drop, lose, stale, freeze, kill, fail or failover",
                (int)strcspn(start, ","), start);
    } while (*text++);
    return NEAP_OK;
}

/* SplitMix64: the same sequence on every platform. */
static int below(uint64_t *random, int limit)
{
    uint64_t bits = *random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (int)((bits ^ bits >> 31) % (uint64_t)(limit > 0 ? limit : 1));
}

/* Most harm comes from faults close to a disruption, and from faults close to each other. */
static int draw_point(uint64_t *random, const sim_points *points, int previous)
{
    int critical = (int)neap_json_count(points->critical), at;
    if (previous && below(random, 3))
        return previous + below(random, 5);
    if (!critical || below(random, 3) == 0)
        return 1 + below(random, points->count);
    const cJSON *point = neap_json_first(points->critical);
    for (int skip = below(random, critical); skip > 0; skip--)
        point = point->next;
    at = (int)neap_json_int(point, "", 1) + (below(random, 2) ? 0 : below(random, 6) - 3);
    return at > 0 ? at : 1;
}

static sim_fault draw_fault(uint64_t *random, int at)
{
    static const sim_fault_kind kinds[] = {SIM_CRASH, SIM_CRASH,    SIM_DROP,    SIM_LOSE,
                                           SIM_STALE, SIM_FREEZE,   SIM_FREEZE,  SIM_KILL,
                                           SIM_FAIL,  SIM_FAILOVER, SIM_FAILOVER};
    sim_fault fault = {kinds[below(random, NEAP_COUNT(kinds))], at};
    if (fault.kind == SIM_CRASH) {
        fault.choice = below(random, 2);
    } else if (fault.kind == SIM_STALE) {
        fault.delay_ms = 1000 * (1 + below(random, 40));
        fault.choice = below(random, 4);
    } else if (fault.kind == SIM_FREEZE) {
        fault.choice = below(random, 3) ? below(random, 12) : 0;
    } else if (fault.kind >= SIM_KILL) {
        fault.delay_ms = below(random, 2) ? 100 * below(random, 80) : 0;
        fault.choice = below(random, 6);
    }
    return fault;
}

sim_schedule sim_schedule_draw(uint64_t *random, const sim_points *points)
{
    sim_schedule schedule = {.count = 1 + (size_t)below(random, 4)};
    for (size_t i = 0; i < schedule.count; i++)
        schedule.faults[i] =
            draw_fault(random, draw_point(random, points, i ? schedule.faults[i - 1].at : 0));
    return schedule;
}

bool sim_schedule_disturbs(const sim_schedule *schedule)
{
    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->faults[i].kind >= SIM_KILL)
            return true;
    }
    return false;
}
