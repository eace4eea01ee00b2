/*
 * Nobody's clock is compared with another's. A follower times how long the record has stayed unchanged; the
 * leader counts from when it sent its last accepted renewal, and stops well before a follower may start.
 */
#include "refusal.h"

#include <neap/lease.h>
#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

enum {
    DURATION_SECONDS = 15,
    RENEW_DEADLINE_MS = 10 * 1000,
    RETRY_MS = 2 * 1000,
    JITTER_MS = RETRY_MS * 6 / 5,
    REQUEST_TIMEOUT_MS = RENEW_DEADLINE_MS * 2 / 5, /* leaves time for another attempt */
    RELEASE_ATTEMPTS = 3,
};

struct neap_lease {
    neap_transport *transport;
    neap_lease_options options;
    neap_arena arena; /* the options' strings and these three */
    const char *collection, *path, *what;

    neap_arena record_arena;
    cJSON *record;       /* the Lease as last seen, or NULL */
    int64_t observed_at; /* when its spec was last seen to change */
    bool missing;        /* it has been deleted since, or never was */

    bool leading;
    bool claimed; /* the record may name us */
    int64_t sent_at, held_until;
    neap_call *call;
    neap_timer next_attempt, lapse;
    neap_error complaint; /* the last one logged */

    int release_attempts;
    void (*released)(void *arg);
    void *released_arg;
};

typedef void reply_fn(void *arg, const neap_reply *reply);

static void attempt(void *arg);

static int64_t now(const neap_lease *lease)
{
    return neap_loop_now(lease->transport->loop);
}

static void send_request(neap_lease *lease, const char *method, const char *path, const char *body,
                         reply_fn *done)
{
    neap_request request = {.method = method,
                            .path = path,
                            .timeout_ms = REQUEST_TIMEOUT_MS,
                            .urgent = true,
                            .done = done,
                            .arg = lease};
    if (body) {
        request.content_type = NEAP_TYPE_JSON;
        request.body = body;
        request.length = strlen(body);
    }
    lease->sent_at = now(lease);
    lease->call = neap_transport_send(lease->transport, &request);
}

static const char *holder(const neap_lease *lease)
{
    return neap_json_str(lease->record, "/spec/holderIdentity");
}

static bool names_us(const neap_lease *lease)
{
    return neap_same(holder(lease), lease->options.identity);
}

/* Takes the Lease in a reply as the record. */
static int observe(neap_lease *lease, const neap_reply *reply, const char *verb, neap_error *err)
{
    lease->call = NULL;
    int rc = neap_reply_check(reply, verb, lease->what, err);
    if (rc < 0)
        return rc;
    neap_arena arena = NEAP_ARENA_INIT;
    cJSON *record = NULL;
    if (neap_json_parse(&record, reply->body, reply->length, &arena, NULL) < 0 ||
        !neap_json_str(record, "/metadata/resourceVersion")) {
        neap_arena_release(&arena);
        return neap_fail(err, NEAP_ERROR, "cannot %s %s: the reply is not a Lease", verb, lease->what);
    }
    if (!neap_json_equal(neap_json_get(record, "spec"), neap_json_get(lease->record, "spec")))
        lease->observed_at = now(lease);
    neap_json_remove_at(record, "/metadata/managedFields");
    neap_arena_release(&lease->record_arena);
    lease->record_arena = arena;
    lease->record = record;
    lease->missing = false;
    return NEAP_OK;
}

static void complain(neap_lease *lease, const neap_error *err)
{
    if (err->code != NEAP_ECONFLICT && !neap_same(err->message, lease->complaint.message))
        neap_log(NEAP_LOG_WARN, "leader election failed", "error", err->message, NULL);
    lease->complaint = *err;
}

