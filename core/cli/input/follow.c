#include "follow.h"

#include <neap/cache.h>

#include <signal.h>
#include <stdio.h>
#include <utlist.h>

typedef struct session {
    const cli_follower *follower;
    neap_feed **feeds;
    size_t count;
    bool begun, ended, troubled;
} session;

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    (void)number;
    interrupted = 1;
}

static void on_change(void *arg, const neap_object *before, const neap_object *after)
{
    session *s = arg;
    if (!s->begun || s->ended)
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    s->ended = !s->follower->changed(s->follower->arg, before ? neap_object_parse(before, &arena) : NULL,
                                     after ? neap_object_parse(after, &arena) : NULL);
    neap_arena_release(&arena);
}

static void begin_once_synced(session *s)
{
    for (size_t i = 0; i < s->count; i++)
        if (!neap_feed_synced(s->feeds[i]))
            return;
    neap_arena arena = NEAP_ARENA_INIT;
    cJSON *objects = neap_json_array(&arena);
    for (size_t i = 0; i < s->count; i++) {
        neap_objects all = neap_store_select(neap_feed_store(s->feeds[i]), NULL, NULL, &arena);
        for (size_t k = 0; k < all.count; k++)
            neap_json_push(objects, neap_object_parse(all.items[k], &arena));
    }
    s->begun = true;
    s->ended = !s->follower->begin(s->follower->arg, objects);
    neap_arena_release(&arena);
}

static int check_feeds(session *s, const preview_cluster *cluster, neap_error *err)
{
    const neap_error *trouble = NULL;
    for (size_t i = 0; !trouble && i < s->count; i++)
        trouble = neap_feed_error(s->feeds[i]);
    if (trouble && !s->begun)
        return neap_fail(err, trouble->code, "%s", trouble->message);
    if (trouble && !s->troubled)
        cluster->warn("what is shown may be stale; retrying: %s", trouble->message);
    else if (!trouble && s->troubled)
        cluster->warn("following the cluster again");
    s->troubled = trouble;
    return NEAP_OK;
}

int cli_follow(const preview_cluster *cluster, const cli_fleet_kind *kinds, const char *ns,
               const char *selector, const cli_follower *follower, neap_error *err)
{
    struct sigaction stop = {.sa_handler = on_signal};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);

    neap_arena arena = NEAP_ARENA_INIT;
    neap_cache *cache = neap_cache_new(cluster->transport);
    const cli_fleet_kind *entry = NULL;
    size_t count = 0;
    LL_COUNT(kinds, entry, count);
    session s = {follower, NEAP_NEW(&arena, neap_feed *, count + 1)};
    LL_FOREACH (kinds, entry)
        s.feeds[s.count++] = neap_feed_open(cache, entry->kind, entry->kind->namespaced ? ns : NULL, selector,
                                            &(neap_feed_handler){on_change, .arg = &s});
    int rc = NEAP_OK;
    while (rc == NEAP_OK && !s.ended && !interrupted && fflush(stdout) == 0) {
        neap_loop_step(cluster->loop, 1000);
        if (!s.begun)
            begin_once_synced(&s);
        rc = check_feeds(&s, cluster, err);
    }
    for (size_t i = 0; i < s.count; i++)
        neap_feed_close(s.feeds[i]);
    neap_cache_free(cache);
    neap_arena_release(&arena);
    return rc;
}
