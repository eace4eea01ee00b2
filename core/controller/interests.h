/* What each parent's last pass read, indexed so that a change finds its readers without a search. */
#ifndef NEAP_CONTROLLER_INTERESTS_H
#define NEAP_CONTROLLER_INTERESTS_H

#include <neap/view.h>

/** The readers of one feed. Zeroed, there are none. */
typedef struct neap_interests {
    struct interest *index;
} neap_interests;

/** What one parent has read. Zeroed, with `reader` set, it is empty. */
typedef struct neap_subscriptions {
    void *reader;
    struct subscription *first;
    uint64_t digest;
} neap_subscriptions;

/** Replaces the subscriptions. `find` gives the interests behind a source, or NULL. */
void neap_subscriptions_set(neap_subscriptions *subscriptions, const neap_read *reads,
                            neap_interests *(*find)(void *arg, const neap_source *source), void *arg);
void neap_subscriptions_clear(neap_subscriptions *subscriptions);

/** Calls `wake` with each reader that saw the object as it was, or would see it as it is. */
void neap_interests_notify(const neap_interests *interests, const neap_object *before,
                           const neap_object *after, void (*wake)(void *reader));
/** Clears the subscriptions of all its readers. */
void neap_interests_clear(neap_interests *interests);

#endif
