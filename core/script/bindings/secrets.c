#include "secrets.h"

#include "script/sandbox/caps.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

#define MASK "***"

enum {
    SHORTEST = 4,  /* shorter values occur in any text by chance */
    ENOUGH = 1024, /* so much of a long value identifies it, even in a text that was cut */
};

/* A value as it was met, in one form. It is prepared for searching only if the script says something. */
typedef struct neap_secret {
    const char *plain, *encoded;
    struct neap_secret *next;
} neap_secret;

/* A form of a value, of which a text must hold `length` bytes to give it away. */
typedef struct neap_needle {
    const char *text;
    size_t length;
} neap_needle;

static void add(neap_secrets *secrets, const char *plain, const char *encoded)
{
    neap_secret *secret = NEAP_NEW(secrets->arena, neap_secret, 1);
    *secret = (neap_secret){plain, encoded, secrets->met};
    secrets->met = secret;
}

void neap_secrets_add(neap_secrets *secrets, const char *value)
{
    add(secrets, value, NULL);
}

void neap_secrets_note(neap_secrets *secrets, const cJSON *object)
{
    if (neap_json_is(object, "/kind", "Secret") && neap_json_is(object, "/apiVersion", "v1"))
        neap_secrets_note_values(secrets, object);
}

void neap_secrets_note_values(neap_secrets *secrets, const cJSON *object)
{
    NEAP_JSON_EACH (value, neap_json_get(object, "data"))
        if (cJSON_IsString(value))
            add(secrets, NULL, value->valuestring);
    NEAP_JSON_EACH (value, neap_json_get(object, "stringData"))
        if (cJSON_IsString(value))
            add(secrets, value->valuestring, NULL);
}

static void complete(neap_secret *secret, neap_arena *arena)
{
    neap_buf other = NEAP_BUF_INIT;
    if (!secret->encoded) {
        neap_base64_encode(&other, secret->plain, strlen(secret->plain));
        secret->encoded = neap_buf_finish(&other, arena);
    } else if (!secret->plain) {
        if (neap_base64_decode(&other, secret->encoded, strlen(secret->encoded), NULL) < 0)
            secret->plain = secret->encoded;
        else
            secret->plain = neap_json_bytes(arena, neap_buf_text(&other), other.length)->valuestring;
        neap_buf_free(&other);
    }
}

static bool is_public(const neap_secrets *secrets, const char *value, size_t length)
{
    for (size_t i = 0; i < NEAP_COUNT(secrets->names); i++)
        if (secrets->names[i] && memmem(secrets->names[i], strlen(secrets->names[i]), value, length))
            return true;
    return false;
}

/* Scripts often trim the newline that a value ends with, so the needle does without it. */
static void add_needle(neap_secrets *secrets, const char *text)
{
    size_t length = strnlen(text, ENOUGH);
    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        length--;
    if (length >= SHORTEST && !is_public(secrets, text, length))
        secrets->needles[secrets->needle_count++] = (neap_needle){text, length};
}

static int compare_needles(const void *left, const void *right)
{
    const neap_needle *a = left, *b = right;
    int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static void prepare(neap_secrets *secrets)
{
    if (!secrets->met)
        return;
    size_t count = secrets->needle_count;
    for (const neap_secret *secret = secrets->met; secret; secret = secret->next)
        count += 2;
    neap_needle *needles = NEAP_NEW(secrets->arena, neap_needle, count);
    if (secrets->needles)
        memcpy(needles, secrets->needles, secrets->needle_count * sizeof *needles);
    secrets->needles = needles;
    for (; secrets->met; secrets->met = secrets->met->next) {
        complete(secrets->met, secrets->arena);
        add_needle(secrets, secrets->met->plain);
        add_needle(secrets, secrets->met->encoded);
    }
    qsort(needles, secrets->needle_count, sizeof *needles, compare_needles);
}

/* Among needles that agree up to `depth`, the first whose next byte is `byte` or greater. */
static const neap_needle *first_from(const neap_needle *low, const neap_needle *high, size_t depth, int byte)
{
    while (low < high) {
        const neap_needle *middle = low + (high - low) / 2;
        if (middle->length == depth || (unsigned char)middle->text[depth] < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many bytes at the start of `text` are a secret. The sorted needles are walked as a trie would be. */
static size_t secret_at(const neap_secrets *secrets, const char *text)
{
    const neap_needle *low = secrets->needles, *high = low + secrets->needle_count, *longest = NULL;
    for (size_t depth = 0; text[depth] && low < high; depth++) {
        low = first_from(low, high, depth, (unsigned char)text[depth]);
        high = first_from(low, high, depth, (unsigned char)text[depth] + 1);
        if (low < high && low->length == depth + 1)
            longest = low;
    }
    size_t length = longest ? longest->length : 0;
    while (length > ENOUGH / 2 && text[length] && text[length] == longest->text[length])
        length++;
    return length;
}

static void mask(neap_secrets *secrets, cJSON *string, size_t limit)
{
    const char *text = string->valuestring;
    size_t shown = strnlen(text, limit), copied = 0;
    while (shown > 0 && (text[shown] & 0xC0) == 0x80)
        shown--;
    prepare(secrets);
    neap_buf masked = NEAP_BUF_INIT;
    for (size_t at = 0; secrets->needle_count > 0 && at < shown;) {
        size_t length = secret_at(secrets, text + at);
        if (length == 0) {
            at++;
            continue;
        }
        neap_buf_add(&masked, text + copied, at - copied);
        neap_buf_puts(&masked, MASK);
        copied = at += length;
    }
    if (copied == 0 && !text[shown])
        return;
    if (copied < shown)
        neap_buf_add(&masked, text + copied, shown - copied);
    string->valuestring = neap_buf_finish(&masked, secrets->arena);
}

void neap_secrets_mask_message(neap_secrets *secrets, cJSON *string)
{
    if (cJSON_IsString(string))
        mask(secrets, string, NEAP_MAX_MESSAGE);
}

void neap_secrets_mask_all(neap_secrets *secrets, cJSON *node)
{
    if (cJSON_IsString(node))
        mask(secrets, node, SIZE_MAX);
    NEAP_JSON_EACH (item, node)
        neap_secrets_mask_all(secrets, item);
}
