/* A preview's plans as one JSON document, which docs/cli.md describes. The text is printed from it too. */
#ifndef NEAP_PREVIEW_REPORT_H
#define NEAP_PREVIEW_REPORT_H

#include "preview.h"

/** Holds no Secret's value. `checks` are those of preview_dry_run, or NULL. */
cJSON *preview_report_make(const neap_preview *preview, const cJSON *checks);

#endif
