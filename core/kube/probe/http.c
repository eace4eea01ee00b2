/* An HTTP request to a Pod: to its address from inside the cluster, otherwise through the API server's proxy.
 */
#include "kube/api/refusal.h"
#include "probe.h"

#include <neap/text.h>

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

typedef struct http_probe {
    neap_probe probe;
    const char *method, *path;
    neap_endpoint pod; /* without a host if the proxy is to be used */
    neap_transfer transfer;
} http_probe;

static const char *text_or(const cJSON *spec, const char *pointer, const char *otherwise)
{
    const char *text = neap_json_str(spec, pointer);
    return text && *text ? text : otherwise;
}

static bool is_token(const char *text)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~");
    return length > 0 && text[length] == '\0';
}

/* In any spelling that a server might decode to one. */
static bool has_dot_segment(const char *path)
{
    size_t dots = 0;
    bool others = false;
    for (const char *c = path;;
         c += *c == '%' && (!strncasecmp(c, "%2e", 3) || !strncasecmp(c, "%2f", 3)) ? 3 : 1) {
        bool last = *c == '\0' || *c == '?';
        if (last || *c == '/' || strncasecmp(c, "%2f", 3) == 0) {
            if (!others && (dots == 1 || dots == 2))
                return true;
            dots = 0;
            others = false;
        } else if (*c == '.' || strncasecmp(c, "%2e", 3) == 0) {
            dots++;
        } else {
            others = true;
        }
        if (last)
            return false;
    }
}

/* Escapes what a URL cannot hold, and leaves alone the escapes and the query that the policy wrote. */
static const char *escape_path(const char *path, neap_arena *arena)
{
    neap_buf out = NEAP_BUF_INIT;
    neap_buf_puts(&out, path[0] == '/' ? "" : "/");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
        bool stray = *c == '%' && !(isxdigit(c[1]) && isxdigit(c[2]));
        if (*c <= ' ' || *c >= 0x7F || stray || strchr("\"#<>\\^`{|}", *c))
            neap_buf_printf(&out, "%%%02X", *c);
        else
            neap_buf_putc(&out, (char)*c);
    }
    return neap_buf_finish(&out, arena);
}

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

static int needs_address(const http_probe *self, const char *what, neap_error *err)
{
    bool inside = self->probe.call.client->config.in_cluster;
    return neap_fail(err, NEAP_EINVALID, "%s cannot pass through the API server's proxy%s", what,
                     inside ? ", and the Pod's address is not known: pass the Pod itself, once it has one"
                            : ": run neap inside the cluster, or use exec");
}

static int check_header(http_probe *self, const cJSON *header, neap_error *err)
{
    static const char *const framing[] = {"Content-Length", "Transfer-Encoding", "Connection", "Upgrade",
                                          "Expect"};
    static const char *const consumed[] = {"Authorization", "Proxy-Authorization", "Host"};
    const char *name = header->string;
    if (!name || !is_token(name))
        return neap_fail(err, NEAP_EINVALID, "a header's name may hold only letters, digits and some signs");
    if (!cJSON_IsString(header) || !neap_is_header_value(header->valuestring))
        return neap_fail(err, NEAP_EINVALID, "the header %s must be a string without control characters",
                         name);
    if (is_one_of(name, framing, NEAP_COUNT(framing)))
        return neap_fail(err, NEAP_EINVALID, "the header %s is set by neap", name);
    bool for_the_server =
        is_one_of(name, consumed, NEAP_COUNT(consumed)) || strncasecmp(name, "Impersonate-", 12) == 0;
    if (!self->pod.host && for_the_server)
        return needs_address(self, neap_arena_printf(&self->probe.arena, "the header %s", name), err);
    return NEAP_OK;
}

