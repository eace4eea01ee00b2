#include <neap/server.h>
#include <neap/text.h>

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct neap_server {
    neap_loop *loop;
    struct MHD_Daemon *daemon;
    int fd; /* the daemon's epoll descriptor */
    neap_timer timer;
    neap_page_fn *page;
    void *arg;
};

// NOLINTBEGIN(readability-non-const-parameter): the library sets the signature
static enum MHD_Result answer(void *arg, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
// NOLINTEND(readability-non-const-parameter)
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    const neap_server *server = arg;
    neap_buf body = NEAP_BUF_INIT;
    bool reads = neap_same(method, "GET") || neap_same(method, "HEAD");
    int status = reads ? server->page(server->arg, path, &body) : MHD_HTTP_METHOD_NOT_ALLOWED;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.length, body.data, MHD_RESPMEM_MUST_COPY);
    neap_buf_free(&body);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result queued = MHD_queue_response(connection, (unsigned)status, response);
    MHD_destroy_response(response);
    return queued;
}

static void serve(void *arg)
{
    neap_server *server = arg;
    MHD_UNSIGNED_LONG_LONG delay_ms = 0;
    MHD_run(server->daemon);
    if (MHD_get_timeout(server->daemon, &delay_ms) == MHD_YES)
        neap_timer_start(server->loop, &server->timer, (int64_t)delay_ms, serve, server);
}

static void readable(void *arg, int fd, short events)
{
    (void)fd, (void)events;
    serve(arg);
}

static int bind_to(const struct addrinfo *at)
{
    int on = 1, off = 0, fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (at->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (bind(fd, at->ai_addr, at->ai_addrlen) == 0 && listen(fd, 64) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int listen_at(int *fd, const char *host, const char *port, neap_error *err)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found = NULL;
    int rc = getaddrinfo(host, port, &hints, &found);
    if (rc != 0)
        return neap_fail(err, NEAP_EINVALID, "%s", gai_strerror(rc));
    *fd = bind_to(found);
    int cause = errno;
    freeaddrinfo(found);
    return *fd < 0 ? neap_fail(err, NEAP_ERROR, "%s", strerror(cause)) : NEAP_OK;
}

static int open_socket(int *fd, const char *address, neap_error *err)
{
    const char *colon = strrchr(address, ':');
    if (!colon || !colon[1])
        return neap_fail(err, NEAP_EINVALID, "expected HOST:PORT or :PORT");
    if (colon == address)
        return listen_at(fd, "::", colon + 1, err) == NEAP_OK ? NEAP_OK
                                                              : listen_at(fd, "0.0.0.0", colon + 1, err);
    size_t brackets = address[0] == '[' && colon[-1] == ']';
    char *host = strndup(address + brackets, (size_t)(colon - address) - 2 * brackets);
    int rc = listen_at(fd, host, colon + 1, err);
    free(host);
    return rc;
}

int neap_server_new(neap_server **out, neap_loop *loop, const char *address, neap_page_fn *page, void *arg,
                    neap_error *err)
{
    int fd = -1;
    if (open_socket(&fd, address, err) < 0)
        return neap_wrap(err, "cannot listen on %s", address);
    neap_server *server = neap_alloc(sizeof *server);
    *server = (neap_server){.loop = loop, .page = page, .arg = arg};
    server->daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET,
                                      fd, MHD_OPTION_CONNECTION_LIMIT, 64U, MHD_OPTION_CONNECTION_TIMEOUT,
                                      30U, MHD_OPTION_END);
    if (!server->daemon) {
        free(server);
        return neap_fail(err, NEAP_ERROR, "cannot serve HTTP on %s", address);
    }
    server->fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    neap_loop_watch(loop, server->fd, POLLIN, readable, server);
    *out = server;
    return NEAP_OK;
}

void neap_server_free(neap_server *server)
{
    if (!server)
        return;
    neap_loop_unwatch(server->loop, server->fd);
    neap_timer_stop(server->loop, &server->timer);
    MHD_stop_daemon(server->daemon);
    free(server);
}
