#include "workspace.h"

#include <neap/selector.h>
#include <neap/text.h>

#include <string.h>
#include <time.h>

static int load_params(cli_workspace *workspace, cli_strings settings, neap_error *err)
{
    for (size_t i = 0; i < settings.count; i++) {
        const char *setting = settings.items[i];
        size_t length = strcspn(setting, "=");
        if (length == 0 || !setting[length])
            return neap_fail(err, NEAP_EINVALID, "--param takes KEY=VALUE, not \"%s\"", setting);
        const char *key = neap_arena_strndup(workspace->arena, setting, length);
        if (!neap_utf8_valid(setting, strlen(setting)))
            return neap_fail(err, NEAP_EINVALID, "--param %s is not valid UTF-8", key);
        neap_json_set_str(workspace->arena, workspace->params, key, setting + length + 1);
    }
    return NEAP_OK;
}

int cli_workspace_init(cli_workspace *out, const cli_args *args, neap_error *err)
{
    *out = (cli_workspace){
        .arena = args->arena,
        .kinds = neap_kinds_new(),
        .params = neap_json_object(args->arena),
        .ns = cli_value(args, "namespace") ? cli_value(args, "namespace") : "default",
    };
    int rc = load_params(out, cli_values(args, "param"), err);
    const char *folder = cli_value(args, "health-dir");
    if (rc == NEAP_OK && folder)
        rc = neap_health_scripts_load(&out->health, folder, err);
    return rc;
}

static int add_policy(cli_workspace *workspace, const char *operand, neap_error *err)
{
    neap_policy *policy = NULL;
    int rc = neap_policy_load(&policy, operand, err);
    if (rc < 0)
        return rc;
    workspace->policies[workspace->policy_count++] = policy;
    for (size_t i = 0; i + 1 < workspace->policy_count; i++)
        if (neap_same(workspace->policies[i]->name, policy->name))
            return neap_fail(err, NEAP_EINVALID, "%s: a policy named \"%s\" was given already", operand,
                             policy->name);
    if (policy->crd && neap_kinds_add_crd(workspace->kinds, policy->crd, err) < 0)
        return neap_wrap(err, "%s", operand);
    return NEAP_OK;
}

int cli_workspace_load(cli_workspace *out, const cli_args *args, neap_error *err)
{
    int rc = cli_workspace_init(out, args, err);
    out->policies = NEAP_NEW(args->arena, neap_policy *, args->operands.count + 1);
    for (size_t i = 0; rc == NEAP_OK && i < args->operands.count; i++)
        rc = add_policy(out, args->operands.items[i], err);
    return rc;
}

void cli_workspace_free(cli_workspace *workspace)
{
    for (size_t i = 0; i < workspace->policy_count; i++)
        neap_policy_free(workspace->policies[i]);
    neap_health_scripts_free(workspace->health);
    neap_kinds_free(workspace->kinds);
    *workspace = (cli_workspace){0};
}

int cli_workspace_kind(const neap_kind **out, cli_workspace *workspace, const char *id, neap_error *err)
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

static int require_kinds_of(cli_workspace *workspace, const neap_policy *policy, neap_error *err)
{
    const neap_kind *kind = NULL;
    int rc = cli_workspace_kind(&kind, workspace, policy->parent_kind, err);
    for (size_t i = 0; rc == NEAP_OK && i < policy->owns_count; i++)
        rc = cli_workspace_kind(&kind, workspace, policy->owns[i], err);
    for (size_t i = 0; rc == NEAP_OK && i < policy->reads_count; i++)
        rc = cli_workspace_kind(&kind, workspace, policy->reads[i].kind, err);
    return rc;
}

int cli_workspace_require_kinds(cli_workspace *workspace, neap_error *err)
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

bool cli_policy_serves(const neap_policy *policy, const cJSON *object)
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

int64_t cli_wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
