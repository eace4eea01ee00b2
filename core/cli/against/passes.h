/* The next pass of the same parents under two policies: what only the new one would do. */
#ifndef NEAP_CLI_AGAINST_PASSES_H
#define NEAP_CLI_AGAINST_PASSES_H

#include "findings.h"
#include "preview/preview.h"

/** Plans both, each with one policy. Returns how many parents the old one could plan. */
size_t cli_compare_passes(cli_findings *findings, neap_preview *old, neap_preview *new);

#endif
