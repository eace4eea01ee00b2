/*
 * A report as a document, in Markdown or HTML. Whoever writes one gives plain text, which the format escapes:
 * nothing from a file, a policy or a cluster becomes markup.
 */
#ifndef NEAP_CLI_PAGE_PAGE_H
#define NEAP_CLI_PAGE_PAGE_H

#include "lanes.h"

typedef enum {
    CLI_TONE_PLAIN,
    CLI_TONE_QUIET,
    CLI_TONE_GOOD,
    CLI_TONE_WARN,
    CLI_TONE_BAD,
} cli_tone;

typedef struct cli_figure {
    const char *value, *label;
    cli_tone tone;
} cli_figure;

/** Lists of figures and of cells end with a zeroed one. */
#define CLI_CELLS(...) ((const char *const[]){__VA_ARGS__, NULL})

/** Each function writes to standard output. */
typedef struct cli_page {
    bool roomy; /* it may hold what would swamp a comment */
    void (*begin)(const char *title);
    void (*end)(void);
    void (*heading)(const char *text, const char *aside); /* `aside` may be NULL */
    void (*paragraph)(cli_tone tone, const char *text);
    void (*figures)(const cli_figure *figures);
    void (*table)(const char *const *headings);
    void (*row)(cli_tone tone, const char *const *cells);
    void (*table_end)(void);
    void (*fold)(cli_tone tone, const char *title, const char *aside); /* closed at first; folds may nest */
    void (*fold_end)(void);
    void (*code)(const char *language, const char *lines); /* "diff" is coloured by each line's first mark */
    void (*chart)(const cli_chart *chart);
} cli_page;

extern const cli_page cli_markdown, cli_html;

#endif
