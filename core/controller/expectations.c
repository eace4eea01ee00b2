#include "expectations.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    STUCK_MS = 30 * 1000
};

typedef struct expectation {
    struct expectation *next;
    neap_informer *informer;
    bool change;
    const char *name, *version;
    char ns[]; /* followed by the other two */
} expectation;

static bool is_met(const expectation *e)
{
    if (e->informer->withheld)
        return true; /* it never will be, and the view no longer shows that store */
    const neap_object *object = neap_store_get(neap_feed_store(e->informer->feed), e->ns, e->name);
    if (e->change)
        return !object || !neap_same(neap_object_version(object), e->version);
    return (object && neap_version_at_least(neap_object_version(object), e->version)) ||
           neap_version_at_least(neap_feed_version(e->informer->feed), e->version);
}

void neap_expectations_add(neap_expectations *expectations, neap_informer *informer,
                           const neap_expectation *expected)
{
    const char *ns = expected->ns ? expected->ns : "";
    size_t ns_size = strlen(ns) + 1, name_size = strlen(expected->name) + 1;
    size_t version_size = strlen(expected->version) + 1;
    expectation *e = neap_alloc(sizeof *e + ns_size + name_size + version_size);
    e->informer = informer;
    e->change = expected->change;
    memcpy(e->ns, ns, ns_size);
    e->name = memcpy(e->ns + ns_size, expected->name, name_size);
    e->version = memcpy(e->ns + ns_size + name_size, expected->version, version_size);
    if (is_met(e)) {
        free(e);
        return;
    }
    informer->users++;
    LL_PREPEND(expectations->first, e);
}

static void drop(expectation **link)
{
    expectation *e = *link;
    *link = e->next;
    e->informer->users--;
    free(e);
}

bool neap_expectations_sweep(neap_expectations *expectations)
{
    for (expectation **link = &expectations->first; *link;) {
        if (is_met(*link))
            drop(link);
        else
            link = &(*link)->next;
    }
    if (!expectations->first)
        expectations->blocked_ms = 0;
    return !expectations->first;
}

bool neap_expectations_wait(neap_expectations *expectations, int64_t now_ms)
{
    if (!expectations->blocked_ms)
        expectations->blocked_ms = now_ms ? now_ms : 1;
    if (now_ms - expectations->blocked_ms < STUCK_MS)
        return false;
    for (expectation **link = &expectations->first; *link;) {
        neap_informer_refresh((*link)->informer, STUCK_MS);
        /* A refusal can have other causes than a change, and then none will come. */
        if ((*link)->change)
            drop(link);
        else
            link = &(*link)->next;
    }
    return true;
}

void neap_expectations_clear(neap_expectations *expectations)
{
    while (expectations->first)
        drop(&expectations->first);
    expectations->blocked_ms = 0;
}
