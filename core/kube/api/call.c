#include "call.h"

#include <neap/text.h>

#include <stdlib.h>
#include <utlist.h>

enum {
    MAX_RUNNING = 12,
    MAX_SLACK_MS = 10,
};

static void move_to(neap_call *call, neap_call **list)
{
    if (call->list)
        DL_DELETE(*call->list, call);
    call->list = list;
    if (list)
        DL_APPEND(*list, call);
}

static neap_call *next_to_start(const neap_client *client)
{
    if (client->ready)
        return client->ready;
    return client->running < MAX_RUNNING ? client->queued : NULL;
}

/*
 * Waking with cold caches costs more than handling a reply. While requests queue, the API server sets the
 * pace, so replies and events may gather for a fraction of the time that it takes to answer.
 */
static void set_slack(const neap_client *client)
{
    int64_t slack_ms = client->queued ? client->latency_us / 3000 : 0;
    neap_loop_set_slack(client->transport.loop, slack_ms < MAX_SLACK_MS ? slack_ms : MAX_SLACK_MS);
}

static void start_call(neap_client *client, neap_call *call)
{
    call->counted = call->list == &client->queued;
    call->started_ms = neap_loop_now(client->transport.loop);
    client->running += call->counted;
    move_to(call, &client->others);
    set_slack(client);
    call->type->start(call);
}

/* Only those that wait now: what their callbacks send gets its own chance. */
static void fail_waiting(neap_client *client)
{
    DL_CONCAT(client->doomed, client->ready);
    DL_CONCAT(client->doomed, client->queued);
    client->ready = client->queued = NULL;
    for (neap_call *call = client->doomed; call; call = call->next)
        call->list = &client->doomed;
    while (client->doomed)
        client->doomed->type->fail(client->doomed, client->credentials.error.message);
}

void neap_client_pump(void *arg)
{
    neap_client *client = arg;
    if (!next_to_start(client))
        return;
    switch (neap_credentials_check(&client->credentials)) {
    case NEAP_CREDENTIALS_READY:
        /* A callback that sends whenever it is refused must not keep us from the loop. */
        for (int turn = 0; turn < 2 * MAX_RUNNING && next_to_start(client); turn++)
            start_call(client, next_to_start(client));
        if (next_to_start(client))
            neap_timer_start(client->transport.loop, &client->pump, 0, neap_client_pump, client);
        break;
    case NEAP_CREDENTIALS_FAILED:
        fail_waiting(client);
        break;
    case NEAP_CREDENTIALS_PENDING:
        break;
    }
}

static void wake(neap_client *client)
{
    set_slack(client);
    if (next_to_start(client) && !neap_timer_running(&client->pump))
        neap_timer_start(client->transport.loop, &client->pump, 0, neap_client_pump, client);
}

void *neap_call_new(neap_client *client, const neap_call_type *type, size_t size)
{
    neap_call *call = neap_alloc(size);
    call->type = type;
    call->client = client;
    move_to(call, &client->others);
    return call;
}

void neap_call_submit(neap_call *call, bool queue)
{
    move_to(call, queue ? &call->client->queued : &call->client->ready);
    wake(call->client);
}

void neap_call_jump_queue(neap_call *call)
{
    if (call->list != &call->client->queued)
        return;
    DL_DELETE(*call->list, call);
    DL_PREPEND(*call->list, call);
}

void neap_call_rest(neap_call *call)
{
    call->client->running -= call->counted;
    call->counted = false;
    wake(call->client);
}

void neap_call_free(neap_call *call)
{
    move_to(call, NULL);
    neap_call_rest(call);
    call->type->release(call);
    free(call);
}

static void add_line(cJSON *lines, neap_arena *arena, const char *name, const char *value)
{
    neap_json_push(lines, neap_json_string(arena, neap_arena_printf(arena, "%s%s", name, value)));
}

const cJSON *neap_client_headers(const neap_client *client, neap_arena *arena)
{
    const neap_config *config = &client->config;
    bool usual_port = neap_same(config->port, neap_same(config->scheme, "https") ? "443" : "80");
    cJSON *lines = neap_json_array(arena);
    add_line(lines, arena, "Host: ",
             usual_port ? config->host : neap_arena_printf(arena, "%s:%s", config->host, config->port));
    if (client->credentials.token)
        add_line(lines, arena, "Authorization: Bearer ", client->credentials.token);
    else if (config->basic)
        add_line(lines, arena, "Authorization: Basic ", config->basic);
    NEAP_JSON_EACH (line, config->impersonation)
        add_line(lines, arena, "", line->valuestring);
    return lines;
}

void neap_call_open(neap_call *call, neap_transfer *transfer, const char *path)
{
    neap_client *client = call->client;
    const neap_config *config = &client->config;
    const neap_credentials *credentials = &client->credentials;
    neap_endpoint endpoint = {
        .scheme = config->scheme,
        .host = config->host,
        .port = config->port,
        .server_name = config->server_name,
        .proxy = config->proxy,
        .tls = {credentials->ca, credentials->cert, credentials->key, config->insecure},
    };
    neap_arena scratch = NEAP_ARENA_INIT;
    call->generation = credentials->generation;
    neap_transfer_open(
        transfer, client->server, &endpoint,
        neap_arena_printf(&scratch, "%s%s%s", config->prefix, path[0] == '/' ? "" : "/", path));
    NEAP_JSON_EACH (line, neap_client_headers(client, &scratch))
        neap_transfer_header(transfer, "%s", line->valuestring);
    neap_arena_release(&scratch);
}

void neap_call_report(neap_call *call, const char *method, int status)
{
    neap_client *client = call->client;
    int64_t took_us = (neap_loop_now(client->transport.loop) - call->started_ms) * 1000;
    if (call->counted)
        client->latency_us += (took_us - client->latency_us) / 16;
    if (status == 401)
        neap_credentials_reject(&client->credentials, call->generation);
    if (client->options.finished)
        client->options.finished(client->options.arg, method, status);
}

void neap_client_free_calls(neap_client *client)
{
    while (client->others || client->ready || client->queued) {
        neap_call *waiting = client->ready ? client->ready : client->queued;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): freeing a call takes it off its list */
        neap_call_free(waiting ? waiting : client->others);
    }
    neap_timer_stop(client->transport.loop, &client->pump);
}
