#include "plugin.h"

#include <neap/text.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 30,
    ATTENDED_TIMEOUT_SECONDS = 300, /* someone may be logging in */
    OUTPUT_LIMIT = 1 << 20,
    COMPLAINT_LIMIT = 1000,
    CHECK_MS = 10, /* a signal handler is not ours to install, and the pipes may outlive the process */
};

typedef struct output {
    neap_loop *loop;
    int fd;
    neap_buf text;
} output;

struct neap_plugin {
    neap_loop *loop;
    const cJSON *spec;
    neap_plugin_fn *done;
    void *arg;
    bool attended;    /* its messages go to a terminal */
    bool interactive; /* it reads from one */
    pid_t pid;
    int64_t started_at;
    output out, complaints;
    neap_timer timer;
    neap_error error;
};

static void close_output(output *stream)
{
    if (stream->fd < 0)
        return;
    neap_loop_unwatch(stream->loop, stream->fd);
    close(stream->fd);
    stream->fd = -1;
}

static void drain(output *stream)
{
    char bytes[4096];
    while (stream->fd >= 0) {
        ssize_t length = read(stream->fd, bytes, sizeof bytes);
        if (length < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (length > 0)
            neap_buf_add(&stream->text, bytes, (size_t)length);
        if (length <= 0 || stream->text.length > OUTPUT_LIMIT)
            close_output(stream);
    }
}

static void readable(void *arg, int fd, short events)
{
    (void)fd;
    (void)events;
    drain(arg);
}

/* Returns the end for the child, or -1. */
static int open_output(output *stream)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    stream->fd = ends[0];
    fcntl(stream->fd, F_SETFL, O_NONBLOCK);
    neap_loop_watch(stream->loop, stream->fd, POLLIN, readable, stream);
    return ends[1];
}

