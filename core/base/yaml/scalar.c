/* The types of scalars, as kubectl has them: YAML 1.1's words with Go's numbers. */
#include "read.h"

#include <neap/text.h>

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define TAG(name) "tag:yaml.org,2002:" name

typedef enum {
    STRING,
    NOTHING,
    BOOLEAN,
    INTEGER,
    UNSIGNED, /* from 2^63 to 2^64 - 1 */
    FLOAT,
} scalar_type;

typedef struct {
    scalar_type type;
    uint64_t bits;
    double real;
} scalar;

/* `words` has a space before and after each. */
static bool is_among(const char *text, size_t length, const char *words)
{
    for (const char *at = words; (at = strstr(at + 1, text));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static scalar resolve_word(const char *text, size_t length)
{
    if (length > 5 || strchr(text, ' '))
        return (scalar){STRING};
    if (length == 0 || is_among(text, length, " ~ null Null NULL "))
        return (scalar){NOTHING};
    if (is_among(text, length, " y Y yes Yes YES true True TRUE on On ON "))
        return (scalar){BOOLEAN, 1};
    if (is_among(text, length, " n N no No NO false False FALSE off Off OFF "))
        return (scalar){BOOLEAN, 0};
    if (is_among(text, length, " .nan .NaN .NAN "))
        return (scalar){FLOAT, .real = NAN};
    if (is_among(text, length, " .inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF "))
        return (scalar){FLOAT, .real = *text == '-' ? -INFINITY : INFINITY};
    return (scalar){STRING};
}

static int take_base(const char **text)
{
    if ((*text)[0] != '0')
        return 10;
    int letter = tolower((uint8_t)(*text)[1]);
    if (letter == 'x' || letter == 'b' || letter == 'o')
        *text += 2;
    if (letter == 'x')
        return 16;
    return letter == 'b' ? 2 : 8;
}

static scalar resolve_integer(const char *text)
{
    bool sign_inside = neap_has_prefix(text, "0b-") || neap_has_prefix(text, "0b+"); /* kubectl allows it */
    text += sign_inside ? 2 : 0;
    bool negative = *text == '-', has_sign = negative || *text == '+';
    text += has_sign;
    int base = sign_inside ? 2 : take_base(&text);
    size_t digits = strspn(text, base == 2 ? "01" : DIGITS "abcdefABCDEF");
    char *end = NULL;
    errno = 0;
    uint64_t magnitude = strtoull(text, &end, base);
    if (digits == 0 || text[digits] != '\0' || *end != '\0' || errno != 0)
        return (scalar){STRING};
    if (magnitude <= (uint64_t)INT64_MAX + negative)
        return (scalar){INTEGER, negative ? 0 - magnitude : magnitude};
    return (scalar){has_sign ? STRING : UNSIGNED, magnitude};
}

static scalar resolve_float(const char *text)
{
    if (text[strspn(text, DIGITS "+-.eE")] != '\0')
        return (scalar){STRING};
    char *end = NULL;
    double value = strtod(text, &end);
    return (scalar){end != text && *end == '\0' && isfinite(value) ? FLOAT : STRING, .real = value};
}

static scalar resolve_number(const char *text)
{
    neap_buf bare = NEAP_BUF_INIT;
    bool valid = true;
    for (const char *at = text; *at; at++)
        if (*at != '_')
            neap_buf_putc(&bare, *at);
        else if (*text == '.') /* only then must an underscore stand between digits */
            valid = valid && isdigit((uint8_t)at[-1]) && isdigit((uint8_t)at[1]);
    scalar found = resolve_integer(neap_buf_text(&bare));
    if (found.type == STRING && valid)
        found = resolve_float(neap_buf_text(&bare));
    neap_buf_free(&bare);
    return found;
}

static scalar resolve(const char *text, size_t length)
{
    if (strlen(text) != length)
        return (scalar){STRING};
    scalar found = resolve_word(text, length);
    return found.type == STRING && strchr(DIGITS "+-.", *text) ? resolve_number(text) : found;
}

bool neap_yaml_is_string(const char *text)
{
    return resolve(text, strlen(text)).type == STRING;
}

static int resolve_tagged(scalar *out, const char *text, size_t length, const char *tag, neap_error *err)
{
    static const char *const tags[] = {
        [NOTHING] = TAG("null"), [BOOLEAN] = TAG("bool"), [INTEGER] = TAG("int"),
        [UNSIGNED] = TAG("int"), [FLOAT] = TAG("float"),
    };
    bool has_type = false;
    for (scalar_type type = NOTHING; tag && type <= FLOAT; type++)
        has_type = has_type || neap_same(tag, tags[type]);
    *out = !tag || has_type ? resolve(text, length) : (scalar){STRING};
    if (out->type == INTEGER && neap_same(tag, TAG("float")))
        *out = (scalar){FLOAT, .real = (double)(int64_t)out->bits};
    if (has_type && !neap_same(tag, tags[out->type]))
        return neap_fail(err, NEAP_EINVALID, "the value is not a valid !!%s", tag + strlen(TAG("")));
    return NEAP_OK;
}

static int make_string(cJSON **out, const char *text, size_t length, const char *tag, neap_arena *arena,
                       neap_error *err)
{
    if (!neap_same(tag, TAG("binary"))) {
        *out = neap_json_bytes(arena, text, length);
        return NEAP_OK;
    }
    neap_buf bytes = NEAP_BUF_INIT;
    int rc = neap_base64_decode(&bytes, text, length, err);
    *out = neap_json_bytes(arena, bytes.data, bytes.length);
    neap_buf_free(&bytes);
    return rc;
}

int neap_yaml_type(cJSON **out, const char *text, size_t length, const char *tag, neap_arena *arena,
                   neap_error *err)
{
    scalar found;
    char digits[24];
    if (resolve_tagged(&found, text, length, tag, err) < 0)
        return NEAP_EINVALID;
    switch (found.type) {
    case STRING:
        return make_string(out, text, length, tag, arena, err);
    case NOTHING:
        *out = neap_json_null(arena);
        break;
    case BOOLEAN:
        *out = neap_json_bool(arena, found.bits != 0);
        break;
    case INTEGER:
        *out = neap_json_integer(arena, (int64_t)found.bits);
        break;
    case UNSIGNED:
        snprintf(digits, sizeof digits, "%llu", (unsigned long long)found.bits);
        *out = neap_json_numeral(arena, digits, strlen(digits));
        break;
    case FLOAT:
        if (!isfinite(found.real))
            return neap_fail(err, NEAP_EINVALID,
                             ".inf and .nan have no place in JSON; put a string in quotes");
        *out = neap_json_number(arena, found.real);
    }
    return NEAP_OK;
}

/* The shortest text that gives the same 32-bit float, in Go's style. */
static char *float_key(float value, neap_arena *arena)
{
    if (isnan(value))
        return neap_arena_strdup(arena, ".nan");
    if (isinf(value))
        return neap_arena_strdup(arena, value < 0 ? "-.inf" : ".inf");
    char text[32];
    int decimals = 0;
    for (; decimals < 9; decimals++) {
        snprintf(text, sizeof text, "%.*e", decimals, value);
        if (strtof(text, NULL) == value)
            break;
    }
    int exponent = (int)strtol(text + strcspn(text, "e") + 1, NULL, 10);
    if (exponent < -4 || exponent >= 6)
        return neap_arena_strdup(arena, text);
    return neap_arena_printf(arena, "%.*f", decimals > exponent ? decimals - exponent : 0, value);
}

int neap_yaml_key(char **out, const char *text, size_t length, const char *tag, neap_arena *arena,
                  neap_error *err)
{
    scalar found;
    cJSON *string = NULL;
    if (resolve_tagged(&found, text, length, tag, err) < 0)
        return NEAP_EINVALID;
    switch (found.type) {
    case STRING:
        if (!tag) /* a plain scalar has neither NUL nor invalid UTF-8 */
            *out = neap_arena_strndup(arena, text, length);
        else if (make_string(&string, text, length, tag, arena, err) == NEAP_OK)
            *out = string->valuestring;
        else
            return NEAP_EINVALID;
        break;
    case NOTHING:
        return neap_fail(err, NEAP_EINVALID, "a key cannot be null or empty; put it in quotes");
    case UNSIGNED:
        return neap_fail(err, NEAP_EINVALID, "a key cannot be so large a number; put it in quotes");
    case BOOLEAN:
        *out = neap_arena_strdup(arena, found.bits ? "true" : "false");
        break;
    case INTEGER:
        *out = neap_arena_printf(arena, "%lld", (long long)found.bits);
        break;
    case FLOAT:
        *out = float_key((float)found.real, arena);
    }
    return NEAP_OK;
}
