/* A body means the same however it is cut into pieces, and whatever it holds is safe to store. */
#include "kube/cache/mirror.h"
#include "kube/http/framing.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct reading {
    neap_mirror mirror;
    neap_buf values;
} reading;

static void read_back(void *arg, const neap_object *before, const neap_object *after)
{
    (void)arg;
    neap_arena arena = NEAP_ARENA_INIT;
    neap_object_parse(after ? after : before, &arena);
    neap_arena_release(&arena);
}

static int take(void *arg, const cJSON *value, neap_error *err)
{
    (void)err;
    reading *self = arg;
    neap_json_print(&self->values, value, NEAP_JSON_COMPACT);
    neap_mirror_stage(&self->mirror, value);
    return NEAP_OK;
}

/* The values that were read, then how the reading ended. */
static char *read_body(const char *body, size_t length, size_t piece, bool is_list, neap_arena *arena)
{
    static const neap_kind kind = {.id = "v1/Pod", .api_version = "v1", .name = "Pod"};
    reading self = {.mirror = {.store = neap_store_new(&kind), .changed = read_back}};
    neap_list_reader list = {0};
    neap_event_reader events = {0};
    neap_error err;
    int rc = NEAP_OK;
    neap_mirror_begin(&self.mirror);
    for (size_t at = 0; rc == NEAP_OK && at < length; at += piece) {
        size_t size = length - at < piece ? length - at : piece;
        rc = is_list ? neap_list_reader_feed(&list, body + at, size, take, &self, &err)
                     : neap_event_reader_feed(&events, body + at, size, take, &self, &err);
    }
    const cJSON *metadata = NULL;
    if (rc == NEAP_OK && is_list)
        rc = neap_list_reader_finish(&metadata, &list, arena, &err);
    neap_buf_puts(&self.values, rc == NEAP_OK ? "" : err.message);
    neap_mirror_commit(&self.mirror);
    neap_store_free(self.mirror.store);
    neap_list_reader_reset(&list);
    neap_event_reader_reset(&events);
    return neap_buf_finish(&self.values, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *body = (const char *)data;
    neap_arena arena = NEAP_ARENA_INIT;
    for (int is_list = 0; is_list <= 1; is_list++)
        if (strcmp(read_body(body, size, size, is_list, &arena),
                   read_body(body, size, 1 + size % 7, is_list, &arena)) != 0)
            abort();
    neap_arena_release(&arena);
    return 0;
}
