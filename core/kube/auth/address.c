/* The address of a server, and what may stand in a host name or a header. */
#include "config.h"

#include <neap/text.h>

#include <curl/curl.h>
#include <string.h>

bool neap_is_header_value(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if ((*c < 0x20 && *c != '\t') || *c == 0x7F || *c == 0xC0 /* NUL, in a JSON tree */)
            return false;
    return true;
}

bool neap_is_host_name(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return length > 0 && text[length] == '\0' && text[0] != '.';
}

static const char *url_part(CURLU *url, CURLUPart part, neap_arena *arena)
{
    char *text = NULL;
    curl_url_get(url, part, &text, CURLU_DEFAULT_PORT);
    const char *copy = neap_arena_strdup(arena, text ? text : "");
    curl_free(text);
    return copy;
}

int neap_config_set_server(neap_config *config, const char *url, neap_arena *arena, neap_error *err)
{
    CURLU *parsed = curl_url();
    bool valid = curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    config->scheme = url_part(parsed, CURLUPART_SCHEME, arena);
    config->host = url_part(parsed, CURLUPART_HOST, arena);
    config->port = url_part(parsed, CURLUPART_PORT, arena);
    const char *path = url_part(parsed, CURLUPART_PATH, arena);
    curl_url_cleanup(parsed);
    if (!valid || !(neap_same(config->scheme, "https") || neap_same(config->scheme, "http")))
        return neap_fail(err, NEAP_EINVALID, "the server's address is not an http or https URL");
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    config->prefix = neap_arena_strndup(arena, path, length);
    config->server =
        neap_arena_printf(arena, "%s://%s:%s%s", config->scheme, config->host, config->port, config->prefix);
    return NEAP_OK;
}
