#include "redact.h"

#include <neap/text.h>

#include <ctype.h>
#include <string.h>

enum {
    MIN_LENGTH = 6,
    BUCKETS = 4096
};

typedef struct secret {
    const char *replacement; /* numbered on first use, so that the numbers tell nothing of other secrets */
    bool exposed;
} secret;

/* One spelling of a secret. Those that begin alike share a bucket, so a text is searched in one sweep. */
typedef struct pattern {
    const char *text;
    size_t length;
    secret *secret;
    bool base64;
    struct pattern *next;
} pattern;

struct cli_redactor {
    neap_arena *arena;
    cli_redaction style;
    neap_index secrets;  /* by the value in base64 */
    neap_index patterns; /* by text */
    size_t issued;
    pattern *buckets[BUCKETS];
};

bool cli_is_secret(const cJSON *object)
{
    return neap_json_is(object, "/apiVersion", "v1") && neap_json_is(object, "/kind", "Secret");
}

static pattern **bucket_of(cli_redactor *r, const char *text)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < MIN_LENGTH; i++)
        hash = hash * 31 + (unsigned char)text[i];
    return &r->buckets[hash % BUCKETS];
}

static pattern *add_pattern(cli_redactor *r, const char *text, secret *s, bool base64)
{
    pattern *p = neap_index_get(&r->patterns, text);
    if (p || strlen(text) < MIN_LENGTH)
        return p;
    p = NEAP_NEW(r->arena, pattern, 1);
    *p = (pattern){neap_arena_strdup(r->arena, text), strlen(text), s, base64, *bucket_of(r, text)};
    *bucket_of(r, text) = p;
    neap_index_put(&r->patterns, text, p, r->arena);
    return p;
}

static const char *to_base64(neap_arena *arena, const char *text)
{
    neap_buf encoded = NEAP_BUF_INIT;
    neap_base64_encode(&encoded, text, strlen(text));
    return neap_buf_finish(&encoded, arena);
}

static void add_spellings(cli_redactor *r, const char *text, secret *s)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    const char *trimmed = neap_arena_strndup(&scratch, text, length);
    if (length >= MIN_LENGTH) {
        const char *quoted = neap_json_text(&scratch, neap_json_string(&scratch, trimmed), NEAP_JSON_COMPACT);
        neap_buf url = NEAP_BUF_INIT;
        neap_buf_url(&url, trimmed);
        add_pattern(r, text, s, false);
        add_pattern(r, trimmed, s, false);
        add_pattern(r, neap_arena_strndup(&scratch, quoted + 1, strlen(quoted) - 2), s, false);
        add_pattern(r, neap_buf_finish(&url, &scratch), s, false);
    }
    neap_arena_release(&scratch);
}

static secret *add_secret(cli_redactor *r, const char *base64)
{
    secret *s = neap_index_get(&r->secrets, base64);
    if (s)
        return s;
    s = NEAP_NEW(r->arena, secret, 1);
    neap_index_put(&r->secrets, base64, s, r->arena);
    neap_buf raw = NEAP_BUF_INIT;
    neap_error ignored = NEAP_ERROR_INIT;
    bool decoded = neap_base64_decode(&raw, base64, strlen(base64), &ignored) == NEAP_OK;
    if (!decoded || raw.length >= MIN_LENGTH)
        add_pattern(r, base64, s, true);
    const char *text = neap_buf_text(&raw);
    if (decoded && strlen(text) == raw.length && neap_utf8_valid(text, raw.length))
        add_spellings(r, text, s);
    neap_buf_free(&raw);
    return s;
}

static void add_plain(cli_redactor *r, const char *text)
{
    if (text)
        add_secret(r, to_base64(r->arena, text));
}

static void learn_object(cli_redactor *r, const cJSON *object)
{
    if (!cli_is_secret(object))
        return;
    NEAP_JSON_EACH (value, neap_json_get(object, "data"))
        if (cJSON_IsString(value))
            add_secret(r, value->valuestring);
}

static void learn_question(cli_redactor *r, const cJSON *question)
{
    static const char *const words[] = {"auth", "cookie", "key", "password", "secret", "token"};
    add_plain(r, neap_json_str(question, "/exec/stdin"));
    add_plain(r, neap_json_str(question, "/http/tls/key"));
    NEAP_JSON_EACH (header, neap_json_at(question, "/http/headers")) {
        const char *value = neap_json_str(header, "");
        for (size_t i = 0; value && i < NEAP_COUNT(words); i++)
            if (strcasestr(header->string, words[i]))
                add_plain(r, strrchr(value, ' ') ? strrchr(value, ' ') + 1 : value); /* less "Bearer " */
    }
}

