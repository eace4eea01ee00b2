#include "informer.h"

#include "base/breaker.h"

#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>

enum {
    GRACE_MS = 5000 /* an API server that is starting refuses for a moment what it will allow */
};

static neap_loop *loop_of(const neap_informer *informer)
{
    return informer->options->transport->loop;
}

static void set_undiscovered(neap_informer *informer, const neap_error *err)
{
    if (err && !(informer->undiscovered && neap_same(informer->undiscovered->message, err->message)))
        neap_log(NEAP_LOG_ERROR, "waiting for a kind", "policy", informer->policy, "error", err->message,
                 NULL);
    free(informer->undiscovered);
    informer->undiscovered = err ? neap_alloc(sizeof *err) : NULL;
    if (err)
        *informer->undiscovered = *err;
}

static void discover(void *arg);

static void discovered(void *arg, const neap_kind *kind, const neap_error *err)
{
    neap_informer *informer = arg;
    informer->discovery = NULL;
    informer->kind = kind;
    set_undiscovered(informer, kind ? NULL : err);
    if (kind) {
        informer->handler->discovered(informer, kind);
    } else {
        int64_t delay_ms = neap_backoff(++informer->failures, 250, 10000);
        neap_timer_start(loop_of(informer), &informer->retry, delay_ms, discover, informer);
    }
    informer->handler->state(informer);
}

static void discover(void *arg)
{
    neap_informer *informer = arg;
    const neap_controller_options *options = informer->options;
    informer->discovery =
        neap_discover(options->transport, options->kinds, informer->id, discovered, informer);
}

void neap_informer_start(neap_informer *informer)
{
    neap_timer_start(loop_of(informer), &informer->retry, 0, discover, informer);
}

static void log_feed_error(neap_informer *informer)
{
    const neap_error *err = neap_feed_error(informer->feed);
    neap_code code = err ? err->code : NEAP_OK;
    if (code == informer->logged)
        return;
    informer->logged = code;
    if (err)
        neap_log(NEAP_LOG_ERROR, "cannot watch; retrying", "policy", informer->policy, "error", err->message,
                 NULL);
    else
        neap_log(NEAP_LOG_INFO, "watching again", "policy", informer->policy, "kind", informer->kind->id,
                 NULL);
}

static bool is_refusal(const neap_error *err)
{
    return err && (err->code == NEAP_ENOTFOUND || err->code == NEAP_EFORBIDDEN);
}

static void end_grace(void *arg)
{
    neap_informer *informer = arg;
    informer->refused = true;
    informer->handler->state(informer);
}

static void note_feed_error(neap_informer *informer)
{
    const neap_error *err = neap_feed_error(informer->feed);
    log_feed_error(informer);
    if (!is_refusal(err) || !neap_feed_cannot_list(informer->feed)) {
        neap_timer_stop(loop_of(informer), &informer->grace);
        informer->refused &= neap_feed_cannot_list(informer->feed); /* until a list has succeeded */
    } else if (!neap_feed_synced(informer->feed)) {
        informer->refused = true;
    } else if (!informer->refused && !neap_timer_running(&informer->grace)) {
        neap_timer_start(loop_of(informer), &informer->grace, GRACE_MS, end_grace, informer);
    }
}

static void feed_state(void *arg)
{
    neap_informer *informer = arg;
    note_feed_error(informer);
    informer->handler->state(informer);
}

static void feed_changed(void *arg, const neap_object *before, const neap_object *after)
{
    neap_informer *informer = arg;
    informer->handler->changed(informer, before, after);
}

void neap_informer_open(neap_informer *informer, const neap_kind *kind, const char *ns, const char *selector)
{
    neap_feed_handler handler = {feed_changed, feed_state, informer};
    informer->kind = kind;
    informer->feed = neap_feed_open_trimmed(informer->cache, kind, ns, selector, informer->trim, &handler);
    note_feed_error(informer);
}

void neap_informer_stop(neap_informer *informer)
{
    neap_discovery_cancel(informer->discovery);
    neap_timer_stop(loop_of(informer), &informer->retry);
    neap_timer_stop(loop_of(informer), &informer->grace);
    neap_feed_close(informer->feed);
    informer->discovery = NULL;
    informer->feed = NULL;
    set_undiscovered(informer, NULL);
}

bool neap_informer_synced(const neap_informer *informer)
{
    return informer->feed && neap_feed_synced(informer->feed);
}

const neap_error *neap_informer_error(const neap_informer *informer)
{
    return informer->feed ? neap_feed_error(informer->feed) : informer->undiscovered;
}

const neap_error *neap_informer_refusal(const neap_informer *informer)
{
    const neap_error *err = neap_informer_error(informer);
    return (informer->feed ? informer->refused : is_refusal(err)) ? err : NULL;
}

void neap_informer_retry(neap_informer *informer)
{
    const neap_error *err = neap_informer_error(informer);
    if (!err || err->code != NEAP_ENOTFOUND || informer->discovery)
        return;
    informer->failures = 0;
    if (informer->feed)
        neap_feed_refresh(informer->feed);
    else
        neap_informer_start(informer);
}

void neap_informer_refresh(neap_informer *informer, int64_t quiet_ms)
{
    int64_t now = neap_loop_now(loop_of(informer));
    if (informer->refreshed_ms && now - informer->refreshed_ms < quiet_ms)
        return;
    informer->refreshed_ms = now;
    neap_log(NEAP_LOG_WARN, "the cache lags; listing again", "kind", informer->kind->id, NULL);
    neap_feed_refresh(informer->feed);
}
