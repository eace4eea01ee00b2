/* Some objects are written all the time, only to show that something is alive. */
#ifndef NEAP_KUBE_CACHE_HEARTBEAT_H
#define NEAP_KUBE_CACHE_HEARTBEAT_H

#include <neap/store.h>

/** Takes out a Node's lists of images and volumes, and the times of its heartbeats. */
void neap_node_trim(cJSON *node);
/**
 * A copy without the resourceVersion and the heartbeats: a Node's, or the values of the annotations that
 * NEAP_ANNOTATION_HEARTBEAT names. NULL if the object has no heartbeats.
 */
const cJSON *neap_without_heartbeats(const neap_kind *kind, const cJSON *object, neap_arena *arena);

#endif
