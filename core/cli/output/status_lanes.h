/* A parent's members as lanes, with a line for each change. All arguments are reports of cli_status_report.
 */
#ifndef NEAP_CLI_OUTPUT_STATUS_LANES_H
#define NEAP_CLI_OUTPUT_STATUS_LANES_H

#include <neap/json.h>

/** One character for each member. */
const char *cli_lanes_text(const cJSON *report, neap_arena *arena);
void cli_lanes_print_legend(void);

/** Prints what is new in `after`. With `before` NULL, that is the heading and a first line. */
void cli_lanes_print_change(const cJSON *before, const cJSON *after, neap_arena *arena);

/** The local time of day, which starts each line of a watch. */
const char *cli_clock_text(neap_arena *arena);

#endif
