#include "fleet.h"

#include <neap/format.h>
#include <neap/text.h>

#include <utlist.h>

#define METADATA_ONLY "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

typedef struct search {
    cli_fleet_kind **kinds;
    preview_workspace *workspace;
    preview_cluster *cluster;
} search;

typedef int visit_fn(const search *s, const cJSON *item, neap_error *err);

static void add_kind(const search *s, const neap_kind *kind, bool all)
{
    for (const cli_fleet_kind *known = *s->kinds; known; known = known->next)
        if (neap_kind_is(known->kind, kind->group, kind->name))
            return;
    cli_fleet_kind *entry = NEAP_NEW(s->workspace->arena, cli_fleet_kind, 1);
    *entry = (cli_fleet_kind){kind, all};
    LL_APPEND(*s->kinds, entry);
}

/* Every release has given the kinds that it defines this status. */
static bool is_made_by_neap(const cJSON *version)
{
    const cJSON *status = neap_json_at(version, "/schema/openAPIV3Schema/properties/status");
    return neap_json_true(status, "/x-kubernetes-preserve-unknown-fields") &&
           neap_json_int(status, "/default/observedGeneration", 0) == -1 &&
           neap_json_is(version, "/additionalPrinterColumns/0/name", "Ready");
}

static int visit_definition(const search *s, const cJSON *crd, neap_error *err)
{
    NEAP_JSON_EACH (version, neap_json_at(crd, "/spec/versions")) {
        if (!neap_json_true(version, "/storage") || !neap_json_true(version, "/served") ||
            !is_made_by_neap(version))
            continue;
        if (neap_kinds_add_crd(s->workspace->kinds, crd, err) < 0)
            return err->code;
        const char *id =
            neap_arena_printf(s->workspace->arena, "%s/%s/%s", neap_json_str(crd, "/spec/group"),
                              neap_json_str(version, "/name"), neap_json_str(crd, "/spec/names/kind"));
        add_kind(s, neap_kinds_find(s->workspace->kinds, id), true);
    }
    return NEAP_OK;
}

static int visit_child(const search *s, const cJSON *child, neap_error *err)
{
    NEAP_JSON_EACH (owner, neap_json_at(child, "/metadata/ownerReferences")) {
        const neap_kind *kind = NULL;
        const char *id = neap_arena_printf(s->workspace->arena, "%s/%s", neap_json_str(owner, "/apiVersion"),
                                           neap_json_str(owner, "/kind"));
        int rc = preview_workspace_kind(&kind, s->workspace, id, err);
        if (rc == NEAP_OK)
            add_kind(s, kind, false);
        else if (rc != NEAP_ENOTFOUND)
            return rc;
    }
    return NEAP_OK;
}

/* A page at a time, since a cluster's CRDs can be very large together. */
static int visit_all(const search *s, const neap_kind *kind, const char *ns, visit_fn *visit, neap_error *err)
{
    bool children = visit == visit_child;
    const char *token = "";
    int rc = NEAP_OK;
    do {
        neap_arena arena = NEAP_ARENA_INIT;
        neap_buf path = NEAP_BUF_INIT;
        neap_kind_path(&path, kind, ns, NULL);
        neap_buf_puts(&path, children ? "?limit=500&labelSelector=" NEAP_LABEL_PARENT : "?limit=50");
        neap_buf_puts(&path, "&continue=");
        neap_buf_url(&path, token);
        neap_request request = {"GET", neap_buf_finish(&path, &arena),
                                .accept = children ? METADATA_ONLY : NULL};
        cJSON *page = NULL;
        rc = neap_transport_fetch(&page, s->cluster->transport, &request, "list", kind->plural, &arena, err);
        for (const cJSON *item = neap_json_at(page, "/items/0"); rc == NEAP_OK && item; item = item->next)
            rc = visit(s, item, err);
        token = neap_arena_strdup(s->workspace->arena, neap_json_str(page, "/metadata/continue"));
        neap_arena_release(&arena);
    } while (rc == NEAP_OK && !neap_same(token, ""));
    return rc;
}

int cli_fleet_kinds(cli_fleet_kind **out, preview_workspace *workspace, preview_cluster *cluster,
                    const char *ns, neap_error *err)
{
    static const struct {
        const char *id;
        visit_fn *visit;
    } sources[] = {
        {"apiextensions.k8s.io/v1/CustomResourceDefinition", visit_definition},
        {"apps/v1/ControllerRevision", visit_child},
        {"apps/v1/Deployment", visit_child},
    };
    search s = {out, workspace, cluster};
    const char *unseen = NULL;
    size_t refused = 0;
    *out = NULL;
    preview_cluster_attach(cluster, workspace);
    for (size_t i = 0; i < NEAP_COUNT(sources); i++) {
        const neap_kind *kind = neap_kinds_find(workspace->kinds, sources[i].id);
        int rc = visit_all(&s, kind, ns, sources[i].visit, err);
        if (rc < 0 && (rc != NEAP_EFORBIDDEN || ++refused == NEAP_COUNT(sources)))
            return neap_wrap(err, "looking for the kinds of parents");
        if (rc < 0 && !unseen)
            unseen = kind->plural;
    }
    if (unseen)
        cluster->warn("you may not list %s, so parents of some kinds may be missing: name a KIND to see them",
                      unseen);
    return NEAP_OK;
}
