/* What a simulated drain did to each parent. */
#ifndef NEAP_CLI_OUTPUT_DRAIN_TEXT_H
#define NEAP_CLI_OUTPUT_DRAIN_TEXT_H

#include <neap/json.h>

/** Prints nothing if the run ended before the drain. */
void cli_drain_print(const cJSON *report, const char *node, neap_arena *arena);

#endif
