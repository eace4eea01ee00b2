#include "watch.h"

#include "kube/api/refusal.h"
#include "kube/http/framing.h"
#include "mirror.h"

#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_SIZE = 500,
    UNPAGED_TIMEOUT_MS = 10 * 60 * 1000,
    /* The server ends each watch within this range, so one that lasts longer has a dead connection. */
    WATCH_MIN_SECONDS = 60,
    WATCH_MAX_SECONDS = 90,
    WATCH_GRACE_SECONDS = 10,
    SHORT_WATCH_MS = 1000,
    BACKOFF_MIN_MS = 250,
    BACKOFF_MAX_MS = 16 * 1000,
    BACKOFF_RESET_MS = 2 * 60 * 1000,
};

typedef enum {
    WAITING,   /* for the timer, which starts a list or a watch */
    LISTING,   /* readers still see the store as it was */
    STREAMING, /* from `version` on */
} watch_state;

struct neap_watch {
    neap_transport *transport;
    neap_feed_handler handler;
    neap_trim_fn *trim;  /* or NULL */
    neap_buf collection; /* the path and selector, ready for another parameter */
    neap_buf what;       /* for messages */
    neap_mirror mirror;
    neap_buf version;
    bool synced;
    neap_error error;
    watch_state failed_in;

    watch_state state;
    bool must_list;
    bool unpaged; /* the last list outlasted its continue token */
    bool doubted; /* something has failed since `version` last moved */
    neap_timer timer;
    int64_t backoff_ms, failed_at;

    neap_call *call;
    neap_list_reader list;
    neap_event_reader events;
    int64_t started_at;
    bool accepted, progressed; /* the watch got its 200; it has moved `version` */
    int refusal;               /* the code of an ERROR event */
};

static void proceed(void *arg);

static int64_t now(const neap_watch *watch)
{
    return neap_loop_now(watch->transport->loop);
}

static int64_t random_between(const neap_watch *watch, int64_t low, int64_t high)
{
    uint32_t number;
    neap_loop_random(watch->transport->loop, &number, sizeof number);
    return low + number % (high - low + 1);
}

static void set_version(neap_watch *watch, const char *version)
{
    neap_buf_truncate(&watch->version, 0);
    neap_buf_puts(&watch->version, version);
    watch->doubted = false;
}

static void hang_up(neap_watch *watch)
{
    neap_transport_cancel(watch->transport, watch->call);
    watch->call = NULL;
    neap_list_reader_reset(&watch->list);
    neap_event_reader_reset(&watch->events);
    neap_mirror_begin(&watch->mirror);
}

static void pause_for(neap_watch *watch, int64_t delay_ms)
{
    hang_up(watch);
    watch->state = WAITING;
    neap_timer_start(watch->transport->loop, &watch->timer, delay_ms, proceed, watch);
}

/* No delay for the first trouble in a while, then ever longer ones. */
static int64_t next_delay(neap_watch *watch)
{
    int64_t step = now(watch) - watch->failed_at > BACKOFF_RESET_MS ? 0 : watch->backoff_ms;
    watch->failed_at = now(watch);
    watch->backoff_ms = step == 0 ? BACKOFF_MIN_MS : step * 2;
    if (watch->backoff_ms > BACKOFF_MAX_MS)
        watch->backoff_ms = BACKOFF_MAX_MS;
    return random_between(watch, step / 2, step);
}

static void fail(neap_watch *watch, const neap_error *err, int retry_after)
{
    int64_t delay_ms = next_delay(watch);
    int64_t asked_ms = (int64_t)(retry_after < WATCH_MIN_SECONDS ? retry_after : WATCH_MIN_SECONDS) * 1000;
    watch_state state = watch->state;
    watch->doubted = true;
    pause_for(watch, asked_ms > delay_ms ? asked_ms : delay_ms);
    if (err->code == NEAP_EGONE) {
        /* Routine, unless a new list does not help. */
        neap_log(NEAP_LOG_DEBUG, "listing again", "reason", err->message, NULL);
        if (watch->backoff_ms < BACKOFF_MAX_MS)
            return;
    }
    if (watch->error.code == err->code && neap_same(watch->error.message, err->message))
        return;
    watch->error = *err;
    watch->failed_in = state;
    watch->handler.state(watch->handler.arg);
}

static int require_name(const cJSON *object, neap_error *err)
{
    if (neap_same(neap_json_str(object, "/metadata/name"), ""))
        return neap_fail(err, NEAP_ERROR, "the reply holds an object without a name");
    return NEAP_OK;
}

/* The readers parse each object for one call, so it may be changed. */
static const cJSON *trimmed(const neap_watch *watch, const cJSON *object)
{
    if (watch->trim)
        watch->trim((cJSON *)object);
    return object;
}

