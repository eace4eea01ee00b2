/* Sends one write at a time, and none that rests on a cache that has not seen the last. */
#ifndef NEAP_CATALOG_WRITER_H
#define NEAP_CATALOG_WRITER_H

#include "controller/controller.h"

typedef struct writer {
    const neap_controller *controller;
    const char *policy, *verb, *what;
    neap_call *call;
    bool news; /* the cache has changed since the last write was sent */
    int64_t due_ms;
    unsigned failures;
    char *error;
} writer;

/** Whether a write may be sent now. */
bool neap_writer_free_to_send(const writer *w);
void neap_writer_send(writer *w, const char *method, const char *path, const cJSON *body);
void neap_writer_notice_change(writer *w);
/** Cancels what is on its way, and forgets failures. */
void neap_writer_reset(writer *w);

#endif
