#include "request.h"

#include "pass.h"

#include <neap/text.h>

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#define POD "v1/Pod"

enum {
    HTTP_SECONDS = 5,
    EXEC_SECONDS = 10,
    MAX_PORT = 65535
};

/* Takes the next character of a path as a server would, or a percent-encoded "." or "/". */
static char next_decoded(const char **at)
{
    bool dot = strncasecmp(*at, "%2e", 3) == 0, slash = strncasecmp(*at, "%2f", 3) == 0;
    if (!dot && !slash)
        return *(*at)++;
    *at += 3;
    return dot ? '.' : '/';
}

/* Through the API server's proxy, ".." would lead from the Pod to the API itself. */
static bool is_url_path(const char *text)
{
    if (text[0] != '/' || !neap_is_word(text, "/?-._~%!$&'()*+,;=:@[]"))
        return false;
    size_t length = 0, dots = 0;
    for (const char *at = text;;) {
        char c = next_decoded(&at);
        if (c && c != '/' && c != '?') {
            length++;
            dots += c == '.';
        } else if (length == 2 && dots == 2) {
            return false;
        } else if (c == '/') {
            length = dots = 0;
        } else {
            return true;
        }
    }
}

static bool is_header_value(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if ((*c < ' ' && *c != '\t') || *c == 0x7F || *c == 0xC0)
            return false;
    return true;
}

/* NUL, which is C0 80 here, would end the argument early. */
static bool is_argument(const char *text)
{
    return !strchr(text, 0xC0);
}

static const neap_syntax url_path = {is_url_path,
                                     "a percent-encoded path that starts with \"/\" and has no \"..\""};
static const neap_syntax one_line = {is_header_value, "free of control characters"};
static const neap_syntax no_nul = {is_argument, "free of NUL"};
static const neap_shape header_value = {.types = NEAP_IS_STRING, .syntax = &one_line};
static const neap_shape argument = {.types = NEAP_IS_STRING, .syntax = &no_nul};

static const neap_shape tls_fields[] = {
    {"ca", NEAP_IS_STRING},        {"cert", NEAP_IS_STRING},
    {"key", NEAP_IS_STRING},       {"serverName", NEAP_IS_STRING, .syntax = &neap_dns_name},
    {"insecure", NEAP_IS_BOOLEAN}, {0},
};

static const neap_shape http_fields[] = {
    {"pod", NEAP_IS_STRING | NEAP_IS_TABLE, .required = true},
    {"namespace", NEAP_IS_STRING},
    {"port", NEAP_IS_INTEGER, .required = true},
    {"path", NEAP_IS_STRING, .syntax = &url_path},
    {"method", NEAP_IS_STRING,
     .choices = NEAP_CHOICES("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")},
    {"scheme", NEAP_IS_STRING, .choices = NEAP_CHOICES("http", "https")},
    {"headers", NEAP_IS_TABLE, .each = &header_value},
    {"body", NEAP_IS_STRING},
    {"tls", NEAP_IS_TABLE, .fields = tls_fields},
    {"heartbeat", NEAP_IS_LIST, .each = &neap_pointer_shape},
    {"timeout", NEAP_IS_NUMBER},
    {0},
};

static const neap_shape exec_fields[] = {
    {"pod", NEAP_IS_STRING | NEAP_IS_TABLE, .required = true},
    {"namespace", NEAP_IS_STRING},
    {"container", NEAP_IS_STRING, .syntax = &neap_dns_label},
    {"command", NEAP_IS_LIST, .required = true, .each = &argument},
    {"stdin", NEAP_IS_STRING},
    {"optional", NEAP_IS_BOOLEAN},
    {"timeout", NEAP_IS_NUMBER},
    {0},
};

static const neap_shape target_fields[] = {
    {"kind", NEAP_IS_STRING, .required = true, .syntax = &neap_kind_id},
    {"name", NEAP_IS_STRING, .required = true},
    {"namespace", NEAP_IS_STRING},
    {0},
};

static const neap_shape patch_fields[] = {
    {"kind", NEAP_IS_STRING, .required = true, .syntax = &neap_kind_id},
    {"name", NEAP_IS_STRING, .required = true},
    {"namespace", NEAP_IS_STRING},
    {"body", NEAP_IS_TABLE | NEAP_IS_LIST, .required = true},
    {"type", NEAP_IS_STRING, .choices = NEAP_CHOICES("merge", "json", "strategic")},
    {"subresource", NEAP_IS_STRING, .syntax = &neap_dns_label},
    {0},
};

static void check_table(lua_State *L, cJSON *table, const neap_shape *fields, const neap_path *path)
{
    neap_error err;
    neap_raise_if(
        L, neap_shape_check(table, &(neap_shape){.types = NEAP_IS_TABLE, .fields = fields}, path, &err),
        &err);
}

