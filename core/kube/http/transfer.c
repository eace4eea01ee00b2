/*
 * HTTP/1.1 only. libcurl cannot ping an HTTP/2 connection, and goes back to one that has fallen silent; with
 * a connection per transfer, a deadline on the transfer is also one on its connection.
 */
#include "transfer.h"

#include <neap/text.h>
#include <neap/version.h>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    SPARE_HANDLES = 16,
    CONNECT_TIMEOUT_MS = 10 * 1000,
    /* The API server ends an idle connection after 90 s, and libcurl may notice only when a write is lost. */
    LONGEST_IDLE_SECONDS = 45,
    KEEPALIVE_IDLE_SECONDS = 30,
    KEEPALIVE_INTERVAL_SECONDS = 5,
    UNACKNOWLEDGED_MS = 45 * 1000,
    UPLOAD_BUFFER_SIZE = 16 * 1024,
};

static const char too_large[] = "the reply is too large";

struct neap_pool {
    neap_loop *loop;
    CURLM *multi;
    neap_timer timer;
    neap_transfer *news; /* those that are owed a call of `received` */
    CURL *spare[SPARE_HANDLES];
    size_t spare_count;
    bool distrusts;
    int64_t distrusted_at;
};

static void forget_news(neap_transfer *transfer)
{
    if (transfer->has_news)
        DL_DELETE(transfer->pool->news, transfer);
    transfer->has_news = false;
}

static void note_news(neap_transfer *transfer)
{
    if (!transfer->received || transfer->has_news)
        return;
    transfer->has_news = true;
    DL_APPEND(transfer->pool->news, transfer);
}

static void advance(neap_pool *pool, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(pool->multi, fd, events, &count);
    while (pool->news) {
        neap_transfer *transfer = pool->news;
        forget_news(transfer);
        transfer->received(transfer->arg);
    }
    for (const CURLMsg *message; (message = curl_multi_info_read(pool->multi, &count));) {
        char *owner = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        neap_transfer *transfer = (neap_transfer *)owner;
        transfer->finished(transfer->arg, message->data.result);
    }
}

static void socket_ready(void *arg, int fd, short events)
{
    advance(arg, fd,
            (events & (POLLIN | POLLHUP) ? CURL_CSELECT_IN : 0) | (events & POLLOUT ? CURL_CSELECT_OUT : 0) |
                (events & (POLLERR | POLLNVAL) ? CURL_CSELECT_ERR : 0));
}

static void time_is_up(void *arg)
{
    advance(arg, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *arg, void *socket_arg)
{
    (void)easy;
    (void)socket_arg;
    neap_pool *pool = arg;
    if (what == CURL_POLL_REMOVE || what == CURL_POLL_NONE)
        neap_loop_unwatch(pool->loop, fd);
    else
        neap_loop_watch(pool->loop, fd,
                        (short)((what & CURL_POLL_IN ? POLLIN : 0) | (what & CURL_POLL_OUT ? POLLOUT : 0)),
                        socket_ready, pool);
    return 0;
}

/* Our clock counts whole milliseconds, and libcurl does not ask again if it is woken too early. */
static int set_timer(CURLM *multi, long delay_ms, void *arg)
{
    (void)multi;
    neap_pool *pool = arg;
    if (delay_ms < 0)
        neap_timer_stop(pool->loop, &pool->timer);
    else
        neap_timer_start(pool->loop, &pool->timer, delay_ms > 0 ? delay_ms + 2 : 0, time_is_up, pool);
    return 0;
}

neap_pool *neap_pool_new(neap_loop *loop, long max_connections)
{
    neap_pool *pool = neap_alloc(sizeof *pool);
    pool->loop = loop;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(pool->multi = curl_multi_init()))
        abort();
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, max_connections);
    return pool;
}

