#include "mask.h"

#include <neap/text.h>

#include <ctype.h>
#include <string.h>

enum {
    SHORTEST = 4,
    ENOUGH = 1024, /* so much of a long value identifies it, even in a text that was cut */
    BUCKETS = 1024,
};

/* A text that the masker was told of. */
typedef struct neap_mask_note {
    const char *text;
    bool base64;
    struct neap_mask_note *next;
} note;

typedef struct secret {
    const char *replacement; /* numbered on first use, so that the numbers tell nothing of other secrets */
    bool is_public;
} secret;

/* One spelling of a secret. Those that begin alike share a bucket, so a text is searched in one sweep. */
typedef struct neap_mask_pattern {
    const char *text;
    size_t length;
    secret *secret;
    bool base64;
    struct neap_mask_pattern *next;
} pattern;

bool neap_is_secret(const cJSON *object)
{
    return neap_json_is(object, "/kind", "Secret") && neap_json_is(object, "/apiVersion", "v1");
}

/* Learning */

static void add_note(neap_masker *m, note **list, const char *text, bool base64)
{
    if (!text)
        return;
    note *added = NEAP_NEW(m->arena, note, 1);
    *added = (note){text, base64, *list};
    *list = added;
}

void neap_mask_learn(neap_masker *masker, const char *value)
{
    add_note(masker, &masker->unread, value, false);
}

void neap_mask_learn_values(neap_masker *masker, const cJSON *object)
{
    NEAP_JSON_EACH (value, neap_json_get(object, "data"))
        add_note(masker, &masker->unread, neap_json_str(value, ""), true);
    NEAP_JSON_EACH (value, neap_json_get(object, "stringData"))
        neap_mask_learn(masker, neap_json_str(value, ""));
}

void neap_mask_learn_object(neap_masker *masker, const cJSON *object)
{
    if (neap_is_secret(object))
        neap_mask_learn_values(masker, object);
}

void neap_mask_public(neap_masker *masker, const char *text)
{
    add_note(masker, &masker->public_texts, text, false);
}

void neap_mask_public_names(neap_masker *masker, const cJSON *object)
{
    static const char *const names[] = {"/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"};
    for (size_t i = 0; i < NEAP_COUNT(names); i++)
        neap_mask_public(masker, neap_json_str(object, names[i]));
}

/* Patterns */

static pattern **bucket_of(const neap_masker *m, const char *text)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < SHORTEST; i++)
        hash = hash * 31 + (unsigned char)text[i];
    return &m->buckets[hash % BUCKETS];
}

static pattern *add_pattern(neap_masker *m, const char *text, secret *s, bool base64)
{
    pattern *p = neap_index_get(&m->patterns, text);
    if (p || strlen(text) < SHORTEST)
        return p;
    if (!m->buckets)
        m->buckets = NEAP_NEW(m->arena, pattern *, BUCKETS);
    p = NEAP_NEW(m->arena, pattern, 1);
    *p = (pattern){neap_arena_strdup(m->arena, text), strlen(text), s, base64, *bucket_of(m, text)};
    *bucket_of(m, text) = p;
    neap_index_put(&m->patterns, text, p, m->arena);
    return p;
}

static const char *to_base64(neap_arena *arena, const char *text)
{
    neap_buf encoded = NEAP_BUF_INIT;
    neap_base64_encode(&encoded, text, strlen(text));
    return neap_buf_finish(&encoded, arena);
}

/* Scripts often trim the newline that a value ends with. */
static void add_spellings(neap_masker *m, const char *text, secret *s, neap_arena *scratch)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length < SHORTEST)
        return;
    const char *trimmed = neap_arena_strndup(scratch, text, length);
    const char *quoted = neap_json_text(scratch, neap_json_string(scratch, trimmed), NEAP_JSON_COMPACT);
    neap_buf url = NEAP_BUF_INIT;
    neap_buf_url(&url, trimmed);
    if (m->style == NEAP_MASK_STAND_INS) /* a copy must stay equal to the value */
        add_pattern(m, text, s, false);
    add_pattern(m, trimmed, s, false);
    add_pattern(m, neap_arena_strndup(scratch, quoted + 1, strlen(quoted) - 2), s, false);
    add_pattern(m, neap_buf_finish(&url, scratch), s, false);
}

static secret *add_secret(neap_masker *m, const char *base64)
{
    secret *s = neap_index_get(&m->secrets, base64);
    if (s)
        return s;
    s = NEAP_NEW(m->arena, secret, 1);
    neap_index_put(&m->secrets, base64, s, m->arena);
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_buf raw = NEAP_BUF_INIT;
    bool decoded = neap_base64_decode(&raw, base64, strlen(base64), NULL) == NEAP_OK;
    if (!decoded || raw.length >= SHORTEST)
        add_pattern(m, base64, s, true);
    if (decoded)
        add_spellings(m, neap_json_bytes(&scratch, neap_buf_text(&raw), raw.length)->valuestring, s,
                      &scratch);
    neap_buf_free(&raw);
    neap_arena_release(&scratch);
    return s;
}

/* How many bytes at the start of `text` give the pattern away: all of it, much of a long one, or none. */
static size_t match(const pattern *p, const char *text)
{
    size_t length = 0;
    while (length < p->length && text[length] == p->text[length])
        length++;
    return length == p->length || length >= ENOUGH ? length : 0;
}

