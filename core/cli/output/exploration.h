/* What --explore found. */
#ifndef NEAP_CLI_OUTPUT_EXPLORATION_H
#define NEAP_CLI_OUTPUT_EXPLORATION_H

#include <neap/json.h>

/** After a failure, all that it prints is a scenario file. */
void cli_exploration_print(const cJSON *report, neap_arena *arena);

#endif
