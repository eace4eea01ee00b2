/* What the controller needs of a feed, beyond <neap/cache.h>. */
#ifndef NEAP_KUBE_CACHE_FEED_H
#define NEAP_KUBE_CACHE_FEED_H

#include <neap/cache.h>

/** Takes out of an object what its store need not keep. */
typedef void neap_trim_fn(cJSON *object);

/** As neap_feed_open. Only feeds with the same `trim`, which may be NULL, share a watch. */
neap_feed *neap_feed_open_trimmed(neap_cache *cache, const neap_kind *kind, const char *ns,
                                  const char *selector, neap_trim_fn *trim, const neap_feed_handler *handler);
/** Whether its error came from a list. A feed that may only list still follows the cluster, though slowly. */
bool neap_feed_cannot_list(const neap_feed *feed);

#endif
