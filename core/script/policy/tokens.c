#include "tokens.h"

#include <neap/text.h>

#include <ctype.h>
#include <string.h>

/* The end of the long bracket that opens at `at`, such as [==[ ... ]==]; or NULL if none does. */
static const char *skip_long_bracket(const char *at)
{
    size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[level + 1] != '[')
        return NULL;
    for (const char *end = strchr(at, ']'); end; end = strchr(end + 1, ']'))
        if (strspn(end + 1, "=") == level && end[level + 1] == ']')
            return end + level + 2;
    return at + strlen(at);
}

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at != '\0');
}

const char *neap_token_first(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (!neap_has_prefix(at, "--"))
            return at;
        const char *end = skip_long_bracket(at + 2);
        at = end ? end : at + strcspn(at, "\n");
    }
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *end_of_token(const char *at)
{
    if (skip_long_bracket(at))
        return skip_long_bracket(at);
    if (*at == '"' || *at == '\'')
        return skip_quoted(at);
    if (!is_word_character(*at))
        return at + (*at != '\0');
    while (is_word_character(*at))
        at++;
    return at;
}

const char *neap_token_next(const char *at)
{
    return neap_token_first(end_of_token(at));
}

bool neap_token_is(const char *at, const char *text)
{
    return neap_has_prefix(at, text) && end_of_token(at) == at + strlen(text);
}

const char *neap_token_text(const char *at, neap_arena *arena)
{
    return neap_arena_strndup(arena, at, (size_t)(end_of_token(at) - at));
}

const char *neap_token_string(const char *at, neap_arena *arena)
{
    size_t length = (size_t)(end_of_token(at) - at);
    size_t edge = skip_long_bracket(at) ? strspn(at + 1, "=") + 2 : *at == '"' || *at == '\'';
    if (!edge || length < 2 * edge)
        return NULL;
    char *value = neap_arena_strndup(arena, at + edge, length - 2 * edge), *to = value;
    for (const char *from = value; *from; from++)
        *to++ = *(edge == 1 && *from == '\\' && from[1] ? ++from : from);
    *to = '\0';
    return value;
}
