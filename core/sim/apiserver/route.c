#include "http.h"

#include <neap/text.h>

#include <ctype.h>
#include <stdlib.h>

static char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (from[0] == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            *to++ = (char)strtol((char[]){from[1], from[2], 0}, NULL, 16);
            from += 2;
        } else {
            *to++ = *from;
        }
    }
    *to = 0;
    return text;
}

static int take_parameter(sim_route *route, const char *key, const char *value, neap_arena *arena,
                          neap_error *err)
{
    static const char by_name[] = "metadata.name=";
    if (neap_same(key, "labelSelector"))
        return neap_selector_parse(&route->selector, value, arena, err);
    if (neap_same(key, "fieldSelector") && !neap_has_prefix(value, by_name))
        return neap_fail(err, NEAP_EINVALID, "the model selects by no field but metadata.name");
    if (neap_same(key, "fieldSelector"))
        route->only_name = value + strlen(by_name);
    else if (neap_same(key, "watch"))
        route->watch = neap_same(value, "true") || neap_same(value, "1");
    else if (neap_same(key, "resourceVersion"))
        route->version = value;
    else if (neap_same(key, "fieldManager"))
        route->target.manager = value;
    else if (neap_same(key, "force"))
        route->target.force = neap_same(value, "true");
    else if (neap_same(key, "dryRun"))
        route->target.dry_run = true;
    return NEAP_OK;
}

/* /api/v1 or /apis/GROUP/VERSION, then [namespaces/NS/]PLURAL[/NAME[/SUBRESOURCE]] */
static bool take_path(sim_route *route, const sim_server *server, char *path, neap_arena *arena)
{
    const char *parts[12] = {0}, **rest = parts;
    char *next = NULL;
    size_t count = 0;
    for (char *part = strtok_r(path, "/", &next); part && count < 8; part = strtok_r(NULL, "/", &next))
        parts[count++] = unescape(part);
    if (neap_same(parts[0], "api") && count >= 2) {
        route->api_version = parts[1];
        rest += 2;
    } else if (neap_same(parts[0], "apis") && count >= 3) {
        route->api_version = neap_arena_printf(arena, "%s/%s", parts[1], parts[2]);
        rest += 3;
    } else {
        return false;
    }
    if (!rest[0])
        return true;
    if (neap_same(rest[0], "namespaces") && rest[2] && !neap_same(rest[2], "status")) {
        route->target.ns = rest[1];
        rest += 2;
    }
    route->target.kind = neap_kinds_by_plural(server->kinds, route->api_version, rest[0]);
    route->target.name = rest[1];
    route->target.subresource = rest[2];
    return route->target.kind != NULL;
}

sim_result sim_route_parse(sim_route *out, sim_server *server, const char *path, neap_arena *arena)
{
    *out = (sim_route){.target.manager = "neap"};
    char *query = neap_arena_strdup(arena, path);
    if (!take_path(out, server, strsep(&query, "?"), arena))
        return sim_refuse(server, 404, "NotFound", "the server could not find the requested resource");
    for (char *value; (value = strsep(&query, "&"));) {
        const char *key = strsep(&value, "=");
        neap_error err;
        if (take_parameter(out, key, value ? unescape(value) : "", arena, &err) < 0)
            return sim_refuse(server, 400, "BadRequest", "%s", err.message);
    }
    return (sim_result){200};
}
