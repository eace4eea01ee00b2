/* The difference between two objects, as lines of YAML. */
#ifndef NEAP_CLI_OUTPUT_DIFF_H
#define NEAP_CLI_OUTPUT_DIFF_H

#include <neap/json.h>

/** Prints the lines that change, a little context, and the keys that lead to them. Either may be NULL. */
void cli_diff_print(const cJSON *before, const cJSON *after, int indent);

#endif
