/* A preview's report, for people. */
#ifndef NEAP_CLI_OUTPUT_REPORT_TEXT_H
#define NEAP_CLI_OUTPUT_REPORT_TEXT_H

#include "preview/preview.h"

/** Whether an entry of the report's `parents` is worth showing. */
bool cli_report_has_news(const cJSON *parent);

/** For people. Failed parents are only counted. `brief` leaves out the differences within objects. */
void cli_report_print(const cJSON *report, bool brief, neap_arena *arena);

/** Says on standard error why parents failed, and which steps the API server rejected. */
void cli_report_complain(const cJSON *report, const neap_preview *preview);

#endif
