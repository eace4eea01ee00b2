#include "cluster.h"

#include "script/policy/versions.h"

#include <neap/client.h>
#include <neap/format.h>
#include <neap/text.h>

void preview_cluster_close(preview_cluster *cluster)
{
    if (cluster->transport)
        neap_transport_free(cluster->transport);
    if (cluster->loop)
        neap_loop_free(cluster->loop);
    *cluster = (preview_cluster){0};
}

typedef struct discovery {
    bool done;
    int rc;
    neap_error *err;
} discovery;

static void on_discovered(void *arg, const neap_kind *kind, const neap_error *err)
{
    discovery *state = arg;
    state->done = true;
    state->rc = kind ? NEAP_OK : neap_fail(state->err, err->code, "%s", err->message);
}

static int discover(preview_workspace *workspace, const char *id, neap_error *err)
{
    const preview_cluster *cluster = workspace->discover_arg;
    discovery state = {.err = err};
    neap_discover(cluster->transport, workspace->kinds, id, on_discovered, &state);
    while (!state.done)
        neap_loop_step(cluster->loop, 1000);
    return state.rc;
}

void preview_cluster_attach(preview_cluster *cluster, preview_workspace *workspace)
{
    workspace->discover = discover;
    workspace->discover_arg = cluster;
    workspace->ns = cluster->ns;
}

static const char *page_path(const neap_kind *kind, const char *ns, const char *selector, const char *token,
                             neap_arena *arena)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, kind, kind->namespaced ? ns : NULL, NULL);
    neap_buf_puts(&path, "?limit=500");
    if (!neap_same(selector, "")) {
        neap_buf_puts(&path, "&labelSelector=");
        neap_buf_url(&path, selector);
    }
    if (token) {
        neap_buf_puts(&path, "&continue=");
        neap_buf_url(&path, token);
    }
    return neap_buf_finish(&path, arena);
}

static void add_page(preview_inputs *inputs, const neap_kind *kind, cJSON *items, neap_arena *arena)
{
    while (neap_json_first(items)) {
        cJSON *object = neap_json_detach(items, neap_json_first(items));
        if (!neap_json_str(object, "/metadata/name") ||
            preview_inputs_find(inputs, preview_key_of(arena, kind, object)))
            continue;
        neap_json_set_str(arena, object, "apiVersion", kind->api_version);
        neap_json_set_str(arena, object, "kind", kind->name);
        preview_inputs_put(inputs, &(preview_document){object, kind}, arena);
    }
}

static int list_pages(preview_inputs *inputs, const preview_cluster *cluster, const neap_kind *kind,
                      const char *ns, const char *selector, neap_arena *arena, neap_error *err)
{
    const char *what = neap_arena_printf(arena, "%s%s%s", kind->plural, *kind->group ? "." : "", kind->group);
    const char *token = NULL;
    do {
        cluster->progress("Reading %s (%zu objects so far)", what, inputs->count);
        neap_request request = {.method = "GET", .path = page_path(kind, ns, selector, token, arena)};
        cJSON *page = NULL;
        if (neap_transport_fetch(&page, cluster->transport, &request, "list", what, arena, err) < 0)
            return err->code;
        add_page(inputs, kind, neap_json_get(page, "items"), arena);
        token = neap_json_str(page, "/metadata/continue");
    } while (!neap_same(token, ""));
    return NEAP_OK;
}

int preview_cluster_list(preview_inputs *inputs, const preview_cluster *cluster, const neap_kind *kind,
                         const char *ns, const char *selector, neap_arena *arena, neap_error *err)
{
    if (!kind)
        return NEAP_OK;
    int rc = list_pages(inputs, cluster, kind, ns, selector, arena, err);
    if (rc != NEAP_EFORBIDDEN || ns || !kind->namespaced || !cluster->narrow)
        return rc;
    rc = list_pages(inputs, cluster, kind, cluster->narrow, selector, arena, err);
    if (rc == NEAP_OK)
        cluster->warn("%s may be listed only in namespace %s: any in other namespaces are not seen",
                      kind->plural, cluster->narrow);
    return rc;
}

/* A stored parent gets the defaults of the policy's schema, as it will once that is installed. */
static void default_parent(preview_document *parent, neap_arena *arena)
{
    cJSON *copy = neap_json_copy(arena, parent->object);
    neap_error ignored = NEAP_ERROR_INIT;
    int line = 0;
    if (neap_openapi_admit(copy, parent->kind->openapi, "", &line, arena, &ignored) == NEAP_OK)
        parent->object = copy;
}

static int list_parents(preview_inputs *out, const preview_workspace *workspace,
                        const preview_cluster *cluster, const neap_policy *policy, const char *ns,
                        neap_error *err)
{
    const neap_kind *kind = neap_kinds_find(workspace->kinds, policy->parent_kind);
    size_t first = out->count;
    int rc = NEAP_ENOTFOUND;
    NEAP_JSON_EACH (id, neap_policy_served_kinds(policy, workspace->arena))
        if (rc == NEAP_ENOTFOUND) /* the installed CRD may not have the policy's own version yet */
            rc = preview_cluster_list(out, cluster, neap_kinds_find(workspace->kinds, id->valuestring), ns,
                                      policy->parent_selector, workspace->arena, err);
    if (rc == NEAP_ENOTFOUND && policy->crd) {
        cluster->warn("the cluster does not serve %s yet; 'neap manifests' installs it", kind->id);
        return NEAP_OK;
    }
    for (size_t i = first; i < out->count; i++) {
        out->items[i].parent = true;
        preview_document_convert(&out->items[i], workspace);
        if (policy->crd && kind->openapi)
            default_parent(&out->items[i], workspace->arena);
    }
    return rc;
}

static int list_others(preview_inputs *out, const preview_workspace *workspace,
                       const preview_cluster *cluster, const neap_policy *policy, neap_error *err)
{
    int rc = NEAP_OK;
    for (size_t i = 0; rc == NEAP_OK && i < policy->owns_count; i++)
        rc = preview_cluster_list(out, cluster, neap_kinds_find(workspace->kinds, policy->owns[i]), NULL,
                                  NEAP_LABEL_POLICY, workspace->arena, err);
    for (size_t i = 0; rc == NEAP_OK && i < policy->reads_count; i++) {
        const neap_read_rule *rule = &policy->reads[i];
        if (rule->watch)
            rc = preview_cluster_list(out, cluster, neap_kinds_find(workspace->kinds, rule->kind), rule->ns,
                                      rule->selector, workspace->arena, err);
        if (rc < 0 && rule->optional) {
            cluster->warn("going on without %s, which is optional: %s", rule->kind, err->message);
            rc = NEAP_OK;
        }
    }
    return rc;
}

int preview_cluster_read(preview_inputs *out, const preview_workspace *workspace,
                         const preview_cluster *cluster, neap_error *err)
{
    int rc = NEAP_OK;
    for (size_t i = 0; rc == NEAP_OK && i < workspace->policy_count; i++)
        rc = list_parents(out, workspace, cluster, workspace->policies[i], cluster->narrow, err);
    for (size_t i = 0; rc == NEAP_OK && i < workspace->policy_count; i++)
        rc = list_others(out, workspace, cluster, workspace->policies[i], err);
    return rc;
}
