#include "declared.h"

#include "kube/schema/published.h"
#include <neap/rbac.h>
#include <neap/text.h>

/* The parent's, the owned and the read ones; NULL after the last. */
static const char *kind_at(const neap_policy *policy, size_t index)
{
    if (index <= policy->owns_count)
        return index ? policy->owns[index - 1] : policy->parent_kind;
    index -= policy->owns_count + 1;
    return index < policy->reads_count ? policy->reads[index].kind : NULL;
}

/* Listing a kind puts it into discovery. */
static int serve_kinds(sim_cluster *cluster, neap_error *err)
{
    int rc = NEAP_OK;
    for (size_t i = 0; i < cluster->setup->policy_count; i++) {
        const neap_policy *policy = cluster->setup->policies[i];
        for (size_t k = 0; kind_at(policy, k); k++) {
            const neap_kind *kind = NULL;
            if (neap_kinds_require(&kind, cluster->server.kinds, kind_at(policy, k), err) < 0)
                rc = neap_wrap(err, "policy %s", policy->name);
            else
                sim_list(&cluster->server, kind, NULL);
        }
    }
    return rc;
}

/* One controller serves all the policies, and so has the rights of all. */
static void grant_rights(sim_cluster *cluster)
{
    sim_server *server = &cluster->server;
    cJSON *rights = neap_json_object(&server->arena);
    server->strict = true;
    for (size_t i = 0; i < cluster->setup->policy_count; i++) {
        const neap_policy *policy = cluster->setup->policies[i];
        cJSON *scopes = NULL;
        neap_error err = NEAP_ERROR_INIT;
        if (neap_rbac_of(&scopes, policy, server->kinds, NULL, &server->arena, &err) < 0)
            return;
        server->strict &= neap_json_first(policy->rbac) != NULL;
        NEAP_JSON_EACH (rules, scopes) {
            cJSON *all = neap_json_get(rights, rules->string);
            all = all ? all
                      : neap_json_add(&server->arena, rights, rules->string, neap_json_array(&server->arena));
            while (rules->child)
                neap_json_push(all, neap_json_detach(rules, rules->child));
        }
    }
    server->rights = rights;
}

static void copy_kind(neap_kinds *to, const neap_kind *kind)
{
    if (kind)
        neap_kinds_add_from(to, kind);
}

/* What one run learns from a CRD must not be known when the next one starts. */
static neap_kinds *copy_kinds(const neap_simulation *setup)
{
    neap_kinds *kinds = neap_kinds_new();
    for (size_t i = 0; i < setup->policy_count; i++) {
        for (size_t k = 0; kind_at(setup->policies[i], k); k++)
            copy_kind(kinds, neap_kinds_find(setup->kinds, kind_at(setup->policies[i], k)));
    }
    NEAP_JSON_EACH (object, setup->existing)
        copy_kind(kinds, neap_kinds_of(setup->kinds, object));
    NEAP_JSON_EACH (step, setup->scenario->steps) {
        NEAP_JSON_EACH (item, neap_json_get(step, "apply"))
            copy_kind(kinds, neap_kinds_of(setup->kinds, neap_json_get(item, "object")));
    }
    return kinds;
}

static bool makes_definitions(const neap_simulation *setup)
{
    for (size_t i = 0; i < setup->policy_count; i++) {
        for (size_t k = 0; k < setup->policies[i]->owns_count; k++) {
            if (neap_same(setup->policies[i]->owns[k], SIM_DEFINITION_KIND))
                return true;
        }
    }
    return false;
}

int sim_declare(sim_cluster *cluster, neap_error *err)
{
    if (makes_definitions(cluster->setup))
        cluster->server.kinds = cluster->own_kinds = copy_kinds(cluster->setup);
    neap_error ignored = NEAP_ERROR_INIT;
    if (serve_kinds(cluster, cluster->own_kinds ? &ignored : err) < 0 && !cluster->own_kinds)
        return NEAP_EINVALID;
    grant_rights(cluster);
    return NEAP_OK;
}

void sim_declare_definition(sim_cluster *cluster, const sim_entry *crd)
{
    neap_error ignored = NEAP_ERROR_INIT;
    if (!cluster->own_kinds || neap_kinds_add_crd(cluster->own_kinds, crd->json, &ignored) < 0)
        return;
    if (serve_kinds(cluster, &ignored) == NEAP_OK && !cluster->server.rights)
        grant_rights(cluster);
}
