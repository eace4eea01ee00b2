#include "workspace.h"

#include "cli/output/print.h"
#include "schemas.h"
#include "script/policy/load.h"

#include <neap/text.h>

#include <string.h>

static int load_params(preview_workspace *workspace, cli_strings settings, neap_error *err)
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

int cli_workspace_init(preview_workspace *out, const cli_args *args, neap_error *err)
{
    *out = (preview_workspace){
        .arena = args->arena,
        .kinds = neap_kinds_new(),
        .params = neap_json_object(args->arena),
        .ns = cli_value(args, "namespace") ? cli_value(args, "namespace") : "default",
        .warn = cli_warn,
        .progress = cli_progress,
    };
    int rc = load_params(out, cli_values(args, "param"), err);
    const char *folder = cli_value(args, "health-dir");
    if (rc == NEAP_OK && folder)
        rc = neap_health_scripts_load(&out->health, folder, err);
    return rc < 0 ? rc : cli_schemas_load(out, args, err);
}

int cli_policy_load(neap_policy **out, const cli_args *args, const char *path_or_name, neap_error *err)
{
    cli_strings folders = cli_values(args, "lib");
    cJSON *libs = neap_json_array(args->arena);
    for (size_t i = 0; i < folders.count; i++) {
        size_t length = strlen(folders.items[i]);
        while (length > 1 && folders.items[i][length - 1] == '/')
            length--;
        neap_json_push(
            libs, neap_json_string(args->arena, neap_arena_strndup(args->arena, folders.items[i], length)));
    }
    return neap_policy_load_with(out, path_or_name, libs, NULL, err);
}

static int add_policy(preview_workspace *workspace, const cli_args *args, const char *operand,
                      neap_error *err)
{
    neap_policy *policy = NULL;
    int rc = cli_policy_load(&policy, args, operand, err);
    if (rc < 0)
        return rc;
    workspace->policies[workspace->policy_count++] = policy;
    for (size_t i = 0; i + 1 < workspace->policy_count; i++)
        if (neap_same(workspace->policies[i]->name, policy->name))
            return neap_fail(err, NEAP_EINVALID, "%s: a policy named \"%s\" was given already", operand,
                             policy->name);
    if (policy->crd && neap_kinds_add_crd(workspace->kinds, policy->crd, err) < 0)
        return neap_wrap(err, "%s", operand);
    bool has_cluster = cli_switch(args, "live") || neap_same(args->command->name, "run");
    return has_cluster ? NEAP_OK : cli_schemas_load_beside(workspace, operand, err);
}

int cli_workspace_load(preview_workspace *out, const cli_args *args, neap_error *err)
{
    int rc = cli_workspace_init(out, args, err);
    out->policies = NEAP_NEW(args->arena, neap_policy *, args->operands.count + 1);
    for (size_t i = 0; rc == NEAP_OK && i < args->operands.count; i++)
        rc = add_policy(out, args, args->operands.items[i], err);
    return rc;
}
