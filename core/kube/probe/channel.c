/* libcurl connects and does TLS, we do the upgrade, and wslay does the frames. */
#include "channel.h"

#include <neap/text.h>
#include <neap/version.h>

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <wslay/wslay.h>

enum {
    CONNECT_TIMEOUT_MS = 30 * 1000,
    PIECE_SIZE = 16 * 1024,
    HEAD_LIMIT = 64 * 1024,
    MESSAGE_LIMIT = 2 << 20,
    READ_BUDGET = 256 * 1024, /* per turn of the loop */
};

struct neap_channels {
    neap_call *call;
    neap_loop *loop;
    neap_channel_handler handler;
    neap_transfer transfer;
    curl_socket_t fd;
    neap_timer again;

    neap_buf outgoing; /* stays put until it has all gone: TLS retries a write at the same address */
    size_t sent;
    neap_buf reply; /* up to the upgrade, and perhaps beyond */
    size_t consumed;
    wslay_event_context_ptr frames; /* once upgraded */
    size_t budget;
    bool ended;
};

void neap_channels_free(neap_channels *channels)
{
    if (!channels)
        return;
    if (channels->fd != CURL_SOCKET_BAD)
        neap_loop_unwatch(channels->loop, channels->fd);
    neap_timer_stop(channels->loop, &channels->again);
    wslay_event_context_free(channels->frames);
    neap_transfer_close(&channels->transfer);
    neap_buf_free(&channels->outgoing);
    neap_buf_free(&channels->reply);
    free(channels);
}

/* Returns 0 if it would block, and sets `ended` at the end or on an error. */
static size_t read_some(neap_channels *channels, void *out, size_t capacity)
{
    size_t length = 0;
    CURLcode result = curl_easy_recv(channels->transfer.easy, out, capacity, &length);
    channels->ended |= result != CURLE_AGAIN && (result != CURLE_OK || length == 0);
    return result == CURLE_OK ? length : 0;
}

/* An error is left for reading to find, since there may still be an answer. */
static void flush(neap_channels *channels)
{
    neap_buf *out = &channels->outgoing;
    while (channels->sent < out->length) {
        size_t sent = 0;
        CURLcode result = curl_easy_send(channels->transfer.easy, out->data + channels->sent,
                                         out->length - channels->sent, &sent);
        if (result != CURLE_OK || sent == 0)
            return;
        channels->sent += sent;
    }
    neap_buf_free(out);
    channels->sent = 0;
}

/* Frames */

static ssize_t would_block(wslay_event_context_ptr frames)
{
    wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
    return -1;
}

static ssize_t read_frames(wslay_event_context_ptr frames, uint8_t *out, size_t capacity, int flags,
                           void *arg)
{
    (void)flags;
    neap_channels *channels = arg;
    size_t length = channels->reply.length - channels->consumed;
    if (length > 0) {
        length = length < capacity ? length : capacity;
        memcpy(out, channels->reply.data + channels->consumed, length);
        channels->consumed += length;
    } else if (channels->budget > 0 && !channels->ended) {
        length = read_some(channels, out, capacity);
        channels->budget -= length < channels->budget ? length : channels->budget;
    }
    return length > 0 ? (ssize_t)length : would_block(frames);
}

static ssize_t write_frames(wslay_event_context_ptr frames, const uint8_t *bytes, size_t length, int flags,
                            void *arg)
{
    (void)flags;
    (void)frames;
    neap_buf_add(&((neap_channels *)arg)->outgoing, bytes, length);
    return (ssize_t)length;
}

static int make_mask(wslay_event_context_ptr frames, uint8_t *out, size_t length, void *arg)
{
    (void)frames;
    neap_loop_random(((neap_channels *)arg)->loop, out, length);
    return 0;
}

