#include "escape.h"

#include <neap/text.h>

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@:/.#!_+=%?-"

/* A message of several lines becomes one. */
static neap_buf printable(const char *text)
{
    neap_buf line = NEAP_BUF_INIT, safe = NEAP_BUF_INIT;
    for (const char *c = text ? text : ""; *c; c++)
        neap_buf_putc(&line, (char)(*c == '\n' || *c == '\t' ? ' ' : *c));
    neap_buf_printable(&safe, neap_buf_text(&line));
    neap_buf_free(&line);
    return safe;
}

static bool put_entity(char c)
{
    const char *entity = c == '<' ? "&lt;" : c == '&' ? "&amp;" : NULL;
    if (entity)
        fputs(entity, stdout);
    return entity != NULL;
}

void cli_put_html(const char *text)
{
    neap_buf safe = printable(text);
    for (const char *c = neap_buf_text(&safe); *c; c++) {
        if (*c == '>' || *c == '"')
            fputs(*c == '>' ? "&gt;" : "&quot;", stdout);
        else if (!put_entity(*c))
            putchar(*c);
    }
    neap_buf_free(&safe);
}

/* Forges find links, mentions, references and emoji in the rendered text, so only a code span stops them. */
static bool would_be_linked(const char *word, size_t length)
{
    size_t colons = 0;
    for (const char *c = word; c < word + length; c++) {
        colons += *c == ':';
        if (*c == '@' || neap_has_prefix(c, "://") || neap_has_prefix(c, "www.") ||
            (strchr("#!", *c) && isdigit((unsigned char)c[1])))
            return true;
    }
    return colons > 1 && !isdigit((unsigned char)*word);
}

static void put_escaped(const char *text, size_t length)
{
    for (const char *c = text; c < text + length; c++) {
        if (strchr("\\`*_[]|~$#", *c))
            putchar('\\');
        if (!put_entity(*c))
            putchar(*c);
    }
}

/* What would make a line a quotation, a list's item or a rule, if the text came first in it. */
static size_t put_opening(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    bool marks = digits ? text[digits] && strchr(".)", text[digits]) && strchr(" ", text[digits + 1])
                        : *text && strchr(">+-=", *text);
    if (!marks)
        return 0;
    printf("%.*s\\%c", (int)digits, text, text[digits]);
    return digits + 1;
}

void cli_put_markdown(const char *text)
{
    neap_buf safe = printable(text);
    const char *c = neap_buf_text(&safe);
    c += strspn(c, " ");
    c += put_opening(c);
    while (*c) {
        size_t length = strspn(c, WORD);
        if (would_be_linked(c, length))
            printf("`%.*s`", (int)length, c);
        else
            put_escaped(c, length = length ? length : 1);
        c += length;
    }
    neap_buf_free(&safe);
}
