#include "credentials.h"

#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

enum {
    FILE_LIMIT = 4 << 20,
    REREAD_MS = 60 * 1000,
    EXPIRY_MARGIN_MS = 10 * 1000,
    PLUGIN_REST_MS = 1000, /* the least time for which a plugin's outcome stands */
};

static void replace(char **held, const char *text)
{
    free(*held);
    *held = neap_same(text, "") ? NULL : neap_strdup(text);
}

static void trim(neap_buf *text)
{
    static const char spaces[] = " \t\r\n";
    while (text->length > 0 && strchr(spaces, text->data[text->length - 1]))
        neap_buf_truncate(text, text->length - 1);
    size_t leading = strspn(neap_buf_text(text), spaces);
    if (leading > 0) {
        memmove(text->data, text->data + leading, text->length - leading);
        neap_buf_truncate(text, text->length - leading);
    }
}

/* By path each time, since the kubelet rotates a file by swapping a link. */
static int read_material(char **held, neap_material material, const char *what, bool pem, neap_error *err)
{
    if (!material.file && !material.text)
        return NEAP_OK;
    neap_buf text = NEAP_BUF_INIT;
    int rc = NEAP_OK;
    if (!material.file)
        neap_buf_puts(&text, material.text);
    else if ((rc = neap_buf_read_file(&text, material.file, FILE_LIMIT, err)) < 0)
        neap_wrap(err, "%s", what);
    if (!pem)
        trim(&text);
    bool valid =
        text.length > 0 && (pem ? strstr(text.data, "-----BEGIN ") != NULL : neap_is_header_value(text.data));
    if (rc == NEAP_OK && !valid)
        rc = neap_fail(err, NEAP_EINVALID, "%s in %s is %s", what,
                       material.file ? material.file : "the kubeconfig",
                       pem ? "not PEM text" : "empty or of several lines");
    if (rc == NEAP_OK)
        replace(held, text.data);
    neap_buf_free(&text);
    return rc;
}

/* One that fails keeps none of the others from being renewed. */
static int read_files(neap_credentials *credentials, neap_error *err)
{
    const neap_config *config = credentials->config;
    credentials->generation++;
    credentials->good_until = neap_loop_now(credentials->loop) + REREAD_MS;
    int token = read_material(&credentials->token, config->token, "the token", false, err);
    int key = read_material(&credentials->key, config->key, "the client key", true, err);
    int cert = read_material(&credentials->cert, config->cert, "the client certificate", true, err);
    int ca = read_material(&credentials->ca, config->ca, "the certificate authority", true, err);
    return token < 0 || key < 0 || cert < 0 || ca < 0 ? NEAP_EINVALID : NEAP_OK;
}

int neap_credentials_open(neap_credentials *credentials, neap_error *err)
{
    int rc = read_files(credentials, err);
    if (credentials->config->plugin)
        credentials->good_until = INT64_MIN;
    return rc;
}

void neap_credentials_close(neap_credentials *credentials)
{
    neap_plugin_cancel(credentials->plugin);
    free(credentials->ca);
    free(credentials->cert);
    free(credentials->key);
    free(credentials->token);
}

static void take_plugin_status(void *arg, const cJSON *status, const neap_error *err)
{
    neap_credentials *credentials = arg;
    int64_t now = neap_loop_now(credentials->loop);
    const char *expiry = neap_json_str(status, "/expirationTimestamp");
    int64_t expiry_ms = 0;
    credentials->plugin = NULL;
    credentials->error = *err;
    credentials->generation++;
    replace(&credentials->token, neap_json_str(status, "/token"));
    replace(&credentials->cert, neap_json_str(status, "/clientCertificateData"));
    replace(&credentials->key, neap_json_str(status, "/clientKeyData"));
    if (status && !(expiry && neap_time_parse(&expiry_ms, expiry))) {
        credentials->good_until = INT64_MAX;
    } else {
        int64_t left_ms = status ? expiry_ms - neap_loop_wall(credentials->loop) - EXPIRY_MARGIN_MS : 0;
        credentials->good_until = now + (left_ms > PLUGIN_REST_MS ? left_ms : PLUGIN_REST_MS);
    }
    credentials->settled(credentials->arg);
}

neap_credentials_state neap_credentials_check(neap_credentials *credentials)
{
    if (!credentials->plugin && neap_loop_now(credentials->loop) >= credentials->good_until) {
        neap_error err;
        if (read_files(credentials, &err) < 0)
            neap_log(NEAP_LOG_WARN, "keeping the old credentials", "error", err.message, NULL);
        if (credentials->config->plugin)
            credentials->plugin = neap_plugin_run(credentials->loop, credentials->config, credentials->ca,
                                                  take_plugin_status, credentials);
    }
    if (credentials->plugin)
        return NEAP_CREDENTIALS_PENDING;
    return credentials->error.code == NEAP_OK ? NEAP_CREDENTIALS_READY : NEAP_CREDENTIALS_FAILED;
}

void neap_credentials_reject(neap_credentials *credentials, unsigned generation)
{
    if (generation == credentials->generation)
        credentials->good_until = INT64_MIN;
}
