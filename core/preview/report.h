/* A world's plans as one JSON document, which docs/cli.md describes. The text is printed from it too. */
#ifndef NEAP_PREVIEW_REPORT_H
#define NEAP_PREVIEW_REPORT_H

#include "preview.h"

/** Holds no Secret's value. `checks` are those of cli_dry_run, or NULL. */
cJSON *cli_report_make(const cli_world *world, const cJSON *checks);

/** For people. Failed parents are only counted. `brief` leaves out the differences within objects. */
void cli_report_print(const cJSON *report, bool brief, neap_arena *arena);

/** Says on standard error why parents failed, and which steps the API server rejected. */
void cli_report_complain(const cJSON *report, const cli_world *world);

#endif
