/* A simulation's report as a page. */
#ifndef NEAP_CLI_PAGE_SIMULATION_PAGE_H
#define NEAP_CLI_PAGE_SIMULATION_PAGE_H

#include "parts.h"

void cli_simulation_page(const cli_writer *w, const cJSON *report);

#endif
