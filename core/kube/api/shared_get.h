/* A GET that joins one for the same path, if that is on its way. So the reply may be older than the question.
 */
#ifndef NEAP_KUBE_API_SHARED_GET_H
#define NEAP_KUBE_API_SHARED_GET_H

#include <neap/transport.h>

/** Part of its owner. A zeroed one waits for nothing. */
typedef struct neap_getter {
    struct neap_shared_get *get;
    void (*done)(void *arg, const neap_reply *reply);
    void *arg;
    struct neap_getter *prev, *next;
} neap_getter;

void neap_getter_start(neap_getter *getter, neap_transport *transport, const char *path,
                       void (*done)(void *arg, const neap_reply *reply), void *arg);
/** No callback follows. */
void neap_getter_stop(neap_getter *getter);

#endif