static void expose(cli_redactor *r, const char *text)
{
    for (size_t left = text ? strlen(text) : 0; left >= MIN_LENGTH; left--, text++)
        for (pattern *p = *bucket_of(r, text); p; p = p->next)
            if (p->length <= left && memcmp(p->text, text, p->length) == 0)
                p->secret->exposed = true;
}

static void expose_names(cli_redactor *r, const cJSON *object)
{
    static const char *const names[] = {"/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"};
    for (size_t i = 0; i < NEAP_COUNT(names); i++)
        expose(r, neap_json_str(object, names[i]));
}

static void visit_objects(cli_redactor *r, const neap_preview *preview,
                          void (*visit)(cli_redactor *, const cJSON *))
{
    for (size_t i = 0; i < preview->inputs->count; i++)
        visit(r, preview->inputs->items[i].object);
    for (size_t i = 0; i < preview->job_count; i++)
        NEAP_JSON_EACH (object, preview->jobs[i].plan ? preview->jobs[i].plan->desired : NULL)
            visit(r, object);
}

cli_redactor *cli_redactor_new(const neap_preview *preview, cli_redaction style, neap_arena *arena)
{
    cli_redactor *r = NEAP_NEW(arena, cli_redactor, 1);
    r->arena = arena;
    r->style = style;
    visit_objects(r, preview, learn_object);
    for (size_t i = 0; i < preview->job_count; i++)
        NEAP_JSON_EACH (question, preview->jobs[i].questions)
            learn_question(r, question);

    visit_objects(r, preview, expose_names);
    for (size_t i = 0; i < preview->workspace->policy_count; i++)
        NEAP_JSON_EACH (file, preview->workspace->policies[i]->files)
            expose(r, file->valuestring);
    return r;
}

bool cli_redactor_map(cli_redactor *redactor, const char *from, const char *to)
{
    pattern *p = add_pattern(redactor, from, NULL, false);
    if (!p || (p->secret && !p->secret->exposed && !p->base64 && neap_same(p->secret->replacement, to)))
        return false;
    p->base64 = false;
    p->secret = NEAP_NEW(redactor->arena, secret, 1);
    p->secret->replacement = neap_arena_strdup(redactor->arena, to);
    return true;
}

static const char *replacement_of(cli_redactor *r, secret *s, bool base64)
{
    if (!s->replacement)
        s->replacement = neap_arena_printf(
            r->arena, r->style == CLI_REDACT_MASKS ? "(secret %zu)" : "redacted-%04zu", ++r->issued);
    return base64 && r->style == CLI_REDACT_STAND_INS ? to_base64(r->arena, s->replacement) : s->replacement;
}

static const pattern *longest_match(cli_redactor *r, const char *text, size_t left)
{
    const pattern *longest = NULL;
    for (const pattern *p = *bucket_of(r, text); p; p = p->next)
        if (!p->secret->exposed && p->length <= left && (!longest || p->length > longest->length) &&
            memcmp(p->text, text, p->length) == 0)
            longest = p;
    return longest;
}

const char *cli_redact_text(cli_redactor *redactor, const char *text)
{
    if (!text || !redactor->patterns.entries)
        return text;
    neap_buf out = NEAP_BUF_INIT;
    size_t length = strlen(text), copied = 0;
    for (size_t at = 0; at + MIN_LENGTH <= length;) {
        const pattern *p = longest_match(redactor, text + at, length - at);
        if (!p) {
            at++;
            continue;
        }
        neap_buf_add(&out, text + copied, at - copied);
        neap_buf_puts(&out, replacement_of(redactor, p->secret, p->base64));
        copied = at += p->length;
    }
    if (copied == 0)
        return text;
    neap_buf_puts(&out, text + copied);
    return neap_buf_finish(&out, redactor->arena);
}

void cli_redact(cli_redactor *redactor, cJSON *node)
{
    if (cJSON_IsString(node))
        node->valuestring = (char *)cli_redact_text(redactor, node->valuestring);
    NEAP_JSON_EACH (child, node)
        cli_redact(redactor, child);
}

void cli_redact_object(cli_redactor *redactor, cJSON *object)
{
    cJSON *data = NULL;
    if (cli_is_secret(object)) {
        data = neap_json_remove(object, "data");
        /* It repeats the values, and earlier ones too. */
        neap_json_remove(neap_json_at(object, "/metadata/annotations"),
                         "kubectl.kubernetes.io/last-applied-configuration");
    }
    cli_redact(redactor, object);
    NEAP_JSON_EACH (value, data)
        if (cJSON_IsString(value) && *value->valuestring)
            value->valuestring =
                (char *)replacement_of(redactor, add_secret(redactor, value->valuestring), true);
    neap_json_set(redactor->arena, object, "data", data);
}
