/* A command in a Pod's container. */
#include "channel.h"
#include "kube/api/refusal.h"
#include "probe.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

#define PROTOCOL_V5 "v5.channel.k8s.io" /* adds a way to close standard input */
#define PROTOCOL_V4 "v4.channel.k8s.io"

enum {
    CHANNEL_STDIN = 0,
    CHANNEL_STDOUT = 1,
    CHANNEL_STDERR = 2,
    CHANNEL_STATUS = 3,
    CHANNEL_CLOSE = 255,
    COMMAND_LIMIT = 256 * 1024, /* escaped, since it travels in the URL */
};

typedef struct exec_probe {
    neap_probe probe;
    neap_buf path;
    const cJSON *input; /* or NULL */
    neap_channels *channels;
    neap_buf outputs[CHANNEL_STATUS + 1];
    size_t received;
} exec_probe;

static int prepare(neap_probe *probe, neap_error *err)
{
    exec_probe *self = (exec_probe *)probe;
    const cJSON *command = neap_json_get(probe->spec, "command");
    const char *container = neap_json_str(probe->spec, "/container");
    if (!cJSON_IsArray(command) || !neap_json_first(command))
        return neap_fail(err, NEAP_EINVALID, "command must be a list of at least one string");
    if (!neap_same(neap_json_str(probe->spec, "/stdin"), ""))
        self->input = neap_json_get(probe->spec, "stdin");
    neap_probe_path(&self->path, probe, NULL, NULL);
    neap_buf_printf(&self->path, "/exec?stdout=true&stderr=true%s", self->input ? "&stdin=true" : "");
    if (container && *container) {
        neap_buf_puts(&self->path, "&container=");
        neap_buf_url(&self->path, container);
    }
    NEAP_JSON_EACH (word, command) {
        if (!cJSON_IsString(word) || strstr(word->valuestring, "\xC0\x80"))
            return neap_fail(err, NEAP_EINVALID, "command must hold only strings, without NUL");
        neap_buf_puts(&self->path, "&command=");
        neap_buf_url(&self->path, word->valuestring);
    }
    if (self->path.length > COMMAND_LIMIT)
        return neap_fail(err, NEAP_EINVALID, "command is longer than %d KiB: use stdin",
                         COMMAND_LIMIT / 1024);
    return NEAP_OK;
}

static void opened(void *arg, const char *protocol)
{
    exec_probe *self = arg;
    if (!self->input)
        return;
    size_t length = 0;
    const char *bytes = neap_json_raw(&length, self->input, &self->probe.arena);
    neap_channels_send(self->channels, CHANNEL_STDIN, bytes, length);
    if (neap_same(protocol, PROTOCOL_V5))
        neap_channels_send(self->channels, CHANNEL_CLOSE, &(char){CHANNEL_STDIN}, 1);
}

/* The channels are not in step, so output may still follow the status: only the close is the end. */
static bool received(void *arg, uint8_t channel, const char *bytes, size_t length)
{
    exec_probe *self = arg;
    if (channel < CHANNEL_STDOUT || channel > CHANNEL_STATUS)
        return true;
    if (channel != CHANNEL_STATUS)
        self->received += length;
    neap_buf_add(&self->outputs[channel], bytes, length);
    return self->received <= NEAP_PROBE_REPLY_LIMIT &&
           self->outputs[channel].length <= NEAP_PROBE_REPLY_LIMIT;
}

/* Negative if the command did not run to its end. */
static int64_t exit_code(const cJSON *status)
{
    if (neap_json_is(status, "/status", "Success"))
        return 0;
    NEAP_JSON_EACH (cause, neap_json_at(status, "/details/causes")) {
        const char *digits = neap_json_str(cause, "/message");
        int64_t code = digits && neap_json_is(cause, "/reason", "ExitCode") ? strtoll(digits, NULL, 10) : 0;
        if (code > 0)
            return code;
    }
    return -1;
}

static void answer(exec_probe *self, int64_t code)
{
    neap_arena *arena = &self->probe.arena;
    const neap_buf *out = &self->outputs[CHANNEL_STDOUT];
    const neap_buf *errors = &self->outputs[CHANNEL_STDERR];
    cJSON *result = neap_json_object(arena);
    neap_json_set_int(arena, result, "code", code);
    neap_json_set(arena, result, "stdout", neap_json_bytes(arena, neap_buf_text(out), out->length));
    neap_json_set(arena, result, "stderr", neap_json_bytes(arena, neap_buf_text(errors), errors->length));
    neap_probe_answer(&self->probe, result);
}

static void closed(void *arg, const neap_reply *refusal)
{
    exec_probe *self = arg;
    const neap_buf *text = &self->outputs[CHANNEL_STATUS];
    cJSON *status = NULL;
    if (neap_json_parse(&status, neap_buf_text(text), text->length, &self->probe.arena, NULL) < 0)
        status = NULL;
    const char *message = neap_json_str(status, "/message");
    neap_error err;
    if (refusal) {
        neap_reply_check(refusal, "run", "the command", &err);
    } else if (self->received > NEAP_PROBE_REPLY_LIMIT) {
        neap_fail(&err, NEAP_ERROR, "the output is larger than %zu MiB", NEAP_PROBE_REPLY_LIMIT >> 20);
    } else if (exit_code(status) < 0) {
        neap_fail(&err, NEAP_ERROR, "cannot run the command: %s",
                  message ? message : "the connection ended before it did");
    } else {
        answer(self, exit_code(status));
        return;
    }
    neap_probe_fail(&self->probe, refusal ? neap_reply_probe_failure(refusal) : NEAP_PROBE_FAILED,
                    err.message);
}

static void start(neap_probe *probe)
{
    exec_probe *self = (exec_probe *)probe;
    self->channels = neap_channels_open(&probe->call, self->path.data, PROTOCOL_V5 ", " PROTOCOL_V4,
                                        &(neap_channel_handler){opened, received, closed, self});
}

static void release(neap_probe *probe)
{
    exec_probe *self = (exec_probe *)probe;
    neap_channels_free(self->channels);
    neap_buf_free(&self->path);
    for (size_t i = 0; i < NEAP_COUNT(self->outputs); i++)
        neap_buf_free(&self->outputs[i]);
}

const neap_probe_type neap_probe_exec = {"exec", 10, sizeof(exec_probe), prepare, start, release};
