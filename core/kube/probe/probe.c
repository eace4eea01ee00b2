#include "probe.h"

#include <string.h>

enum {
    MAX_SECONDS = 300
};

void neap_probe_path(neap_buf *out, const neap_probe *probe, const char *scheme, const char *port)
{
    neap_buf_printf(out, "/api/v1/namespaces/%s/pods/", probe->ns);
    if (port)
        neap_buf_printf(out, "%s:%s:%s", scheme, probe->pod, port);
    else
        neap_buf_puts(out, probe->pod);
}

void neap_probe_answer(neap_probe *probe, const cJSON *answer)
{
    neap_probe ended = *probe;
    probe->arena = NEAP_ARENA_INIT;
    neap_throttle_leave(&probe->ticket, NEAP_TICKET_ANSWERED);
    neap_call_free(&probe->call);
    ended.done(ended.arg, answer);
    neap_arena_release(&ended.arena);
}

void neap_probe_fail(neap_probe *probe, const char *kind, const char *why)
{
    cJSON *answer = neap_json_object(&probe->arena);
    const char *text =
        probe->pod ? neap_arena_printf(&probe->arena, "Pod %s/%s: %s", probe->ns, probe->pod, why) : why;
    neap_json_set(&probe->arena, answer, "error", neap_json_bytes(&probe->arena, text, strlen(text)));
    neap_json_set_str(&probe->arena, answer, "kind", kind);
    neap_probe_answer(probe, answer);
}

static void time_out(void *arg)
{
    neap_probe *probe = arg;
    neap_throttle_leave(&probe->ticket, NEAP_TICKET_TIMED_OUT);
    neap_probe_fail(
        probe, NEAP_PROBE_TIMEOUT,
        neap_arena_printf(&probe->arena, "timed out after %g s", (double)probe->timeout_ms / 1000));
}

/* The time runs from here, so that waiting behind other probes never makes a Pod look dead. */
static void start(neap_call *call)
{
    neap_probe *probe = (neap_probe *)call;
    neap_timer_start(call->client->transport.loop, &probe->timer, probe->timeout_ms, time_out, probe);
    probe->type->start(probe);
}

/* There are no credentials. */
static void fail(neap_call *call, const char *why)
{
    neap_probe_fail((neap_probe *)call, NEAP_PROBE_FORBIDDEN, why);
}

static void release(neap_call *call)
{
    neap_probe *probe = (neap_probe *)call;
    probe->type->release(probe);
    neap_timer_stop(call->client->transport.loop, &probe->timer);
    neap_throttle_leave(&probe->ticket, NEAP_TICKET_CANCELLED);
    neap_arena_release(&probe->arena);
}

static void hurry(neap_call *call)
{
    neap_throttle_hurry(&((neap_probe *)call)->ticket);
}

static void admit(void *arg)
{
    neap_call_submit(arg, false);
}

static void refuse(void *arg)
{
    neap_probe *probe = arg;
    neap_probe_fail(probe, NEAP_PROBE_INVALID, probe->refusal);
}

static int prepare(neap_probe *probe, neap_error *err)
{
    const char *ns = neap_json_str(probe->spec, "/namespace");
    const char *pod = neap_json_str(probe->spec, "/pod");
    if (!ns || !pod || !neap_is_host_name(ns) || !neap_is_host_name(pod))
        return neap_fail(err, NEAP_EINVALID, "a probe needs the name and the namespace of a Pod");
    probe->ns = ns;
    probe->pod = pod;
    const cJSON *timeout = neap_json_get(probe->spec, "timeout");
    if (timeout &&
        !(cJSON_IsNumber(timeout) && timeout->valuedouble > 0 && timeout->valuedouble <= MAX_SECONDS))
        return neap_fail(err, NEAP_EINVALID, "timeout must be above 0 and at most %d seconds", MAX_SECONDS);
    probe->timeout_ms = (int64_t)((timeout ? timeout->valuedouble : probe->type->default_seconds) * 1000);
    return probe->type->prepare(probe, err);
}

neap_call *neap_probe_send(neap_client *client, const neap_probe_type *type, const cJSON *probe,
                           neap_answer_fn *done, void *arg)
{
    static const neap_call_type call_type = {start, fail, release, hurry};
    neap_probe *self = neap_call_new(client, &call_type, type->size);
    self->type = type;
    self->done = done;
    self->arg = arg;
    if (neap_json_get(probe, type->key))
        self->spec = neap_json_copy(&self->arena, neap_json_get(probe, type->key));
    neap_error err;
    if (prepare(self, &err) < 0) {
        self->refusal = neap_arena_strdup(&self->arena, err.message);
        neap_timer_start(client->transport.loop, &self->timer, 0, refuse, self);
    } else {
        const char *key = neap_arena_printf(&self->arena, "%s/%s", self->ns, self->pod);
        neap_throttle_enter(client->throttle, &self->ticket, key, admit, self);
    }
    return &self->call;
}
