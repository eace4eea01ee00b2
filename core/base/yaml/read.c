/* Files as people save them: their encoding, where their documents part, and whether each is JSON or YAML. */
#include <neap/yaml.h>

#include "base/utf8.h"
#include "read.h"

#include <neap/text.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    FILE_LIMIT_MIB = 64,
};

static int count_lines(const char *at, const char *end)
{
    int count = 0;
    for (; at < end; at++)
        count += *at == '\n';
    return count;
}

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* Encoding */

static uint32_t unit_at(const char *at, bool big_endian)
{
    return (uint32_t)(uint8_t)at[big_endian ? 0 : 1] << 8 | (uint8_t)at[big_endian ? 1 : 0];
}

static bool decode_utf16(neap_buf *out, const char *at, const char *end)
{
    bool big_endian = *at == '\xFE';
    for (at += 2; end - at >= 2; at += 2) {
        uint32_t code = unit_at(at, big_endian), low = end - at >= 4 ? unit_at(at + 2, big_endian) : 0;
        if ((code & 0xFC00) == 0xD800 && (low & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
            at += 2;
        } else if ((code & 0xF800) == 0xD800 || code == 0) {
            return false;
        }
        neap_utf8_put(out, code);
    }
    return at == end;
}

static const char *find_bad_byte(const char *at, const char *end)
{
    while ((at = neap_skip_plain_ascii(at, end)) < end) {
        uint32_t code = 0;
        size_t length = neap_utf8_decode(&code, at, end);
        if (length == 0 || code == 0)
            return at;
        at += length;
    }
    return NULL;
}

/* Documents */

static const char *skip_space(const char *at, const char *end, int *line)
{
    for (; at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'); at++)
        *line += *at == '\n';
    return at;
}

/* Any number of JSON values in a row: all are added, or none. */
static int read_json(neap_yaml_stream *stream, const char *at, const char *end, neap_error *err)
{
    cJSON *values = neap_json_array(stream->arena);
    while ((at = skip_space(at, end, &stream->line)) < end) {
        cJSON *value = NULL;
        neap_json_source source = {at, (size_t)(end - at), stream->line, stream->ceiling};
        int rc = neap_json_parse_lines(&value, &source, stream->arena, err);
        stream->line = source.line;
        if (rc < 0)
            return rc;
        at = source.text;
        if (!cJSON_IsNull(value))
            neap_json_push(values, value);
    }
    while (values->child)
        neap_json_push(stream->documents, neap_json_detach(values, values->child));
    return NEAP_OK;
}

/* kubectl ends the last line if the file does not, which shows in a block scalar. */
static int read_yaml(neap_yaml_stream *stream, const char *at, const char *end)
{
    if (end[-1] == '\n')
        return neap_yaml_compose(stream, at, (size_t)(end - at));
    neap_buf ended = NEAP_BUF_INIT;
    neap_buf_reserve(&ended, (size_t)(end - at) + 1);
    neap_buf_add(&ended, at, (size_t)(end - at));
    neap_buf_putc(&ended, '\n');
    int rc = neap_yaml_compose(stream, ended.data, ended.length);
    neap_buf_free(&ended);
    return rc;
}

/* What opens with a bracket may be JSON, or YAML in flow style. If it is neither, a quoted key says which was
 * meant. */
static int read_part(neap_yaml_stream *stream, const char *at, const char *end)
{
    if (starts_with(at, end, BYTE_ORDER_MARK))
        at += strlen(BYTE_ORDER_MARK);
    int first_line = stream->line, ignored = 0;
    const char *first = skip_space(at, end, &ignored);
    if (first == end)
        return NEAP_OK;
    if (*first != '{' && *first != '[')
        return read_yaml(stream, at, end);

    neap_error as_json;
    if (read_json(stream, at, end, &as_json) == NEAP_OK)
        return NEAP_OK;
    int json_line = stream->line;
    stream->line = first_line;
    int rc = read_yaml(stream, at, end);
    if (rc == NEAP_OK || !starts_with(skip_space(first + 1, end, &ignored), end, "\""))
        return rc;
    stream->line = json_line;
    return neap_fail(stream->err, NEAP_EINVALID, "%s", as_json.message);
}

/* "---", with nothing after it but a comment. */
static bool is_separator(const char *line, const char *end)
{
    int ignored = 0;
    if (starts_with(line, end, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    if (!starts_with(line, end, "---"))
        return false;
    const char *rest = skip_space(line + 3, end, &ignored);
    return rest == end || *rest == '#';
}

/* Like kubectl, this parts the text by lines before it parses any. A directive keeps its separator. */
static int read_parts(neap_yaml_stream *stream, const char *text, const char *end)
{
    const char *part = text;
    bool after_directive = false;
    int number = 1;
    for (const char *line = text, *next = NULL; line < end; line = next) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        next = newline ? newline + 1 : end;
        number++;
        if (!is_separator(line, next)) {
            after_directive =
                after_directive || starts_with(line, next, "%YAML ") || starts_with(line, next, "%TAG ");
        } else if (after_directive) {
            after_directive = false;
        } else {
            if (read_part(stream, part, line) < 0)
                return NEAP_EINVALID;
            part = next;
            stream->line = number;
        }
    }
    return read_part(stream, part, end);
}

static int read_utf8(neap_yaml_stream *stream, const char *text, const char *end)
{
    const char *bad = find_bad_byte(text, end);
    if (!bad)
        return read_parts(stream, text, end);
    stream->line += count_lines(text, bad);
    return neap_fail(stream->err, NEAP_EINVALID, "%s; save the file as UTF-8",
                     *bad ? "invalid UTF-8" : "a NUL byte is not text");
}

static int read_text(neap_yaml_stream *stream, const char *text, const char *end)
{
    if (!starts_with(text, end, "\xFF\xFE") && !starts_with(text, end, "\xFE\xFF"))
        return read_utf8(stream, text, end);
    neap_buf utf8 = NEAP_BUF_INIT;
    neap_buf_reserve(&utf8, (size_t)(end - text) / 2);
    int rc = NEAP_OK;
    if (decode_utf16(&utf8, text, end)) {
        rc = read_parts(stream, utf8.data, utf8.data + utf8.length);
    } else {
        stream->line += count_lines(utf8.data, utf8.data + utf8.length);
        rc = neap_fail(stream->err, NEAP_EINVALID, "invalid UTF-16; save the file as UTF-8");
    }
    neap_buf_free(&utf8);
    return rc;
}

int neap_yaml_parse(cJSON **out, const char *text, size_t length, const char *name, neap_arena *arena,
                    neap_error *err)
{
    *out = NULL;
    if (length > (size_t)FILE_LIMIT_MIB << 20)
        return neap_fail(err, NEAP_EINVALID, "%s: larger than the limit of %d MiB", name, FILE_LIMIT_MIB);
    neap_yaml_stream stream = {.documents = neap_json_array(arena),
                               .line = 1,
                               .ceiling = arena->size + ((size_t)NEAP_TREE_LIMIT_MIB << 20),
                               .arena = arena,
                               .err = err};
    if (length > 0 && read_text(&stream, text, text + length) < 0) {
        neap_wrap(err, "%s:%d", name, stream.line);
        return NEAP_EINVALID;
    }
    *out = stream.documents;
    return NEAP_OK;
}

int neap_yaml_read_file(cJSON **out, const char *path, neap_arena *arena, neap_error *err)
{
    neap_buf text = NEAP_BUF_INIT;
    *out = NULL;
    int rc = neap_buf_read_file(&text, path, (size_t)FILE_LIMIT_MIB << 20, err);
    if (rc == NEAP_OK)
        rc =
            neap_yaml_parse(out, text.data, text.length, neap_same(path, "-") ? "<stdin>" : path, arena, err);
    neap_buf_free(&text);
    return rc;
}
