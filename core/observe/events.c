#include "events.h"

#include <neap/format.h>
#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    MAX_IN_FLIGHT = 64,
    MAX_MESSAGE = 1000,
    BURST = 25, /* for one parent */
};

typedef struct outgoing_event {
    neap_events *events;
    neap_call *call;
    struct outgoing_event *prev, *next;
} outgoing_event;

static cJSON *build(neap_arena *arena, const neap_plan *plan, const char *ns, const char *name,
                    int64_t wall_ms)
{
    cJSON *event = neap_json_object(arena);
    neap_json_set_str(arena, event, "apiVersion", "v1");
    neap_json_set_str(arena, event, "kind", "Event");
    cJSON *metadata = neap_json_ensure(arena, event, "/metadata");
    neap_json_set_str(arena, metadata, "name", name);
    neap_json_set_str(arena, metadata, "namespace", ns);

    cJSON *about = neap_json_ensure(arena, event, "/involvedObject");
    neap_json_set_str(arena, about, "apiVersion", plan->parent_kind->api_version);
    neap_json_set_str(arena, about, "kind", plan->parent_kind->name);
    neap_json_set_str(arena, about, "namespace", neap_json_str(plan->parent, "/metadata/namespace"));
    neap_json_set_str(arena, about, "name", neap_json_str(plan->parent, "/metadata/name"));
    neap_json_set_str(arena, about, "uid", neap_json_str(plan->parent, "/metadata/uid"));

    neap_timestamp now = neap_time_format(wall_ms, 0);
    neap_json_set_str(arena, event, "firstTimestamp", now.text);
    neap_json_set_str(arena, event, "lastTimestamp", now.text);
    neap_json_set_int(arena, event, "count", 1);
    neap_json_set_str(arena, neap_json_ensure(arena, event, "/source"), "component",
                      neap_arena_printf(arena, NEAP_MANAGER_PREFIX "%s", plan->policy->name));
    return event;
}

static void forget(outgoing_event *event)
{
    DL_DELETE(event->events->outgoing, event);
    event->events->count--;
    free(event);
}

static void sent(void *arg, const neap_reply *reply)
{
    neap_error err = NEAP_ERROR_INIT;
    if (neap_reply_check(reply, "create", "events", &err) < 0)
        neap_log(NEAP_LOG_DEBUG, "an event was dropped", "error", err.message, NULL);
    forget(arg);
}

static bool permit(void *arg)
{
    const neap_controller_options *options = ((outgoing_event *)arg)->events->options;
    return !options->may_write || options->may_write(options->arg);
}

static bool is_welcome(neap_events *events, const neap_plan *plan, const char *reason, const char *message)
{
    int64_t now = neap_loop_now(events->options->transport->loop);
    uint64_t key = neap_mix(neap_mix(0, "event"), plan->parent_id);
    return !events->options->dry_run && plan->parent_id && events->count < MAX_IN_FLIGHT &&
           neap_breaker_admit(&events->breaker, neap_mix(neap_mix(key, reason), message), 1, now) == 0 &&
           neap_breaker_admit(&events->breaker, key, BURST, now) == 0;
}

void neap_events_send(neap_events *events, const neap_plan *plan, const char *type, const char *reason,
                      const char *message)
{
    if (!is_welcome(events, plan, reason, message))
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    const char *ns =
        plan->parent_kind->namespaced ? neap_json_str(plan->parent, "/metadata/namespace") : "default";
    int64_t wall_ms = neap_loop_wall(events->options->transport->loop);
    uint32_t unique = 0;
    neap_loop_random(events->options->transport->loop, &unique, sizeof unique);
    const char *name =
        neap_arena_printf(&arena, "%s.%llx%08x", plan->policy->name, (long long)wall_ms, unique);

    cJSON *body = build(&arena, plan, ns, name, wall_ms);
    neap_json_set_str(&arena, body, "type", type);
    neap_json_set_str(&arena, body, "reason", reason);
    neap_json_set(&arena, body, "message", neap_json_bytes(&arena, message, strnlen(message, MAX_MESSAGE)));
    const char *text = neap_json_text(&arena, body, NEAP_JSON_COMPACT);

    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, neap_kinds_find(events->options->kinds, "v1/Event"), ns, NULL);
    outgoing_event *event = neap_alloc(sizeof *event);
    event->events = events;
    neap_request request = {.method = "POST",
                            .path = neap_buf_finish(&path, &arena),
                            .content_type = NEAP_TYPE_JSON,
                            .body = text,
                            .length = strlen(text),
                            .permit = permit,
                            .done = sent,
                            .arg = event};
    DL_APPEND(events->outgoing, event);
    events->count++;
    event->call = neap_transport_send(events->options->transport, &request);
    neap_arena_release(&arena);
}

void neap_events_cancel(neap_events *events)
{
    outgoing_event *event = NULL, *next = NULL;
    DL_FOREACH_SAFE (events->outgoing, event, next) {
        neap_transport_cancel(events->options->transport, event->call);
        forget(event);
    }
}
