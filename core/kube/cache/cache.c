#include "watch.h"

#include <neap/text.h>

#include <stdlib.h>
#include <utlist.h>

/* A watch, and everyone who asked for it. */
typedef struct shared {
    neap_cache *cache;
    const neap_kind *kind;
    char *ns, *selector;
    neap_trim_fn *trim;
    neap_watch *watch;
    neap_feed *feeds;
    struct shared *prev, *next;
} shared;

struct neap_feed {
    shared *shared;
    neap_feed_handler handler;
    neap_feed *prev, *next;
};

struct neap_cache {
    neap_transport *transport;
    shared *watches;
};

neap_cache *neap_cache_new(neap_transport *transport)
{
    neap_cache *cache = neap_alloc(sizeof *cache);
    cache->transport = transport;
    return cache;
}

void neap_cache_free(neap_cache *cache)
{
    free(cache);
}

static void tell_change(void *arg, const neap_object *before, const neap_object *after)
{
    for (const neap_feed *feed = ((shared *)arg)->feeds; feed; feed = feed->next)
        if (feed->handler.changed)
            feed->handler.changed(feed->handler.arg, before, after);
}

static void tell_state(void *arg)
{
    for (const neap_feed *feed = ((shared *)arg)->feeds; feed; feed = feed->next)
        if (feed->handler.state)
            feed->handler.state(feed->handler.arg);
}

static shared *share(neap_cache *cache, const neap_kind *kind, const char *ns, const char *selector,
                     neap_trim_fn *trim)
{
    for (shared *each = cache->watches; each; each = each->next)
        if (each->kind == kind && each->trim == trim && neap_same(each->ns, ns) &&
            neap_same(each->selector, selector))
            return each;
    shared *added = neap_alloc(sizeof *added);
    *added = (shared){
        .cache = cache, .kind = kind, .ns = neap_strdup(ns), .selector = neap_strdup(selector), .trim = trim};
    added->watch = neap_watch_new(cache->transport, kind, ns, selector, trim,
                                  &(neap_feed_handler){tell_change, tell_state, added});
    DL_APPEND(cache->watches, added);
    return added;
}

static void unshare_watch(shared *unused)
{
    DL_DELETE(unused->cache->watches, unused);
    neap_watch_free(unused->watch);
    free(unused->ns);
    free(unused->selector);
    free(unused);
}

neap_feed *neap_feed_open(neap_cache *cache, const neap_kind *kind, const char *ns, const char *selector,
                          const neap_feed_handler *handler)
{
    return neap_feed_open_trimmed(cache, kind, ns, selector, NULL, handler);
}

neap_feed *neap_feed_open_trimmed(neap_cache *cache, const neap_kind *kind, const char *ns,
                                  const char *selector, neap_trim_fn *trim, const neap_feed_handler *handler)
{
    neap_feed *feed = neap_alloc(sizeof *feed);
    feed->shared = share(cache, kind, kind->namespaced ? ns : NULL, selector, trim);
    if (handler)
        feed->handler = *handler;
    DL_APPEND(feed->shared->feeds, feed);
    return feed;
}

void neap_feed_close(neap_feed *feed)
{
    if (!feed)
        return;
    DL_DELETE(feed->shared->feeds, feed);
    if (!feed->shared->feeds)
        unshare_watch(feed->shared);
    free(feed);
}

const neap_store *neap_feed_store(const neap_feed *feed)
{
    return neap_watch_store(feed->shared->watch);
}

bool neap_feed_synced(const neap_feed *feed)
{
    return neap_watch_synced(feed->shared->watch);
}

const neap_error *neap_feed_error(const neap_feed *feed)
{
    return neap_watch_error(feed->shared->watch);
}

bool neap_feed_cannot_list(const neap_feed *feed)
{
    return neap_watch_cannot_list(feed->shared->watch);
}

const char *neap_feed_version(const neap_feed *feed)
{
    return neap_watch_version(feed->shared->watch);
}

void neap_feed_refresh(neap_feed *feed)
{
    neap_watch_refresh(feed->shared->watch);
}
