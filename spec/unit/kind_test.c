/* The registry of kinds, and their schemas. */
#include "trees.h"

#include "kube/schema/table.h"

static neap_kinds *kinds;

static const neap_kind *kind(const char *id)
{
    const neap_kind *found = NULL;
    assert_outcome(neap_kinds_require(&found, kinds, id, &err), NULL);
    return found;
}

/* `path` is field names with dots between them. It passes through lists. */
static const neap_schema *schema_at(const char *id, const char *path)
{
    const neap_schema *schema = kind(id)->schema;
    char *rest = neap_arena_strdup(&arena, path);
    for (const char *name = NULL; (name = strsep(&rest, "."));)
        schema = neap_schema_field(neap_schema_items(schema) ? neap_schema_items(schema) : schema, name);
    return schema;
}

static const char *path_of(const char *id, const char *ns, const char *name)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, kind(id), ns, name);
    return neap_buf_finish(&path, &arena);
}

TEST(finds_every_builtin_kind)
{
    for (size_t i = 0; i < neap_builtin_kind_count(); i++) {
        const neap_kind *found = kind(neap_builtin_kind(i).id);
        assert_ptr_equal(neap_kinds_by_plural(kinds, found->api_version, found->plural), found);
        assert_ptr_equal(neap_schema_field(found->schema, "metadata"), neap_schema_of_metadata());
    }
    const neap_kind *deployment = neap_kinds_of(kinds, json("{'apiVersion':'apps/v1','kind':'Deployment'}"));
    assert_true(neap_kind_is(deployment, "apps", "Deployment") && deployment->namespaced &&
                deployment->has_status);
    assert_string_equal(deployment->version, "v1");
    assert_false(kind("v1/ConfigMap")->has_status);
    assert_false(kind("apiextensions.k8s.io/v1/CustomResourceDefinition")->namespaced);
    assert_true(kind("policy/v1/Eviction")->builtin);
}

TEST(suggests_the_kind_that_was_meant)
{
    static const char *const cases[][2] = {
        {"v1/configmap", "unknown kind 'v1/configmap'; did you mean 'v1/ConfigMap'?"},
        {"v1/Deployment", "unknown kind 'v1/Deployment'; did you mean 'apps/v1/Deployment'?"},
        {"Secrets", "unknown kind 'Secrets'; did you mean 'v1/Secret'?"},
        {"acme.io/v1/Rule", "unknown kind 'acme.io/v1/Rule'"},
    };
    const neap_kind *found = NULL;
    for (size_t i = 0; i < NEAP_COUNT(cases); i++) {
        assert_int_equal(neap_kinds_require(&found, kinds, cases[i][0], &err), NEAP_ENOTFOUND);
        assert_string_equal(err.message, requoted(cases[i][1]));
    }
}

TEST(makes_paths_that_names_cannot_leave)
{
    assert_string_equal(path_of("v1/Pod", "", NULL), "/api/v1/pods");
    assert_string_equal(path_of("v1/Node", "ignored", "a"), "/api/v1/nodes/a");
    assert_string_equal(path_of("apps/v1/Deployment", "..", "a/b?c"),
                        "/apis/apps/v1/namespaces/%2E%2E/deployments/a%2Fb%3Fc");
    assert_string_equal(path_of("v1/Pod", "ns", ""), "/api/v1/namespaces/ns/pods/%2E");
}

TEST(knows_how_apply_merges)
{
    const neap_schema *ports = schema_at("v1/Pod", "spec.containers.ports");
    assert_string_equal(neap_schema_list_key(ports, 0), "containerPort");
    assert_string_equal(neap_schema_list_key_default(ports, 1), "\"TCP\"");
    assert_null(neap_schema_list_key(ports, 2));
    assert_false(neap_schema_atomic(ports));
    assert_true(neap_schema_atomic(schema_at("v1/Pod", "spec.tolerations")));
    assert_true(neap_schema_atomic(schema_at("v1/Service", "spec.selector")));
    assert_true(neap_schema_atomic(schema_at("apps/v1/Deployment", "spec.selector")));
    assert_false(neap_schema_atomic(schema_at("v1/PersistentVolume", "spec.claimRef")));
    assert_false(neap_schema_atomic(schema_at("v1/Pod", "metadata.finalizers")));
    assert_null(neap_schema_list_key(schema_at("v1/Pod", "metadata.finalizers"), 0));
    assert_int_equal(neap_schema_type_of(schema_at("v1/Pod", "spec.containers.resources.limits.cpu")),
                     NEAP_SCHEMA_QUANTITY);
}

TEST(settles_empty_tables)
{
    cJSON *pod = json("{'metadata':{'labels':[]},'spec':{'containers':[{'env':{},'image':null}],'new':[]}}");
    assert_outcome(neap_schema_conform(pod, kind("v1/Pod")->schema, false, &err), NULL);
    assert_json(pod, "{'metadata':{'labels':{}},'spec':{'containers':[{'env':[],'image':null}],'new':[]}}");
}

