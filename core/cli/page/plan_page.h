/* A preview's report as a page. */
#ifndef NEAP_CLI_PAGE_PLAN_PAGE_H
#define NEAP_CLI_PAGE_PLAN_PAGE_H

#include "parts.h"

void cli_plan_page(const cli_writer *w, const cJSON *report);

#endif
