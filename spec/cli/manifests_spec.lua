local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local lyaml = require("lyaml")
local neap = require("spec.support.neap")

local function manifests(...)
  return neap.json({ "manifests", ... }).items
end

local function names(objects)
  local list = {}
  for index, object in ipairs(objects) do
    local ns = object.metadata.namespace
    list[index] = ("%s %s%s"):format(object.kind, ns and ns .. "/" or "", object.metadata.name)
  end
  return list
end

--- The verbs by "group/resource".
local function grants(role)
  local verbs = {}
  for _, rule in ipairs(role.rules) do
    for _, resource in ipairs(rule.resources) do
      verbs[rule.apiGroups[1] .. "/" .. resource] = table.concat(rule.verbs, " ")
    end
  end
  return verbs
end

describe("manifests", function()
  it("prints a whole install, the same in YAML and JSON", function()
    local objects = manifests("examples/web")
    assert.same({
      "CustomResourceDefinition webs.examples.neap.dev",
      "ClusterRole neap:web",
      "ClusterRoleBinding neap:web",
      "Policy web",
    }, names(objects))
    assert.same(
      { { kind = "ServiceAccount", name = "neap", namespace = "neap-system" } },
      objects[3].subjects
    )
    assert.same({ source = fs.read("examples/web/policy.lua") }, objects[4].spec)
    assert.same(objects, lyaml.load(neap.output({ "manifests", "examples/web" }), { all = true }))
  end)

  it("marks the CRD against pruning, and prints it alone with --crds", function()
    local objects = manifests("examples/web", "--crds")
    assert.equal(1, #objects)
    assert.same({
      ["argocd.argoproj.io/sync-options"] = "Prune=false,Delete=false",
      ["helm.sh/resource-policy"] = "keep",
      ["kustomize.toolkit.fluxcd.io/prune"] = "disabled",
    }, objects[1].metadata.annotations)
  end)

  it("grants exactly what the policy needs", function()
    local owned = "get list watch create patch delete"
    assert.same({
      ["examples.neap.dev/webs"] = "get list watch patch",
      ["examples.neap.dev/webs/status"] = "patch",
      ["examples.neap.dev/webs/finalizers"] = "update",
      ["/events"] = "create",
      ["apps/controllerrevisions"] = "get create",
      ["apps/deployments"] = owned,
      ["/configmaps"] = owned,
      ["/services"] = owned,
    }, grants(manifests("examples/web", "--rbac")[1]))
  end)

  it("puts each permission in the narrowest role that can grant it", function()
    local policy = cli.policy(
      [[reads = { "v1/Node", { kind = "v1/Secret", namespace = "vault", watch = false } },
        rbac = { { apiGroups = { "" }, resources = { "pods/exec", "nodes/proxy" }, verbs = { "create" } } },]],
      "return {}"
    )
    local objects = manifests(policy, "--rbac", "-n", "shop", "--service-account", "ops/robot")
    assert.same({
      "Role shop/neap:sample",
      "RoleBinding shop/neap:sample",
      "ClusterRole neap:sample:shop",
      "ClusterRoleBinding neap:sample:shop",
      "Role vault/neap:sample:shop",
      "RoleBinding vault/neap:sample:shop",
    }, names(objects))
    assert.equal("create", grants(objects[1])["/pods/exec"])
    assert.same({ ["/nodes"] = "get list watch", ["/nodes/proxy"] = "create" }, grants(objects[3]))
    assert.same({ ["/secrets"] = "get" }, grants(objects[5]))
    assert.same({ { kind = "ServiceAccount", name = "robot", namespace = "ops" } }, objects[6].subjects)
  end)

  it("leaves an optional cluster-wide read out of a namespace's roles, and says so", function()
    local policy = cli.policy('reads = { { kind = "v1/Node", optional = true } },', "return {}")
    assert.equal("get list watch", grants(manifests(policy, "--rbac")[1])["/nodes"])
    assert.same(
      { "Role shop/neap:sample", "RoleBinding shop/neap:sample" },
      names(manifests(policy, "--rbac", "-n", "shop"))
    )
    cli.assert_contains(neap.run({ "manifests", policy, "-n", "shop" }).stderr, "nodes", "ClusterRole")
  end)

  it("carries modules by path, and params", function()
    local folder = fs.tempdir({
      ["policy.lua"] = fs.read("examples/web/policy.lua"),
      ["lib/pod.lua"] = "return {}\n",
      ["spec/policy_spec.lua"] = "-- a test\n",
    })
    local spec = manifests(folder, "--param", "size=3")[4].spec
    assert.same({ ["lib/pod.lua"] = "return {}\n" }, spec.modules)
    assert.same({ size = "3" }, spec.params)
  end)

  it("never guesses a plural, or prints a name that the server would refuse", function()
    cli.assert_fails(
      { "manifests", cli.policy('owns = { "example.com/v1/Mouse" },', "return {}") },
      "Mouse",
      "-f"
    )
    cli.assert_fails({ "manifests", "examples/web", "-n", "Not Valid" }, "--namespace")
    cli.assert_fails({ "manifests", "examples/web", "--service-account", "ops/" }, "--service-account")
  end)
end)
