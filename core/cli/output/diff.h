/* The difference between two objects, as lines of YAML. */
#ifndef NEAP_CLI_OUTPUT_DIFF_H
#define NEAP_CLI_OUTPUT_DIFF_H

#include <neap/json.h>

/**
 * From an entry's `before` to its `after`, either of which may be absent: the lines that change, a little
 * context, and the keys that lead to them. Each line starts with "+", "-" or a space. The object's own name
 * is left out.
 */
const char *cli_diff_of_sides(const cJSON *entry, neap_arena *result);
void cli_diff_print(const cJSON *entry, int indent);

#endif
