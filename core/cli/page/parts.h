/* What the pages of a plan and of a simulation share. */
#ifndef NEAP_CLI_PAGE_PARTS_H
#define NEAP_CLI_PAGE_PARTS_H

#include "page.h"

typedef struct cli_writer {
    const cli_page *page;
    neap_arena *arena;
    bool diffs; /* show the differences within a plan's objects */
    bool all;   /* as under simulate --all */
} cli_writer;

/** The format that -o names, or NULL if it names no page. */
const cli_page *cli_page_named(const char *output);

/** The string at `pointer`, or "". */
const char *cli_page_text(const cJSON *node, const char *pointer);
/** "3 Pods restarted", from "Pod" and "restarted". It has its tone only if `count` is not 0. */
cli_figure cli_page_count(const cli_writer *w, int64_t count, const char *noun, const char *rest,
                          cli_tone tone);
void cli_page_say(const cli_writer *w, cli_tone tone, const char *format, ...) NEAP_PRINTF(3, 4);

/** Who is disturbed, in what order and why, and what that waits for. `parent` names whose it is, or is NULL.
 */
void cli_page_forecast(const cli_writer *w, const cJSON *forecast, const char *parent);

#endif
