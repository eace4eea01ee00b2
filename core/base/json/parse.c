/* A strict JSON parser. Its errors never quote the text, which may hold a Secret's values. */
#include "base/utf8.h"
#include "node.h"

#include <ctype.h>

enum {
    SMALL_OBJECT = 32, /* up to here, keys are checked for duplicates as they arrive */
};

typedef struct {
    const char *at, *end;
    int line;
    int line_mask; /* all ones if nodes are to carry their lines */
    int depth;
    size_t ceiling;
    neap_buf scratch;
    neap_arena *arena;
    neap_error *err;
} parser;

static cJSON *parse_value(parser *p);

static void *fail(const parser *p, const char *cause)
{
    neap_fail(p->err, NEAP_EINVALID, "%s", p->at < p->end ? cause : "unexpected end of JSON");
    return NULL;
}

/* Skips white space, and returns the next byte, or 0 at the end. */
static inline int peek(parser *p)
{
    for (; p->at < p->end; p->at++) {
        uint8_t c = (uint8_t)*p->at;
        if (c > ' ')
            return c;
        if (c == '\n')
            p->line++;
        else if (c != ' ' && c != '\t' && c != '\r')
            return c;
    }
    return 0;
}

static inline bool accept(parser *p, char c)
{
    if (peek(p) != c)
        return false;
    p->at++;
    return true;
}

/* Reads \uXXXX without moving on. */
static bool read_unit(uint32_t *unit, const parser *p)
{
    if (p->end - p->at < 6 || p->at[0] != '\\' || p->at[1] != 'u')
        return false;
    *unit = 0;
    for (int i = 2; i < 6; i++) {
        uint8_t c = (uint8_t)p->at[i];
        if (!isxdigit(c))
            return false;
        *unit = *unit << 4 | (c <= '9' ? c - (unsigned)'0' : (c | 0x20U) - 'a' + 10);
    }
    return true;
}

/* A surrogate without its partner becomes U+FFFD, as it does in the API server. */
static bool take_unicode_escape(parser *p)
{
    uint32_t code = 0, low = 0;
    if (!read_unit(&code, p))
        return false;
    p->at += 6;
    if ((code & 0xFC00) == 0xD800 && read_unit(&low, p) && (low & 0xFC00) == 0xDC00) {
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        p->at += 6;
    } else if ((code & 0xF800) == 0xD800) {
        code = NEAP_REPLACEMENT_CHARACTER;
    }
    neap_utf8_put(&p->scratch, code);
    return true;
}

static bool take_escape(parser *p)
{
    static const char letters[] = "\"n\\/bfrt", meanings[] = "\"\n\\/\b\f\r\t";
    const char *letter = p->end - p->at >= 2 ? memchr(letters, p->at[1], sizeof letters - 1) : NULL;
    if (!letter)
        return take_unicode_escape(p);
    neap_buf_putc(&p->scratch, meanings[letter - letters]);
    p->at += 2;
    return true;
}

static void take_character(parser *p)
{
    uint32_t code = 0;
    size_t length = neap_utf8_decode(&code, p->at, p->end);
    neap_utf8_put(&p->scratch, length ? code : NEAP_REPLACEMENT_CHARACTER);
    p->at += length ? length : 1;
}

/* Takes plain text and escaped quotes and backslashes, of which JSON inside a string is made. */
static void take_plain(parser *p)
{
    enum {
        STRETCH = 1024
    };
    const char *at = p->at, *end = p->end - at > STRETCH ? at + STRETCH : p->end;
    neap_buf_reserve(&p->scratch, STRETCH);
    char *out = p->scratch.data + p->scratch.length;
    for (; at < end; at++) {
        if (*at == '\\' && end - at > 1 && (at[1] == '"' || at[1] == '\\'))
            at++;
        else if (!neap_is_plain_ascii(*at))
            break;
        *out++ = *at;
    }
    *out = '\0';
    p->scratch.length = (size_t)(out - p->scratch.data);
    p->at = at;
}

