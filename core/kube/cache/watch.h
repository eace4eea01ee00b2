/* One store that follows one collection, by list and watch, for as long as it lives. */
#ifndef NEAP_KUBE_CACHE_WATCH_H
#define NEAP_KUBE_CACHE_WATCH_H

#include "feed.h"

typedef struct neap_watch neap_watch;

/** Both of the handler's callbacks are needed, and neither may free the watch. */
neap_watch *neap_watch_new(neap_transport *transport, const neap_kind *kind, const char *ns,
                           const char *selector, neap_trim_fn *trim, const neap_feed_handler *handler);
void neap_watch_free(neap_watch *watch);

/* As for a feed. */
const neap_store *neap_watch_store(const neap_watch *watch);
bool neap_watch_synced(const neap_watch *watch);
const neap_error *neap_watch_error(const neap_watch *watch);
bool neap_watch_cannot_list(const neap_watch *watch);
const char *neap_watch_version(const neap_watch *watch);
void neap_watch_refresh(neap_watch *watch);

#endif
