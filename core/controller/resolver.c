#include "runtime.h"

#include <stdlib.h>

static void ask(void *arg);

static void set_error(resolver *r, const neap_error *err)
{
    if (err && !neap_same(r->error, err->message))
        neap_log(NEAP_LOG_ERROR, "waiting for a kind", "policy", r->policy, "error", err->message, NULL);
    free(r->error);
    r->error = err ? neap_strdup(err->message) : NULL;
    r->code = err ? err->code : NEAP_OK;
    r->failures = err ? r->failures + 1 : 0;
}

static void answered(void *arg, const neap_kind *kind, const neap_error *err)
{
    resolver *r = arg;
    r->discovery = NULL;
    set_error(r, kind ? NULL : err);
    if (kind) {
        r->next++;
        ask(r);
        return;
    }
    neap_timer_start(r->controller->loop, &r->timer, neap_backoff(r->failures, 250, 10000), ask, r);
    r->changed(r->arg);
}

static void ask(void *arg)
{
    resolver *r = arg;
    const neap_controller_options *options = &r->controller->options;
    if (neap_resolver_done(r))
        r->changed(r->arg);
    else
        r->discovery = neap_discover(options->transport, options->kinds, r->ids[r->next], answered, r);
}

void neap_resolver_start(resolver *r)
{
    neap_timer_start(r->controller->loop, &r->timer, 0, ask, r);
}

void neap_resolver_stop(resolver *r)
{
    if (r->discovery)
        neap_discovery_cancel(r->discovery);
    r->discovery = NULL;
    neap_timer_stop(r->controller->loop, &r->timer);
    set_error(r, NULL);
}

bool neap_resolver_done(const resolver *r)
{
    return r->next == r->count;
}