static cJSON *draft(const neap_lease *lease, neap_arena *arena)
{
    if (!lease->missing)
        return neap_json_copy(arena, lease->record);
    cJSON *record = neap_json_object(arena);
    neap_json_set_str(arena, record, "apiVersion", "coordination.k8s.io/v1");
    neap_json_set_str(arena, record, "kind", "Lease");
    cJSON *metadata = neap_json_ensure(arena, record, "/metadata");
    neap_json_set_str(arena, metadata, "name", lease->options.name);
    neap_json_set_str(arena, metadata, "namespace", lease->options.ns);
    return record;
}

/* The record's resourceVersion goes along, so of two who write at once only one succeeds. */
static void write_record(neap_lease *lease, const char *identity, int seconds, reply_fn *done)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_timestamp time = neap_time_format(neap_loop_wall(lease->transport->loop), 6);
    cJSON *record = draft(lease, &scratch);
    cJSON *spec = neap_json_ensure(&scratch, record, "/spec");
    if (lease->missing || !names_us(lease)) {
        neap_json_set_str(&scratch, spec, "acquireTime", time.text);
        int64_t transitions = neap_json_int(spec, "/leaseTransitions", 0) % INT32_MAX;
        neap_json_set_int(&scratch, spec, "leaseTransitions", lease->missing ? 0 : transitions + 1);
    }
    neap_json_set_str(&scratch, spec, "holderIdentity", identity);
    neap_json_set_int(&scratch, spec, "leaseDurationSeconds", seconds);
    neap_json_set_str(&scratch, spec, "renewTime", time.text);
    lease->claimed = true;
    send_request(lease, lease->missing ? "POST" : "PUT", lease->missing ? lease->collection : lease->path,
                 neap_json_text(&scratch, record, NEAP_JSON_COMPACT), done);
    neap_arena_release(&scratch);
}

/* Competing */

/* Comes last wherever it is called, since the callback may release or free the lease. */
static void set_leading(neap_lease *lease, bool leading)
{
    if (lease->leading == leading)
        return;
    lease->leading = leading;
    if (lease->options.changed)
        lease->options.changed(lease->options.arg, leading);
}

static void lapse(void *arg)
{
    set_leading(arg, false);
}

static void attempt_later(neap_lease *lease)
{
    uint16_t jitter = 0;
    if (!lease->leading && !names_us(lease))
        neap_loop_random(lease->transport->loop, &jitter, sizeof jitter);
    neap_timer_start(lease->transport->loop, &lease->next_attempt, RETRY_MS + jitter % JITTER_MS, attempt,
                     lease);
}

static void take_claim(void *arg, const neap_reply *reply)
{
    neap_lease *lease = arg;
    neap_error err;
    int rc = observe(lease, reply, lease->missing ? "create" : "update", &err);
    attempt_later(lease);
    if (rc < 0) {
        complain(lease, &err);
        return;
    }
    /* Whoever was told that we lead must hear of a gap, however short. */
    bool lapsed = lease->leading && !neap_lease_held(lease);
    lease->complaint.message[0] = '\0';
    lease->held_until = lease->sent_at + RENEW_DEADLINE_MS;
    int64_t left_ms = lease->held_until - now(lease);
    neap_timer_start(lease->transport->loop, &lease->lapse, left_ms > 0 ? left_ms : 0, lapse, lease);
    set_leading(lease, !lapsed && left_ms > 0 && names_us(lease));
}

/* A deleted Lease is waited out like a silent one, since its holder does not know yet. */
static bool available(const neap_lease *lease)
{
    int64_t seconds = neap_json_int(lease->record, "/spec/leaseDurationSeconds", DURATION_SECONDS);
    return neap_same(holder(lease), "") || names_us(lease) ||
           (now(lease) - lease->observed_at) / 1000 >= seconds;
}

static void take_record(void *arg, const neap_reply *reply)
{
    neap_lease *lease = arg;
    neap_error err;
    int rc = observe(lease, reply, "get", &err);
    if (rc < 0 && rc != NEAP_ENOTFOUND) {
        complain(lease, &err);
        attempt_later(lease);
        return;
    }
    if (rc == NEAP_ENOTFOUND && !lease->missing) {
        lease->missing = true;
        lease->observed_at = now(lease); /* it may have been renewed since we last looked */
    }
    lease->claimed = names_us(lease);
    if (available(lease))
        write_record(lease, lease->options.identity, DURATION_SECONDS, take_claim);
    else
        attempt_later(lease);
    if (!names_us(lease))
        set_leading(lease, false);
}