static void require_that(lua_State *L, bool holds, const neap_path *path, const char *description)
{
    neap_error err;
    if (!holds)
        neap_raise_if(L, neap_fail_at(&err, path, "must be %s", description), &err);
}

static void require_syntax(lua_State *L, const char *text, const neap_syntax *syntax, const neap_path *path)
{
    require_that(L, text && syntax->accepts(text), path, syntax->description);
}

cJSON *neap_only_one_of(lua_State *L, const cJSON *table, const char *const *keys, const char *listed,
                        const neap_path *path)
{
    cJSON *found = NULL;
    size_t count = 0;
    for (; *keys; keys++) {
        cJSON *member = neap_json_get(table, *keys);
        found = member ? member : found;
        count += member != NULL;
    }
    neap_error err;
    if (count != 1)
        neap_raise_if(L, neap_fail_at(&err, path, "must have exactly one of %s", listed), &err);
    return found;
}

/* Targets */

const char *neap_namespace_for(lua_State *L, const neap_script *script, const neap_kind *kind,
                               const char *given)
{
    if (!kind->namespaced)
        return NULL;
    if (given && !*given)
        neap_raise(L, "the namespace is empty");
    if (!given && !script->ns)
        neap_raise(L, "a %s needs a namespace, and the parent has none to default to", kind->name);
    return given ? given : script->ns;
}

static const neap_kind *known_kind(lua_State *L, const neap_script *script, const char *id)
{
    neap_error err;
    const neap_kind *kind = NULL;
    neap_raise_if(L, neap_kinds_require(&kind, script->input.reader->view->kinds, id, &err), &err);
    return kind;
}

/* `named` has the keys of an object's metadata: name, and perhaps namespace and uid. */
static cJSON *target_of(lua_State *L, neap_script *script, const neap_kind *kind, const cJSON *named,
                        const neap_path *path)
{
    const char *ns = neap_namespace_for(L, script, kind, neap_json_str(named, "/namespace"));
    if (ns)
        require_syntax(L, ns, &neap_dns_label, NEAP_PATH(path, "namespace"));
    require_syntax(L, neap_json_str(named, "/name"), &neap_object_name_syntax, NEAP_PATH(path, "name"));
    cJSON *target = neap_json_object(script->arena);
    neap_json_set_str(script->arena, target, "kind", kind->id);
    neap_json_set_str(script->arena, target, "namespace", ns);
    neap_json_set_str(script->arena, target, "name", neap_json_str(named, "/name"));
    neap_json_set_str(script->arena, target, "uid", neap_json_str(named, "/uid"));
    return target;
}

/* `pod` is a Pod or its name. A Pod's own namespace goes before `ns`. */
static cJSON *pod_target(lua_State *L, neap_script *script, const cJSON *pod, const char *ns,
                         const neap_path *path)
{
    neap_arena *scratch = &script->sandbox->scratch;
    const char *name = neap_json_str(pod, cJSON_IsString(pod) ? "" : "/metadata/name");
    require_that(L,
                 name && neap_dns_name.accepts(name) &&
                     (!neap_json_get(pod, "kind") || neap_json_is(pod, "/kind", "Pod")),
                 path, "a Pod or a Pod's name");
    cJSON *named = neap_json_object(scratch);
    neap_json_set_str(scratch, named, "name", name);
    neap_json_set_str(scratch, named, "namespace", ns);
    neap_json_set_str(scratch, named, "namespace", neap_json_str(pod, "/metadata/namespace"));
    neap_json_set_str(scratch, named, "uid", neap_json_str(pod, "/metadata/uid"));
    return target_of(L, script, known_kind(L, script, POD), named, path);
}

cJSON *neap_fetch_request(lua_State *L, neap_script *script, cJSON *table, const neap_path *path)
{
    check_table(L, table, target_fields, path);
    neap_error err;
    const neap_kind *kind = NULL;
    neap_raise_if(L, neap_view_kind(&kind, script->input.reader->view, neap_json_str(table, "/kind"), &err),
                  &err);
    return target_of(L, script, kind, table, path);
}

cJSON *neap_delete_request(lua_State *L, neap_script *script, cJSON *table, const neap_path *path)
{
    const cJSON *metadata = neap_json_get(table, "metadata");
    if (!metadata) {
        check_table(L, table, target_fields, path);
        return target_of(L, script, known_kind(L, script, neap_json_str(table, "/kind")), table, path);
    }
    const char *api_version = neap_json_str(table, "/apiVersion"), *name = neap_json_str(table, "/kind");
    require_that(L, api_version && name, path, "an object with apiVersion and kind");
    const char *id = neap_arena_printf(&script->sandbox->scratch, "%s/%s", api_version, name);
    return target_of(L, script, known_kind(L, script, id), metadata, NEAP_PATH(path, "metadata"));
}

