#include "http.h"

#include "rights.h"

#include <neap/text.h>

#include <stdlib.h>

static bool selects(const sim_route *route, const char *name, const cJSON *labels)
{
    return (!route->only_name || neap_same(name, route->only_name)) &&
           neap_selector_matches(route->selector, labels);
}

static void list(neap_buf *out, sim_server *server, const sim_route *route)
{
    const neap_kind *kind = route->target.kind;
    const char *comma = "";
    neap_buf_printf(
        out,
        "{\"kind\":\"%sList\",\"apiVersion\":\"%s\",\"metadata\":{\"resourceVersion\":\"%zu\"},\"items\":[",
        kind->name, kind->api_version, SIM_FIRST_VERSION + server->history_count);
    SIM_EACH (entry, sim_list(server, kind, route->target.ns)) {
        if (!selects(route, entry->name, entry->labels))
            continue;
        neap_buf_puts(out, comma);
        neap_buf_puts(out, entry->text);
        comma = ",";
    }
    neap_buf_puts(out, "]}");
}

static void add_event(neap_buf *out, const char *type, const char *object)
{
    neap_buf_printf(out, "{\"type\":\"%s\",\"object\":", type);
    neap_buf_puts(out, object);
    neap_buf_puts(out, "}\n");
}

size_t sim_watch_begin(neap_buf *out, sim_server *server, const sim_route *route)
{
    size_t version = route->version ? strtoul(route->version, NULL, 10) : 0;
    if (version >= SIM_FIRST_VERSION)
        return version - SIM_FIRST_VERSION;
    SIM_EACH (entry, sim_list(server, route->target.kind, route->target.ns)) {
        if (selects(route, entry->name, entry->labels))
            add_event(out, "ADDED", entry->text);
    }
    return server->history_count;
}

void sim_watch_continue(neap_buf *out, const sim_server *server, const sim_route *route, size_t from)
{
    const sim_target *target = &route->target;
    for (size_t i = from; i < server->history_count; i++) {
        const sim_event *event = &server->history[i];
        if (!neap_kind_is(event->kind, target->kind->group, target->kind->name) ||
            (target->ns && !neap_same(event->ns, target->ns)))
            continue;
        bool was = !event->added && selects(route, event->name, event->old_labels);
        bool is = !event->removed && selects(route, event->name, event->labels);
        if (was && is)
            add_event(out, "MODIFIED", event->text);
        else if (was || is)
            add_event(out, is ? "ADDED" : "DELETED", event->text);
    }
}

static sim_result discover(sim_server *server, const char *api_version)
{
    cJSON *body = sim_json(server, "{'kind':'APIResourceList','resources':[]}");
    cJSON *resources = neap_json_get(body, "resources");
    for (const neap_kind **known = sim_known_kinds(server); *known; known++) {
        const neap_kind *kind =
            sim_kind(server, neap_arena_printf(&server->scratch, "%s/%s", api_version, (*known)->name));
        for (int status = 0; kind && status <= kind->has_status; status++)
            neap_json_push(resources, sim_json(server, "{'name':'%s%s','kind':'%s','namespaced':%s}",
                                               kind->plural, status ? "/status" : "", kind->name,
                                               kind->namespaced ? "true" : "false"));
    }
    return (sim_result){200, body};
}

static sim_result get(sim_server *server, const sim_target *target)
{
    const sim_entry *entry = sim_get(server, target->kind, target->ns, target->name);
    return entry ? (sim_result){200, entry->json} : sim_not_found(server, target);
}

static sim_result dispatch(sim_server *server, const sim_route *route, const sim_request *request)
{
    const sim_target *target = &route->target;
    const char *method = request->method;
    cJSON *body = NULL;
    neap_error err;
    if (!target->kind)
        return discover(server, route->api_version);
    if (request->body && *request->body &&
        neap_json_parse(&body, request->body, strlen(request->body), &server->scratch, &err) < 0)
        return sim_refuse(server, 400, "BadRequest", "%s", err.message);
    if (neap_same(target->subresource, "eviction") && neap_same(method, "POST"))
        return sim_evict(server, target, body);
    if (target->subresource && !(neap_same(target->subresource, "status") && target->kind->has_status))
        return sim_refuse(server, 404, "NotFound", "the model has no subresource %s of %s",
                          target->subresource, target->kind->plural);
    if (neap_same(method, "POST") && !target->name)
        return sim_create(server, target, body);
    if (neap_same(method, "GET"))
        return get(server, target);
    if (neap_same(method, "PUT") && target->name)
        return sim_replace(server, target, body);
    if (neap_same(method, "PATCH") && target->name)
        return sim_patch(server, target, request->content_type, body);
    if (neap_same(method, "DELETE") && target->name)
        return sim_delete(server, target, body);
    return sim_refuse(server, 405, "MethodNotAllowed",
                      "the server does not allow this method on the requested resource");
}

static const char *verb_of(const char *method, const sim_target *target)
{
    static const char *const verbs[][2] = {
        {"POST", "create"}, {"PUT", "update"}, {"PATCH", "patch"}, {"DELETE", "delete"}};
    for (size_t i = 0; i < NEAP_COUNT(verbs); i++) {
        if (neap_same(method, verbs[i][0]))
            return verbs[i][1];
    }
    return target->name ? "get" : "list";
}

int sim_serve(neap_buf *out, sim_server *server, const sim_request *request)
{
    sim_route route;
    sim_result result = sim_route_parse(&route, server, request->path, &server->scratch);
    if (!SIM_FAILED(result) && route.target.kind)
        result = sim_authorize(server, verb_of(request->method, &route.target), &route.target);
    if (!SIM_FAILED(result) && route.target.kind && !route.target.name && neap_same(request->method, "GET")) {
        list(out, server, &route);
        return 200;
    }
    if (!SIM_FAILED(result))
        result = dispatch(server, &route, request);
    neap_json_print(out, result.body, NEAP_JSON_COMPACT);
    return result.status;
}
