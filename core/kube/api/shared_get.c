#include "shared_get.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

typedef struct neap_shared_get {
    neap_transport *transport;
    neap_call *call; /* NULL once the reply is being handed out */
    neap_getter *getters;
    struct neap_shared_get *prev, *next;
    char path[];
} shared_get;

static void leave(shared_get *get, neap_getter *getter)
{
    DL_DELETE(get->getters, getter);
    getter->get = NULL;
}

static void replied(void *arg, const neap_reply *reply)
{
    shared_get *get = arg;
    get->call = NULL;
    DL_DELETE(get->transport->shared_gets, get);
    while (get->getters) {
        neap_getter *getter = get->getters;
        leave(get, getter);
        getter->done(getter->arg, reply);
    }
    free(get);
}

static shared_get *find_or_send(neap_transport *transport, const char *path)
{
    for (shared_get *get = transport->shared_gets; get; get = get->next)
        if (neap_same(get->path, path))
            return get;
    shared_get *get = neap_alloc(sizeof *get + strlen(path) + 1);
    get->transport = transport;
    memcpy(get->path, path, strlen(path) + 1);
    DL_APPEND(transport->shared_gets, get);
    neap_request request = {.method = "GET", .path = path, .done = replied, .arg = get};
    get->call = neap_transport_send(transport, &request);
    return get;
}

void neap_getter_start(neap_getter *getter, neap_transport *transport, const char *path,
                       void (*done)(void *arg, const neap_reply *reply), void *arg)
{
    *getter = (neap_getter){.get = find_or_send(transport, path), .done = done, .arg = arg};
    DL_APPEND(getter->get->getters, getter);
}

void neap_getter_stop(neap_getter *getter)
{
    shared_get *get = getter->get;
    if (!get)
        return;
    leave(get, getter);
    if (get->getters || !get->call)
        return;
    neap_transport_cancel(get->transport, get->call);
    DL_DELETE(get->transport->shared_gets, get);
    free(get);
}
