/*
 * The server words it so, with only the resources that are exceeded:
 *
 *     exceeded quota: NAME, requested: pods=1,requests.cpu=2, used: pods=3,requests.cpu=5, limited: ...
 */
#include "quota.h"

#include "refusal.h"

#include <neap/text.h>

#include <string.h>

#define TOLERANCE 1e-6L /* far below the smallest unit that a quota counts, a thousandth */

/* The amounts after `label`, as an object of texts; or NULL. */
static cJSON *amounts_after(const char *words, const char *label, neap_arena *arena)
{
    const char *at = strstr(words, label);
    if (!at)
        return NULL;
    cJSON *amounts = neap_json_object(arena);
    char *list = neap_arena_strndup(arena, at + strlen(label), strcspn(at + strlen(label), " ")),
         *rest = NULL;
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        char *equals = strchr(item, '=');
        if (!equals)
            return NULL;
        *equals = '\0';
        neap_json_set_str(arena, amounts, item, equals + 1);
    }
    return amounts;
}

static long double amount_of(const cJSON *amounts, const char *resource)
{
    const cJSON *text = neap_json_get(amounts, resource);
    long double amount = 0;
    return cJSON_IsString(text) && neap_quantity_parse(&amount, text->valuestring, NULL) == NEAP_OK ? amount
                                                                                                    : 0;
}

/* `side` is "/resources/requests" or "/resources/limits". Init containers run beside the sidecars before
 * them. */
static long double containers_use(const cJSON *spec, const char *side, const char *resource)
{
    long double running = 0, starting = 0;
    NEAP_JSON_EACH (container, neap_json_get(spec, "initContainers")) {
        long double with = running + amount_of(neap_json_at(container, side), resource);
        starting = with > starting ? with : starting;
        if (neap_json_is(container, "/restartPolicy", "Always"))
            running = with;
    }
    NEAP_JSON_EACH (container, neap_json_get(spec, "containers"))
        running += amount_of(neap_json_at(container, side), resource);
    return running > starting ? running : starting;
}

static long double pod_uses(const cJSON *pod, const char *resource)
{
    const cJSON *spec = neap_json_get(pod, "spec");
    if (neap_json_is(pod, "/status/phase", "Failed") || neap_json_is(pod, "/status/phase", "Succeeded"))
        return 0;
    if (neap_same(resource, "pods"))
        return 1;
    bool limits = neap_has_prefix(resource, "limits.");
    const char *side = limits ? "/resources/limits" : "/resources/requests";
    if (limits || neap_has_prefix(resource, "requests."))
        resource = strchr(resource, '.') + 1;
    long double own = amount_of(neap_json_at(spec, side), resource);
    long double amount = own > 0 ? own : containers_use(spec, side, resource);
    return amount + (limits && amount == 0 ? 0 : amount_of(neap_json_get(spec, "overhead"), resource));
}

static long double service_uses(const cJSON *service, const char *resource)
{
    size_t node_ports = 0;
    NEAP_JSON_EACH (port, neap_json_at(service, "/spec/ports"))
        node_ports += neap_json_get(port, "nodePort") != NULL;
    if (neap_same(resource, "services.nodeports"))
        return node_ports;
    return !neap_same(resource, "services.loadbalancers") ||
           neap_json_is(service, "/spec/type", "LoadBalancer");
}

static long double claim_uses(const cJSON *claim, const char *resource)
{
    const char *of_class = strstr(resource, ".storageclass.storage.k8s.io/");
    const char *class = neap_json_str(claim, "/spec/storageClassName");
    if (of_class && !(class && neap_has_prefix(resource, class) && resource + strlen(class) == of_class))
        return 0;
    return strstr(resource, "requests.storage")
               ? amount_of(neap_json_at(claim, "/spec/resources/requests"), "storage")
               : 1;
}

static long double uses(const cJSON *object, const char *resource)
{
    if (neap_has_prefix(resource, "count/"))
        return 1;
    if (neap_json_is(object, "/kind", "Pod"))
        return pod_uses(object, resource);
    if (neap_json_is(object, "/kind", "Service"))
        return service_uses(object, resource);
    return neap_json_is(object, "/kind", "PersistentVolumeClaim") ? claim_uses(object, resource) : 1;
}

bool neap_quota_fits_in_place_of(const neap_reply *reply, const cJSON *live)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const char *words = neap_reply_words(reply, &arena);
    const cJSON *requested = amounts_after(words, " requested: ", &arena);
    const cJSON *used = amounts_after(words, " used: ", &arena),
                *limited = amounts_after(words, " limited: ", &arena);
    bool fits = requested && used && limited;
    NEAP_JSON_EACH (item, requested) {
        long double others = amount_of(used, item->string) - uses(live, item->string);
        long double total = (others > 0 ? others : 0) + amount_of(requested, item->string);
        fits &= total <= amount_of(limited, item->string) + TOLERANCE;
    }
    neap_arena_release(&arena);
    return fits;
}
