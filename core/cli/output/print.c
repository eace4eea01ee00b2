#include "print.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const escapes[] = {
    [CLI_PLAIN] = NULL,      [CLI_BOLD] = "\033[1m",     [CLI_DIM] = "\033[2m",
    [CLI_RED] = "\033[31m",  [CLI_GREEN] = "\033[32m",   [CLI_YELLOW] = "\033[33m",
    [CLI_BLUE] = "\033[34m", [CLI_MAGENTA] = "\033[35m", [CLI_CYAN] = "\033[36m",
};

static bool coloured;
static bool progress_shown;

static bool is_terminal(int fd)
{
    return isatty(fd) && !neap_same(getenv("TERM"), "dumb");
}

void cli_color_configure(const char *when)
{
    if (!when || neap_same(when, "auto"))
        coloured = is_terminal(STDOUT_FILENO) && neap_same(getenv("NO_COLOR"), "");
    else
        coloured = neap_same(when, "always");
}

static void erase_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

NEAP_PRINTF(1, 0) static char *format_text(const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        abort();
    return text;
}

static void put(FILE *stream, cli_style style, const char *text)
{
    neap_buf safe = NEAP_BUF_INIT;
    neap_buf_printable(&safe, text);
    erase_progress();
    if (coloured && escapes[style] && *text)
        fprintf(stream, "%s%s\033[0m", escapes[style], neap_buf_text(&safe));
    else
        fputs(neap_buf_text(&safe), stream);
    neap_buf_free(&safe);
}

/* A traceback's leading tabs become spaces. */
static void put_lines(FILE *stream, cli_style style, const char *first, const char *others, const char *text)
{
    const char *prefix = first;
    do {
        size_t length = strcspn(text, "\n");
        neap_buf line = NEAP_BUF_INIT;
        neap_buf_puts(&line, prefix);
        size_t tabs = strspn(text, "\t");
        neap_buf_printf(&line, "%*s", (int)(2 * tabs), "");
        neap_buf_add(&line, text + tabs, length - tabs);
        put(stream, style, neap_buf_text(&line));
        fputc('\n', stream);
        neap_buf_free(&line);
        text += length + (text[length] == '\n');
        prefix = others;
    } while (*text);
}

void cli_print(cli_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_text(format, args);
    va_end(args);
    put(stdout, style, text);
    free(text);
}

void cli_end(void)
{
    erase_progress();
    putchar('\n');
}

void cli_line(cli_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_text(format, args);
    va_end(args);
    put(stdout, style, text);
    cli_end();
    free(text);
}

void cli_block(cli_style style, const char *prefix, const char *text)
{
    put_lines(stdout, style, prefix, prefix, text);
}

static void flush_buffer(neap_buf *text)
{
    erase_progress();
    fputs(neap_buf_text(text), stdout);
    neap_buf_free(text);
}

void cli_print_json(const cJSON *node)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_json_print(&text, node, NEAP_JSON_PRETTY);
    if (text.length == 0 || text.data[text.length - 1] != '\n')
        neap_buf_putc(&text, '\n');
    flush_buffer(&text);
}

static void print_json_list(const cJSON *objects)
{
    neap_arena arena = NEAP_ARENA_INIT;
    cJSON *list = neap_json_object(&arena);
    neap_json_set_str(&arena, list, "apiVersion", "v1");
    neap_json_set_str(&arena, list, "kind", "List");
    neap_json_set(&arena, list, "items", objects ? neap_json_copy(&arena, objects) : neap_json_array(&arena));
    cli_print_json(list);
    neap_arena_release(&arena);
}

void cli_print_objects(const cJSON *objects, bool json)
{
    if (json) {
        print_json_list(objects);
        return;
    }
    NEAP_JSON_EACH (object, objects) {
        neap_buf text = NEAP_BUF_INIT;
        if (object != objects->child)
            neap_buf_puts(&text, "---\n");
        neap_yaml_print(&text, object);
        flush_buffer(&text);
    }
}

NEAP_PRINTF(2, 0) static void complain(const char *prefix, const char *format, va_list args)
{
    char *text = format_text(format, args);
    fflush(stdout);
    put_lines(stderr, CLI_PLAIN, prefix, "  ", text);
    free(text);
}

void cli_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain("neap: warning: ", format, args);
    va_end(args);
}

void cli_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain("neap: ", format, args);
    va_end(args);
}

void cli_progress(const char *format, ...)
{
    if (!is_terminal(STDERR_FILENO))
        return;
    va_list args;
    va_start(args, format);
    char *text = format_text(format, args);
    va_end(args);
    fflush(stdout);
    put(stderr, CLI_PLAIN, text);
    progress_shown = *text != '\0';
    free(text);
}

const char *cli_plural(size_t count)
{
    return count == 1 ? "" : "s";
}
