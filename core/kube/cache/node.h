/* Nodes are large, and their kubelets write them all the time. */
#ifndef NEAP_KUBE_CACHE_NODE_H
#define NEAP_KUBE_CACHE_NODE_H

#include <neap/store.h>

/** Takes out the lists of images and volumes, and the times of heartbeats. */
void neap_node_trim(cJSON *node);
/** Whether two versions of a Node differ in nothing but those times. */
bool neap_node_only_beat(const neap_object *before, const neap_object *after);

#endif
