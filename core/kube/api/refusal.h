/* What the API server's refusals mean. No other file reads a status code or the server's words for that. */
#ifndef NEAP_KUBE_API_REFUSAL_H
#define NEAP_KUBE_API_REFUSAL_H

#include <neap/transport.h>

typedef enum {
    NEAP_REFUSAL_NONE,
    NEAP_REFUSAL_CONFLICT,  /* the object has changed, been replaced, or exists already: look again */
    NEAP_REFUSAL_NOT_FOUND, /* the object, its namespace or its kind */
    NEAP_REFUSAL_INVALID,   /* the object can never be accepted as it is */
    NEAP_REFUSAL_QUOTA,     /* it is valid, and does not fit: see quota.h */
    NEAP_REFUSAL_RIGHTS,    /* it is about who asks, and says nothing of the object */
    NEAP_REFUSAL_DENIED,    /* by admission */
    NEAP_REFUSAL_BUSY,      /* not now, which is also what a disruption budget says */
    NEAP_REFUSAL_UNKNOWN,   /* no reply, or a server's error: a write may have happened */
    NEAP_REFUSAL_OTHER,
} neap_refusal;

neap_refusal neap_refusal_of(const neap_reply *reply);
/** Whether the same request may well succeed later. */
bool neap_refusal_is_transient(neap_refusal refusal);

/** A Status's message, or the start of whatever else came: proxies answer in text and HTML. */
const char *neap_reply_words(const neap_reply *reply, neap_arena *arena);
/** The body, or NULL if it is not JSON. */
cJSON *neap_reply_parse(const neap_reply *reply, neap_arena *arena);
/** Whether the API server says that there is no such object. A 404 from something in between proves nothing.
 */
bool neap_reply_says_absent(const neap_reply *reply);
/** Whether a removal failed because its target has been written to since it was read. */
bool neap_reply_says_outrun(const neap_reply *reply);
/** Whether admission misses another object, such as a ServiceAccount, which may yet be created. */
bool neap_reply_misses_object(const neap_reply *reply);
/** Something in between, such as a login page, can say 200 to a request that the API server never saw. */
bool neap_reply_is_false_success(const neap_reply *reply);
/** The kind of failure, as in failure.h, of a probe that the API server did not pass on. */
const char *neap_reply_probe_failure(const neap_reply *reply);
/** Whether a watch that ended with this status may go on from its version: the server was only busy or away.
 */
bool neap_status_allows_resume(int status);

#endif
