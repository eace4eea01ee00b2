#include "cli/input/live.h"
#include "cli/output/print.h"
#include "kube/schema/operation.h"
#include "script/policy/load.h"
#include "script/policy/operations.h"
#include "script/policy/private.h"

#include <neap/rbac.h>
#include <neap/text.h>

#include <string.h>

#define RBAC_GROUP "rbac.authorization.k8s.io"

enum {
    CLIENT_SIDE_APPLY_LIMIT = 256 * 1024,
    ETCD_LIMIT = 1536 * 1024,
};

typedef struct installation {
    const preview_workspace *workspace;
    neap_arena *arena;
    const char *ns; /* the one namespace served, or NULL */
    const char *account_ns, *account;
    cJSON *objects;
} installation;

static cJSON *add_object(const installation *in, const char *api_version, const char *kind, const char *ns,
                         const char *name)
{
    cJSON *object = neap_json_push(in->objects, neap_json_object(in->arena));
    neap_json_set_str(in->arena, object, "apiVersion", api_version);
    neap_json_set_str(in->arena, object, "kind", kind);
    cJSON *metadata = neap_json_ensure(in->arena, object, "/metadata");
    neap_json_set_str(in->arena, metadata, "name", name);
    neap_json_set_str(in->arena, metadata, "namespace", neap_same(ns, "") ? NULL : ns);
    return object;
}

/* Pruning a CRD deletes every parent, and with them their children. */
static void add_crd(const installation *in, const neap_policy *policy)
{
    cJSON *crd = neap_json_push(in->objects, neap_json_copy(in->arena, policy->crd));
    cJSON *annotations = neap_json_ensure(in->arena, crd, "/metadata/annotations");
    neap_json_set_str(in->arena, annotations, "argocd.argoproj.io/sync-options", "Prune=false,Delete=false");
    neap_json_set_str(in->arena, annotations, "helm.sh/resource-policy", "keep");
    neap_json_set_str(in->arena, annotations, "kustomize.toolkit.fluxcd.io/prune", "disabled");
}

static void add_role(const installation *in, const neap_policy *policy, const cJSON *rules)
{
    neap_arena *arena = in->arena;
    const char *ns = rules->string, *kind = *ns ? "Role" : "ClusterRole";
    /* Installations for different namespaces must not overwrite each other's bindings. */
    bool shared = in->ns && !neap_same(ns, in->ns);
    const char *name =
        neap_arena_printf(arena, "neap:%s%s%s", policy->name, shared ? ":" : "", shared ? in->ns : "");
    neap_json_set(arena, add_object(in, RBAC_GROUP "/v1", kind, ns, name), "rules",
                  neap_json_copy(arena, rules));

    cJSON *binding = add_object(in, RBAC_GROUP "/v1", *ns ? "RoleBinding" : "ClusterRoleBinding", ns, name);
    cJSON *role = neap_json_ensure(arena, binding, "/roleRef");
    neap_json_set_str(arena, role, "apiGroup", RBAC_GROUP);
    neap_json_set_str(arena, role, "kind", kind);
    neap_json_set_str(arena, role, "name", name);
    cJSON *subject = neap_json_push(neap_json_set(arena, binding, "subjects", neap_json_array(arena)),
                                    neap_json_object(arena));
    neap_json_set_str(arena, subject, "kind", "ServiceAccount");
    neap_json_set_str(arena, subject, "name", in->account);
    neap_json_set_str(arena, subject, "namespace", in->account_ns);
}

static void warn_of_omissions(const installation *in, const neap_policy *policy)
{
    for (size_t i = 0; in->ns && i < policy->reads_count; i++) {
        const neap_kind *kind = neap_kinds_find(in->workspace->kinds, policy->reads[i].kind);
        if (policy->reads[i].optional && !kind->namespaced)
            cli_warn("policy %s works best if it may also get, list and watch %s, which takes a ClusterRole",
                     policy->name, kind->plural);
    }
}

static int add_rbac(const installation *in, const neap_policy *policy, neap_error *err)
{
    cJSON *scopes = NULL;
    if (neap_rbac_of(&scopes, policy, in->workspace->kinds, in->ns, in->arena, err) < 0)
        return err->code;
    NEAP_JSON_EACH (rules, scopes)
        add_role(in, policy, rules);
    warn_of_omissions(in, policy);
    return NEAP_OK;
}

static void warn_of_secrets(const neap_policy *policy)
{
    NEAP_JSON_EACH (file, policy->files) {
        const char *path = neap_policy_data_path(file->string);
        const char *secret =
            path ? neap_private_part(file->valuestring, strlen(file->valuestring), NULL) : NULL;
        if (secret)
            cli_warn("policy %s: %s holds %s, which whoever may read the Policy can read", policy->name, path,
                     secret);
    }
}

static void add_policy(const installation *in, const neap_policy *policy)
{
    neap_arena *arena = in->arena;
    cJSON *object = add_object(in, "neap.dev/v1", "Policy", NULL, policy->name);
    cJSON *spec = neap_json_ensure(arena, object, "/spec"), *modules = neap_json_copy(arena, policy->files);
    /* It may replace a chart's Policy, which Helm would delete on giving it up. */
    neap_json_set_str(arena, neap_json_ensure(arena, object, "/metadata/annotations"),
                      "helm.sh/resource-policy", "keep");
    if (in->workspace->params->child)
        neap_json_set(arena, spec, "params", neap_json_copy(arena, in->workspace->params));
    neap_json_set(arena, spec, "source", neap_json_remove(modules, "policy.lua"));
    if (modules->child)
        neap_json_set(arena, spec, "modules", modules);
    warn_of_secrets(policy);
    size_t size = strlen(neap_json_text(arena, object, NEAP_JSON_COMPACT));
    if (size > ETCD_LIMIT)
        cli_warn(
            "policy %s takes %zu KiB, and a cluster stores %d by default: mount its folder for 'neap run'",
            policy->name, size >> 10, ETCD_LIMIT >> 10);
    else if (size > CLIENT_SIDE_APPLY_LIMIT)
        cli_warn("policy %s is too large for a plain 'kubectl apply': add --server-side", policy->name);
}