void neap_plugin_cancel(neap_plugin *plugin)
{
    if (!plugin)
        return;
    if (plugin->pid > 0) {
        kill(plugin->attended ? plugin->pid : -plugin->pid, SIGKILL);
        while (waitpid(plugin->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close_output(&plugin->out);
    close_output(&plugin->complaints);
    neap_buf_free(&plugin->out.text);
    neap_buf_free(&plugin->complaints.text);
    neap_timer_stop(plugin->loop, &plugin->timer);
    free(plugin);
}

static const cJSON *read_status(neap_plugin *plugin, neap_arena *arena)
{
    const char *version = neap_json_str(plugin->spec, "/apiVersion");
    cJSON *reply = NULL;
    if (neap_json_parse(&reply, neap_buf_text(&plugin->out.text), plugin->out.text.length, arena, NULL) < 0 ||
        !neap_json_is(reply, "/kind", "ExecCredential") || !neap_json_is(reply, "/apiVersion", version)) {
        neap_fail(&plugin->error, NEAP_ERROR, "it did not print an ExecCredential of %s", version);
        return NULL;
    }
    const cJSON *status = neap_json_get(reply, "status");
    const char *token = neap_json_str(status, "/token");
    bool has_cert = !neap_same(neap_json_str(status, "/clientCertificateData"), "");
    bool has_key = !neap_same(neap_json_str(status, "/clientKeyData"), "");
    if (has_cert != has_key || (!has_cert && neap_same(token, "")))
        neap_fail(&plugin->error, NEAP_ERROR, "it gave neither a token nor a certificate with its key");
    else if (token && !neap_is_header_value(token))
        neap_fail(&plugin->error, NEAP_ERROR, "its token holds a control character");
    return plugin->error.code == NEAP_OK ? status : NULL;
}

static void finish(void *arg)
{
    neap_plugin *plugin = arg;
    neap_arena scratch = NEAP_ARENA_INIT;
    const cJSON *status = plugin->error.code == NEAP_OK ? read_status(plugin, &scratch) : NULL;
    if (!status)
        neap_wrap(&plugin->error, "the credential plugin %s failed", neap_json_str(plugin->spec, "/command"));
    neap_plugin ended = *plugin;
    neap_plugin_cancel(plugin);
    ended.done(ended.arg, status, &ended.error);
    neap_arena_release(&scratch);
}

static void fail_with_complaints(neap_plugin *plugin, const char *what, int number)
{
    neap_buf *text = &plugin->complaints.text;
    while (text->length > 0 &&
           (text->length > COMPLAINT_LIMIT || strchr(" \r\n", text->data[text->length - 1])))
        neap_buf_truncate(text, text->length - 1);
    neap_buf words = NEAP_BUF_INIT;
    neap_buf_printf(&words, what, number);
    neap_buf_puts(&words, text->length > 0 ? ": " : "");
    neap_buf_printable(&words, neap_buf_text(text));
    neap_fail(&plugin->error, NEAP_ERROR, "%s", words.data);
    neap_buf_free(&words);
}

static void check(void *arg)
{
    neap_plugin *plugin = arg;
    int limit = plugin->attended ? ATTENDED_TIMEOUT_SECONDS : TIMEOUT_SECONDS;
    int status = 0;
    bool running = waitpid(plugin->pid, &status, WNOHANG) == 0;
    if (running && neap_loop_now(plugin->loop) - plugin->started_at < limit * 1000) {
        neap_timer_start(plugin->loop, &plugin->timer, CHECK_MS, check, plugin);
        return;
    }
    drain(&plugin->out);
    drain(&plugin->complaints);
    if (!running)
        plugin->pid = 0;
    if (running)
        fail_with_complaints(plugin, "no answer within %d s", limit);
    else if (WIFSIGNALED(status))
        fail_with_complaints(plugin, "killed by signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status) != 0)
        fail_with_complaints(plugin, "exit status %d", WEXITSTATUS(status));
    finish(plugin);
}

static char *exec_info(const neap_plugin *plugin, const neap_config *config, const char *ca,
                       neap_arena *arena)
{
    cJSON *info = neap_json_object(arena);
    neap_json_set_str(arena, info, "kind", "ExecCredential");
    neap_json_set_str(arena, info, "apiVersion", neap_json_str(plugin->spec, "/apiVersion"));
    cJSON *spec = neap_json_ensure(arena, info, "/spec");
    neap_json_set(arena, spec, "interactive", neap_json_bool(arena, plugin->interactive));
    if (config->plugin_input) {
        cJSON *cluster = neap_json_set(arena, spec, "cluster", neap_json_copy(arena, config->plugin_input));
        neap_buf encoded = NEAP_BUF_INIT;
        if (ca)
            neap_base64_encode(&encoded, ca, strlen(ca));
        neap_json_set_str(arena, cluster, "certificate-authority-data", encoded.data);
        neap_buf_free(&encoded);
    }
    return neap_json_text(arena, info, NEAP_JSON_COMPACT);
}

static char **environment(const cJSON *spec, const char *info, neap_arena *arena)
{
    cJSON *variables = neap_json_object(arena);
    for (char **entry = environ; *entry; entry++)
        if (strchr(*entry, '='))
            neap_json_set_str(arena, variables, neap_arena_strndup(arena, *entry, strcspn(*entry, "=")),
                              strchr(*entry, '=') + 1);
    NEAP_JSON_EACH (entry, neap_json_get(spec, "env"))
        neap_json_set_str(arena, variables, neap_json_str(entry, "/name"), neap_json_str(entry, "/value"));
    neap_json_set_str(arena, variables, "KUBERNETES_EXEC_INFO", info);
    char **lines = NEAP_NEW(arena, char *, neap_json_count(variables) + 1);
    size_t count = 0;
    NEAP_JSON_EACH (entry, variables)
        lines[count++] = neap_arena_printf(arena, "%s=%s", entry->string, entry->valuestring);
    return lines;
}

static char **arguments(const cJSON *spec, neap_arena *arena)
{
    const cJSON *args = neap_json_get(spec, "args");
    char **words = NEAP_NEW(arena, char *, neap_json_count(args) + 2);
    size_t count = 0;
    words[count++] = neap_json_get(spec, "command")->valuestring;
    NEAP_JSON_EACH (word, args)
        words[count++] = word->valuestring;
    return words;
}

/* Unattended, it gets a process group, so that what it starts can be killed with it. Returns an errno. */
static int spawn(neap_plugin *plugin, char **argv, char **envp, int out, int complaints)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
    if (!plugin->attended)
        posix_spawn_file_actions_adddup2(&files, complaints, STDERR_FILENO);
    if (!plugin->interactive)
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int flags =
        POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (plugin->attended ? 0 : POSIX_SPAWN_SETPGROUP);
    posix_spawnattr_setflags(&attributes, (short)flags);

    int cause = posix_spawnp(&plugin->pid, argv[0], &files, &attributes, argv, envp);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

static int start(neap_plugin *plugin, const neap_config *config, const char *ca)
{
    if (!plugin->interactive && neap_json_is(plugin->spec, "/interactiveMode", "Always"))
        return neap_fail(&plugin->error, NEAP_ERROR,
                         "its interactiveMode is Always, and there is no terminal");
    neap_arena scratch = NEAP_ARENA_INIT;
    char **envp = environment(plugin->spec, exec_info(plugin, config, ca, &scratch), &scratch);
    int out = open_output(&plugin->out);
    int complaints = out < 0 ? -1 : open_output(&plugin->complaints);
    int cause =
        complaints < 0 ? errno : spawn(plugin, arguments(plugin->spec, &scratch), envp, out, complaints);
    if (out >= 0)
        close(out);
    if (complaints >= 0)
        close(complaints);
    neap_arena_release(&scratch);
    if (cause == 0)
        return NEAP_OK;
    plugin->pid = 0;
    const char *hint = cause == ENOENT ? neap_json_str(plugin->spec, "/installHint") : NULL;
    return neap_fail(&plugin->error, NEAP_ERROR, "%s%s%s", strerror(cause), hint ? ". " : "",
                     hint ? hint : "");
}

neap_plugin *neap_plugin_run(neap_loop *loop, const neap_config *config, const char *ca, neap_plugin_fn *done,
                             void *arg)
{
    neap_plugin *plugin = neap_alloc(sizeof *plugin);
    *plugin = (neap_plugin){.loop = loop, .spec = config->plugin, .done = done, .arg = arg};
    plugin->out = plugin->complaints = (output){.loop = loop, .fd = -1};
    plugin->attended = isatty(STDERR_FILENO);
    plugin->interactive =
        plugin->attended && isatty(STDIN_FILENO) && !neap_json_is(plugin->spec, "/interactiveMode", "Never");
    plugin->started_at = neap_loop_now(loop);
    neap_timer_start(loop, &plugin->timer, 0, start(plugin, config, ca) < 0 ? finish : check, plugin);
    return plugin;
}
