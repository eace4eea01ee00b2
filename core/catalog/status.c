#include "status.h"

#include "history.h"

#include <neap/record.h>
#include <neap/text.h>

#include <string.h>

enum {
    MOVING_SHOWN = 10,
    GRACE_MS = 60 * 1000, /* a restart, of the API server or of neap, is no news about a policy */
};

static const char *const counts[] = {"parents", "ready", "updated", "finalizers"};

static cJSON *find_by(const cJSON *list, const char *pointer, const char *value)
{
    NEAP_JSON_EACH (item, list)
        if (neap_json_is(item, pointer, value))
            return item;
    return NULL;
}

static neap_failure find_fault(const entry *e, const neap_policy_state *state)
{
    const neap_feed *feed = e->catalog->history.feed;
    const neap_error *history = neap_feed_synced(feed) ? NULL : neap_feed_error(feed);
    if (e->draft.fault)
        return (neap_failure){"InvalidPolicy", e->draft.fault};
    if (history || e->history_writer.error)
        return (neap_failure){"CannotStoreRevision", history ? history->message : e->history_writer.error};
    if (state->error)
        return (neap_failure){"CannotWatch", state->error};
    return (neap_failure){"PassFails", state->move_error};
}

static void excuse_brief_outage(entry *e, neap_policy_state *state)
{
    int64_t now = neap_loop_now(e->catalog->controller->scheduler.loop);
    bool failing = state->synced && state->error;
    if (!failing || !e->failing_ms)
        e->failing_ms = failing ? now : 0;
    if (failing && now - e->failing_ms < GRACE_MS)
        state->error = NULL;
}

/* A new leader has yet to find out which parents are ready. */
static bool is_catching_up(const entry *e, const neap_policy_state *state, const cJSON *before)
{
    return state->unassessed &&
           neap_loop_now(e->catalog->controller->scheduler.loop) - e->leading_ms < GRACE_MS &&
           neap_json_int(before, "/observedGeneration", 0) == e->generation &&
           neap_json_is(before, "/revision", e->serving);
}

/* NULL while there is nothing to say but that things are starting: then what was last said stands. */
static cJSON *own_item(entry *e, const char *name, const cJSON *before, neap_arena *arena)
{
    neap_policy_state state = {0};
    bool served = neap_controller_state(&state, e->catalog->controller, e->name);
    excuse_brief_outage(e, &state);
    neap_failure fault = find_fault(e, &state);
    if (served && !state.error && (!state.synced || is_catching_up(e, &state, before)))
        return NULL;
    if (!fault.message && (!served || !neap_history_current(e)))
        return NULL;

    cJSON *item = neap_json_object(arena);
    neap_json_set_str(arena, item, "name", name);
    neap_json_set_int(arena, item, "observedGeneration", e->generation);
    neap_json_set_str(arena, item, "revision", served ? e->serving : NULL);
    const size_t values[NEAP_COUNT(counts)] = {state.parents, state.ready, state.updated, state.finalizers};
    for (size_t i = 0; i < NEAP_COUNT(counts); i++)
        neap_json_set_int(arena, item, counts[i], (int64_t)values[i]);
    if (state.moving)
        neap_json_set(arena, item, "moving",
                      neap_controller_parents(e->catalog->controller, e->name, NEAP_PARENTS_MOVING,
                                              MOVING_SHOWN, arena));
    neap_json_set_str(arena, item, "reason", fault.message ? fault.reason : NULL);
    neap_json_set_str(arena, item, "error", fault.message);
    return item;
}

static void add_condition(const entry *e, cJSON *status, const char *type, bool holds, neap_failure why,
                          neap_arena *arena)
{
    const char *value = holds ? "True" : "False";
    const cJSON *before = find_by(neap_json_get(e->status, "conditions"), "/type", type);
    const char *since =
        neap_json_is(before, "/status", value) ? neap_json_str(before, "/lastTransitionTime") : NULL;
    neap_timestamp now = neap_time_format(neap_loop_wall(e->catalog->controller->scheduler.loop), 0);
    cJSON *condition = neap_json_push(neap_json_get(status, "conditions"), neap_json_object(arena));
    neap_json_set_str(arena, condition, "type", type);
    neap_json_set_str(arena, condition, "status", value);
    neap_json_set_str(arena, condition, "reason", why.reason ? why.reason : "Unknown");
    neap_json_set_str(arena, condition, "message", why.message ? why.message : "");
    neap_json_set_str(arena, condition, "lastTransitionTime", since ? since : now.text);
    neap_json_set_int(arena, condition, "observedGeneration", e->generation);
}

