/* GitHub's Markdown, for a comment on a pull request. */
#include "escape.h"
#include "page.h"

#include <neap/text.h>

#include <stdio.h>
#include <string.h>

enum {
    COLUMNS = 64,
    TICKS = 6,
    MAX_LANES = 40,
    MAX_CONTEXT = 120 /* bytes of a line of a difference that does not change */
};

static void begin(const char *title)
{
    fputs("## ", stdout);
    cli_put_markdown(title);
    fputs("\n\n", stdout);
}

static void end(void)
{
    fflush(stdout);
}

static void heading(const char *text, const char *aside)
{
    fputs("### ", stdout);
    cli_put_markdown(text);
    if (aside) {
        fputs(" (", stdout);
        cli_put_markdown(aside);
        putchar(')');
    }
    fputs("\n\n", stdout);
}

static void paragraph(cli_tone tone, const char *text)
{
    fputs(tone == CLI_TONE_BAD ? "> ❌ " : tone == CLI_TONE_WARN ? "> ⚠️ " : "", stdout);
    cli_put_markdown(text);
    fputs("\n\n", stdout);
}

static void figures(const cli_figure *all)
{
    for (const cli_figure *figure = all; figure->value; figure++) {
        fputs(figure == all ? "**" : " · **", stdout);
        cli_put_markdown(figure->value);
        fputs("** ", stdout);
        cli_put_markdown(figure->label);
    }
    fputs("\n\n", stdout);
}

static void row(cli_tone tone, const char *const *cells)
{
    (void)tone;
    for (; *cells; cells++) {
        fputs("| ", stdout);
        cli_put_markdown(*cells);
        putchar(' ');
    }
    puts("|");
}

static void table(const char *const *headings)
{
    row(CLI_TONE_PLAIN, headings);
    for (; *headings; headings++)
        fputs("| --- ", stdout);
    puts("|");
}

static void table_end(void)
{
    putchar('\n');
}

/* A summary is HTML, in which a forge leaves only <code> alone. */
static void fold(cli_tone tone, const char *title, const char *aside)
{
    (void)tone;
    fputs("<details><summary><code>", stdout);
    cli_put_html(title);
    if (aside) {
        fputs(": ", stdout);
        cli_put_html(aside);
    }
    fputs("</code></summary>\n\n", stdout);
}

static void fold_end(void)
{
    fputs("</details>\n\n", stdout);
}

static void shorten(char *line)
{
    char *end = line + MAX_CONTEXT - strlen("...");
    while ((*end & 0xC0) == 0x80)
        end--;
    memcpy(end, "...", sizeof "...");
}

/* The fence is longer than any run of backticks within it. */
static void code(const char *language, const char *lines)
{
    neap_buf fence = NEAP_BUF_INIT, safe = NEAP_BUF_INIT;
    neap_arena arena = NEAP_ARENA_INIT;
    for (char *rest = neap_arena_strdup(&arena, lines); rest && *rest;) {
        char *line = strsep(&rest, "\n");
        if (neap_same(language, "diff") && *line == ' ' && strlen(line) > MAX_CONTEXT)
            shorten(line);
        neap_buf_printable(&safe, line);
        neap_buf_putc(&safe, '\n');
    }
    neap_buf_puts(&fence, "```");
    while (strstr(neap_buf_text(&safe), fence.data))
        neap_buf_putc(&fence, '`');
    printf("%s%s\n%s%s\n\n", fence.data, language, neap_buf_text(&safe), fence.data);
    neap_arena_release(&arena);
    neap_buf_free(&fence);
    neap_buf_free(&safe);
}

static const char *const glyphs[CLI_LANE_STATES] = {
    [CLI_LANE_ABSENT] = " ",  [CLI_LANE_DONE] = ".",     [CLI_LANE_READY] = "─",    [CLI_LANE_RENEWED] = "═",
    [CLI_LANE_PRIMARY] = "█", [CLI_LANE_STARTING] = "░", [CLI_LANE_STOPPING] = "▒", [CLI_LANE_FAILING] = "x",
};

/* A column shows the gravest state that it touches, so a short restart is never lost. */
static void draw_lane(neap_buf *out, const cli_lane *lane, double length)
{
    for (int column = 0; column < COLUMNS; column++) {
        double from = length * column / COLUMNS, to = length * (column + 1) / COLUMNS;
        cli_lane_state gravest = CLI_LANE_ABSENT;
        for (const cli_span *span = lane->spans; span; span = span->next)
            if (span->from < to && (span->to > from || span->from >= from) && span->state > gravest)
                gravest = span->state;
        neap_buf_puts(out, glyphs[gravest]);
    }
    neap_buf_putc(out, '\n');
}

static void draw_axis(neap_buf *out, const cli_chart *all, int margin)
{
    double tick = cli_chart_tick(all, TICKS);
    for (int i = 0; i * tick < all->length; i++) {
        int gap = margin + (int)(i * tick / all->length * COLUMNS) - (int)out->length;
        neap_buf_printf(out, "%*s|%s", gap > 0 ? gap : 0, "", cli_duration_of(i * tick).text);
    }
    neap_buf_putc(out, '\n');
}

/* Turns need no picture in a comment: the table beside it has them in order. */
static void chart(const cli_chart *all)
{
    if (!all->timed)
        return;
    size_t count = all->count < MAX_LANES ? all->count : MAX_LANES, margin = 0;
    for (size_t i = 0; i < count; i++)
        margin = strlen(all->lanes[i].name) + 2 > margin ? strlen(all->lanes[i].name) + 2 : margin;
    bool grouped = !neap_same(all->lanes[0].group, all->lanes[all->count - 1].group);
    neap_buf text = NEAP_BUF_INIT;
    draw_axis(&text, all, (int)margin);
    for (const cli_lane *lane = all->lanes; lane < all->lanes + count; lane++) {
        if (grouped && *lane->group && (lane == all->lanes || !neap_same(lane->group, lane[-1].group)))
            neap_buf_printf(&text, "%s:\n", lane->group);
        neap_buf_printf(&text, "%-*s", (int)margin, lane->name);
        draw_lane(&text, lane, all->length);
    }
    if (count < all->count)
        neap_buf_printf(&text, "and %zu more, which -o html shows\n", all->count - count);
    neap_buf_printf(&text, "\n%*s", (int)margin - 2, "");
    for (int state = 0; state < CLI_LANE_STATES; state++)
        if (cli_chart_states(all) & 1U << state)
            neap_buf_printf(&text, "  %s %s", glyphs[state], cli_lane_state_names[state]);
    code("text", text.data);
    neap_buf_free(&text);
}

const cli_page cli_markdown = {false, begin,     end,  heading,  paragraph, figures, table,
                               row,   table_end, fold, fold_end, code,      chart};
