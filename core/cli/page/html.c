/* One HTML page, with no script and nothing to fetch. */
#include "escape.h"
#include "page.h"
#include "style.h"

#include <neap/text.h>

#include <stdio.h>
#include <string.h>

enum {
    TICKS = 12,
    DENSE = 12 /* lanes */
};

static void open_toned(const char *tag, cli_tone tone)
{
    static const char *const classes[] = {[CLI_TONE_QUIET] = "quiet",
                                          [CLI_TONE_GOOD] = "good",
                                          [CLI_TONE_WARN] = "warn",
                                          [CLI_TONE_BAD] = "bad"};
    if (classes[tone])
        printf("<%s class=\"%s\">", tag, classes[tone]);
    else
        printf("<%s>", tag);
}

static void element(const char *tag, cli_tone tone, const char *text)
{
    if (!text)
        return;
    open_toned(tag, tone);
    cli_put_html(text);
    printf("</%s>", tag);
}

static void begin(const char *title)
{
    puts("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
         "'unsafe-inline'\">");
    element("title", CLI_TONE_PLAIN, title);
    printf("\n<style>\n%s</style>\n</head>\n<body>\n", cli_page_style);
    element("h1", CLI_TONE_PLAIN, title);
    putchar('\n');
}

static void end(void)
{
    puts("</body>\n</html>");
}

static void heading(const char *text, const char *aside)
{
    fputs("<h2>", stdout);
    cli_put_html(text);
    putchar(' ');
    element("small", CLI_TONE_PLAIN, aside);
    puts("</h2>");
}

static void paragraph(cli_tone tone, const char *text)
{
    element("p", tone, text);
    putchar('\n');
}

static void figures(const cli_figure *figure)
{
    fputs("<div class=\"figures\">", stdout);
    for (; figure->value; figure++) {
        fputs("<div>", stdout);
        element("b", figure->tone, figure->value);
        putchar(' ');
        element("span", CLI_TONE_PLAIN, figure->label);
        fputs("</div>", stdout);
    }
    puts("</div>");
}

static void put_row(const char *tag, cli_tone tone, const char *const *cells)
{
    open_toned("tr", tone);
    for (; *cells; cells++)
        element(tag, CLI_TONE_PLAIN, *cells);
    puts("</tr>");
}

static void table(const char *const *headings)
{
    puts("<div class=\"rows\"><table>");
    put_row("th", CLI_TONE_PLAIN, headings);
}

static void row(cli_tone tone, const char *const *cells)
{
    put_row("td", tone, cells);
}

static void table_end(void)
{
    puts("</table></div>");
}

static void fold(cli_tone tone, const char *title, const char *aside)
{
    fputs("<details>", stdout);
    open_toned("summary", tone);
    cli_put_html(title);
    putchar(' ');
    element("span", CLI_TONE_PLAIN, aside);
    puts("</summary>");
}

static void fold_end(void)
{
    puts("</details>");
}

static void code(const char *language, const char *lines)
{
    neap_arena arena = NEAP_ARENA_INIT;
    bool diff = neap_same(language, "diff");
    fputs("<pre>", stdout);
    for (char *rest = neap_arena_strdup(&arena, lines); rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        element(diff && *line == '+' ? "ins" : diff && *line == '-' ? "del" : "span", CLI_TONE_PLAIN, line);
    }
    puts("</pre>");
    neap_arena_release(&arena);
}

static const char *const state_classes[CLI_LANE_STATES] = {
    [CLI_LANE_DONE] = "done",       [CLI_LANE_READY] = "ready",       [CLI_LANE_RENEWED] = "renewed",
    [CLI_LANE_PRIMARY] = "primary", [CLI_LANE_STARTING] = "starting", [CLI_LANE_STOPPING] = "stopping",
    [CLI_LANE_FAILING] = "failing",
};

static void draw_span(const cli_span *span, const cli_chart *all)
{
    double width = 100 * (span->to - span->from) / all->length;
    printf("<i class=\"%s\" style=\"left:%.2f%%;width:%.2f%%\" title=\"%s", state_classes[span->state],
           100 * span->from / all->length, width, cli_lane_state_names[span->state]);
    if (all->timed)
        printf(" from %s", cli_duration_of(span->from).text);
    if (all->timed && span->next)
        printf(", for %s", cli_duration_of(span->to - span->from).text);
    printf("\">%s</i>", span->state == CLI_LANE_PRIMARY && width > 2 ? "★" : "");
}

static void draw_lane(const cli_lane *lane, const cli_chart *all)
{
    fputs("<div class=\"name\">", stdout);
    cli_put_html(lane->name);
    fputs("</div><div class=\"lane\">", stdout);
    for (const cli_span *span = lane->spans; span; span = span->next)
        if (span->state != CLI_LANE_ABSENT)
            draw_span(span, all);
    puts("</div>");
}

static void draw_axis(const cli_chart *all, double tick)
{
    printf("<div class=\"quiet\">%s</div><div class=\"axis\">", all->timed ? "time" : "turn");
    for (int i = !all->timed; i * tick < (all->timed ? all->length * 0.96 : all->length - 1); i++) {
        printf("<span style=\"left:%.2f%%\">", 100 * i * tick / all->length);
        if (all->timed)
            printf("%s</span>", cli_duration_of(i * tick).text);
        else
            printf("%g</span>", i * tick);
    }
    puts("</div>");
}

static void chart(const cli_chart *all)
{
    double tick = cli_chart_tick(all, all->timed ? TICKS : 2 * TICKS);
    bool grouped = !neap_same(all->lanes[0].group, all->lanes[all->count - 1].group);
    printf("<div class=\"chart%s\" style=\"--tick:%.3f%%\">\n", all->count > DENSE ? " dense" : "",
           100 * tick / all->length);
    draw_axis(all, tick);
    for (const cli_lane *lane = all->lanes; lane < all->lanes + all->count; lane++) {
        if (grouped && *lane->group && (lane == all->lanes || !neap_same(lane->group, lane[-1].group))) {
            fputs("<div class=\"group\">", stdout);
            cli_put_html(lane->group);
            puts("</div>");
        }
        draw_lane(lane, all);
    }
    if (all->count > DENSE)
        draw_axis(all, tick);
    fputs("</div>\n<div class=\"legend\">", stdout);
    for (int state = 0; state < CLI_LANE_STATES; state++)
        if (cli_chart_states(all) & 1U << state)
            printf("<i class=\"%s\"></i>%s", state_classes[state], cli_lane_state_names[state]);
    puts("</div>");
}

const cli_page cli_html = {true, begin,     end,  heading,  paragraph, figures, table,
                           row,  table_end, fold, fold_end, code,      chart};
