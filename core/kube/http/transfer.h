/* libcurl's transfers on our loop. Their callbacks run outside libcurl, and may open and close any transfer.
 */
#ifndef NEAP_KUBE_HTTP_TRANSFER_H
#define NEAP_KUBE_HTTP_TRANSFER_H

#include <neap/buf.h>
#include <neap/loop.h>

#include <curl/curl.h>

/** Transfers that share connections. */
typedef struct neap_pool neap_pool;

neap_pool *neap_pool_new(neap_loop *loop, long max_connections);
/** Every transfer must have been closed. */
void neap_pool_free(neap_pool *pool);
/** Stops using the connections that are open now: when one has gone silent, the others may have too. */
void neap_pool_distrust(neap_pool *pool);

/** Part of its owner. A zeroed one is closed. */
typedef struct neap_transfer {
    /* The owner sets these between opening and starting. */
    void (*finished)(void *arg, CURLcode result);
    void (*received)(void *arg); /* if set: the headers are in, or `body` has grown and may be emptied */
    bool (*permit)(void *arg);   /* if set: asked inside libcurl, once there is a connection */
    void *arg;
    size_t limit; /* of `body` */

    CURL *easy;
    int status;
    neap_buf body;

    neap_pool *pool;
    struct curl_slist *headers, *route;
    bool repeatable, sent, has_news;
    int64_t timeout_ms;
    const char *refusal; /* why we ended it ourselves */
    char error[CURL_ERROR_SIZE];
    struct neap_transfer *prev, *next;
} neap_transfer;

/** PEM texts, each of which may be NULL. With a CA, nothing else is trusted. */
typedef struct neap_tls {
    const char *ca, *cert, *key;
    bool insecure;
} neap_tls;

/** Where to connect. An IPv6 `host` is in brackets. */
typedef struct neap_endpoint {
    const char *scheme, *host, *port;
    const char *server_name; /* for TLS, if it is not `host` */
    const char *proxy;       /* or NULL, whatever the environment says */
    neap_tls tls;
} neap_endpoint;

/** `path` is sent as it is. */
void neap_transfer_open(neap_transfer *transfer, neap_pool *pool, const neap_endpoint *endpoint,
                        const char *path);
void neap_transfer_header(neap_transfer *transfer, const char *format, ...) NEAP_PRINTF(2, 3);
/** `body` is borrowed until the transfer is closed. Only GET and HEAD are ever sent twice. */
void neap_transfer_start(neap_transfer *transfer, const char *method, const char *body, size_t length,
                         int64_t timeout_ms);
/** Why a transfer finished with `result`. Borrowed until it is closed. */
const char *neap_transfer_failure(neap_transfer *transfer, CURLcode result);
/** Leaves it zeroed. No callback follows. */
void neap_transfer_close(neap_transfer *transfer);

#endif
