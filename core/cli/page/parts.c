#include "parts.h"

#include "cli/output/print.h"

#include <neap/text.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const cli_page *cli_page_named(const char *output)
{
    return neap_same(output, "html") ? &cli_html : neap_same(output, "markdown") ? &cli_markdown : NULL;
}

const char *cli_page_text(const cJSON *node, const char *pointer)
{
    const char *text = neap_json_str(node, pointer);
    return text ? text : "";
}

cli_figure cli_page_count(const cli_writer *w, int64_t count, const char *noun, const char *rest,
                          cli_tone tone)
{
    return (cli_figure){
        neap_arena_printf(w->arena, "%lld", (long long)count),
        neap_arena_printf(w->arena, "%s%s%s%s", noun, cli_plural((size_t)count), *rest ? " " : "", rest),
        count ? tone : CLI_TONE_PLAIN};
}

void cli_page_say(const cli_writer *w, cli_tone tone, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    w->page->paragraph(tone, text);
    free(text);
}

static const char *subject_of(const cJSON *step, neap_arena *arena)
{
    neap_buf text = NEAP_BUF_INIT;
    int pods = (int)neap_json_int(step, "/pods", 0);
    if (!neap_json_is(step, "/kind", "Pod"))
        neap_buf_printf(&text, "%s ", cli_page_text(step, "/kind"));
    if (neap_json_str(step, "/namespace"))
        neap_buf_printf(&text, "%s/", neap_json_str(step, "/namespace"));
    neap_buf_printf(&text, "%s%s", cli_page_text(step, "/name"),
                    neap_json_true(step, "/primary") ? " (primary)" : "");
    if (pods)
        neap_buf_printf(&text, " (%d Pod%s)", pods, cli_plural((size_t)pods));
    return neap_buf_finish(&text, arena);
}

static void write_turn(const cli_writer *w, const cJSON *step, int number)
{
    const cJSON *claims = neap_json_get(step, "deletes");
    neap_buf why = NEAP_BUF_INIT;
    neap_buf_puts(&why, cli_page_text(step, "/reason"));
    NEAP_JSON_EACH (claim, claims)
        neap_buf_printf(&why, "%s%s", claim == claims->child ? "; deletes " : ", ", cli_page_text(claim, ""));
    bool loses = neap_json_first(claims) || neap_json_is(step, "/verb", "delete");
    w->page->row(loses ? CLI_TONE_BAD : CLI_TONE_PLAIN,
                 CLI_CELLS(neap_arena_printf(w->arena, "%d", number), cli_page_text(step, "/verb"),
                           subject_of(step, w->arena), neap_buf_text(&why)));
    neap_buf_free(&why);
}

static void write_terms(const cli_writer *w, const cJSON *forecast)
{
    if (neap_json_get(forecast, "waiting"))
        cli_page_say(w, CLI_TONE_WARN, "%s: %s", cli_page_text(forecast, "/waiting/reason"),
                     cli_page_text(forecast, "/waiting/message"));
    if (neap_json_str(forecast, "/window"))
        cli_page_say(w, CLI_TONE_QUIET, "Window: %s.", neap_json_str(forecast, "/window"));
    if (neap_json_str(forecast, "/approval"))
        cli_page_say(w, CLI_TONE_QUIET, "Approval: %s, %s.", neap_json_str(forecast, "/approval"),
                     neap_json_true(forecast, "/approved") ? "given" : "not given yet");
}

void cli_page_forecast(const cli_writer *w, const cJSON *forecast, const char *parent)
{
    if (!forecast)
        return;
    size_t restarts = (size_t)neap_json_int(forecast, "/restarts", 0),
           deletions = (size_t)neap_json_int(forecast, "/deletions", 0);
    cli_page_say(w, CLI_TONE_PLAIN, "Forecast %s%s%s: %zu restart%s, %zu deletion%s%s.",
                 cli_page_text(forecast, "/id"), parent ? " of " : "", parent ? parent : "", restarts,
                 cli_plural(restarts), deletions, cli_plural(deletions),
                 neap_json_true(forecast, "/primaryMoves") ? "; the primary moves" : "");
    write_terms(w, forecast);
    cli_chart chart = cli_chart_of_forecast(forecast, w->arena);
    if (chart.count)
        w->page->chart(&chart);
    int number = 0;
    w->page->table(CLI_CELLS("Turn", "Step", "Of", "Why"));
    NEAP_JSON_EACH (step, neap_json_get(forecast, "steps"))
        write_turn(w, step, ++number);
    w->page->table_end();
    if (neap_json_int(forecast, "/total", 0) > number)
        cli_page_say(w, CLI_TONE_QUIET, "And %d more, which neap simulate shows.",
                     (int)neap_json_int(forecast, "/total", 0) - number);
}
