/* UTF-8, and the form of it that JSON trees hold, in which NUL is the two bytes C0 80. */
#ifndef NEAP_BASE_UTF8_H
#define NEAP_BASE_UTF8_H

#include <neap/buf.h>

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NEAP_REPLACEMENT_CHARACTER 0xFFFDU

/** The length of the character at `at`, or 0 if the bytes there are not one. Assumes at < end. */
size_t neap_utf8_decode(uint32_t *code, const char *at, const char *end);
/** Reads one character of a tree's string, and returns where the next starts. A bad byte gives U+FFFD. */
const char *neap_utf8_next(uint32_t *code, const char *at, const char *end);
/** The first byte from `at` that starts no character, or is NUL; else `end`. */
const char *neap_utf8_skip(const char *at, const char *end);
/** Adds a character in the trees' form. */
void neap_utf8_put(neap_buf *out, uint32_t code);
/** Adds raw bytes in the trees' form. */
void neap_utf8_put_bytes(neap_buf *out, const char *bytes, size_t length);
/** Whether a character would be unseen on a terminal, or would change what is seen around it. */
bool neap_utf8_is_control(uint32_t code);

/** ASCII that is no quote, backslash or control character. */
static inline bool neap_is_plain_ascii(char c)
{
    return (uint8_t)c >= ' ' && (uint8_t)c < 0x7F && c != '"' && c != '\\';
}

/** The first byte from `at` that is not plain ASCII; else `end`. */
static inline const char *neap_skip_plain_ascii(const char *at, const char *end)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (bool long_enough = end - at >= 8; long_enough && at < end; at += 8) {
        uint64_t word = 0;
        at = end - at < 8 ? end - 8 : at; /* the last word overlaps the one before */
        memcpy(&word, at, sizeof word);
        /* A byte that is sought sets its top bit here. A carry can disturb only the bytes after it. */
        uint64_t hits = word | (word + ones) | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                        ((word ^ ones * '\\') - ones);
        hits &= ones * 0x80;
        if (hits)
            return at + __builtin_ctzll(hits) / 8;
    }
#endif
    while (at < end && neap_is_plain_ascii(*at))
        at++;
    return at;
}

#endif