cJSON *neap_evict_request(lua_State *L, neap_script *script, const cJSON *pod, const neap_path *path)
{
    return pod_target(L, script, pod, NULL, path);
}

cJSON *neap_patch_request(lua_State *L, neap_script *script, cJSON *table, const neap_path *path)
{
    check_table(L, table, patch_fields, path);
    const char *type = neap_json_get(table, "type") ? neap_json_str(table, "/type") : "merge";
    neap_error err;
    cJSON *body = neap_json_get(table, "body");
    neap_shape body_shape = {.types = neap_same(type, "json") ? NEAP_IS_LIST : NEAP_IS_TABLE};
    neap_raise_if(L, neap_shape_check(body, &body_shape, NEAP_PATH(path, "body"), &err), &err);

    cJSON *patch = target_of(L, script, known_kind(L, script, neap_json_str(table, "/kind")), table, path);
    neap_json_set(script->arena, patch, "body", neap_json_copy(script->arena, body));
    neap_json_set_str(script->arena, patch, "type", type);
    neap_json_set_str(script->arena, patch, "subresource", neap_json_str(table, "/subresource"));
    return patch;
}

/* Probes */

static cJSON *pod_request(lua_State *L, neap_script *script, cJSON *table, int seconds, const neap_path *path)
{
    const cJSON *timeout = neap_json_get(table, "timeout");
    require_that(L, !timeout || (timeout->valuedouble > 0 && timeout->valuedouble <= NEAP_MAX_PROBE_SECONDS),
                 NEAP_PATH(path, "timeout"), "above 0 and at most 300 seconds");
    const char *ns = neap_json_str(table, "/namespace");
    if (ns)
        require_syntax(L, ns, &neap_dns_label, NEAP_PATH(path, "namespace"));
    const cJSON *pod = pod_target(L, script, neap_json_remove(table, "pod"), ns, NEAP_PATH(path, "pod"));
    cJSON *request = neap_json_copy(script->arena, table);
    neap_json_set_str(script->arena, request, "namespace", neap_json_str(pod, "/namespace"));
    neap_json_set_str(script->arena, request, "pod", neap_json_str(pod, "/name"));
    if (!timeout)
        neap_json_set_int(script->arena, request, "timeout", seconds);
    return request;
}

/* From the Pod that the script gave, or else from the cache, if the policy watches Pods. */
static const char *address_of(neap_script *script, const cJSON *given, const cJSON *request)
{
    const char *ip = neap_json_str(given, "/status/podIP");
    const neap_kind *kind = NULL;
    cJSON *cached = NULL;
    if (!ip && neap_view_kind(&kind, script->input.reader->view, POD, NULL) == NEAP_OK &&
        neap_reader_get(&cached, script->input.reader, kind, neap_json_str(request, "/namespace"),
                        neap_json_str(request, "/pod"), NULL) == NEAP_OK)
        ip = neap_json_str(cached, "/status/podIP");
    struct in6_addr parsed;
    return ip && (inet_pton(AF_INET, ip, &parsed) == 1 || inet_pton(AF_INET6, ip, &parsed) == 1) ? ip : NULL;
}

static void set_default(cJSON *request, const char *key, const char *value, neap_arena *arena)
{
    if (!neap_json_get(request, key))
        neap_json_set_str(arena, request, key, value);
}

cJSON *neap_http_request(lua_State *L, neap_script *script, cJSON *table, const char *method,
                         const neap_path *path)
{
    check_table(L, table, http_fields, path);
    int64_t port = neap_json_int(table, "/port", 0);
    require_that(L, port >= 1 && port <= MAX_PORT, NEAP_PATH(path, "port"), "from 1 to 65535");
    NEAP_JSON_EACH (header, neap_json_get(table, "headers"))
        require_that(L, neap_is_word(header->string, "!#$%&'*+-.^_`|~"), NEAP_PATH(path, "headers"),
                     "keyed by header names, which have no spaces, colons or control characters");
    const cJSON *pod = neap_json_get(table, "pod");
    cJSON *request = pod_request(L, script, table, HTTP_SECONDS, path);
    set_default(request, "method", method, script->arena);
    set_default(request, "path", "/", script->arena);
    set_default(request, "scheme", neap_json_get(table, "tls") ? "https" : "http", script->arena);
    neap_json_set_str(script->arena, request, "ip", address_of(script, pod, request));
    return request;
}

cJSON *neap_exec_request(lua_State *L, neap_script *script, cJSON *table, const neap_path *path)
{
    check_table(L, table, exec_fields, path);
    require_that(L, neap_json_first(neap_json_get(table, "command")), NEAP_PATH(path, "command"),
                 "a program and its arguments");
    return pod_request(L, script, table, EXEC_SECONDS, path);
}
