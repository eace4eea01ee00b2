local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local lyaml = require("lyaml")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

local function helm_template(...)
  return process.argv(
    "helm",
    "template",
    "neap",
    "deploy",
    "--namespace=neap-system",
    "--kube-version=1.34.0",
    ...
  )
end

--- The chart's objects, by "Kind/name".
local function render(...)
  local objects = {}
  for _, object in ipairs(lyaml.load(process.output(helm_template(...)), { all = true })) do
    if object.kind then
      objects[object.kind .. "/" .. object.metadata.name] = object
    end
  end
  return objects
end

local function shipped()
  local names = {}
  for _, name in ipairs(fs.list("policies")) do
    if fs.exists(("policies/%s/policy.lua"):format(name)) then
      table.insert(names, name)
    end
  end
  return names
end

local function arguments(objects)
  return table.concat(objects["Deployment/neap"].spec.template.spec.containers[1].args, " ")
end

describe("the chart", function()
  it("has the CRDs and roles that deploy/generate writes today", function()
    local fresh = fs.tempdir()
    process.output({ "deploy/generate", fresh })
    local difference = process.run({ "diff", "-ru", "deploy/generated", fresh })
    assert.equal(0, difference.status, "run deploy/generate:\n" .. difference.stdout:sub(1, 2000))
  end)

  it("has neap's version, and passes helm lint", function()
    local chart = lyaml.load(fs.read("deploy/Chart.yaml"))
    assert.equal(neap.output({ "--version" }):match("[%d.]+"), chart.appVersion)
    process.output({ "helm", "lint", "--strict", "deploy", "--kube-version=1.34.0" })
  end)

  it("gives each shipped policy what neap manifests does, and no wildcard", function()
    local flags = {}
    for index, name in ipairs(shipped()) do
      flags[index] = ("--set=policies.%s.enabled=true"):format(name)
    end
    local objects = render(flags)
    for _, name in ipairs(shipped()) do
      assert.equal(
        ('return require("neap.policies.%s")\n'):format(name),
        objects["Policy/" .. name].spec.source
      )
      for _, item in ipairs(neap.json({ "manifests", name }).items) do
        if item.metadata.name == "operations.neap.dev" then
          assert.same(lyaml.load(fs.read("deploy/crds/operations.neap.dev.yaml")), item)
          assert.is_nil(objects["CustomResourceDefinition/operations.neap.dev"])
        elseif item.kind == "CustomResourceDefinition" then
          local crd = objects["CustomResourceDefinition/" .. item.metadata.name]
          assert.equal("keep", crd.metadata.annotations["helm.sh/resource-policy"])
        elseif item.rules then
          assert.same(item.rules, objects[("%s/neap.neap-system:%s"):format(item.kind, name)].rules)
        elseif item.subjects then
          assert.same(item.subjects, objects[("%s/neap.neap-system:%s"):format(item.kind, name)].subjects)
        elseif item.kind == "Policy" then
          assert.equal(name, item.metadata.name)
        end
      end
    end
    for key, object in pairs(objects) do
      assert.is_nil(lyaml.dump({ object.rules or {} }):find("*", 1, true), key)
    end
  end)

  it("runs two replicas under a budget, with a Policy's settings", function()
    local objects = render(
      "--set=policies.postgres.enabled=true,policies.postgres.params.observeInterval=5",
      "--set=policies.postgres.rollout.maxUnavailable=25%,policySelector.team=a,monitoring.dashboard=true",
      "--set=monitoring.alerts=true,monitoring.podMonitor=true,priorityClassName=high,nodeSelector.pool=ops"
    )
    local deployment, policy = objects["Deployment/neap"].spec, objects["Policy/postgres"]
    assert.equal(2, deployment.replicas)
    assert.equal("high", deployment.template.spec.priorityClassName)
    assert.is_true(deployment.template.spec.containers[1].securityContext.readOnlyRootFilesystem)
    assert.equal(1, objects["PodDisruptionBudget/neap"].spec.maxUnavailable)
    assert.same({ observeInterval = 5 }, policy.spec.params)
    assert.same({ maxUnavailable = "25%" }, policy.spec.rollout)
    assert.equal("a", policy.metadata.labels.team)
    cli.assert_contains(arguments(objects), "run --policy-selector=team=a --leader-elect")
    assert.same(lyaml.load(fs.read("deploy/alerts.yaml")), objects["PrometheusRule/neap"].spec)
    assert.is_table(objects["PodMonitor/neap"])
    assert.equal(fs.read("deploy/dashboard.json"), objects["ConfigMap/neap-dashboard"].data["neap.json"])
  end)

  it("needs nothing cluster-wide for a namespace without Policy objects", function()
    local objects = render(
      "--set=policies.postgres.enabled=true,policies.postgres.shared=true",
      "--set=watchNamespace=shop,policyObjects=false,params.observeInterval=5"
    )
    for key, object in pairs(objects) do
      assert.is_string(object.metadata.namespace, key)
    end
    assert.equal("shop", objects["Role/neap.neap-system:postgres"].metadata.namespace)
    cli.assert_contains(arguments(objects), "run postgres ", "--namespace=shop", "--param=observeInterval=5")
  end)

  it("lets the controller of a namespace read Nodes on request", function()
    local objects = render("--set=policies.postgres.enabled=true,watchNamespace=shop,watchNodes=true")
    assert.same(
      { { apiGroups = { "" }, resources = { "nodes" }, verbs = { "get", "list", "watch" } } },
      objects["ClusterRole/neap.neap-system-nodes"].rules
    )
  end)

  it("refuses a misspelt value", function()
    for setting, message in pairs({
      ["policies.postgress.enabled=true"] = "the shipped policies are",
      ["policies.postgres.enable=true"] = "enable",
      ["policyObjects=false"] = "enable at least one",
    }) do
      local result = process.run(helm_template("--set=" .. setting))
      assert.equal(1, result.status)
      cli.assert_contains(result.stderr, message)
    end
  end)

  it("has alerts that fire for the leader's figures and not for a standby's", function()
    process.output({ "promtool", "check", "rules", "deploy/alerts.yaml" })
    process.output({ "promtool", "test", "rules", "spec/cli/alerts.yaml" })
  end)
end)

describe("the health check for Argo CD", function()
  local function health(conditions, generation)
    local status = { observedGeneration = 1, conditions = {} }
    for name, fields in pairs(conditions) do
      table.insert(status.conditions, { type = name, status = fields[1], reason = fields[2], message = name })
    end
    local obj = { metadata = { generation = generation or 1 }, status = status }
    local script =
      assert(loadfile("deploy/argocd/apps.neap.dev/_/health.lua", "t", { obj = obj, ipairs = ipairs }))
    local result = script()
    return { result.status, result.message }
  end

  it("follows the conditions of the generation that neap has seen", function()
    assert.same({ "Healthy", "" }, health({ Ready = { "True" } }))
    assert.equal("Progressing", health({ Ready = { "True" } }, 2)[1])
    assert.same({ "Progressing", "Ready" }, health({ Ready = { "False" } }))
    assert.same({ "Degraded", "Degraded" }, health({ Available = { "False" }, Degraded = { "True" } }))
    assert.equal("Suspended", health({ Ready = { "False" }, Progressing = { "False", "Paused" } })[1])
  end)

  it("shows an outage, also while paused", function()
    local conditions = { Ready = { "False" }, Available = { "False" }, Progressing = { "False", "Paused" } }
    assert.same({ "Progressing", "Available" }, health(conditions))
  end)
end)
