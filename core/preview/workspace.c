#include "workspace.h"

#include "base/annotation.h"

#include "plan/declare.h"

#include <neap/selector.h>
#include <neap/text.h>

#include <string.h>
#include <time.h>

void preview_workspace_free(preview_workspace *workspace)
{
    for (size_t i = 0; i < workspace->policy_count; i++)
        neap_policy_free(workspace->policies[i]);
    neap_health_scripts_free(workspace->health);
    neap_kinds_free(workspace->kinds);
    *workspace = (preview_workspace){0};
}

int preview_workspace_kind(const neap_kind **out, preview_workspace *workspace, const char *id,
                           neap_error *err)
{
    if (workspace->discover && !neap_kinds_find(workspace->kinds, id)) {
        int rc = workspace->discover(workspace, id, err);
        if (rc < 0 && rc != NEAP_ENOTFOUND)
            return rc;
    }
    int rc = neap_kinds_require(out, workspace->kinds, id, err);
    if (rc == NEAP_OK || strstr(err->message, "did you mean"))
        return rc;
    return neap_fail(err, err->code, "%s; %s", err->message,
                     workspace->discover ? "the cluster does not serve it"
                                         : "if a CustomResourceDefinition defines it, give that with -f");
}

/* A cluster may lack any of them, as the controller allows. In files it is more likely a slip. */
static int require_kind(preview_workspace *workspace, const char *id, bool may_lack, neap_error *err)
{
    const neap_kind *kind = NULL;
    int rc = preview_workspace_kind(&kind, workspace, id, err);
    if (rc == NEAP_ENOTFOUND && workspace->discover && !may_lack)
        workspace->warn("%s", err->message);
    return rc == NEAP_ENOTFOUND && (workspace->discover || may_lack) ? NEAP_OK : rc;
}

static int require_kinds_of(preview_workspace *workspace, const neap_policy *policy, neap_error *err)
{
    const neap_kind *kind = NULL;
    int rc = preview_workspace_kind(&kind, workspace, policy->parent_kind, err);
    for (size_t i = 0; rc == NEAP_OK && i < policy->owns_count; i++)
        rc = require_kind(workspace, policy->owns[i], neap_policy_may_define(policy, policy->owns[i]), err);
    for (size_t i = 0; rc == NEAP_OK && i < policy->reads_count; i++)
        rc = require_kind(workspace, policy->reads[i].kind, policy->reads[i].optional, err);
    return rc;
}

int preview_workspace_require_kinds(preview_workspace *workspace, neap_error *err)
{
    for (size_t i = 0; i < workspace->policy_count; i++)
        if (require_kinds_of(workspace, workspace->policies[i], err) < 0)
            return neap_wrap(err, "policy %s", workspace->policies[i]->name);
    return NEAP_OK;
}

static bool is_of_kind(const cJSON *object, const char *id)
{
    const char *api_version = neap_json_str(object, "/apiVersion");
    if (!api_version || !neap_has_prefix(id, api_version))
        return false;
    const char *rest = id + strlen(api_version);
    return *rest == '/' && neap_json_is(object, "/kind", rest + 1);
}

void preview_workspace_learn_defaults(preview_workspace *workspace, const char *name,
                                      const cJSON *annotations)
{
    neap_arena *arena = workspace->arena;
    if (!name || neap_json_get(workspace->defaults, name))
        return;
    cJSON *defaults = neap_defaults_among(annotations, arena);
    if (!workspace->defaults)
        workspace->defaults = neap_json_object(arena);
    neap_json_set(arena, workspace->defaults, name, defaults ? defaults : neap_json_object(arena));
}

bool preview_policy_serves(const neap_policy *policy, const cJSON *object)
{
    if (!is_of_kind(object, policy->parent_kind))
        return false;
    neap_arena arena = NEAP_ARENA_INIT;
    const neap_selector *selector = NULL;
    bool serves = neap_selector_parse(&selector, policy->parent_selector, &arena, NULL) == NEAP_OK &&
                  neap_selector_matches(selector, neap_json_at(object, "/metadata/labels"));
    neap_arena_release(&arena);
    return serves;
}

int64_t preview_wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
