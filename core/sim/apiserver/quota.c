#include "quota.h"

#include "claims.h"

#include <neap/text.h>

#include <math.h>

/* A key of a quota's `hard`, as it applies to a Pod's containers. */
typedef struct resource {
    const char *side; /* "requests" or "limits" */
    const char *name; /* NULL if the key is about something else */
} resource;

static resource resource_of(const char *key)
{
    if (neap_has_prefix(key, "limits."))
        return (resource){"limits", key + strlen("limits.")};
    if (neap_has_prefix(key, "requests.") && !neap_same(key, "requests.storage"))
        return (resource){"requests", key + strlen("requests.")};
    return (resource){"requests", neap_same(key, "cpu") || neap_same(key, "memory") ? key : NULL};
}

/* A request defaults to its limit. */
static const cJSON *stated(const cJSON *container, resource wanted)
{
    const cJSON *resources = neap_json_get(container, "resources");
    const cJSON *amount = neap_json_get(neap_json_get(resources, wanted.side), wanted.name);
    return amount ? amount : neap_json_get(neap_json_get(resources, "limits"), wanted.name);
}

static long double pod_use(const cJSON *pod, resource wanted)
{
    long double lasting = 0, peak = 0;
    NEAP_JSON_EACH (container, neap_json_at(pod, "/spec/initContainers")) {
        long double amount = sim_quantity(stated(container, wanted));
        peak = fmaxl(peak, lasting + amount);
        lasting += neap_json_is(container, "/restartPolicy", "Always") ? amount : 0;
    }
    NEAP_JSON_EACH (container, neap_json_at(pod, "/spec/containers"))
        lasting += sim_quantity(stated(container, wanted));
    return fmaxl(peak, lasting);
}

/* In thousandths, so that sums are exact. */
static long double use_of(neap_arena *arena, const neap_kind *kind, const cJSON *object, const char *key)
{
    const char *counted =
        neap_arena_printf(arena, "count/%s%s%s", kind->plural, *kind->group ? "." : "", kind->group);
    bool pod = neap_same(kind->id, "v1/Pod");
    if (!object || neap_same(key, counted))
        return object ? 1000 : 0;
    if (pod && (neap_json_is(object, "/status/phase", "Succeeded") ||
                neap_json_is(object, "/status/phase", "Failed")))
        return 0;
    if (!*kind->group && neap_same(key, kind->plural))
        return 1000;
    if (neap_same(kind->id, "v1/PersistentVolumeClaim") && neap_same(key, "requests.storage"))
        return roundl(sim_claim_size(object) * 1000);
    return pod && resource_of(key).name ? roundl(pod_use(object, resource_of(key)) * 1000) : 0;
}

static long double used_in(sim_server *server, const char *ns, const char *key)
{
    long double sum = 0;
    SIM_EACH (entry, sim_list(server, NULL, ns))
        sum += use_of(&server->scratch, entry->kind, entry->json, key);
    return sum;
}

static const char *amount_text(neap_arena *arena, long double thousandths)
{
    static const char *const suffixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
    long double amount = thousandths / 1000;
    size_t power = 0;
    if (fmodl(thousandths, 1000) != 0)
        return neap_arena_printf(arena, "%.0Lfm", thousandths);
    for (; amount > 0 && fmodl(amount, 1024) == 0 && power + 1 < NEAP_COUNT(suffixes); power++)
        amount /= 1024;
    return neap_arena_printf(arena, "%.0Lf%s", amount, suffixes[power]);
}

/* The model knows no scopes, and a quota that has them must not count everything. */
static const cJSON *limits_of(sim_server *server, const sim_entry *quota)
{
    bool scoped =
        neap_json_at(quota->json, "/spec/scopes") || neap_json_at(quota->json, "/spec/scopeSelector");
    cJSON *hard = scoped ? NULL : neap_json_copy(&server->scratch, neap_json_at(quota->json, "/spec/hard"));
    neap_json_sort(hard);
    return hard;
}

static int check_stated(const sim_entry *quota, const cJSON *pod, const char *key, neap_error *err)
{
    static const char *const lists[] = {"/spec/containers", "/spec/initContainers"};
    resource wanted = resource_of(key);
    bool required = neap_same(wanted.name, "cpu") || neap_same(wanted.name, "memory");
    for (size_t i = 0; required && i < NEAP_COUNT(lists); i++) {
        NEAP_JSON_EACH (container, neap_json_at(pod, lists[i])) {
            if (!stated(container, wanted))
                return neap_fail(err, NEAP_EINVALID, "failed quota: %s: must specify %s for: %s", quota->name,
                                 key, neap_json_str(container, "/name"));
        }
    }
    return NEAP_OK;
}

static const char *listed(neap_arena *arena, const char *list, const char *key, long double amount)
{
    return neap_arena_printf(arena, "%s%s%s=%s", list, *list ? "," : "", key, amount_text(arena, amount));
}

static int check_quota(sim_server *server, const sim_entry *quota, const neap_kind *kind, const cJSON *object,
                       const cJSON *before, neap_error *err)
{
    neap_arena *arena = &server->scratch;
    const char *requested = "", *used = "", *limited = "";
    NEAP_JSON_EACH (limit, limits_of(server, quota)) {
        const char *key = limit->string;
        if (!before && neap_same(kind->id, "v1/Pod") && check_stated(quota, object, key, err) < 0)
            return NEAP_EINVALID;
        long double more = use_of(arena, kind, object, key) - use_of(arena, kind, before, key);
        long double taken = more > 0 ? used_in(server, quota->ns, key) : 0,
                    most = roundl(sim_quantity(limit) * 1000);
        if (more <= 0 || taken + more <= most)
            continue;
        requested = listed(arena, requested, key, more);
        used = listed(arena, used, key, taken);
        limited = listed(arena, limited, key, most);
    }
    return *requested
               ? neap_fail(err, NEAP_EINVALID, "exceeded quota: %s, requested: %s, used: %s, limited: %s",
                           quota->name, requested, used, limited)
               : NEAP_OK;
}

int sim_check_quotas(sim_server *server, const neap_kind *kind, const cJSON *object, const cJSON *before,
                     neap_error *err)
{
    const char *ns = neap_json_str(object, "/metadata/namespace");
    if (!ns)
        return NEAP_OK;
    SIM_EACH (quota, sim_list(server, sim_kind(server, "v1/ResourceQuota"), ns)) {
        if (check_quota(server, quota, kind, object, before, err) < 0)
            return NEAP_EINVALID;
    }
    return NEAP_OK;
}

cJSON *sim_quota_status(sim_server *server, const sim_entry *quota)
{
    neap_arena *arena = &server->scratch;
    cJSON *status = neap_json_object(arena);
    neap_json_set(arena, status, "hard", neap_json_copy(arena, neap_json_at(quota->json, "/spec/hard")));
    NEAP_JSON_EACH (limit, limits_of(server, quota))
        neap_json_set_str(arena, neap_json_ensure(arena, status, "/used"), limit->string,
                          amount_text(arena, used_in(server, quota->ns, limit->string)));
    return status;
}
