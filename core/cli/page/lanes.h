/* A lane for each Pod, on one axis: what the formats draw. */
#ifndef NEAP_CLI_PAGE_LANES_H
#define NEAP_CLI_PAGE_LANES_H

#include <neap/json.h>

/** In rising order of what a reader must not miss. */
typedef enum {
    CLI_LANE_ABSENT,
    CLI_LANE_DONE,
    CLI_LANE_READY,
    CLI_LANE_RENEWED, /* ready, on a Pod that was made within the chart */
    CLI_LANE_PRIMARY,
    CLI_LANE_STARTING,
    CLI_LANE_STOPPING,
    CLI_LANE_FAILING,
    CLI_LANE_STATES,
} cli_lane_state;

extern const char *const cli_lane_state_names[CLI_LANE_STATES];

typedef struct cli_span {
    cli_lane_state state;
    double from, to;
    struct cli_span *next;
} cli_span;

typedef struct cli_lane {
    const char *group, *name; /* `group` is its parent, or "" */
    cli_span *spans;          /* in order and without gaps; some may be of no length */
} cli_lane;

typedef struct cli_chart {
    cli_lane *lanes; /* by group, then by name */
    size_t count;
    double length;
    bool timed; /* the axis is in seconds; else it counts turns */
} cli_chart;

/** Step `number` of a simulation, counted from 1. It has no lanes if nothing happens to any Pod. */
cli_chart cli_chart_of_step(const cJSON *report, int number, neap_arena *arena);
/** The Pods that a forecast names, each in its turn. */
cli_chart cli_chart_of_forecast(const cJSON *forecast, neap_arena *arena);

/** A bit for each state that occurs. */
unsigned cli_chart_states(const cli_chart *chart);
/** A round distance that gives the axis at most `most` ticks. */
double cli_chart_tick(const cli_chart *chart, int most);

typedef struct cli_duration {
    char text[32];
} cli_duration;

/** "4.5s", "2m 10s", "3h", "2d 6h" */
cli_duration cli_duration_of(double seconds);

#endif
