/* Output for people and programs. Whatever comes from a file, a policy or a cluster is escaped on its way. */
#ifndef NEAP_CLI_OUTPUT_PRINT_H
#define NEAP_CLI_OUTPUT_PRINT_H

#include <neap/json.h>

typedef enum {
    CLI_PLAIN,
    CLI_BOLD,
    CLI_DIM,
    CLI_RED,
    CLI_GREEN,
    CLI_YELLOW,
    CLI_BLUE,
    CLI_MAGENTA,
    CLI_CYAN,
} cli_style;

/** "always", "never", or NULL or "auto": only on a terminal, and not under NO_COLOR. main calls it. */
void cli_color_configure(const char *when);

/** To standard output, in `style`. Control characters, newlines too, are escaped: end lines with cli_end. */
void cli_print(cli_style style, const char *format, ...) NEAP_PRINTF(2, 3);
void cli_end(void);
/** cli_print, then cli_end. */
void cli_line(cli_style style, const char *format, ...) NEAP_PRINTF(2, 3);
/** Text of several lines, each after `prefix`. */
void cli_block(cli_style style, const char *prefix, const char *text);

/** Indented, with a final newline. */
void cli_print_json(const cJSON *node);
/** An array of objects, as YAML documents or as a JSON List. */
void cli_print_objects(const cJSON *objects, bool json);

/** "neap: warning: ..." and "neap: ...", on standard error. */
void cli_warn(const char *format, ...) NEAP_PRINTF(1, 2);
void cli_error(const char *format, ...) NEAP_PRINTF(1, 2);

/** Replaces the line of progress on standard error, if that is a terminal. Any other output erases it. */
void cli_progress(const char *format, ...) NEAP_PRINTF(1, 2);

/** "" for 1, else "s". */
const char *cli_plural(size_t count);

#endif