static char *parse_string_slowly(parser *p)
{
    neap_buf_truncate(&p->scratch, 0);
    for (;;) {
        take_plain(p);
        const char *stop = p->at;
        if (stop == p->end || (uint8_t)*stop < ' ')
            return fail(p, "a string holds a raw tab, line break or other control character");
        if (*stop == '"')
            break;
        if (*stop != '\\')
            take_character(p);
        else if (!take_escape(p))
            return fail(p, "invalid escape in a string");
    }
    p->at++;
    return neap_arena_strndup(p->arena, p->scratch.data, p->scratch.length);
}

static inline char *parse_string(parser *p, size_t *length)
{
    const char *start = ++p->at;
    const char *stop = neap_skip_plain_ascii(start, p->end);
    if (stop == p->end || *stop != '"') {
        char *text = parse_string_slowly(p);
        *length = p->scratch.length;
        return text;
    }
    *length = (size_t)(stop - start);
    char *text = memcpy(neap_arena_carve_text(p->arena, *length + 1), start, *length);
    text[*length] = '\0';
    p->at = stop + 1;
    return text;
}

static bool skip_one_of(parser *p, char a, char b)
{
    bool found = p->at < p->end && (*p->at == a || *p->at == b);
    p->at += found;
    return found;
}

static size_t skip_digits(parser *p)
{
    const char *start = p->at;
    while (p->at < p->end && *p->at >= '0' && *p->at <= '9')
        p->at++;
    return (size_t)(p->at - start);
}

static cJSON *parse_number(parser *p)
{
    const char *start = p->at;
    const char *first = start + skip_one_of(p, '-', '-');
    size_t digits = skip_digits(p);
    bool valid = digits == 1 || (digits > 1 && *first != '0');
    if (valid && skip_one_of(p, '.', '.'))
        valid = skip_digits(p) > 0;
    if (valid && skip_one_of(p, 'e', 'E')) {
        skip_one_of(p, '+', '-');
        valid = skip_digits(p) > 0;
    }
    cJSON *number = valid ? neap_json_numeral(p->arena, start, (size_t)(p->at - start)) : NULL;
    if (!number)
        neap_fail(p->err, NEAP_EINVALID, valid ? "a number is too large" : "invalid number");
    return number;
}

static cJSON *parse_word(parser *p, const char *word, int type)
{
    size_t length = strlen(word);
    if ((size_t)(p->end - p->at) < length || memcmp(p->at, word, length) != 0)
        return fail(p, "expected a JSON value");
    p->at += length;
    return neap_json_node(p->arena, type);
}

static cJSON *parse_array(parser *p)
{
    cJSON *array = neap_json_node(p->arena, cJSON_Array);
    if (accept(p, ']'))
        return array;
    do {
        cJSON *item = parse_value(p);
        if (!item)
            return NULL;
        neap_json_link(array, item);
    } while (accept(p, ','));
    return accept(p, ']') ? array : fail(p, "expected ',' or ']'");
}

/* Returns the value, under its key and with its key's line. `*mark` is one bit, the same for equal keys. */
static inline cJSON *parse_member(parser *p, uint64_t *mark)
{
    if (peek(p) != '"')
        return fail(p, "expected a key in double quotes");
    int line = p->line;
    size_t length = 0;
    char *key = parse_string(p, &length);
    if (!key)
        return NULL;
    *mark = UINT64_C(1) << ((length * 11 + (uint8_t)key[length / 2] +
                             (uint8_t)key[length - !!length] * (size_t)5) &
                            63);
    cJSON *member = accept(p, ':') ? parse_value(p) : fail(p, "expected ':' after a key");
    if (member) {
        member->string = key;
        member->valueint = line & p->line_mask;
    }
    return member;
}

static cJSON *fail_duplicate(parser *p, const cJSON *member)
{
    if (member->valueint)
        p->line = member->valueint;
    neap_json_fail_duplicate(member->string, p->err);
    return NULL;
}

static cJSON *parse_object(parser *p)
{
    cJSON *object = neap_json_node(p->arena, cJSON_Object);
    if (accept(p, '}'))
        return object;
    uint64_t marks = 0, mark = 0;
    size_t count = 0;
    do {
        cJSON *member = parse_member(p, &mark);
        if (!member)
            return NULL;
        if (++count <= SMALL_OBJECT && (marks & mark) && neap_json_get(object, member->string))
            return fail_duplicate(p, member);
        marks |= mark;
        neap_json_link(object, member);
    } while (accept(p, ','));
    const cJSON *duplicate = count > SMALL_OBJECT ? neap_json_find_duplicate(object) : NULL;
    if (duplicate)
        return fail_duplicate(p, duplicate);
    return accept(p, '}') ? object : fail(p, "expected ',' or '}'");
}