static void add_progress(const entry *e, cJSON *status, neap_arena *arena)
{
    long long updated = neap_json_int(status, "/updated", 0), parents = neap_json_int(status, "/parents", 0);
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_printf(&text, "%lld of %lld parents are on the newest revision", updated, parents);
    size_t moving = 0;
    NEAP_JSON_EACH (item, neap_json_get(status, "installations"))
        NEAP_JSON_EACH (name, neap_json_get(item, "moving"))
            if (cJSON_IsString(name))
                neap_buf_printf(&text, "%s%s", moving++ ? ", " : "; waiting for ", name->valuestring);
    const char *message = neap_buf_finish(&text, arena);
    bool rolling = moving || updated < parents;
    add_condition(e, status, "Progressing", rolling,
                  rolling ? (neap_failure){"RollingOut", message} : (neap_failure){"Settled"}, arena);
}

static void sum_up(const entry *e, cJSON *status, neap_arena *arena)
{
    const cJSON *faulty = NULL, *items = neap_json_get(status, "installations");
    neap_json_set_int(arena, status, "observedGeneration", e->generation);
    NEAP_JSON_EACH (item, items) {
        for (size_t i = 0; i < NEAP_COUNT(counts); i++)
            neap_json_set_int(arena, status, counts[i],
                              neap_json_int(neap_json_get(status, counts[i]), "", 0) +
                                  neap_json_int(neap_json_get(item, counts[i]), "", 0));
        if (neap_json_int(item, "/observedGeneration", 0) != e->generation)
            continue;
        if (!neap_json_get(status, "revision"))
            neap_json_set_str(arena, status, "revision", neap_json_str(item, "/revision"));
        if (!faulty && neap_json_str(item, "/error"))
            faulty = item;
    }
    const char *error = neap_json_str(faulty, "/error");
    if (error)
        neap_json_set(arena, status, "error", neap_json_bytes(arena, error, strcspn(error, "\n")));
    neap_json_set(arena, status, "conditions", neap_json_array(arena));
    add_condition(e, status, "Ready", !faulty,
                  (neap_failure){faulty ? neap_json_str(faulty, "/reason") : "Serving", error}, arena);
    add_progress(e, status, arena);
}

static void add_operation(cJSON *patch, const char *op, const char *path, cJSON *value, neap_arena *arena)
{
    cJSON *operation = neap_json_push(patch, neap_json_object(arena));
    neap_json_set_str(arena, operation, "op", op);
    neap_json_set_str(arena, operation, "path", path);
    neap_json_set(arena, operation, "value", value);
}

static void write_status(entry *e, cJSON *own, neap_arena *arena)
{
    cJSON *status = neap_json_object(arena);
    cJSON *items = neap_json_set(arena, status, "installations", neap_json_array(arena));
    const char *name = neap_json_str(own, "/name");
    NEAP_JSON_EACH (item, neap_json_get(e->status, "installations"))
        neap_json_push(items, neap_json_copy(arena, neap_json_is(item, "/name", name) ? own : item));
    if (!find_by(items, "/name", name))
        neap_json_push(items, own);
    sum_up(e, status, arena);

    cJSON *patch = neap_json_array(arena);
    add_operation(patch, "replace", "/metadata/resourceVersion", neap_json_string(arena, e->version), arena);
    add_operation(patch, "add", "/status", status, arena);
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, e->catalog->policies.kind, NULL, e->name);
    neap_buf_puts(&path, "/status");
    neap_writer_send(&e->status_writer, "PATCH", neap_buf_finish(&path, arena), patch);
}

void neap_entry_report(entry *e)
{
    const neap_controller *controller = e->catalog->controller;
    if (!controller->scheduler.active || !e->leading_ms)
        e->leading_ms = controller->scheduler.active ? neap_loop_now(controller->scheduler.loop) : 0;
    if (!neap_writer_free_to_send(&e->status_writer))
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    const char *name = neap_arena_printf(&arena, "%s/%s", e->catalog->options.ns, e->catalog->options.name);
    const cJSON *before = find_by(neap_json_get(e->status, "installations"), "/name", name);
    cJSON *own = own_item(e, name, before, &arena);
    if (own && !neap_json_equal(own, before))
        write_status(e, own, &arena);
    neap_arena_release(&arena);
}