TEST(names_the_path_and_never_the_value)
{
    static const char *const cases[][3] = {
        {"v1/Pod", "{'spec':{'contianers':[]}}",
         "spec.contianers: unknown field; did you mean \"containers\"?"},
        {"v1/Pod", "{'spec':{'containers':[{'env':[{},{'value':1}]}]}}",
         "spec.containers[0].env[1].value: expected a string, got a number (put it in quotes)"},
        {"v1/Pod", "{'spec':{'overhead':{'a.io/b':'1GB'}}}",
         "spec.overhead[\"a.io/b\"]: not a quantity, such as 2, 500m or 1.5Gi"},
        {"v1/Pod", "{'spec':{'overhead':{'a':' 1 ','b':0.5}}}", NULL},
        {"v1/Pod", "{'spec':{'priority':2147483648}}", "spec.priority: does not fit in 32 bits"},
        {"v1/Pod", "{'spec':{'priority':1.5}}",
         "spec.priority: expected an integer, got a number that is not whole or is too large"},
        {"v1/Secret", "{'data':{'key':'hunter2!'}}", "data.key: invalid base64 at byte 8"},
        {"v1/Secret", "{'data':'hunter2'}", "data: expected an object, got a string"},
        {"v1/Service", "{'spec':{'ports':[{'targetPort':true}]}}",
         "spec.ports[0].targetPort: expected an integer or a string, got a boolean"},
    };
    for (size_t i = 0; i < NEAP_COUNT(cases); i++)
        assert_outcome(neap_schema_conform(json(cases[i][1]), kind(cases[i][0])->schema, true, &err),
                       cases[i][2]);
}

TEST(learns_kinds_from_a_crd)
{
    cJSON *crd = json(
        "{'spec':{'group':'acme.io','scope':'Cluster','names':{'kind':'Pod','plural':'pods'},'versions':["
        "{'name':'v0','served':false},{'name':'v1','served':true,'subresources':{'status':{}},"
        "'schema':{'openAPIV3Schema':{'type':'object','properties':{"
        "'plain':{'type':'array','items':{'type':'string'}},"
        "'free':{'type':'object','x-kubernetes-preserve-unknown-fields':true},"
        "'keyed':{'type':'array','x-kubernetes-list-type':'map','x-kubernetes-list-map-keys':['k'],"
        "'items':{'type':'object','properties':{'k':{'type':'integer','default':1}}}}}}}}]}}");
    assert_outcome(neap_kinds_add_crd(kinds, crd, &err), NULL);
    const neap_kind *added = kind("acme.io/v1/Pod");
    assert_true(added->has_status && !added->namespaced && !added->builtin && kind("v1/Pod")->builtin);
    assert_null(neap_kinds_find(kinds, "acme.io/v0/Pod"));
    neap_json_remove_at(crd, "/spec/scope");
    assert_outcome(neap_kinds_add_crd(kinds, crd, &err), "spec.scope: must be Namespaced or Cluster");

    neap_arena_release(&arena);
    assert_ptr_equal(
        neap_kinds_add(kinds, &(neap_kind){.api_version = "acme.io/v1", .name = "Pod", .plural = "p"}),
        added);
    assert_string_equal(added->plural, "p");
    assert_true(neap_schema_atomic(schema_at(added->id, "plain")));
    assert_string_equal(neap_schema_list_key_default(schema_at(added->id, "keyed"), 0), "1");
    cJSON *object = json("{'kind':'Pod','metadata':{'finalizers':{}},'free':{'any':1},'keyed':{}}");
    assert_outcome(neap_schema_conform(object, added->schema, true, &err), NULL);
    assert_json(object, "{'kind':'Pod','metadata':{'finalizers':[]},'free':{'any':1},'keyed':[]}");
}

TEST(checks_metadata)
{
    static const char *const cases[][3] = {
        {"v1/Pod",
         "{'name':'a.b','namespace':'','labels':{'a.io/B_c':''},'annotations':{'A.io/b':'any text'}}", NULL},
        {"rbac.authorization.k8s.io/v1/Role", "{'name':'system:A'}", NULL},
        {"v1/Pod", "{'generateName':'a-'}", "metadata.name: required, but missing"},
        {"v1/Service", "{'name':'1a'}", "metadata.name: \"1a\" must start with a letter"},
        {"v1/Pod", "{'name':'a','namespace':'a\\n'}",
         "metadata.namespace: \"a\\n\" must be lower-case letters, digits and '-', with a letter or digit at "
         "each end"},
        {"v1/Pod", "{'name':'a','labels':{'A.io/b':''}}",
         "metadata.labels[\"A.io/b\"]: the key must have a lower-case DNS name before its '/'"},
        {"v1/Pod", "{'name':'a','labels':{'a':true}}",
         "metadata.labels.a: expected a string, got a boolean (put it in quotes)"},
    };
    for (size_t i = 0; i < NEAP_COUNT(cases); i++) {
        cJSON *object = json(neap_arena_printf(&arena, "{'metadata':%s}", cases[i][1]));
        assert_outcome(neap_kind_check_metadata(kind(cases[i][0]), object, &err), cases[i][2]);
    }
    cJSON *large = json(neap_arena_printf(&arena, "{'metadata':{'name':'a','annotations':{'a':'%s'}}}",
                                          repeated("x", 256 * 1024)));
    assert_outcome(neap_kind_check_metadata(kind("v1/Pod"), large, &err),
                   "metadata.annotations: must be at most 256 KiB in all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(finds_every_builtin_kind),
        CASE(suggests_the_kind_that_was_meant),
        CASE(makes_paths_that_names_cannot_leave),
        CASE(knows_how_apply_merges),
        CASE(settles_empty_tables),
        CASE(names_the_path_and_never_the_value),
        CASE(learns_kinds_from_a_crd),
        CASE(checks_metadata),
    };
    kinds = neap_kinds_new();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    neap_kinds_free(kinds);
    return failed;
}