void neap_pool_free(neap_pool *pool)
{
    if (!pool)
        return;
    while (pool->spare_count > 0)
        curl_easy_cleanup(pool->spare[--pool->spare_count]);
    curl_multi_cleanup(pool->multi);
    curl_global_cleanup();
    neap_timer_stop(pool->loop, &pool->timer);
    free(pool);
}

void neap_pool_distrust(neap_pool *pool)
{
    pool->distrusts = true;
    pool->distrusted_at = neap_loop_now(pool->loop);
}

static int tune_socket(void *arg, curl_socket_t fd, curlsocktype purpose)
{
    (void)arg;
    (void)purpose;
    unsigned patience = UNACKNOWLEDGED_MS;
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &patience, sizeof patience);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

/* libcurl sends a request again, unasked, if a connection that it reused dies before the reply. */
static int before_sending(void *arg, char *remote_ip, char *local_ip, int remote_port, int local_port)
{
    (void)remote_ip;
    (void)local_ip;
    (void)remote_port;
    (void)local_port;
    neap_transfer *transfer = arg;
    if (transfer->sent && !transfer->repeatable)
        transfer->refusal = "the connection was lost before the reply";
    else if (transfer->permit && !transfer->permit(transfer->arg))
        transfer->refusal = "the request was withheld";
    transfer->sent = true;
    return transfer->refusal ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static size_t take_header(char *line, size_t size, size_t length, void *arg)
{
    (void)size;
    neap_transfer *transfer = arg;
    long status = 0;
    if (length > 0 && (line[0] == '\r' || line[0] == '\n'))
        curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200) {
        transfer->status = (int)status;
        note_news(transfer);
    }
    return length;
}

static size_t take_body(char *bytes, size_t size, size_t length, void *arg)
{
    (void)size;
    neap_transfer *transfer = arg;
    if (transfer->body.length + length > transfer->limit) {
        transfer->refusal = too_large;
        return 0;
    }
    neap_buf_add(&transfer->body, bytes, length);
    note_news(transfer);
    return length;
}

static void set_callbacks(CURL *easy, neap_transfer *transfer)
{
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, tune_socket);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

static void set_behaviour(CURL *easy, const neap_pool *pool)
{
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "neap/" NEAP_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER_SIZE);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)LONGEST_IDLE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_IDLE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_INTERVAL_SECONDS);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or closing waits for a name lookup */
#endif
    if (pool->distrusts)
        curl_easy_setopt(easy, CURLOPT_MAXLIFETIME_CONN,
                         (long)((neap_loop_now(pool->loop) - pool->distrusted_at) / 1000 + 1));
}

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    if (pem)
        curl_easy_setopt(easy, option, &((struct curl_blob){(void *)pem, strlen(pem), CURL_BLOB_COPY}));
}

/* libcurl keeps a bundle parsed between connections only if it has no folder to search as well. */
static void trust_the_system(CURL *easy)
{
    const char *bundle = getenv("SSL_CERT_FILE");
    if (neap_same(bundle, ""))
        bundle = curl_version_info(CURLVERSION_NOW)->cainfo;
    if (!bundle)
        return;
    curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
}

/* These are parsed once per connection, and a connection is reused only by a transfer with the same ones. */
static void set_tls(CURL *easy, const neap_tls *tls)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (tls->ca || tls->insecure) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    } else {
        trust_the_system(easy);
    }
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, tls->insecure ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, tls->insecure ? 0L : 2L);
    set_pem(easy, CURLOPT_CAINFO_BLOB, tls->ca);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, tls->cert);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, tls->key);
}