static cJSON *parse_container(parser *p)
{
    if (++p->depth > NEAP_JSON_MAX_DEPTH) {
        neap_fail(p->err, NEAP_EINVALID, "nested more than %d levels deep", NEAP_JSON_MAX_DEPTH);
        return NULL;
    }
    cJSON *node = *p->at++ == '{' ? parse_object(p) : parse_array(p);
    p->depth--;
    return node;
}

static inline cJSON *parse_string_node(parser *p)
{
    size_t length = 0;
    cJSON *node = neap_json_node(p->arena, cJSON_String);
    node->valuestring = parse_string(p, &length);
    return node->valuestring ? node : NULL;
}

static cJSON *parse_value(parser *p)
{
    int c = peek(p);
    int line = p->line & p->line_mask;
    cJSON *node = NULL;
    if (p->arena->size > p->ceiling)
        neap_json_fail_too_large(p->err);
    else if (c == '"')
        node = parse_string_node(p);
    else if (c == '{' || c == '[')
        node = parse_container(p);
    else if (c == '-' || (c >= '0' && c <= '9'))
        node = parse_number(p);
    else if (c == 't')
        node = parse_word(p, "true", cJSON_True);
    else if (c == 'f')
        node = parse_word(p, "false", cJSON_False);
    else
        node = parse_word(p, "null", cJSON_NULL);
    if (node)
        node->valueint = line;
    return node;
}

static parser parser_of(const char *text, size_t length, neap_arena *arena, neap_error *err)
{
    if (!text)
        text = "";
    return (parser){
        .at = text, .end = text + length, .line = 1, .ceiling = SIZE_MAX, .arena = arena, .err = err};
}

static cJSON *parse_first(parser *p, size_t *used)
{
    const char *start = p->at;
    cJSON *node = parse_value(p);
    neap_buf_free(&p->scratch);
    *used = (size_t)(p->at - start);
    return node;
}

/*
 * Duplicates in a large object are found at its end, where only a node's line can place them.
 * So text that failed is read once more, with lines.
 */
static int fail_with_line(const char *text, size_t length, neap_error *err)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *node = NULL;
    neap_json_source source = {text, length, 1, SIZE_MAX};
    neap_json_parse_lines(&node, &source, &scratch, err);
    neap_arena_release(&scratch);
    neap_wrap(err, "line %d", source.line);
    return NEAP_EINVALID;
}

int neap_json_fail_too_large(neap_error *err)
{
    return neap_fail(err, NEAP_EINVALID, "too many values: they take more than the limit of %d MiB",
                     NEAP_TREE_LIMIT_MIB);
}

int neap_json_parse_lines(cJSON **out, neap_json_source *source, neap_arena *arena, neap_error *err)
{
    parser p = parser_of(source->text, source->length, arena, err);
    p.line = source->line;
    p.line_mask = -1;
    p.ceiling = source->ceiling;
    size_t used = 0;
    *out = parse_first(&p, &used);
    *source = (neap_json_source){p.at, source->length - used, p.line, p.ceiling};
    return *out ? NEAP_OK : NEAP_EINVALID;
}

int neap_json_parse_prefix(cJSON **out, size_t *used, const char *text, size_t length, neap_arena *arena,
                           neap_error *err)
{
    parser p = parser_of(text, length, arena, NULL);
    *out = parse_first(&p, used);
    if (*out)
        return NEAP_OK;
    return err ? fail_with_line(text, length, err) : NEAP_EINVALID;
}

int neap_json_parse(cJSON **out, const char *text, size_t length, neap_arena *arena, neap_error *err)
{
    parser p = parser_of(text, length, arena, NULL);
    size_t used = 0;
    *out = parse_first(&p, &used);
    if (!*out)
        return err ? fail_with_line(text, length, err) : NEAP_EINVALID;
    peek(&p);
    if (p.at == p.end)
        return NEAP_OK;
    *out = NULL;
    return neap_fail(err, NEAP_EINVALID, "line %d: unexpected text after the JSON value", p.line);
}
