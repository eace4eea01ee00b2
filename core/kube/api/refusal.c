#include "refusal.h"

#include "failure.h"

#include <string.h>

enum {
    EXCERPT_LENGTH = 200
};

typedef struct status_class {
    int status;
    neap_code code;
    const char *name;
} status_class;

static status_class classify(int status)
{
    static const status_class known[] = {
        {400, NEAP_EINVALID, " Bad Request"},
        {401, NEAP_EFORBIDDEN, " Unauthorized"},
        {403, NEAP_EFORBIDDEN, " Forbidden"},
        {404, NEAP_ENOTFOUND, " Not Found"},
        {405, NEAP_EINVALID, " Method Not Allowed"},
        {409, NEAP_ECONFLICT, " Conflict"},
        {410, NEAP_EGONE, " Gone"},
        {413, NEAP_EINVALID, " Content Too Large"},
        {415, NEAP_EINVALID, " Unsupported Media Type"},
        {422, NEAP_EINVALID, " Invalid"},
        {429, NEAP_ERROR, " Too Many Requests"},
        {500, NEAP_ERROR, " Internal Server Error"},
        {502, NEAP_ERROR, " Bad Gateway"},
        {503, NEAP_ERROR, " Service Unavailable"},
        {504, NEAP_ERROR, " Gateway Timeout"},
    };
    for (size_t i = 0; i < NEAP_COUNT(known); i++)
        if (known[i].status == status)
            return known[i];
    return (status_class){status, NEAP_ERROR, ""};
}

const char *neap_reply_words(const neap_reply *reply, neap_arena *arena)
{
    cJSON *status = NULL;
    if (neap_json_parse(&status, reply->body, reply->length, arena, NULL) == NEAP_OK &&
        neap_json_str(status, "/message"))
        return neap_json_str(status, "/message");
    size_t length = strnlen(reply->body, EXCERPT_LENGTH);
    while (length > 0 && strchr(" \r\n", reply->body[length - 1]))
        length--;
    if (length == 0)
        return "the server gave no reason";
    neap_buf words = NEAP_BUF_INIT;
    neap_buf_printable(&words, neap_arena_strndup(arena, reply->body, length));
    return neap_buf_finish(&words, arena);
}

int neap_reply_check(const neap_reply *reply, const char *verb, const char *what, neap_error *err)
{
    if (reply->status >= 200 && reply->status < 300)
        return NEAP_OK;
    if (reply->status == 0)
        return neap_fail(err, NEAP_ERROR, "cannot %s %s: %s", verb, what,
                         reply->failure ? reply->failure : "no reply");
    neap_arena scratch = NEAP_ARENA_INIT;
    status_class class = classify(reply->status);
    neap_fail(err, class.code, "cannot %s %s: %s (%d%s)", verb, what, neap_reply_words(reply, &scratch),
              reply->status, class.name);
    neap_arena_release(&scratch);
    return class.code;
}

cJSON *neap_reply_parse(const neap_reply *reply, neap_arena *arena)
{
    cJSON *body = NULL;
    return neap_json_parse(&body, reply->body, reply->length, arena, NULL) == NEAP_OK ? body : NULL;
}

static bool says(const neap_reply *reply, const char *words)
{
    return strstr(reply->body, words) != NULL;
}

static bool is_about_caller(const neap_reply *reply)
{
    static const char *const phrases[] = {"User \\\"", "attempting to grant", "cannot set blockOwnerDeletion",
                                          "cannot set an ownerRef"};
    for (size_t i = 0; i < NEAP_COUNT(phrases); i++)
        if (says(reply, phrases[i]))
            return true;
    return false;
}

neap_refusal neap_refusal_of(const neap_reply *reply)
{
    if (reply->status >= 200 && reply->status < 300)
        return NEAP_REFUSAL_NONE;
    switch (reply->status) {
    case 400:
    case 413:
    case 422:
        if (says(reply, "does not support dry run"))
            return NEAP_REFUSAL_OTHER;
        return says(reply, "metadata.uid: Invalid value") ? NEAP_REFUSAL_CONFLICT : NEAP_REFUSAL_INVALID;
    case 401:
        return NEAP_REFUSAL_RIGHTS;
    case 403:
        if (is_about_caller(reply))
            return NEAP_REFUSAL_RIGHTS;
        return says(reply, "exceeded quota") ? NEAP_REFUSAL_QUOTA : NEAP_REFUSAL_DENIED;
    case 404:
        return NEAP_REFUSAL_NOT_FOUND;
    case 409:
        return NEAP_REFUSAL_CONFLICT;
    case 429:
        return NEAP_REFUSAL_BUSY;
    case 500:
        return says(reply, "failed to create typed patch object") ? NEAP_REFUSAL_INVALID
                                                                  : NEAP_REFUSAL_UNKNOWN;
    default:
        return reply->status == 0 || reply->status > 500 ? NEAP_REFUSAL_UNKNOWN : NEAP_REFUSAL_OTHER;
    }
}

bool neap_refusal_is_transient(neap_refusal refusal)
{
    return refusal == NEAP_REFUSAL_BUSY || refusal == NEAP_REFUSAL_UNKNOWN;
}

bool neap_reply_says_absent(const neap_reply *reply)
{
    neap_arena arena = NEAP_ARENA_INIT;
    bool absent = reply->status == 404 && neap_json_is(neap_reply_parse(reply, &arena), "/kind", "Status");
    neap_arena_release(&arena);
    return absent;
}

/* A budget that is being written to also answers an eviction with 409, and then has granted nothing. */
bool neap_reply_says_outrun(const neap_reply *reply)
{
    return reply->status == 409 && says(reply, "in the precondition");
}

bool neap_reply_misses_object(const neap_reply *reply)
{
    return reply->status == 403 && says(reply, "not found");
}

bool neap_reply_is_false_success(const neap_reply *reply)
{
    return reply->status >= 200 && reply->status < 300 && reply->status != 204 &&
           reply->body[strspn(reply->body, " \t\r\n")] != '{';
}

const char *neap_reply_probe_failure(const neap_reply *reply)
{
    /* The last is the kubelet's answer to an API server that it does not trust. */
    if (reply->status == 401 || reply->status == 403 || says(reply, "Forbidden (user="))
        return NEAP_PROBE_FORBIDDEN;
    if (reply->status == 504 || says(reply, "i/o timeout"))
        return NEAP_PROBE_TIMEOUT;
    if (reply->status == 0 || says(reply, "error dialing backend") || says(reply, "no route to host"))
        return NEAP_PROBE_UNREACHABLE;
    return says(reply, "connection refused") ? NEAP_PROBE_REFUSED : NEAP_PROBE_FAILED;
}

bool neap_status_allows_resume(int status)
{
    return status == 0 || status == 401 || status == 429 || status == 502 || status == 503;
}
