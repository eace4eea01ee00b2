/* Reports of cli_status_report, a row for each. */
#ifndef NEAP_CLI_OUTPUT_STATUS_TABLE_H
#define NEAP_CLI_OUTPUT_STATUS_TABLE_H

#include <neap/json.h>

enum {
    CLI_STATUS_COLUMNS = 8
};

/** Set `live` or not, and zero the rest. */
typedef struct cli_status_table {
    bool live; /* rows start with the time, and show the members as lanes */
    int widths[CLI_STATUS_COLUMNS];
} cli_status_table;

/** The heading, and the rows by namespace, kind and name. */
void cli_status_table_print(cli_status_table *table, const cJSON *reports, neap_arena *arena);
/** One more row, if it differs from that of `before`. Either report may be NULL. */
void cli_status_table_update(cli_status_table *table, const cJSON *before, const cJSON *after,
                             neap_arena *arena);

#endif