static void find_public(const neap_masker *m, const char *text)
{
    for (size_t left = strlen(text); left >= SHORTEST; left--, text++)
        for (const pattern *p = *bucket_of(m, text); p; p = p->next)
            p->secret->is_public |= match(p, text) == p->length;
}

static void read_notes(neap_masker *m)
{
    if (!m->unread)
        return;
    for (; m->unread; m->unread = m->unread->next)
        add_secret(m, m->unread->base64 ? m->unread->text : to_base64(m->arena, m->unread->text));
    for (const note *n = m->buckets ? m->public_texts : NULL; n; n = n->next)
        find_public(m, n->text);
}

bool neap_mask_map(neap_masker *masker, const char *from, const char *to)
{
    read_notes(masker);
    pattern *p = add_pattern(masker, from, NULL, false);
    if (!p || (p->secret && !p->secret->is_public && !p->base64 && neap_same(p->secret->replacement, to)))
        return false;
    p->base64 = false;
    p->secret = NEAP_NEW(masker->arena, secret, 1);
    p->secret->replacement = neap_arena_strdup(masker->arena, to);
    return true;
}

/* Masking */

static const char *replacement_of(neap_masker *m, secret *s, bool base64)
{
    if (!s->replacement && m->style == NEAP_MASK_STARS)
        return "***";
    if (!s->replacement)
        s->replacement = neap_arena_printf(
            m->arena, m->style == NEAP_MASK_NUMBERS ? "(secret %zu)" : "redacted-%04zu", ++m->issued);
    return base64 && m->style == NEAP_MASK_STAND_INS ? to_base64(m->arena, s->replacement) : s->replacement;
}

static const pattern *longest_match(size_t *length, const neap_masker *m, const char *text)
{
    const pattern *longest = NULL;
    *length = 0;
    for (const pattern *p = *bucket_of(m, text); p; p = p->next) {
        size_t matched = p->secret->is_public ? 0 : match(p, text);
        if (matched > *length) {
            longest = p;
            *length = matched;
        }
    }
    return longest;
}

/* The first `shown` bytes of `text`, which has `length`. */
static const char *mask(neap_masker *m, const char *text, size_t shown, size_t length)
{
    neap_buf out = NEAP_BUF_INIT;
    size_t copied = 0, matched = 0;
    read_notes(m);
    for (size_t at = 0; m->buckets && at < shown && at + SHORTEST <= length;) {
        const pattern *p = longest_match(&matched, m, text + at);
        if (!p) {
            at++;
            continue;
        }
        neap_buf_add(&out, text + copied, at - copied);
        neap_buf_puts(&out, replacement_of(m, p->secret, p->base64));
        copied = at += matched;
    }
    if (copied == 0 && shown == length)
        return text;
    if (copied < shown)
        neap_buf_add(&out, text + copied, shown - copied);
    return neap_buf_finish(&out, m->arena);
}

const char *neap_mask_text(neap_masker *masker, const char *text)
{
    return text ? mask(masker, text, strlen(text), strlen(text)) : NULL;
}

void neap_mask_message(neap_masker *masker, cJSON *string, size_t limit)
{
    if (!cJSON_IsString(string))
        return;
    const char *text = string->valuestring;
    size_t shown = strnlen(text, limit);
    while (shown > 0 && (text[shown] & 0xC0) == 0x80)
        shown--;
    string->valuestring = (char *)mask(masker, text, shown, strlen(text));
}

void neap_mask_tree(neap_masker *masker, cJSON *node)
{
    neap_mask_message(masker, node, SIZE_MAX);
    NEAP_JSON_EACH (child, node)
        neap_mask_tree(masker, child);
}

void neap_mask_object(neap_masker *masker, cJSON *object)
{
    cJSON *data = NULL;
    if (neap_is_secret(object)) {
        data = neap_json_remove(object, "data");
        neap_json_remove(object, "stringData");
        /* It repeats the values, and earlier ones too. */
        neap_json_remove(neap_json_at(object, "/metadata/annotations"),
                         "kubectl.kubernetes.io/last-applied-configuration");
    }
    neap_mask_tree(masker, object);
    NEAP_JSON_EACH (value, data)
        if (cJSON_IsString(value) && *value->valuestring)
            value->valuestring = (char *)replacement_of(masker, add_secret(masker, value->valuestring), true);
    neap_json_set(masker->arena, object, "data", data);
}

static void hide(cJSON *value, const char *text, neap_arena *arena)
{
    if (cJSON_IsNull(value))
        return;
    value->type = cJSON_String;
    value->child = NULL;
    value->valuestring = neap_arena_strdup(arena, text);
}

void neap_mask_difference(cJSON *before, cJSON *after, neap_arena *arena)
{
    static const char *const maps[] = {"data", "stringData"};
    for (size_t i = 0; i < NEAP_COUNT(maps); i++) {
        const cJSON *old = neap_json_get(before, maps[i]), *hint = NULL;
        NEAP_JSON_EACH (value, neap_json_get(after, maps[i])) {
            const cJSON *was = value->string ? neap_json_get_near(old, value->string, &hint) : NULL;
            hide(value, was && !neap_json_equal(was, value) ? "(hidden, changed)" : "(hidden)", arena);
        }
        NEAP_JSON_EACH (value, old)
            hide(value, "(hidden)", arena);
    }
    NEAP_JSON_EACH (operation, cJSON_IsArray(after) ? after : NULL)
        if (neap_json_get(operation, "value"))
            hide(neap_json_get(operation, "value"), "(hidden)", arena);
}