static void send_get(neap_watch *watch, neap_buf *path, neap_request request)
{
    request.method = "GET";
    request.path = path->data;
    request.arg = watch;
    watch->call = neap_transport_send(watch->transport, &request);
    neap_buf_free(path);
}

/* Watching */

static int take_error_event(neap_watch *watch, const cJSON *status, neap_error *err)
{
    int64_t code = neap_json_int(status, "/code", 500);
    bool expired = neap_json_is(status, "/reason", "Expired") || neap_json_is(status, "/reason", "Gone");
    watch->refusal = code >= 400 && code < 600 ? (int)code : 500;
    if (expired)
        watch->refusal = 410;
    neap_buf body = NEAP_BUF_INIT;
    if (status)
        neap_json_print(&body, status, NEAP_JSON_COMPACT);
    neap_reply reply = {.status = watch->refusal, .body = neap_buf_text(&body), .length = body.length};
    int rc = neap_reply_check(&reply, "watch", watch->what.data, err);
    neap_buf_free(&body);
    return rc;
}

static int take_event(void *arg, const cJSON *event, neap_error *err)
{
    neap_watch *watch = arg;
    const char *type = neap_json_str(event, "/type");
    const cJSON *object = neap_json_get(event, "object");
    const char *version = neap_json_str(object, "/metadata/resourceVersion");
    bool present = neap_same(type, "ADDED") || neap_same(type, "MODIFIED");
    bool deleted = neap_same(type, "DELETED");
    if (neap_same(type, "ERROR"))
        return take_error_event(watch, object, err);
    if (neap_same(version, "") || !(present || deleted || neap_same(type, "BOOKMARK")))
        return neap_fail(err, NEAP_ERROR, "the reply holds something other than an event");
    if ((present || deleted) && require_name(object, err) < 0)
        return NEAP_ERROR;
    set_version(watch, version);
    watch->progressed = true;
    if (present)
        neap_mirror_put(&watch->mirror, trimmed(watch, object));
    else if (deleted)
        neap_mirror_remove(&watch->mirror, object);
    return NEAP_OK;
}

static void watch_data(void *arg, const char *bytes, size_t length)
{
    neap_watch *watch = arg;
    watch->accepted = true;
    if (watch->error.code != NEAP_OK) {
        watch->error.code = NEAP_OK;
        watch->handler.state(watch->handler.arg);
    }
    neap_error err;
    if (neap_event_reader_feed(&watch->events, bytes, length, take_event, watch, &err) == NEAP_OK)
        return;
    if (!watch->refusal)
        neap_wrap(&err, "cannot watch %s", watch->what.data);
    watch->must_list |= !watch->refusal || !neap_status_allows_resume(watch->refusal);
    fail(watch, &err, 0);
}

static void watch_done(void *arg, const neap_reply *reply)
{
    neap_watch *watch = arg;
    watch->call = NULL;
    if (watch->accepted && (watch->progressed || now(watch) - watch->started_at >= SHORT_WATCH_MS)) {
        /* A server that is back with a restored etcd accepts a version from its future, and says nothing. */
        watch->must_list |= watch->doubted;
        pause_for(watch, 0); /* if the server is gone, the next attempt will say so */
        return;
    }
    neap_error err;
    if (neap_reply_check(reply, "watch", watch->what.data, &err) == NEAP_OK)
        neap_fail(&err, NEAP_ERROR, "cannot watch %s: the server ended the watch at once", watch->what.data);
    else
        watch->must_list |= !neap_status_allows_resume(reply->status);
    fail(watch, &err, reply->retry_after);
}

static void start_watch(neap_watch *watch)
{
    int64_t seconds = random_between(watch, WATCH_MIN_SECONDS, WATCH_MAX_SECONDS);
    neap_buf path = NEAP_BUF_INIT;
    neap_buf_printf(&path, "%swatch=true&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=",
                    watch->collection.data, (int)seconds);
    neap_buf_url(&path, neap_buf_text(&watch->version));
    watch->state = STREAMING;
    watch->started_at = now(watch);
    watch->accepted = watch->progressed = false;
    watch->refusal = 0;
    send_get(watch, &path,
             (neap_request){.timeout_ms = (seconds + WATCH_GRACE_SECONDS) * 1000,
                            .data = watch_data,
                            .done = watch_done});
}

/* Listing */

static void request_page(neap_watch *watch, const char *token);

static int take_item(void *arg, const cJSON *item, neap_error *err)
{
    neap_watch *watch = arg;
    int rc = require_name(item, err);
    if (rc == NEAP_OK)
        neap_mirror_stage(&watch->mirror, trimmed(watch, item));
    return rc;
}

static void fail_list(neap_watch *watch, neap_error *err)
{
    neap_wrap(err, "cannot list %s", watch->what.data);
    fail(watch, err, 0);
}