static int check_name(const installation *in, const char *flag, const char *ns, const char *name,
                      neap_error *err)
{
    cJSON *object = neap_json_object(in->arena);
    cJSON *metadata = neap_json_ensure(in->arena, object, "/metadata");
    neap_json_set_str(in->arena, metadata, "namespace", ns);
    neap_json_set_str(in->arena, metadata, "name", name);
    const neap_kind *kind = neap_kinds_find(in->workspace->kinds, ns ? "v1/ServiceAccount" : "v1/Namespace");
    return neap_kind_check_metadata(kind, object, err) < 0 ? neap_wrap(err, "%s", flag) : NEAP_OK;
}

static int read_settings(installation *in, const cli_args *args, neap_error *err)
{
    const char *account = cli_value(args, "service-account");
    const char *separator = account ? strpbrk(account, "/:") : NULL;
    in->ns = cli_value(args, "namespace");
    in->account = separator ? separator + 1 : account ? account : "neap";
    in->account_ns =
        separator ? neap_arena_strndup(in->arena, account, (size_t)(separator - account)) : "neap-system";
    if (in->ns && check_name(in, "--namespace", NULL, in->ns, err) < 0)
        return err->code;
    return check_name(in, "--service-account", in->account_ns, in->account, err);
}

static int print_manifests(const preview_workspace *workspace, const cli_args *args, neap_error *err)
{
    installation in = {workspace, args->arena, .objects = neap_json_array(args->arena)};
    if (read_settings(&in, args, err) < 0)
        return err->code;
    bool crds = cli_switch(args, "crds"), rbac = cli_switch(args, "rbac"), all = !crds && !rbac,
         operations = false;
    for (size_t i = 0; i < workspace->policy_count; i++) {
        const neap_policy *policy = workspace->policies[i];
        if ((all || crds) && policy->crd)
            add_crd(&in, policy);
        else if (crds)
            cli_warn("policy %s defines no kind: its parent, %s, exists already", policy->name,
                     policy->parent_kind);
        if ((all || rbac) && add_rbac(&in, policy, err) < 0)
            return err->code;
        if ((all || crds) && !operations && neap_policy_operations(policy))
            operations = neap_json_push(in.objects, neap_json_copy(in.arena, neap_operation_crd()));
        if (all)
            add_policy(&in, policy);
    }
    cli_print_objects(in.objects, cli_wants_json(args));
    return CLI_EXIT_OK;
}

static int run(const cli_args *args, neap_error *err)
{
    preview_workspace workspace;
    preview_cluster cluster = {0};
    preview_inputs inputs;
    int rc = cli_workspace_load(&workspace, args, err);
    if (rc == NEAP_OK && (!cli_switch(args, "crds") || cli_switch(args, "rbac")))
        rc = cli_learn_kinds(&inputs, &workspace, &cluster, args, err);
    if (rc == NEAP_OK)
        rc = print_manifests(&workspace, args, err);
    preview_cluster_close(&cluster);
    preview_workspace_free(&workspace);
    return rc;
}

static const cli_flag crds = {"crds", 0, NULL, "print only the CustomResourceDefinitions"};
static const cli_flag rbac = {"rbac", 0, NULL, "print only the roles and their bindings; may go with --crds"};
static const cli_flag account = {"service-account", 0, "NAMESPACE/NAME",
                                 "the controller's ServiceAccount; neap-system/neap by default"};
static const cli_flag one_namespace = {"namespace", 'n', "NAME",
                                       "grant a Role here, for a controller that serves only this namespace"};
static const cli_flag definitions = {"filename", 'f', "FILE",
                                     "the CRDs of other kinds that the policy names; repeatable"};
static const cli_flag live = {"live", 0, NULL, "ask the cluster about those kinds instead"};

const cli_command cli_manifests_command = {
    .name = "manifests",
    .summary = "print the CRD, RBAC and Policy object that install a policy",
    .usage = "POLICY... [--crds]",
    .description = "Prints all that a running controller needs in order to serve the policies, for "
                   "'kubectl apply -f -': the parent's CustomResourceDefinition, that of Operations if a "
                   "policy has any, exactly the permissions "
                   "that the policy declares, and the Policy object that holds its source.",
    .examples =
        (const cli_example[]){
            {"Install or update a policy", "neap manifests postgres | kubectl apply -f -"},
            {"Only the CRD, for 'neap run' on your own machine",
             "neap manifests ./shop --crds | kubectl apply -f -"},
            {"For a controller that serves one namespace",
             "neap manifests ./shop -n team-a --service-account team-a/neap"},
            {0},
        },
    .flags = (const cli_flag *const[]){&crds, &rbac, &account, &one_namespace, &cli_flag_param, &cli_flag_lib,
                                       &cli_flag_schema, &cli_flag_output_yaml, &definitions, &live,
                                       &cli_flag_kubeconfig, &cli_flag_context, NULL},
    .min_operands = 1,
    .max_operands = CLI_MANY,
    .run = run,
};