static int read_tls(http_probe *self, const cJSON *tls, neap_error *err)
{
    neap_endpoint *pod = &self->pod;
    pod->tls = (neap_tls){text_or(tls, "/ca", NULL), text_or(tls, "/cert", NULL), text_or(tls, "/key", NULL),
                          neap_json_true(tls, "/insecure")};
    pod->server_name = text_or(tls, "/serverName", NULL);
    if (pod->server_name && !neap_is_host_name(pod->server_name))
        return neap_fail(err, NEAP_EINVALID, "tls.serverName is not a host name");
    if (!pod->tls.cert != !pod->tls.key)
        return neap_fail(err, NEAP_EINVALID, "tls needs both cert and key, or neither");
    if (neap_json_first(tls) && !neap_same(pod->scheme, "https"))
        return neap_fail(err, NEAP_EINVALID, "tls needs the scheme https");
    if (!pod->host && pod->tls.cert)
        return needs_address(self, "a client certificate", err);
    if (!pod->host && !pod->tls.insecure && (pod->tls.ca || pod->server_name))
        return needs_address(self, "a check of the Pod's certificate", err);
    return NEAP_OK;
}

static int read_address(http_probe *self, neap_error *err)
{
    neap_probe *probe = &self->probe;
    const cJSON *tls = neap_json_get(probe->spec, "tls");
    const char *ip = text_or(probe->spec, "/ip", NULL);
    int64_t port = neap_json_int(probe->spec, "/port", 0);
    struct in6_addr parsed;
    if (port < 1 || port > UINT16_MAX)
        return neap_fail(err, NEAP_EINVALID, "port must be a number from 1 to 65535");
    if (ip && inet_pton(strchr(ip, ':') ? AF_INET6 : AF_INET, ip, &parsed) != 1)
        return neap_fail(err, NEAP_EINVALID, "ip is not an IP address");
    self->pod.port = neap_arena_printf(&probe->arena, "%d", (int)port);
    self->pod.scheme = text_or(probe->spec, "/scheme", neap_json_first(tls) ? "https" : "http");
    if (!neap_same(self->pod.scheme, "http") && !neap_same(self->pod.scheme, "https"))
        return neap_fail(err, NEAP_EINVALID, "scheme must be http or https");
    /* Elsewhere the same address may belong to a stranger. */
    if (ip && probe->call.client->config.in_cluster)
        self->pod.host = strchr(ip, ':') ? neap_arena_printf(&probe->arena, "[%s]", ip) : ip;
    return read_tls(self, tls, err);
}

static int prepare(neap_probe *probe, neap_error *err)
{
    static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};
    http_probe *self = (http_probe *)probe;
    const char *method = text_or(probe->spec, "/method", "GET");
    for (size_t i = 0; i < NEAP_COUNT(methods); i++)
        if (strcasecmp(method, methods[i]) == 0)
            self->method = methods[i];
    if (!self->method)
        return neap_fail(err, NEAP_EINVALID, "method must be GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS");
    const char *path = text_or(probe->spec, "/path", "/");
    if (!neap_is_header_value(path) || has_dot_segment(path))
        return neap_fail(err, NEAP_EINVALID,
                         "path must hold no control character, and no segment \".\" or \"..\"");
    self->path = escape_path(path, &probe->arena);
    int rc = read_address(self, err);
    NEAP_JSON_EACH (header, neap_json_get(probe->spec, "headers"))
        if (rc == NEAP_OK)
            rc = check_header(self, header, err);
    return rc;
}

/* The proxy fails with a Status whose code is the reply's. */
static bool from_api_server(const neap_reply *reply, neap_arena *arena)
{
    cJSON *status = NULL;
    return reply->status >= 400 &&
           neap_json_parse(&status, reply->body, reply->length, arena, NULL) == NEAP_OK &&
           neap_json_is(status, "/kind", "Status") && neap_json_is(status, "/apiVersion", "v1") &&
           neap_json_is(status, "/status", "Failure") && neap_json_int(status, "/code", 0) == reply->status;
}

