/* Patterns and formats of strings. */
#include "openapi.h"

#include <neap/text.h>

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MATCH_STEPS = 1000000,
    MATCH_MEMORY_KIB = 8192,
};

/* PCRE2 reads what Go's regular expressions allow. Unlike them it backtracks, so its effort is capped. */
static bool matches(const char *pattern, const char *text, size_t length)
{
    int cause = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                     PCRE2_UTF | PCRE2_DOLLAR_ENDONLY, &cause, &offset, NULL);
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    int rc = 0;
    if (code && data && limits) {
        pcre2_set_match_limit(limits, MATCH_STEPS);
        pcre2_set_heap_limit(limits, MATCH_MEMORY_KIB);
        rc = pcre2_match(code, (PCRE2_SPTR)text, length, 0, 0, data, limits);
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    pcre2_code_free(code);
    return rc != PCRE2_ERROR_NOMATCH;
}

bool neap_openapi_matches(const char *pattern, const cJSON *string)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    size_t length = 0;
    const char *text = neap_json_raw(&length, string, &scratch);
    bool found = matches(pattern, text, length);
    neap_arena_release(&scratch);
    return found;
}

static bool is_base64(const char *text)
{
    neap_buf bytes = NEAP_BUF_INIT;
    int rc = neap_base64_decode(&bytes, text, strlen(text), NULL);
    neap_buf_free(&bytes);
    return rc == NEAP_OK;
}

static bool is_date_time(const char *text)
{
    int64_t ms = 0;
    return neap_time_parse(&ms, text);
}

static bool is_date(const char *text)
{
    char midnight[32];
    snprintf(midnight, sizeof midnight, "%sT00:00:00Z", text);
    return strlen(text) == sizeof "2000-01-01" - 1 && is_date_time(midnight);
}

static bool is_ipv6(const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET6, text, &address) == 1;
}

#define OCTET "0*(25[0-5]|2[0-4]\\d|1?\\d?\\d)"
#define IPV4 "(" OCTET "\\.){3}" OCTET

bool neap_openapi_has_format(const char *format, const char *text)
{
    static const struct {
        const char *name;
        bool (*holds)(const char *text);
        const char *pattern;
    } formats[] = {
        {"byte", is_base64},
        {"date", is_date},
        {"date-time", is_date_time},
        {"datetime", is_date_time},
        {"ipv6", is_ipv6},
        {"ipv4", NULL, "(^|:)" IPV4 "$"},
        {"cidr", NULL,
         "^(" IPV4 "/0*(3[0-2]|[12]?\\d)|[[:xdigit:]]*:[[:xdigit:]:.]+/0*(12[0-8]|1[01]\\d|\\d?\\d))$"},
        {"uuid", NULL, "^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$"},
    };
    for (size_t i = 0; i < NEAP_COUNT(formats); i++)
        if (neap_same(format, formats[i].name))
            return formats[i].holds ? formats[i].holds(text)
                                    : matches(formats[i].pattern, text, strlen(text));
    return true;
}
