#include "status_table.h"

#include "status_lanes.h"
#include "status_report.h"

#include <neap/text.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    TIME,
    NAMESPACE,
    PARENT,
    HEALTH,
    MEMBERS,
    PRIMARY,
    RESTARTS,
    WAITING
};

enum {
    LIVE_HEALTH_WIDTH = sizeof "Progressing" - 1 /* so that later rows line up with the first */
};

typedef struct row {
    const char *cells[CLI_STATUS_COLUMNS];
    cli_style health;
} row;

static const row heading = {
    {"TIME", "NAMESPACE", "PARENT", "HEALTH", "MEMBERS", "PRIMARY", "RESTARTS", "WAITING FOR"}};

static const char *or_dash(const char *text)
{
    return text && *text ? text : "-";
}

/* As kubectl and `neap status` take it. */
static const char *reference_of(const cJSON *report, neap_arena *arena)
{
    char *text = neap_arena_printf(arena, "%s/%s", or_dash(neap_json_str(report, "/kind")),
                                   or_dash(neap_json_str(report, "/name")));
    for (char *c = text; *c != '/'; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

static const char *count_members(const cJSON *report, neap_arena *arena)
{
    size_t healthy = 0, count = 0;
    NEAP_JSON_EACH (member, cli_status_members(report, arena)) {
        healthy += neap_json_true(member, "/healthy");
        count++;
    }
    return count ? neap_arena_printf(arena, "%zu/%zu", healthy, count) : NULL;
}

static row row_of(const cli_status_table *table, const cJSON *report, neap_arena *arena)
{
    neap_buf primaries = NEAP_BUF_INIT;
    NEAP_JSON_EACH (name, neap_json_get(report, "primaries"))
        neap_buf_printf(&primaries, "%s%s", name->valuestring, name->next ? "," : "");
    const char *waiting = or_dash(neap_json_str(report, "/waiting"));
    return (row){
        {
            [TIME] = cli_clock_text(arena),
            [NAMESPACE] = or_dash(neap_json_str(report, "/namespace")),
            [PARENT] = reference_of(report, arena),
            [HEALTH] = cli_status_health(report).text,
            [MEMBERS] = or_dash(table->live ? cli_lanes_text(report, arena) : count_members(report, arena)),
            [PRIMARY] = or_dash(neap_buf_finish(&primaries, arena)),
            [RESTARTS] = neap_arena_printf(arena, "%lld", (long long)neap_json_int(report, "/restarts", 0)),
            [WAITING] = neap_arena_strndup(arena, waiting, strcspn(waiting, "\n")),
        },
        cli_status_health(report).style,
    };
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xC0) != 0x80;
    return width;
}

static void widen(cli_status_table *table, const row *r)
{
    for (size_t i = 0; i < CLI_STATUS_COLUMNS; i++)
        if (width_of(r->cells[i]) > table->widths[i])
            table->widths[i] = width_of(r->cells[i]);
}

static void print_row(const cli_status_table *table, const row *r)
{
    for (size_t i = table->live ? TIME : NAMESPACE; i < CLI_STATUS_COLUMNS; i++) {
        cli_style style = r == &heading || i == TIME ? CLI_DIM : i == HEALTH ? r->health : CLI_PLAIN;
        cli_print(style, "%s", r->cells[i]);
        if (i != WAITING)
            cli_print(CLI_PLAIN, "%*s", table->widths[i] - width_of(r->cells[i]) + 2, "");
    }
    cli_end();
}

static int by_name(const void *left, const void *right)
{
    const row *a = left, *b = right;
    int order = strverscmp(a->cells[NAMESPACE], b->cells[NAMESPACE]);
    return order ? order : strverscmp(a->cells[PARENT], b->cells[PARENT]);
}

void cli_status_table_print(cli_status_table *table, const cJSON *reports, neap_arena *arena)
{
    row *rows = NEAP_NEW(arena, row, neap_json_count(reports) + 1);
    size_t count = 0;
    table->widths[HEALTH] = table->live ? LIVE_HEALTH_WIDTH : 0;
    widen(table, &heading);
    NEAP_JSON_EACH (report, reports) {
        rows[count] = row_of(table, report, arena);
        widen(table, &rows[count++]);
    }
    qsort(rows, count, sizeof *rows, by_name);
    if (table->live)
        cli_lanes_print_legend();
    if (count || table->live)
        print_row(table, &heading);
    for (size_t i = 0; i < count; i++)
        print_row(table, &rows[i]);
}

static bool same_rows(const row *a, const row *b)
{
    for (size_t i = NAMESPACE; i < CLI_STATUS_COLUMNS; i++)
        if (!neap_same(a->cells[i], b->cells[i]))
            return false;
    return true;
}

void cli_status_table_update(cli_status_table *table, const cJSON *before, const cJSON *after,
                             neap_arena *arena)
{
    row was = row_of(table, before, arena), is = row_of(table, after, arena);
    if (!after)
        is = (row){{was.cells[TIME], was.cells[NAMESPACE], was.cells[PARENT], "Gone", "-", "-", "-", "-"},
                   CLI_DIM};
    if (same_rows(&was, &is))
        return;
    widen(table, &is);
    print_row(table, &is);
}
