/* One kind followed in the cluster: first its discovery, then a feed. Both keep trying. */
#ifndef NEAP_CONTROLLER_INFORMER_H
#define NEAP_CONTROLLER_INFORMER_H

#include "interests.h"
#include "kube/cache/feed.h"

#include <neap/client.h>
#include <neap/controller.h>

typedef struct neap_informer neap_informer;

typedef struct neap_informer_handler {
    /** The kind is known, so the owner may call neap_informer_open. */
    void (*discovered)(neap_informer *informer, const neap_kind *kind);
    /** As in neap_feed_handler; `state` also follows each failure of the discovery. */
    void (*changed)(neap_informer *informer, const neap_object *before, const neap_object *after);
    void (*state)(neap_informer *informer);
} neap_informer_handler;

/** Part of its owner, which sets the first six and leaves the rest zeroed. */
struct neap_informer {
    const neap_controller_options *options;
    neap_cache *cache;
    const char *policy; /* for the log, or NULL */
    const char *id;     /* of the kind */
    const neap_informer_handler *handler;
    void *owner;

    neap_trim_fn *trim;    /* the owner may set it before it opens the feed */
    const neap_kind *kind; /* NULL until it is discovered */
    neap_feed *feed;       /* NULL until it is opened */
    neap_interests interests;
    bool withheld; /* the owner has taken its store out of the view */
    size_t users;  /* expectations */

    neap_discovery *discovery;
    neap_error *undiscovered; /* why, or NULL */
    unsigned failures;
    neap_timer retry;
    neap_code logged; /* of the feed's last error */
    int64_t refreshed_ms;
    neap_timer grace; /* runs while a feed that had synced is newly refused */
    bool refused;
};

/** Discovers the kind, from the loop. */
void neap_informer_start(neap_informer *informer);
/** `ns` and `selector` may be NULL. */
void neap_informer_open(neap_informer *informer, const neap_kind *kind, const char *ns, const char *selector);
void neap_informer_stop(neap_informer *informer);

bool neap_informer_synced(const neap_informer *informer);
/** Why it is not following the cluster now, or NULL. */
const neap_error *neap_informer_error(const neap_informer *informer);
/**
 * Why the cluster will not list the kind, or NULL: there is no such kind (NEAP_ENOTFOUND), or neap lacks the
 * right. An outage is neither.
 */
const neap_error *neap_informer_refusal(const neap_informer *informer);
/** If the kind is missing, looks for it again now and not after the backoff. */
void neap_informer_retry(neap_informer *informer);
/** For a feed that seems stuck: lists again, unless it did within `quiet_ms`. */
void neap_informer_refresh(neap_informer *informer, int64_t quiet_ms);

#endif
