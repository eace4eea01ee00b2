/* A simulation's report, for people. */
#ifndef NEAP_CLI_OUTPUT_TIMELINE_H
#define NEAP_CLI_OUTPUT_TIMELINE_H

#include <neap/json.h>

/** Without `all`, it leaves out neap's bookkeeping, conflicts that it retries, and the moments in a Pod's
 * life that the next one implies. */
void cli_timeline_print(const cJSON *report, bool all, neap_arena *arena);
/** Whether that has a line for an entry of the timeline. */
bool cli_timeline_shows(const cJSON *entry, bool all);

#endif
