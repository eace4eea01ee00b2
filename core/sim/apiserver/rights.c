#include "rights.h"

#include <neap/text.h>

static bool names(const cJSON *rule, const char *key, const char *text)
{
    const cJSON *list = neap_json_get(rule, key);
    return neap_json_contains(list, text) || neap_json_contains(list, "*");
}

static bool grants(const cJSON *rules, const char *verb, const sim_target *target, const char *resource,
                   const char *of_any_kind)
{
    NEAP_JSON_EACH (rule, rules) {
        const cJSON *only = neap_json_get(rule, "resourceNames");
        if (names(rule, "verbs", verb) && names(rule, "apiGroups", target->kind->group) &&
            (names(rule, "resources", resource) || names(rule, "resources", of_any_kind)) &&
            (!neap_json_first(only) || (target->name && neap_json_contains(only, target->name))))
            return true;
    }
    return false;
}

sim_result sim_authorize(sim_server *server, const char *verb, const sim_target *target)
{
    neap_arena *arena = &server->scratch;
    const char *below = target->subresource ? neap_arena_printf(arena, "/%s", target->subresource) : "";
    const char *resource = neap_arena_printf(arena, "%s%s", target->kind->plural, below);
    const char *of_any_kind = neap_arena_printf(arena, "*%s", below);
    if (!server->rights || grants(neap_json_get(server->rights, ""), verb, target, resource, of_any_kind) ||
        (target->ns &&
         grants(neap_json_get(server->rights, target->ns), verb, target, resource, of_any_kind)))
        return (sim_result){200};
    bool refused = server->strict || neap_same(target->subresource, "exec");
    const char *rule =
        neap_arena_printf(arena, "{ apiGroups = { \"%s\" }, resources = { \"%s\" }, verbs = { %s } }",
                          target->kind->group, resource,
                          neap_same(target->subresource, "exec") ? "\"get\", \"create\""
                                                                 : neap_arena_printf(arena, "\"%s\"", verb));
    if (!cJSON_IsBool(neap_json_get(server->lacking, rule)))
        neap_json_add(&server->arena, server->lacking, rule, neap_json_bool(&server->arena, refused));
    if (!refused)
        return (sim_result){200};
    return sim_refuse(server, 403, "Forbidden",
                      "%s \"%s\" is forbidden: User \"neap\" cannot %s resource \"%s\" in API group \"%s\"",
                      target->kind->plural, target->name ? target->name : "", verb, resource,
                      target->kind->group);
}