static void take_renewal(void *arg, const neap_reply *reply)
{
    neap_refusal refusal = neap_refusal_of(reply);
    if (refusal == NEAP_REFUSAL_NOT_FOUND || refusal == NEAP_REFUSAL_CONFLICT)
        send_request(arg, "GET", ((neap_lease *)arg)->path, NULL, take_record);
    else
        take_claim(arg, reply);
}

static void attempt(void *arg)
{
    neap_lease *lease = arg;
    if (neap_lease_held(lease))
        write_record(lease, lease->options.identity, DURATION_SECONDS, take_renewal);
    else
        send_request(lease, "GET", lease->path, NULL, take_record);
}

/* Releasing */

static void try_release(void *arg);

static void end_release(const neap_lease *lease)
{
    if (lease->released)
        lease->released(lease->released_arg);
}

static void take_release(void *arg, const neap_reply *reply)
{
    neap_lease *lease = arg;
    neap_error err;
    int rc = observe(lease, reply, "release", &err);
    if (rc < 0)
        complain(lease, &err);
    /* A renewal that was cancelled may have landed after all. */
    lease->claimed = rc == NEAP_ECONFLICT && ++lease->release_attempts < RELEASE_ATTEMPTS;
    try_release(lease);
}

static void release_if_ours(void *arg, const neap_reply *reply)
{
    neap_lease *lease = arg;
    if (observe(lease, reply, "get", NULL) == NEAP_OK && names_us(lease))
        write_record(lease, "", 1, take_release);
    else
        end_release(lease);
}

static void try_release(void *arg)
{
    neap_lease *lease = arg;
    if (lease->claimed)
        send_request(lease, "GET", lease->path, NULL, release_if_ours);
    else
        end_release(lease);
}

static void stop(neap_lease *lease)
{
    neap_transport_cancel(lease->transport, lease->call);
    lease->call = NULL;
    lease->leading = false;
    neap_timer_stop(lease->transport->loop, &lease->next_attempt);
    neap_timer_stop(lease->transport->loop, &lease->lapse);
}

void neap_lease_release(neap_lease *lease, void (*done)(void *arg), void *arg)
{
    stop(lease);
    lease->released = done;
    lease->released_arg = arg;
    neap_timer_start(lease->transport->loop, &lease->next_attempt, 0, try_release, lease);
}

neap_lease *neap_lease_new(neap_transport *transport, const neap_lease_options *options)
{
    neap_lease *lease = neap_alloc(sizeof *lease);
    neap_arena *arena = &lease->arena;
    lease->transport = transport;
    lease->options = *options;
    lease->options.ns = neap_arena_strdup(arena, options->ns);
    lease->options.name = neap_arena_strdup(arena, options->name);
    lease->options.identity = neap_arena_strdup(arena, options->identity);
    lease->what = neap_arena_printf(arena, "the Lease %s/%s", options->ns, options->name);

    neap_buf path = NEAP_BUF_INIT;
    neap_buf_puts(&path, "/apis/coordination.k8s.io/v1/namespaces/");
    neap_buf_url(&path, options->ns);
    neap_buf_puts(&path, "/leases");
    lease->collection = neap_arena_strdup(arena, path.data);
    neap_buf_putc(&path, '/');
    neap_buf_url(&path, options->name);
    lease->path = neap_buf_finish(&path, arena);
    attempt(lease);
    return lease;
}

bool neap_lease_held(const neap_lease *lease)
{
    return lease->leading && now(lease) < lease->held_until;
}

void neap_lease_free(neap_lease *lease)
{
    if (!lease)
        return;
    stop(lease);
    neap_arena_release(&lease->record_arena);
    neap_arena_release(&lease->arena);
    free(lease);
}
