#include "mentions.h"

#include "tokens.h"

#include <neap/text.h>

#include <string.h>

typedef struct scan {
    neap_mentions *mentions;
    neap_arena *arena;
    neap_index aliases; /* variables that hold the module "neap" */
} scan;

/* The token after `words`, if they stand at `at`; or NULL. */
static const char *after(const char *at, const char *const *words)
{
    for (; at && *words; words++)
        at = neap_token_is(at, *words) ? neap_token_next(at) : NULL;
    return at;
}

#define AFTER(at, ...) after(at, (const char *const[]){__VA_ARGS__, NULL})

/* The token after a string with this value, if one stands at `at`; or NULL. */
static const char *after_string(const scan *s, const char *at, const char *value)
{
    return at && neap_same(neap_token_string(at, s->arena), value) ? neap_token_next(at) : NULL;
}

/* Likewise for `require("neap")`. */
static const char *after_require(const scan *s, const char *at)
{
    const char *bare = after_string(s, AFTER(at, "require"), "neap");
    return bare ? bare : AFTER(after_string(s, AFTER(at, "require", "("), "neap"), ")");
}

/* Likewise for `neap.file`, however it is spelt. */
static const char *after_file(const scan *s, const char *at)
{
    const char *next = neap_token_next(at), *module = after_require(s, at);
    if (!module && (*next == '.' || *next == '[') &&
        neap_index_get(&s->aliases, neap_token_text(at, s->arena)))
        module = next;
    const char *dotted = AFTER(module, ".", "file");
    return dotted ? dotted : AFTER(after_string(s, AFTER(module, "["), "file"), "]");
}

static void read_format(neap_mention *out, const char *format, neap_arena *arena)
{
    const char *last = strrchr(format, '%');
    out->start = neap_arena_strndup(arena, format, strcspn(format, "%"));
    last = last ? last + 1 + strspn(last + 1, "-0123456789.") : "";
    out->end = *last ? last + 1 : "";
}

/* The format of `("..."):format(` or `string.format("..."` at `at`; or NULL. */
static const char *format_at(const char *at, neap_arena *arena)
{
    const char *method = AFTER(at, "("), *function = AFTER(at, "string", ".", "format", "(");
    if (method && AFTER(neap_token_next(method), ")", ":", "format"))
        return neap_token_string(method, arena);
    return function ? neap_token_string(function, arena) : NULL;
}

/* `at` is the first token of an argument. */
static void read_expression(neap_mention *out, const char *at, neap_arena *arena)
{
    const char *first = at, *last = at, *format = format_at(at, arena);
    for (int depth = 0; *at && (depth > 0 || !strchr(",)", *at)); last = at, at = neap_token_next(at)) {
        if (depth == 0 && (neap_token_is(at, "and") || neap_token_is(at, "or")))
            return;
        if (!neap_token_string(at, arena))
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
    const char *start = neap_token_string(first, arena), *end = neap_token_string(last, arena);
    if (format)
        read_format(out, format, arena);
    out->exact = start && first == last;
    out->start = start ? start : out->start;
    out->end = end ? end : out->end;
}

/* `at` follows the function. If that is not called here, it may be called with anything. */
static void add_mention(neap_mention **list, const char *at, neap_arena *arena)
{
    neap_mention *mention = NEAP_NEW(arena, neap_mention, 1);
    const char *bare = neap_token_string(at, arena);
    *mention = (neap_mention){.start = bare ? bare : "", .end = "", .exact = bare != NULL, .next = *list};
    if (*at == '(')
        read_expression(mention, neap_token_next(at), arena);
    *list = mention;
}

static void read_token(scan *s, const char *at)
{
    const char *string = neap_token_string(at, s->arena), *file = after_file(s, at);
    const char *value = AFTER(neap_token_next(at), "=");
    if (string)
        neap_index_put(&s->mentions->strings, string, s->mentions, s->arena);
    if (file)
        add_mention(&s->mentions->files, file, s->arena);
    if (neap_token_is(at, "require"))
        add_mention(&s->mentions->modules, neap_token_next(at), s->arena);
    if (value && after_require(s, value))
        neap_index_put(&s->aliases, neap_token_text(at, s->arena), s->mentions, s->arena);
}

void neap_mentions_add(neap_mentions *mentions, const char *text)
{
    scan s = {mentions, mentions->arena};
    neap_index_put(&s.aliases, "neap", mentions, s.arena);
    for (const char *at = neap_token_first(text); *at; at = neap_token_next(at))
        read_token(&s, at);
}

static bool is_spelt_out(const neap_mentions *mentions, const char *text, size_t length, char separator)
{
    for (size_t i = 1; i <= length; i++)
        if ((i == length || text[i - 1] == separator) &&
            neap_index_get(&mentions->strings, neap_arena_strndup(mentions->arena, text, i)))
            return true;
    return false;
}

bool neap_mention_covers(const neap_mentions *mentions, const neap_mention *mention, const char *name,
                         char separator)
{
    static const char *const vague[] = {"", ".yaml", ".yml", ".json"}; /* as sample inputs end */
    const char *start = neap_has_prefix(mention->start, "./") ? mention->start + 2 : mention->start;
    size_t length = strlen(name), fixed = strlen(start) + strlen(mention->end);
    if (length < fixed || !neap_has_prefix(name, start) ||
        !neap_same(name + length - strlen(mention->end), mention->end))
        return false;
    for (size_t i = 0; !*start && i < NEAP_COUNT(vague); i++)
        if (neap_same(mention->end, vague[i]))
            return is_spelt_out(mentions, name, length - fixed, separator);
    return true;
}
