#include "framing.h"

#include <string.h>

enum {
    ITEM_DEPTH = 2 /* inside the list's object and its array */
};

static int keep(neap_buf *held, const char *bytes, size_t length, neap_error *err)
{
    if (held->length + length > NEAP_FRAME_LIMIT)
        return neap_fail(err, NEAP_ERROR, "the reply holds a value of over %zu MiB", NEAP_FRAME_LIMIT >> 20);
    if (length > 0)
        neap_buf_add(held, bytes, length);
    return NEAP_OK;
}

/* Gives the value that is `held` followed by `bytes`. Most lie within one piece, and are not copied. */
static int emit(neap_buf *held, const char *bytes, size_t length, neap_frame_fn *each, void *arg,
                neap_error *err)
{
    if (held->length > 0) {
        if (keep(held, bytes, length, err) < 0)
            return NEAP_ERROR;
        bytes = held->data;
        length = held->length;
    }
    if (length == 0 || (length == 1 && bytes[0] == '\r')) {
        neap_buf_free(held);
        return NEAP_OK;
    }
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *value = NULL;
    int rc = neap_json_parse(&value, bytes, length, &scratch, err);
    neap_buf_free(held);
    rc = rc < 0 ? neap_wrap(err, "the reply is not JSON") : each(arg, value, err);
    neap_arena_release(&scratch);
    return rc;
}

int neap_event_reader_feed(neap_event_reader *reader, const char *bytes, size_t length, neap_frame_fn *each,
                           void *arg, neap_error *err)
{
    while (length > 0) {
        const char *newline = memchr(bytes, '\n', length);
        if (!newline)
            return keep(&reader->line, bytes, length, err);
        size_t line = (size_t)(newline - bytes);
        int rc = emit(&reader->line, bytes, line, each, arg, err);
        if (rc < 0)
            return rc;
        bytes += line + 1;
        length -= line + 1;
    }
    return NEAP_OK;
}

void neap_event_reader_reset(neap_event_reader *reader)
{
    neap_buf_free(&reader->line);
    *reader = (neap_event_reader){0};
}

/* Follows strings and nesting over one byte. */
static void track(neap_list_reader *reader, char c)
{
    if (reader->in_string) {
        reader->in_string = reader->escaped || c != '"';
        reader->escaped = !reader->escaped && c == '\\';
    } else if (c == '"') {
        reader->in_string = true;
    } else if (c == '{' || c == '[') {
        reader->depth++;
    } else if ((c == '}' || c == ']') && reader->depth > 0) {
        reader->depth--;
    }
}

/* Returns how many bytes belong to the item that is open. */
static size_t scan_item(neap_list_reader *reader, const char *bytes, size_t length)
{
    neap_list_reader state = *reader; /* a local can stay in registers */
    size_t used = 0;
    do
        track(&state, bytes[used++]);
    while (used < length && state.depth > ITEM_DEPTH);
    *reader = state;
    return used;
}

/* Most items lie within one piece, and then the parser finds their end. Otherwise `*used` is 0. */
static int emit_if_whole(size_t *used, const char *bytes, size_t length, neap_frame_fn *each, void *arg,
                         neap_error *err)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *value = NULL;
    int rc = NEAP_OK;
    if (neap_json_parse_prefix(&value, used, bytes, length, &scratch, NULL) == NEAP_OK)
        rc = each(arg, value, err);
    else
        *used = 0;
    neap_arena_release(&scratch);
    return rc;
}

/* Takes as much of an item as there is. */
static int feed_item(size_t *used, neap_list_reader *reader, const char *bytes, size_t length,
                     neap_frame_fn *each, void *arg, neap_error *err)
{
    if (reader->depth == ITEM_DEPTH) {
        int rc = emit_if_whole(used, bytes, length, each, arg, err);
        if (*used > 0)
            return rc;
    }
    *used = scan_item(reader, bytes, length);
    return reader->depth > ITEM_DEPTH ? keep(&reader->item, bytes, *used, err)
                                      : emit(&reader->item, bytes, *used, each, arg, err);
}

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static bool after_items_key(const neap_buf *envelope)
{
    static const char key[] = "\"items\":";
    size_t length = sizeof key - 1;
    if (envelope->length <= length)
        return false;
    const char *tail = envelope->data + envelope->length - length;
    return strcmp(tail, key) == 0 && (tail[-1] == '{' || tail[-1] == ',');
}

/* Takes one byte that is in no item. */
static int scan_envelope(neap_list_reader *reader, char c, neap_error *err)
{
    if (!reader->in_string && (is_space(c) || (reader->in_items && c == ',')))
        return NEAP_OK;
    if (reader->in_items && c != ']')
        return neap_fail(err, NEAP_ERROR, "the reply holds an item that is not an object");
    reader->in_items =
        c == '[' && !reader->in_string && reader->depth == 1 && after_items_key(&reader->envelope);
    track(reader, c);
    return keep(&reader->envelope, &c, 1, err);
}

int neap_list_reader_feed(neap_list_reader *reader, const char *bytes, size_t length, neap_frame_fn *each,
                          void *arg, neap_error *err)
{
    int rc = NEAP_OK;
    while (rc == NEAP_OK && length > 0) {
        size_t used = 1;
        if (reader->in_items && (reader->depth > ITEM_DEPTH || bytes[0] == '{'))
            rc = feed_item(&used, reader, bytes, length, each, arg, err);
        else
            rc = scan_envelope(reader, bytes[0], err);
        bytes += used;
        length -= used;
    }
    return rc;
}

int neap_list_reader_finish(const cJSON **metadata, const neap_list_reader *reader, neap_arena *arena,
                            neap_error *err)
{
    cJSON *list = NULL;
    if (neap_json_parse(&list, neap_buf_text(&reader->envelope), reader->envelope.length, arena, err) < 0)
        return neap_wrap(err, "the reply is not a whole list");
    const cJSON *items = neap_json_get(list, "items");
    const char *version = neap_json_str(list, "/metadata/resourceVersion");
    if (!version || !*version || !(cJSON_IsArray(items) || cJSON_IsNull(items)) || neap_json_first(items))
        return neap_fail(err, NEAP_ERROR, "the reply is not a list: it needs items and a resourceVersion");
    *metadata = neap_json_get(list, "metadata");
    return NEAP_OK;
}

void neap_list_reader_reset(neap_list_reader *reader)
{
    neap_buf_free(&reader->envelope);
    neap_buf_free(&reader->item);
    *reader = (neap_list_reader){0};
}
