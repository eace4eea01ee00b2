#include "shared_get.h"

#include <neap/client.h>
#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

struct neap_discovery {
    neap_transport *transport;
    neap_kinds *kinds;
    void (*done)(void *arg, const neap_kind *kind, const neap_error *err);
    void *arg;
    neap_arena arena;
    neap_kind kind;     /* as far as it is known */
    neap_getter getter; /* a group's documents describe all its kinds */
    neap_timer timer;
};

void neap_discovery_cancel(neap_discovery *discovery)
{
    if (!discovery)
        return;
    neap_getter_stop(&discovery->getter);
    neap_timer_stop(discovery->transport->loop, &discovery->timer);
    neap_arena_release(&discovery->arena);
    free(discovery);
}

static void finish(neap_discovery *discovery, const neap_kind *kind, const neap_error *err)
{
    neap_discovery ended = *discovery;
    neap_discovery_cancel(discovery);
    ended.done(ended.arg, kind, err);
}

static void ask(neap_discovery *discovery, const char *prefix, void (*done)(void *, const neap_reply *))
{
    neap_buf path = NEAP_BUF_INIT;
    neap_buf_printf(&path, "%s/%s", prefix, *discovery->kind.group ? "apis/" : "api");
    neap_buf_url(&path, discovery->kind.group);
    neap_buf_putc(&path, '/');
    neap_buf_url(&path, discovery->kind.version);
    neap_getter_start(&discovery->getter, discovery->transport, path.data, done, discovery);
    neap_buf_free(&path);
}

static bool describes(const cJSON *schema, const neap_kind *kind)
{
    NEAP_JSON_EACH (entry, neap_json_get(schema, "x-kubernetes-group-version-kind"))
        if (neap_same(neap_json_str(entry, "/group"), kind->group) &&
            neap_json_is(entry, "/version", kind->version) && neap_json_is(entry, "/kind", kind->name))
            return true;
    return false;
}

/* A group's document can run to megabytes, so only the members named "<anything>.<version>.<Kind>" are
 * parsed. */
static const cJSON *find_schema(const neap_reply *reply, const neap_kind *kind, neap_arena *arena)
{
    const char *key = neap_arena_printf(arena, ".%s.%s\":", kind->version, kind->name);
    for (const char *at = strstr(reply->body, key); at; at = strstr(at, key)) {
        cJSON *schema = NULL;
        size_t used;
        at += strlen(key);
        size_t rest = reply->length - (size_t)(at - reply->body);
        if (neap_json_parse_prefix(&schema, &used, at, rest, arena, NULL) < 0 || !describes(schema, kind))
            continue;
        cJSON *properties = neap_json_get(schema, "properties");
        if (neap_json_remove(properties, "metadata")) /* a reference into the rest of the document */
            neap_json_set_str(arena, neap_json_ensure(arena, properties, "/metadata"), "type", "object");
        return schema;
    }
    return NULL;
}

static void take_schema(void *arg, const neap_reply *reply)
{
    neap_discovery *discovery = arg;
    neap_kind *kind = &discovery->kind;
    neap_error err;
    if (neap_reply_check(reply, "get the schema of", kind->id, &err) == NEAP_OK)
        kind->openapi = find_schema(reply, kind, &discovery->arena);
    else
        neap_log(NEAP_LOG_DEBUG, "going on without a schema", "reason", err.message, NULL);
    const neap_kind *known = neap_kinds_find(discovery->kinds, kind->id);
    if (!kind->openapi && known && known->openapi)
        kind->openapi = neap_json_copy(&discovery->arena, known->openapi);
    finish(discovery, neap_kinds_add(discovery->kinds, kind), &NEAP_ERROR_INIT);
}

