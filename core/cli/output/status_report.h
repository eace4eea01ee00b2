/* Where an object stands: its health, and what neap has recorded on it if it is a parent. */
#ifndef NEAP_CLI_OUTPUT_STATUS_REPORT_H
#define NEAP_CLI_OUTPUT_STATUS_REPORT_H

#include "print.h"

#include <neap/health.h>

/** The JSON that docs/cli.md describes under `neap status`. `scripts` may be NULL. */
cJSON *cli_status_report(const cJSON *object, const neap_health_scripts *scripts, int64_t now_ms,
                         neap_arena *arena);

bool cli_status_has_record(const cJSON *object);

/** Copies of the members of all its components. */
cJSON *cli_status_members(const cJSON *report, neap_arena *arena);
bool cli_member_is_primary(const cJSON *member);

typedef struct cli_health {
    const char *text;
    cli_style style;
} cli_health;

/** In one word: the verdict, or "Unavailable", "Paused" or "Hibernating" where that matters more. */
cli_health cli_status_health(const cJSON *report);
/** The record of each policy that serves the object. */
cJSON *cli_records_of(const cJSON *object, neap_arena *arena);

/** The report as a tree, for people. */
void cli_status_print(const cJSON *report, neap_arena *arena);

#endif
