#include "lanes.h"

#include "base/index.h"

#include <neap/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARGIN 1.04 /* room to see how each lane ends */

const char *const cli_lane_state_names[CLI_LANE_STATES] = {
    [CLI_LANE_ABSENT] = "absent",          [CLI_LANE_DONE] = "done",       [CLI_LANE_READY] = "ready",
    [CLI_LANE_RENEWED] = "ready, new Pod", [CLI_LANE_PRIMARY] = "primary", [CLI_LANE_STARTING] = "not ready",
    [CLI_LANE_STOPPING] = "stopping",      [CLI_LANE_FAILING] = "failing",
};

/* A lane that is being drawn. */
typedef struct track {
    cli_lane lane;
    cli_span *last;
    bool renewed;
    struct track *next;
} track;

typedef struct drawing {
    neap_arena *arena;
    neap_index by_name;
    track *tracks;
    size_t count;
} drawing;

static void turn(track *t, cli_lane_state state, double at, neap_arena *arena)
{
    if (t->last && t->last->state == state)
        return;
    cli_span *span = NEAP_NEW(arena, cli_span, 1);
    *span = (cli_span){state, at, at};
    if (t->last) {
        t->last->to = at;
        t->last->next = span;
    } else {
        t->lane.spans = span;
    }
    t->last = span;
}

static track *track_of(drawing *d, const char *ns, const char *name)
{
    const char *key = neap_arena_printf(d->arena, "%s/%s", ns ? ns : "", name);
    track *t = neap_index_get(&d->by_name, key);
    if (t)
        return t;
    t = NEAP_NEW(d->arena, track, 1);
    *t = (track){{"", name}, .next = d->tracks};
    neap_index_put(&d->by_name, key, t, d->arena);
    d->tracks = t;
    d->count++;
    return t;
}

static cli_lane_state state_of(const cJSON *pod, bool renewed)
{
    static const struct {
        const char *name;
        cli_lane_state state;
    } states[] = {
        {"gone", CLI_LANE_ABSENT},      {"succeeded", CLI_LANE_DONE},   {"ready", CLI_LANE_READY},
        {"pending", CLI_LANE_STARTING}, {"running", CLI_LANE_STARTING}, {"terminating", CLI_LANE_STOPPING},
    };
    bool leads = neap_json_is(pod, "/role", "primary") || neap_json_is(pod, "/role", "leader");
    if (leads && (neap_json_is(pod, "/state", "ready") || neap_json_is(pod, "/state", "running")))
        return CLI_LANE_PRIMARY;
    for (size_t i = 0; i < NEAP_COUNT(states); i++)
        if (neap_json_is(pod, "/state", states[i].name))
            return states[i].state == CLI_LANE_READY && renewed ? CLI_LANE_RENEWED : states[i].state;
    return CLI_LANE_FAILING;
}

/* A Pod's key has its namespace too if the name is taken. */
static track *track_of_pod(drawing *d, const cJSON *pod)
{
    const char *slash = strchr(pod->string, '/'), *ns = neap_json_str(pod, "/namespace");
    track *t = track_of(d, ns, slash ? slash + 1 : pod->string);
    if (neap_json_str(pod, "/parent"))
        t->lane.group = neap_arena_printf(d->arena, "%s in %s", neap_json_str(pod, "/parent"), ns);
    return t;
}

static void follow(drawing *d, const cJSON *entry, double at)
{
    track *t = track_of(d, neap_json_str(entry, "/namespace"), neap_json_str(entry, "/name"));
    if (!t->last)
        turn(t, CLI_LANE_ABSENT, 0, d->arena);
    t->renewed |= t->last->state == CLI_LANE_ABSENT;
    turn(t, state_of(entry, t->renewed), at > t->last->from ? at : t->last->from, d->arena);
}

static int by_name(const void *left, const void *right)
{
    const cli_lane *a = left, *b = right;
    int order = strverscmp(a->group, b->group);
    return order ? order : strverscmp(a->name, b->name);
}

/* Of a parent none of whose Pods changes, no lane is kept. */
static cli_chart finish(const drawing *d, double length, bool timed)
{
    cli_chart chart = {NEAP_NEW(d->arena, cli_lane, d->count + 1), 0, length, timed};
    neap_index busy = {0};
    for (track *t = d->tracks; t; t = t->next)
        if (t->last && t->last != t->lane.spans)
            neap_index_put(&busy, t->lane.group, t, d->arena);
    for (track *t = d->tracks; t; t = t->next) {
        if (!t->last || !neap_index_get(&busy, t->lane.group))
            continue;
        t->last->to = length;
        chart.lanes[chart.count++] = t->lane;
    }
    qsort(chart.lanes, chart.count, sizeof *chart.lanes, by_name);
    return chart;
}

