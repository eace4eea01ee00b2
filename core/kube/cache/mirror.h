/* Applying events and lists to a store, and telling what that changed. */
#ifndef NEAP_KUBE_CACHE_MIRROR_H
#define NEAP_KUBE_CACHE_MIRROR_H

#include <neap/store.h>

/** Set `store`, `changed` and `arg`, and zero the rest. An object that was replaced is told as two changes.
 */
typedef struct neap_mirror {
    neap_store *store;
    void (*changed)(void *arg, const neap_object *before, const neap_object *after);
    void *arg;

    uint32_t listing;     /* marks the objects that the list in progress has shown */
    neap_object **staged; /* those of them that differ from the store */
    size_t staged_count, staged_capacity;
} neap_mirror;

void neap_mirror_put(neap_mirror *mirror, const cJSON *object);
void neap_mirror_remove(neap_mirror *mirror, const cJSON *object);

/** Starts a list, and forgets one that was not committed. Only what differs from the store takes memory. */
void neap_mirror_begin(neap_mirror *mirror);
void neap_mirror_stage(neap_mirror *mirror, const cJSON *object);
/** Makes the store equal to the list. Changes are told only once all of them are in the store. */
void neap_mirror_commit(neap_mirror *mirror);

#endif
