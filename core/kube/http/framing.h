/* Cutting the bodies of lists and watches, which arrive in arbitrary pieces, into one value at a time. */
#ifndef NEAP_KUBE_HTTP_FRAMING_H
#define NEAP_KUBE_HTTP_FRAMING_H

#include <neap/json.h>

/** The longest item or event. etcd holds 1.5 MiB by default, and escapes can make that six times as long. */
#define NEAP_FRAME_LIMIT ((size_t)32 << 20)

/** Gets one value, borrowed. A failure ends the reading and is passed on. */
typedef int neap_frame_fn(void *arg, const cJSON *value, neap_error *err);

/** A zeroed reader is at the start of a body. After a failure it may only be reset. */
typedef struct neap_event_reader {
    neap_buf line;
} neap_event_reader;

/** Gives each complete line. What is left at the end of a body is a cut event, and must be dropped. */
int neap_event_reader_feed(neap_event_reader *reader, const char *bytes, size_t length, neap_frame_fn *each,
                           void *arg, neap_error *err);
void neap_event_reader_reset(neap_event_reader *reader);

/** As above. It holds one item at a time, however long the list is. */
typedef struct neap_list_reader {
    neap_buf envelope; /* the list without its items */
    neap_buf item;
    size_t depth;
    bool in_string, escaped, in_items;
} neap_list_reader;

int neap_list_reader_feed(neap_list_reader *reader, const char *bytes, size_t length, neap_frame_fn *each,
                          void *arg, neap_error *err);
/** Fails unless the body was a whole list. `*metadata` has a resourceVersion. */
int neap_list_reader_finish(const cJSON **metadata, const neap_list_reader *reader, neap_arena *arena,
                            neap_error *err);
void neap_list_reader_reset(neap_list_reader *reader);

#endif
