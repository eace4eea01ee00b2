/* Some objects are written all the time, only to show that something is alive. */
#ifndef NEAP_KUBE_CACHE_HEARTBEAT_H
#define NEAP_KUBE_CACHE_HEARTBEAT_H

#include <neap/store.h>

/** Takes out a Node's lists of images and volumes, and the times of its heartbeats. */
void neap_node_trim(cJSON *node);
/**
 * Whether two versions of an object differ in nothing but heartbeats: a Node's, or the values of the
 * annotations that NEAP_ANNOTATION_HEARTBEAT names.
 */
bool neap_only_heartbeat(const neap_kind *kind, const neap_object *before, const neap_object *after);

#endif