static void take_message(wslay_event_context_ptr frames, const struct wslay_event_on_msg_recv_arg *message,
                         void *arg)
{
    neap_channels *channels = arg;
    const neap_channel_handler *handler = &channels->handler;
    if (message->opcode == WSLAY_BINARY_FRAME && message->msg_length > 0 &&
        !handler->received(handler->arg, message->msg[0], (const char *)message->msg + 1,
                           message->msg_length - 1))
        wslay_event_shutdown_read(frames);
}

void neap_channels_send(neap_channels *channels, uint8_t channel, const char *bytes, size_t length)
{
    uint8_t piece[PIECE_SIZE + 1] = {channel};
    for (size_t at = 0; at < length; at += PIECE_SIZE) {
        size_t size = length - at < PIECE_SIZE ? length - at : PIECE_SIZE;
        memcpy(piece + 1, bytes + at, size);
        wslay_event_queue_msg(channels->frames,
                              &(struct wslay_event_msg){WSLAY_BINARY_FRAME, piece, size + 1});
    }
}

/* The upgrade */

/* The value of a header in the reply's head, or NULL. `name` starts with CRLF and ends with a colon. */
static const char *header(const char *head, const char *name, neap_arena *arena)
{
    const char *line = strcasestr(head, name);
    if (!line)
        return NULL;
    const char *value = line + strlen(name) + strspn(line + strlen(name), " ");
    return neap_arena_strndup(arena, value, strcspn(value, "\r"));
}

static void upgrade(neap_channels *channels, const char *protocol)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = read_frames,
                                                           .send_callback = write_frames,
                                                           .genmask_callback = make_mask,
                                                           .on_msg_recv_callback = take_message};
    if (wslay_event_context_client_init(&channels->frames, &callbacks, channels) != 0)
        abort();
    wslay_event_config_set_max_recv_msg_length(channels->frames, MESSAGE_LIMIT);
    channels->handler.opened(channels->handler.arg, protocol ? protocol : "");
}

/* Whether a refusal's body has all come. Of a chunked one the first chunk will do. */
static bool find_body(neap_reply *reply, const char *head, const char *rest, neap_arena *arena)
{
    const char *length = header(head, "\r\nContent-Length:", arena);
    size_t size = length ? strtoul(length, NULL, 10) : SIZE_MAX;
    if (header(head, "\r\nTransfer-Encoding:", arena) && strstr(rest, "\r\n")) {
        size = strtoul(rest, NULL, 16);
        rest = strstr(rest, "\r\n") + 2;
    }
    reply->length = strnlen(rest, size);
    reply->body = neap_arena_strndup(arena, rest, reply->length);
    return reply->length == size;
}

static void refuse(neap_channels *channels, const neap_reply *reply)
{
    neap_call_report(channels->call, "GET", reply->status);
    channels->handler.closed(channels->handler.arg, reply);
}

static void fail(neap_channels *channels, const char *why)
{
    neap_buf failure = NEAP_BUF_INIT;
    neap_buf_printf(&failure, "%s: %s", channels->call->client->config.server, why);
    refuse(channels, &(neap_reply){.failure = failure.data, .body = ""});
    neap_buf_free(&failure);
}

/* Returns false if the connection has been freed. */
static bool read_reply(neap_channels *channels, neap_arena *arena)
{
    const char *text = neap_buf_text(&channels->reply);
    const char *end = strstr(text, "\r\n\r\n");
    bool last = channels->ended || channels->reply.length >= HEAD_LIMIT;
    if (!end && !last)
        return true;
    long status = end && neap_has_prefix(text, "HTTP/1.") ? strtol(text + strlen("HTTP/1.1"), NULL, 10) : 0;
    if (status != 101 && (status < 300 || status > 599)) {
        fail(channels, "the connection was not upgraded to a WebSocket");
        return false;
    }
    const char *head = neap_arena_strndup(arena, text, (size_t)(end - text) + 2);
    neap_reply reply = {.status = (int)status};
    if (status == 101) {
        channels->consumed = (size_t)(end - text) + 4;
        neap_call_report(channels->call, "GET", reply.status);
        upgrade(channels, header(head, "\r\nSec-WebSocket-Protocol:", arena));
    } else if (find_body(&reply, head, end + 4, arena) || last) {
        refuse(channels, &reply);
        return false;
    }
    return true;
}