static void list_data(void *arg, const char *bytes, size_t length)
{
    neap_watch *watch = arg;
    neap_error err;
    if (neap_list_reader_feed(&watch->list, bytes, length, take_item, watch, &err) < 0)
        fail_list(watch, &err);
}

static void finish_list(neap_watch *watch, const char *version)
{
    /* Who may list but not watch would otherwise recover and fail by turns: the watch clears its own error.
     */
    if (watch->failed_in == LISTING)
        watch->error.code = NEAP_OK;
    set_version(watch, version);
    neap_mirror_commit(&watch->mirror);
    watch->synced = true;
    watch->must_list = watch->unpaged = false;
    start_watch(watch);
    watch->handler.state(watch->handler.arg);
}

static void list_done(void *arg, const neap_reply *reply)
{
    neap_watch *watch = arg;
    neap_error err;
    watch->call = NULL;
    if (neap_reply_check(reply, "list", watch->what.data, &err) < 0) {
        watch->unpaged |= err.code == NEAP_EGONE;
        fail(watch, &err, reply->retry_after);
        return;
    }
    neap_arena scratch = NEAP_ARENA_INIT;
    const cJSON *metadata = NULL;
    int rc = neap_list_reader_finish(&metadata, &watch->list, &scratch, &err);
    const char *token = neap_json_str(metadata, "/continue");
    neap_list_reader_reset(&watch->list);
    if (rc < 0)
        fail_list(watch, &err);
    else if (token && *token)
        request_page(watch, token);
    else
        finish_list(watch, neap_json_str(metadata, "/resourceVersion"));
    neap_arena_release(&scratch);
}

/* No resourceVersion is given, so the list is as new as the request. */
static void request_page(neap_watch *watch, const char *token)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_buf_puts(&path, watch->collection.data);
    if (!watch->unpaged)
        neap_buf_printf(&path, "limit=%d&", PAGE_SIZE);
    if (token) {
        neap_buf_puts(&path, "continue=");
        neap_buf_url(&path, token);
    } else {
        neap_buf_truncate(&path, path.length - 1);
    }
    watch->state = LISTING;
    send_get(watch, &path,
             (neap_request){.timeout_ms = watch->unpaged ? UNPAGED_TIMEOUT_MS : 0,
                            .data = list_data,
                            .done = list_done});
}

static void proceed(void *arg)
{
    neap_watch *watch = arg;
    hang_up(watch);
    if (watch->must_list)
        request_page(watch, NULL);
    else
        start_watch(watch);
}

static void tell_change(void *arg, const neap_object *before, const neap_object *after)
{
    neap_watch *watch = arg;
    if (watch->synced)
        watch->handler.changed(watch->handler.arg, before, after);
}

neap_watch *neap_watch_new(neap_transport *transport, const neap_kind *kind, const char *ns,
                           const char *selector, neap_trim_fn *trim, const neap_feed_handler *handler)
{
    neap_watch *watch = neap_alloc(sizeof *watch);
    watch->transport = transport;
    watch->handler = *handler;
    watch->trim = trim;
    watch->mirror = (neap_mirror){.store = neap_store_new(kind), .changed = tell_change, .arg = watch};
    neap_buf_printf(&watch->what, "%s%s%s", kind->plural, *kind->group ? "." : "", kind->group);
    neap_kind_path(&watch->collection, kind, ns, NULL);
    neap_buf_putc(&watch->collection, '?');
    if (selector && *selector) {
        neap_buf_puts(&watch->collection, "labelSelector=");
        neap_buf_url(&watch->collection, selector);
        neap_buf_putc(&watch->collection, '&');
    }
    watch->must_list = true;
    proceed(watch);
    return watch;
}

void neap_watch_free(neap_watch *watch)
{
    hang_up(watch);
    neap_timer_stop(watch->transport->loop, &watch->timer);
    neap_store_free(watch->mirror.store);
    neap_buf_free(&watch->collection);
    neap_buf_free(&watch->what);
    neap_buf_free(&watch->version);
    free(watch);
}

const neap_store *neap_watch_store(const neap_watch *watch)
{
    return watch->mirror.store;
}

bool neap_watch_synced(const neap_watch *watch)
{
    return watch->synced;
}

const neap_error *neap_watch_error(const neap_watch *watch)
{
    return watch->error.code == NEAP_OK ? NULL : &watch->error;
}

bool neap_watch_cannot_list(const neap_watch *watch)
{
    return watch->error.code != NEAP_OK && watch->failed_in == LISTING;
}

const char *neap_watch_version(const neap_watch *watch)
{
    return neap_buf_text(&watch->version);
}

/* Acts from the timer, since a handler may call this while an event is being read. */
void neap_watch_refresh(neap_watch *watch)
{
    if (watch->state == LISTING)
        return; /* starting over could keep a long list from ever ending */
    watch->must_list = true;
    neap_timer_start(watch->transport->loop, &watch->timer, 0, proceed, watch);
}