static int not_served(const neap_kind *kind, const cJSON *resources, neap_arena *arena, neap_error *err)
{
    const char **names = NEAP_NEW(arena, const char *, neap_json_count(resources) + 1);
    size_t count = 0;
    NEAP_JSON_EACH (resource, resources)
        if (neap_json_str(resource, "/kind"))
            names[count++] = neap_json_str(resource, "/kind");
    const char *meant = neap_suggest(kind->name, names, count);
    if (meant && !neap_same(meant, kind->name))
        return neap_fail(err, NEAP_ENOTFOUND, "the cluster has no kind %s; did you mean %s/%s?", kind->id,
                         kind->api_version, meant);
    return neap_fail(err, NEAP_ENOTFOUND, "the cluster has no kind %s: is its CRD installed?", kind->id);
}

static int read_resources(neap_kind *kind, const neap_reply *reply, neap_arena *arena, neap_error *err)
{
    int rc = neap_reply_check(reply, "discover", kind->id, err);
    if (rc < 0)
        return rc == NEAP_ENOTFOUND ? not_served(kind, NULL, arena, err) : rc;
    cJSON *list = NULL;
    if (neap_json_parse(&list, reply->body, reply->length, arena, NULL) < 0 ||
        !neap_json_get(list, "resources"))
        return neap_fail(err, NEAP_ERROR, "cannot discover %s: the reply is not a list of resources",
                         kind->id);
    const cJSON *resources = neap_json_get(list, "resources");
    NEAP_JSON_EACH (resource, resources) {
        const char *name = neap_json_str(resource, "/name");
        if (name && *name && !strchr(name, '/') && neap_json_is(resource, "/kind", kind->name)) {
            kind->plural = name;
            kind->namespaced = neap_json_true(resource, "/namespaced");
        }
    }
    if (!kind->plural)
        return not_served(kind, resources, arena, err);
    const char *status = neap_arena_printf(arena, "%s/status", kind->plural);
    NEAP_JSON_EACH (resource, resources)
        kind->has_status |= neap_json_is(resource, "/name", status);
    return NEAP_OK;
}

static void take_resources(void *arg, const neap_reply *reply)
{
    neap_discovery *discovery = arg;
    neap_error err;
    if (read_resources(&discovery->kind, reply, &discovery->arena, &err) < 0)
        finish(discovery, NULL, &err);
    else
        ask(discovery, "/openapi/v3", take_schema);
}

static bool split_id(neap_kind *kind, neap_arena *arena)
{
    const char *last = strrchr(kind->id, '/');
    if (!last)
        return false;
    kind->name = last + 1;
    kind->api_version = neap_arena_strndup(arena, kind->id, (size_t)(last - kind->id));
    const char *slash = strchr(kind->api_version, '/');
    kind->group = slash ? neap_arena_strndup(arena, kind->id, (size_t)(slash - kind->api_version)) : "";
    kind->version = slash ? slash + 1 : kind->api_version;
    return *kind->name && *kind->version && !strpbrk(kind->version, "/.") && !strchr("./", kind->id[0]);
}

static void begin(void *arg)
{
    neap_discovery *discovery = arg;
    const neap_kind *known = neap_kinds_find(discovery->kinds, discovery->kind.id);
    neap_error err = NEAP_ERROR_INIT;
    if (known && known->builtin) {
        finish(discovery, known, &err);
    } else if (split_id(&discovery->kind, &discovery->arena)) {
        ask(discovery, "", take_resources);
    } else {
        neap_fail(&err, NEAP_EINVALID, "\"%s\" does not name a kind as \"apps/v1/Deployment\" does",
                  discovery->kind.id);
        finish(discovery, NULL, &err);
    }
}

neap_discovery *neap_discover(neap_transport *transport, neap_kinds *kinds, const char *id,
                              void (*done)(void *arg, const neap_kind *kind, const neap_error *err),
                              void *arg)
{
    neap_discovery *discovery = neap_alloc(sizeof *discovery);
    *discovery = (neap_discovery){.transport = transport, .kinds = kinds, .done = done, .arg = arg};
    discovery->kind.id = neap_arena_strdup(&discovery->arena, id);
    neap_timer_start(transport->loop, &discovery->timer, 0, begin, discovery);
    return discovery;
}