static bool shake_hands(neap_channels *channels)
{
    char piece[PIECE_SIZE];
    for (size_t length;
         channels->reply.length < HEAD_LIMIT && (length = read_some(channels, piece, sizeof piece)) > 0;)
        neap_buf_add(&channels->reply, piece, length);
    neap_arena scratch = NEAP_ARENA_INIT;
    bool alive = read_reply(channels, &scratch);
    neap_arena_release(&scratch);
    return alive;
}

static void socket_ready(void *arg, int fd, short events);

/* Returns false once the conversation is over. */
static bool exchange_frames(neap_channels *channels)
{
    channels->budget = READ_BUDGET;
    if (wslay_event_recv(channels->frames) != 0 || channels->ended ||
        !wslay_event_want_read(channels->frames))
        return false;
    return channels->outgoing.length > 0 || wslay_event_send(channels->frames) == 0;
}

static void advance(void *arg)
{
    neap_channels *channels = arg;
    flush(channels);
    if (!channels->frames && !shake_hands(channels))
        return;
    if (channels->frames && !exchange_frames(channels)) {
        channels->handler.closed(channels->handler.arg, NULL);
        return;
    }
    if (channels->frames && channels->budget == 0) /* what TLS has buffered will not wake the socket */
        neap_timer_start(channels->loop, &channels->again, 0, advance, channels);
    short events = channels->outgoing.length > 0 ? POLLIN | POLLOUT : POLLIN;
    neap_loop_watch(channels->loop, channels->fd, events, socket_ready, channels);
}

static void socket_ready(void *arg, int fd, short events)
{
    (void)fd;
    (void)events;
    advance(arg);
}

static void connected(void *arg, CURLcode result)
{
    neap_channels *channels = arg;
    if (result == CURLE_OK)
        result = curl_easy_getinfo(channels->transfer.easy, CURLINFO_ACTIVESOCKET, &channels->fd);
    if (result != CURLE_OK || channels->fd == CURL_SOCKET_BAD)
        fail(channels, result != CURLE_OK ? neap_transfer_failure(&channels->transfer, result)
                                          : "the connection was lost");
    else
        advance(channels);
}

static void write_request(neap_channels *channels, const char *path, const char *protocols)
{
    const neap_client *client = channels->call->client;
    neap_buf *out = &channels->outgoing;
    neap_arena scratch = NEAP_ARENA_INIT;
    uint8_t key[16];
    neap_loop_random(channels->loop, key, sizeof key);
    neap_buf_printf(out, "GET %s%s HTTP/1.1\r\n", client->config.prefix, path);
    NEAP_JSON_EACH (line, neap_client_headers(client, &scratch))
        neap_buf_printf(out, "%s\r\n", line->valuestring);
    neap_buf_printf(out,
                    "User-Agent: neap/" NEAP_VERSION "\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: %s\r\nSec-WebSocket-Key: ",
                    protocols);
    neap_base64_encode(out, key, sizeof key);
    neap_buf_puts(out, "\r\n\r\n");
    neap_arena_release(&scratch);
}

neap_channels *neap_channels_open(neap_call *call, const char *path, const char *protocols,
                                  const neap_channel_handler *handler)
{
    neap_channels *channels = neap_alloc(sizeof *channels);
    *channels = (neap_channels){
        .call = call, .loop = call->client->transport.loop, .handler = *handler, .fd = CURL_SOCKET_BAD};
    write_request(channels, path, protocols);
    neap_call_open(call, &channels->transfer, "/");
    channels->transfer.finished = connected;
    channels->transfer.arg = channels;
    curl_easy_setopt(channels->transfer.easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(channels->transfer.easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
    neap_transfer_start(&channels->transfer, "GET", NULL, 0, CONNECT_TIMEOUT_MS);
    return channels;
}