cli_chart cli_chart_of_step(const cJSON *report, int number, neap_arena *arena)
{
    drawing d = {arena};
    const cJSON *step = neap_json_at(report, "/steps/0"), *before = neap_json_get(report, "pods");
    for (int i = 1; i < number; i++, step = step->next)
        before = neap_json_get(step, "pods");
    NEAP_JSON_EACH (pod, before)
        turn(track_of_pod(&d, pod), state_of(pod, false), 0, arena);
    NEAP_JSON_EACH (pod, neap_json_get(step, "pods"))
        track_of_pod(&d, pod);
    double length = 1;
    NEAP_JSON_EACH (entry, neap_json_get(report, "timeline")) {
        if (neap_json_int(entry, "/step", 0) != number || !neap_json_get(entry, "state"))
            continue;
        double at = neap_json_get(entry, "at")->valuedouble - neap_json_get(step, "at")->valuedouble;
        follow(&d, entry, at);
        length = at > length ? at : length;
    }
    return finish(&d, length * MARGIN, true);
}

cli_chart cli_chart_of_forecast(const cJSON *forecast, neap_arena *arena)
{
    drawing d = {arena};
    double at = 0;
    NEAP_JSON_EACH (step, neap_json_get(forecast, "steps")) {
        at++;
        bool returns = neap_json_is(step, "/verb", "restart") || neap_json_is(step, "/verb", "replace") ||
                       neap_json_is(step, "/verb", "recreate");
        const char *name = neap_json_str(step, "/name"), *kind = neap_json_str(step, "/kind");
        if (!name || neap_json_is(step, "/verb", "act") ||
            (!neap_same(kind, "Pod") && !neap_json_get(step, "pods")))
            continue;
        track *t = track_of(&d, neap_json_str(step, "/namespace"),
                            neap_same(kind, "Pod") ? name : neap_arena_printf(arena, "%s/%s", kind, name));
        if (!t->last)
            turn(t, neap_json_true(step, "/primary") ? CLI_LANE_PRIMARY : CLI_LANE_READY, 0, arena);
        turn(t, CLI_LANE_STOPPING, at, arena);
        turn(t, returns ? CLI_LANE_STARTING : CLI_LANE_ABSENT, at + 0.5, arena);
        turn(t, returns ? CLI_LANE_RENEWED : CLI_LANE_ABSENT, at + 1, arena);
    }
    return finish(&d, at + 2, false);
}

unsigned cli_chart_states(const cli_chart *chart)
{
    unsigned states = 0;
    for (size_t i = 0; i < chart->count; i++)
        for (const cli_span *span = chart->lanes[i].spans; span; span = span->next)
            states |= 1U << span->state;
    return states & ~(1U << CLI_LANE_ABSENT);
}

double cli_chart_tick(const cli_chart *chart, int most)
{
    static const double round[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                   600, 900, 1800, 3600, 7200, 21600, 43200, 86400};
    double tick = 1;
    for (size_t i = 1; chart->length / tick > most; i++)
        tick = i < NEAP_COUNT(round) ? round[i] : 2 * tick;
    return tick;
}

cli_duration cli_duration_of(double seconds)
{
    static const struct {
        long size, part;
        char unit, part_unit;
    } units[] = {{86400, 3600, 'd', 'h'}, {3600, 60, 'h', 'm'}, {60, 1, 'm', 's'}};
    cli_duration out;
    long tenths = seconds > 0 ? (long)(seconds * 10 + 0.5) : 0, whole = tenths / 10;
    for (size_t i = 0; i < NEAP_COUNT(units); i++) {
        if (whole < units[i].size)
            continue;
        int used = snprintf(out.text, sizeof out.text, "%ld%c", whole / units[i].size, units[i].unit);
        if (whole % units[i].size >= units[i].part)
            (void)snprintf(out.text + used, sizeof out.text - (size_t)used, " %ld%c",
                           whole % units[i].size / units[i].part, units[i].part_unit);
        return out;
    }
    (void)snprintf(out.text, sizeof out.text, "%gs", (double)tenths / 10);
    return out;
}
