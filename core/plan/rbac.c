#include "script/policy/operations.h"

#include <neap/rbac.h>
#include <neap/text.h>

#include <string.h>

enum {
    GET = 1 << 0,
    LIST = 1 << 1,
    WATCH = 1 << 2,
    CREATE = 1 << 3,
    UPDATE = 1 << 4,
    PATCH = 1 << 5,
    DELETE = 1 << 6,
    FOLLOW = GET | LIST | WATCH,
};

typedef struct grant {
    const char *ns, *group, *resource;
    unsigned verbs;
    struct grant *next;
} grant;

typedef struct ledger {
    const neap_kinds *kinds;
    const char *ns; /* "" for all */
    neap_arena *arena;
    grant *grants;
} ledger;

static void allow(ledger *l, const char *ns, const char *group, const char *resource, unsigned verbs)
{
    grant **at = &l->grants;
    while (*at && !(neap_same((*at)->ns, ns) && neap_same((*at)->group, group) &&
                    neap_same((*at)->resource, resource)))
        at = &(*at)->next;
    if (!*at) {
        *at = NEAP_NEW(l->arena, grant, 1);
        **at = (grant){ns, group, resource};
    }
    (*at)->verbs |= verbs;
}

static const char *scope_of(const ledger *l, const neap_kind *kind)
{
    return kind->namespaced ? l->ns : "";
}

static void allow_parent(ledger *l, const neap_kind *kind)
{
    const char *ns = scope_of(l, kind);
    allow(l, ns, kind->group, kind->plural, FOLLOW | PATCH);
    if (kind->has_status)
        allow(l, ns, kind->group, neap_arena_printf(l->arena, "%s/status", kind->plural), PATCH);
    /* For blockOwnerDeletion, where OwnerReferencesPermissionEnforcement is on. */
    allow(l, ns, kind->group, neap_arena_printf(l->arena, "%s/finalizers", kind->plural), UPDATE);
    allow(l, ns, "", "events", CREATE);
    if (kind->namespaced)
        allow(l, ns, "apps", "controllerrevisions", GET | CREATE);
}

static int allow_kinds(ledger *l, const neap_policy *policy, neap_error *err)
{
    const neap_kind *kind = NULL;
    if (neap_kinds_require(&kind, l->kinds, policy->parent_kind, err) < 0)
        return err->code;
    allow_parent(l, kind);
    for (size_t i = 0; i < policy->owns_count; i++) {
        if (neap_kinds_require(&kind, l->kinds, policy->owns[i], err) < 0)
            return neap_fail(
                err, err->code,
                "%s; its role needs the kind's plural, so give its CRD with -f (`neap render` prints "
                "those that the policy returns)",
                err->message);
        allow(l, scope_of(l, kind), kind->group, kind->plural, FOLLOW | CREATE | PATCH | DELETE);
    }
    for (size_t i = 0; i < policy->reads_count; i++) {
        const neap_read_rule *rule = &policy->reads[i];
        if (neap_kinds_require(&kind, l->kinds, rule->kind, err) < 0)
            return err->code;
        if (rule->optional && *l->ns && !kind->namespaced)
            continue;
        allow(l, rule->ns && kind->namespaced ? rule->ns : scope_of(l, kind), kind->group, kind->plural,
              rule->watch ? FOLLOW : GET);
    }
    if (neap_policy_operations(policy)) {
        allow(l, l->ns, "neap.dev", "operations", CREATE | PATCH | DELETE);
        allow(l, l->ns, "neap.dev", "operations/status", PATCH);
    }
    return NEAP_OK;
}

static cJSON *rules_in(const ledger *l, cJSON *scopes, const char *ns)
{
    cJSON *rules = neap_json_get(scopes, ns);
    return rules ? rules : neap_json_add(l->arena, scopes, ns, neap_json_array(l->arena));
}

static cJSON *verb_list(unsigned verbs, neap_arena *arena)
{
    static const char *const names[] = {"get", "list", "watch", "create", "update", "patch", "delete"};
    cJSON *list = neap_json_array(arena);
    for (size_t i = 0; i < NEAP_COUNT(names); i++)
        if (verbs & (1U << i))
            neap_json_push(list, neap_json_string(arena, names[i]));
    return list;
}

/* Resources of one group that need the same verbs share a rule. */
static void add_grant(const ledger *l, cJSON *rules, const grant *g)
{
    neap_arena *arena = l->arena;
    cJSON *verbs = verb_list(g->verbs, arena), *rule = rules->child;
    while (rule && !(neap_json_is(rule, "/apiGroups/0", g->group) &&
                     neap_json_equal(neap_json_get(rule, "verbs"), verbs)))
        rule = rule->next;
    if (!rule) {
        rule = neap_json_push(rules, neap_json_object(arena));
        neap_json_push(neap_json_set(arena, rule, "apiGroups", neap_json_array(arena)),
                       neap_json_string(arena, g->group));
        neap_json_set(arena, rule, "resources", neap_json_array(arena));
        neap_json_set(arena, rule, "verbs", verbs);
    }
    neap_json_push(neap_json_get(rule, "resources"), neap_json_string(arena, g->resource));
}

static bool is_cluster_scoped(const ledger *l, const cJSON *rule, const char *resource)
{
    const char *plural = neap_arena_strndup(l->arena, resource, strcspn(resource, "/"));
    NEAP_JSON_EACH (group, neap_json_get(rule, "apiGroups")) {
        const char *name = group->valuestring;
        const neap_kind *kind = neap_kinds_by_plural(
            l->kinds, neap_arena_printf(l->arena, "%s%sv1", name, *name ? "/" : ""), plural);
        if (kind && !kind->namespaced)
            return true;
    }
    return false;
}

/* A Role cannot grant a cluster-scoped resource, so a rule that names both sorts is split. */
static void add_raw_rule(const ledger *l, cJSON *scopes, const cJSON *rule, bool cluster_wide)
{
    cJSON *part = neap_json_copy(l->arena, rule), *resources = neap_json_array(l->arena);
    NEAP_JSON_EACH (resource, neap_json_get(rule, "resources"))
        if (cluster_wide == (!*l->ns || is_cluster_scoped(l, rule, resource->valuestring)))
            neap_json_push(resources, neap_json_copy(l->arena, resource));
    if (!resources->child)
        return;
    neap_json_set(l->arena, part, "resources", resources);
    cJSON *rules = rules_in(l, scopes, cluster_wide ? "" : l->ns);
    NEAP_JSON_EACH (other, rules)
        if (neap_json_equal(other, part))
            return;
    neap_json_push(rules, part);
}

int neap_rbac_of(cJSON **out, const neap_policy *policy, const neap_kinds *kinds, const char *ns,
                 neap_arena *arena, neap_error *err)
{
    ledger l = {kinds, ns ? ns : "", arena};
    if (allow_kinds(&l, policy, err) < 0)
        return neap_wrap(err, "policy %s", policy->name);
    *out = neap_json_object(arena);
    for (const grant *g = l.grants; g; g = g->next)
        add_grant(&l, rules_in(&l, *out, g->ns), g);
    NEAP_JSON_EACH (rule, policy->rbac) {
        add_raw_rule(&l, *out, rule, true);
        add_raw_rule(&l, *out, rule, false);
    }
    return NEAP_OK;
}
