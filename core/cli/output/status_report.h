/* Where an object stands: its health, and what neap has recorded on it if it is a parent. */
#ifndef NEAP_CLI_OUTPUT_STATUS_REPORT_H
#define NEAP_CLI_OUTPUT_STATUS_REPORT_H

#include <neap/health.h>

/** The JSON that docs/cli.md describes under `neap status`. `scripts` may be NULL. */
cJSON *cli_status_report(const cJSON *object, const neap_health_scripts *scripts, int64_t now_ms,
                         neap_arena *arena);

/** The same as a tree, for people. */
void cli_status_print(const cJSON *report, neap_arena *arena);

#endif
