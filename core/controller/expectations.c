/* A parent's next pass waits until the cache shows what the controller knows to have happened. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    POLL_MS = 1000, /* a bookmark can meet an expectation, and wakes nobody */
    STUCK_MS = 30 * 1000,
};

typedef struct expectation {
    struct expectation *next;
    tap *tap;
    bool change;
    const char *name, *version;
    char ns[]; /* followed by the other two */
} expectation;

static bool is_met(const expectation *e)
{
    const neap_object *object = neap_store_get(neap_feed_store(e->tap->feed), e->ns, e->name);
    if (e->change)
        return !object || !neap_same(neap_object_version(object), e->version);
    return (object && neap_version_at_least(neap_object_version(object), e->version)) ||
           neap_version_at_least(neap_feed_version(e->tap->feed), e->version);
}

static void add(parent *p, tap *t, const char *ns, const char *name, const char *version, bool change)
{
    if (!t || !name || !version)
        return;
    ns = ns ? ns : "";
    size_t ns_size = strlen(ns) + 1, name_size = strlen(name) + 1, version_size = strlen(version) + 1;
    expectation *e = neap_alloc(sizeof *e + ns_size + name_size + version_size);
    e->tap = t;
    e->change = change;
    memcpy(e->ns, ns, ns_size);
    e->name = memcpy(e->ns + ns_size, name, name_size);
    e->version = memcpy(e->ns + ns_size + name_size, version, version_size);
    if (is_met(e)) {
        free(e);
        return;
    }
    if (t->revision)
        t->revision->users++;
    LL_PREPEND(p->expectations, e);
}

void neap_expect_version(parent *p, tap *t, const char *ns, const char *name, const char *version)
{
    add(p, t, ns, name, version, false);
}

void neap_expect_change(parent *p, tap *t, const char *ns, const char *name, const char *version)
{
    add(p, t, ns, name, version, true);
}

static void drop(expectation **link)
{
    expectation *e = *link;
    *link = e->next;
    if (e->tap->revision)
        e->tap->revision->users--;
    free(e);
}

bool neap_expect_sweep(parent *p)
{
    for (expectation **link = &p->expectations; *link;) {
        if (is_met(*link))
            drop(link);
        else
            link = &(*link)->next;
    }
    if (!p->expectations)
        p->blocked_ms = 0;
    return !p->expectations;
}

void neap_expect_wait(parent *p)
{
    int64_t now = neap_loop_now(p->service->controller->loop);
    if (!p->blocked_ms)
        p->blocked_ms = now ? now : 1;
    for (expectation **link = &p->expectations; *link && now - p->blocked_ms >= STUCK_MS;) {
        tap *t = (*link)->tap;
        if (!t->refreshed_ms || now - t->refreshed_ms >= STUCK_MS) {
            t->refreshed_ms = now;
            neap_log(NEAP_LOG_WARN, "the cache lags; listing again", "kind", t->source->kind->id, NULL);
            neap_feed_refresh(t->feed);
        }
        /* A refusal can have other causes than a change, and then none will come. */
        if ((*link)->change)
            drop(link);
        else
            link = &(*link)->next;
    }
    if (now - p->blocked_ms >= STUCK_MS)
        p->armed = 0;
    neap_parent_wake_later(p, POLL_MS, true);
}

void neap_expect_clear(parent *p)
{
    while (p->expectations)
        drop(&p->expectations);
    p->blocked_ms = 0;
}