static const char *kind_of_failure(const http_probe *self, CURLcode result)
{
    long cause = 0;
    curl_easy_getinfo(self->transfer.easy, CURLINFO_OS_ERRNO, &cause);
    if (result == CURLE_OPERATION_TIMEDOUT)
        return NEAP_PROBE_TIMEOUT;
    if (result != CURLE_COULDNT_CONNECT)
        return NEAP_PROBE_FAILED;
    return self->pod.host && cause == ECONNREFUSED ? NEAP_PROBE_REFUSED : NEAP_PROBE_UNREACHABLE;
}

static void finished(void *arg, CURLcode result)
{
    http_probe *self = arg;
    neap_probe *probe = &self->probe;
    neap_arena *arena = &probe->arena;
    neap_transfer *transfer = &self->transfer;
    neap_reply reply = {
        .status = transfer->status, .body = neap_buf_text(&transfer->body), .length = transfer->body.length};
    bool refused = result == CURLE_OK && !self->pod.host && from_api_server(&reply, arena);
    if (!self->pod.host) /* the Pod's own status says nothing about the API server, or about our token */
        neap_call_report(&probe->call, self->method, result != CURLE_OK ? 0 : refused ? reply.status : 200);
    if (result != CURLE_OK) {
        if (result == CURLE_OPERATION_TIMEDOUT) /* while connecting */
            neap_throttle_leave(&probe->ticket, NEAP_TICKET_TIMED_OUT);
        const char *why = neap_transfer_failure(transfer, result);
        bool server = !self->pod.host && !transfer->refusal;
        neap_probe_fail(probe, kind_of_failure(self, result),
                        server ? neap_arena_printf(arena, "%s: %s", probe->call.client->config.server, why)
                               : why);
    } else if (refused) {
        neap_error err;
        neap_reply_check(&reply, "proxy to port", self->pod.port, &err);
        neap_probe_fail(probe, neap_reply_probe_failure(&reply), err.message);
    } else {
        cJSON *answer = neap_json_object(arena);
        neap_json_set_int(arena, answer, "status", reply.status);
        neap_json_set(arena, answer, "body", neap_json_bytes(arena, reply.body, reply.length));
        neap_probe_answer(probe, answer);
    }
}

/* Only the second way uses the client's credentials, and the API server removes them before it forwards. */
static void open_transfer(http_probe *self)
{
    if (self->pod.host) {
        neap_transfer_open(&self->transfer, self->probe.call.client->pods, &self->pod, self->path);
        if (neap_same(self->pod.scheme, "http")) /* an idle connection can tie up a simple server */
            curl_easy_setopt(self->transfer.easy, CURLOPT_FORBID_REUSE, 1L);
        return;
    }
    neap_buf path = NEAP_BUF_INIT;
    neap_probe_path(&path, &self->probe, self->pod.scheme, self->pod.port);
    neap_buf_printf(&path, "/proxy%s", self->path);
    neap_call_open(&self->probe.call, &self->transfer, path.data);
    neap_buf_free(&path);
}

static void start(neap_probe *probe)
{
    http_probe *self = (http_probe *)probe;
    neap_transfer *transfer = &self->transfer;
    open_transfer(self);
    transfer->finished = finished;
    transfer->arg = self;
    transfer->limit = NEAP_PROBE_REPLY_LIMIT;
    NEAP_JSON_EACH (header, neap_json_get(probe->spec, "headers")) /* libcurl spells an empty one "Name;" */
        neap_transfer_header(transfer, *header->valuestring ? "%s: %s" : "%s;%s", header->string,
                             header->valuestring);
    size_t length = 0;
    const cJSON *text = neap_json_get(probe->spec, "body");
    const char *body = cJSON_IsString(text) ? neap_json_raw(&length, text, &probe->arena) : NULL;
    neap_transfer_start(transfer, self->method, body, length,
                        2 * probe->timeout_ms); /* the probe's is first */
}

static void release(neap_probe *probe)
{
    neap_transfer_close(&((http_probe *)probe)->transfer);
}

const neap_probe_type neap_probe_http = {"http", 5, sizeof(http_probe), prepare, start, release};
