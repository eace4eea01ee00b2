#include "utf8.h"

#include <neap/text.h>

size_t neap_utf8_decode(uint32_t *code, const char *at, const char *end)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = (uint8_t)*at;
    *code = first;
    if (first < 0x80)
        return 1;
    size_t length = 2U + (first >= 0xE0) + (first >= 0xF0);
    if (first < 0xC2 || first > 0xF4 || (size_t)(end - at) < length)
        return 0;
    uint32_t value = first & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (at[i] & 0x3FU);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code = value;
    return length;
}

const char *neap_utf8_next(uint32_t *code, const char *at, const char *end)
{
    size_t length = neap_utf8_decode(code, at, end);
    if (length > 0)
        return at + length;
    bool nul = end - at >= 2 && memcmp(at, "\xC0\x80", 2) == 0;
    *code = nul ? 0 : NEAP_REPLACEMENT_CHARACTER;
    return at + (nul ? 2 : 1);
}

void neap_utf8_put(neap_buf *out, uint32_t code)
{
    static const uint8_t lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = 1U + (code == 0 || code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code & 0x3F));
    bytes[0] = (uint8_t)(lead[length] | code);
    neap_buf_add(out, bytes, length);
}

/* The first byte from `at` that is NUL or not ASCII; else `end`. */
static const char *skip_ascii(const char *at, const char *end)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (uint64_t word = 0; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        if ((word | (word - ones)) & ones * 0x80)
            break;
    }
    while (at < end && (int8_t)*at > 0)
        at++;
    return at;
}

const char *neap_utf8_skip(const char *at, const char *end)
{
    while ((at = skip_ascii(at, end)) < end) {
        uint32_t code = 0;
        size_t length = neap_utf8_decode(&code, at, end);
        if (length == 0 || code == 0)
            break;
        at += length;
    }
    return at;
}

void neap_utf8_put_bytes(neap_buf *out, const char *bytes, size_t length)
{
    if (length == 0)
        return;
    for (const char *end = bytes + length; bytes < end;) {
        const char *stop = neap_utf8_skip(bytes, end);
        neap_buf_add(out, bytes, (size_t)(stop - bytes));
        if (stop == end)
            break;
        neap_utf8_put(out, *stop ? NEAP_REPLACEMENT_CHARACTER : 0);
        bytes = stop + 1;
    }
}

bool neap_utf8_valid(const char *bytes, size_t length)
{
    if (length == 0)
        return true;
    const char *end = bytes + length;
    while ((bytes = neap_utf8_skip(bytes, end)) < end)
        if (*bytes++ != '\0')
            return false;
    return true;
}

bool neap_utf8_is_control(uint32_t code)
{
    if (code < 0xA0)
        return code < ' ' || code >= 0x7F;
    bool separates_or_reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return separates_or_reorders || code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
}

static void add_escaped(neap_buf *buf, uint32_t code)
{
    static const char controls[] = "\n\r\t";
    const char *known = code > 0 && code < ' ' ? strchr(controls, (int)code) : NULL;
    if (known)
        neap_buf_printf(buf, "\\%c", "nrt"[known - controls]);
    else
        neap_buf_printf(buf, code < 0x80 ? "\\x%02x" : "\\u%04x", code);
}

void neap_buf_printable(neap_buf *buf, const char *text)
{
    neap_buf_reserve(buf, 0);
    if (!text)
        return;
    for (const char *end = text + strlen(text), *next = NULL; text < end; text = next) {
        uint32_t code = 0;
        next = neap_utf8_next(&code, text, end);
        if (code == NEAP_REPLACEMENT_CHARACTER && next == text + 1)
            neap_buf_printf(buf, "\\x%02x", (uint8_t)*text);
        else if (neap_utf8_is_control(code))
            add_escaped(buf, code);
        else
            neap_buf_add(buf, text, (size_t)(next - text));
    }
}