/* libcurl verifies the name in the URL, so a server name goes there and the real address in a route. */
static void set_address(neap_transfer *transfer, const neap_endpoint *to, const char *path)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_printf(&text, "%s://%s:%s%s", to->scheme, to->server_name ? to->server_name : to->host, to->port,
                    path);
    curl_easy_setopt(transfer->easy, CURLOPT_URL, text.data);
    if (to->server_name) {
        neap_buf_truncate(&text, 0);
        neap_buf_printf(&text, "::%s:%s", to->host, to->port);
        transfer->route = curl_slist_append(NULL, text.data);
        curl_easy_setopt(transfer->easy, CURLOPT_CONNECT_TO, transfer->route);
    }
    neap_buf_free(&text);
    curl_easy_setopt(transfer->easy, CURLOPT_PROXY, to->proxy ? to->proxy : "");
    curl_easy_setopt(transfer->easy, CURLOPT_NOPROXY, "");
}

void neap_transfer_open(neap_transfer *transfer, neap_pool *pool, const neap_endpoint *endpoint,
                        const char *path)
{
    *transfer = (neap_transfer){.pool = pool};
    transfer->easy = pool->spare_count > 0 ? pool->spare[--pool->spare_count] : curl_easy_init();
    if (!transfer->easy)
        abort();
    set_callbacks(transfer->easy, transfer);
    set_behaviour(transfer->easy, pool);
    set_tls(transfer->easy, &endpoint->tls);
    set_address(transfer, endpoint, path);
}

void neap_transfer_header(neap_transfer *transfer, const char *format, ...)
{
    char *line = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&line, format, args);
    va_end(args);
    if (length < 0 || !(transfer->headers = curl_slist_append(transfer->headers, line)))
        abort();
    free(line);
}

void neap_transfer_start(neap_transfer *transfer, const char *method, const char *body, size_t length,
                         int64_t timeout_ms)
{
    CURL *easy = transfer->easy;
    bool head = neap_same(method, "HEAD");
    transfer->repeatable = head || neap_same(method, "GET");
    transfer->timeout_ms = timeout_ms;
    if (head) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (length > 0 || !transfer->repeatable) { /* even an empty write needs its Content-Length */
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, length > 0 ? body : "");
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
        neap_transfer_header(transfer, "Expect:");
        neap_transfer_header(transfer, "Content-Type:"); /* none but the owner's */
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(timeout_ms > 0 ? timeout_ms : 1));
    if (curl_multi_add_handle(transfer->pool->multi, easy) != CURLM_OK)
        abort();
}

/* The same fault always reads the same, with no time taken: these end up in conditions, and a change is a
 * write. */
const char *neap_transfer_failure(neap_transfer *transfer, CURLcode result)
{
    long cause = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_OS_ERRNO, &cause);
    if (transfer->refusal == too_large)
        snprintf(transfer->error, sizeof transfer->error, "the reply is larger than %zu MiB",
                 transfer->limit >> 20);
    else if (transfer->refusal)
        return transfer->refusal;
    else if (result == CURLE_OPERATION_TIMEDOUT && transfer->sent)
        snprintf(transfer->error, sizeof transfer->error, "timed out after %g s",
                 (double)transfer->timeout_ms / 1000);
    else if (result == CURLE_OPERATION_TIMEDOUT)
        snprintf(transfer->error, sizeof transfer->error, "cannot connect: timed out");
    else if (result == CURLE_COULDNT_CONNECT)
        snprintf(transfer->error, sizeof transfer->error, "cannot connect: %s",
                 cause ? strerror((int)cause) : "unreachable");
    return transfer->error[0] ? transfer->error : curl_easy_strerror(result);
}

void neap_transfer_close(neap_transfer *transfer)
{
    neap_pool *pool = transfer->pool;
    if (!transfer->easy)
        return;
    transfer->received = NULL;
    forget_news(transfer);
    curl_multi_remove_handle(pool->multi, transfer->easy);
    if (transfer->status > 0 && pool->spare_count < SPARE_HANDLES) {
        curl_easy_reset(transfer->easy);
        pool->spare[pool->spare_count++] = transfer->easy;
    } else {
        curl_easy_cleanup(transfer->easy);
    }
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->route);
    neap_buf_free(&transfer->body);
    *transfer = (neap_transfer){0};
}
