local PolicyObject = require("spec.support.policy_object")
local cluster = require("spec.support.cluster")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local process = require("spec.support.process")
local program = require("spec.support.neap")
local scope = require("spec.support.scope")

describe("a Policy object", function()
  local ns, policy

  setup(function()
    fleet.install_crd()
    PolicyObject.install_crd()
  end)

  before_each(function()
    ns = cluster.namespace()
    policy = PolicyObject.new(ns)
  end)

  it("carries the files and modules that its source uses, and rolls out a change to one", function()
    local more = [[local desired = policy.components.config.desired
      function policy.components.config.desired(ctx)
        version = require("team.version")() .. #require("neap").file("logo.png")
        return desired(ctx)
      end]]
    local lib =
      fs.tempdir({ ["team/version.lua"] = 'return function() return require("neap").file("v/now") end' })
    local folder =
      fs.tempdir({ ["policy.lua"] = fleet.source(policy.name, "", more), ["logo.png"] = "\255\0" })
    fleet.create(ns, 2)
    policy:serve()
    for _, version in ipairs({ "one", "two" }) do
      fs.write(folder .. "/v/now", version)
      local items = program.json({ "manifests", folder, "--lib", lib }).items
      policy:apply(items[#items].spec)
      fleet.await_versions(ns, { [version .. "2"] = 2 })
    end
  end)

  it("names a missing CRD and a missing permission, and heals when they appear", function()
    local user = cluster.service_account(ns, "neap")
    local role = cluster.unique("policies")
    scope.defer(function()
      cluster.admin:delete("clusterrole,clusterrolebinding", role, "--ignore-not-found")
      cluster.admin:delete(("crd/units.%s.neap.dev"):format(policy.name), "--ignore-not-found")
    end)
    ns:kubectl(
      "create",
      "clusterrole",
      role,
      "--verb=list,watch,patch",
      "--resource=policies.neap.dev,policies.neap.dev/status"
    )
    ns:kubectl("create", "clusterrolebinding", role, "--clusterrole=" .. role, "--user=" .. user.name)
    ns:kubectl("create", "role", "own", "--verb=list,watch,create,delete", "--resource=controllerrevisions")
    ns:kubectl("create", "rolebinding", "own", "--role=own", "--user=" .. user.name)
    local source = fleet.source(policy.name, "one"):gsub("fleet%.spec", policy.name)
    local file = fs.tempfile("unit.lua", source)
    policy:apply({ source = source })

    local neap = policy:serve({ user = user })
    policy:await_error(policy.name .. ".neap.dev/v1")
    cluster.install_crds(file)
    policy:await_error("cannot list")
    assert.equal("CannotWatch", cluster.admin:condition(policy.ref, "Ready").reason)
    assert.equal(0, neap:metric("neap_policy_synced"))

    local unit = fleet.unit("a")
    unit.apiVersion = policy.name .. ".neap.dev/v1"
    ns:apply(unit)
    ns:apply(
      program.output({ "manifests", file, "--rbac", "-n", ns.name, "--service-account", ns.name .. "/neap" })
    )
    local revision = policy:await({ error = false, parents = 1, ready = 1 }).revision
    assert.matches(
      "REVISION +PARENTS +READY +UPDATED +AGE +ERROR\n%S+ +" .. revision .. " +1 +1 +1 ",
      cluster.admin:kubectl("get", policy.ref)
    )
  end)

  it("says what is wrong with its spec", function()
    policy:apply({ source = fleet.source("other", "one") })
    policy:serve()
    assert.is_nil(policy:await_error('names the policy "other"').revision)

    local expression = { key = "a", operator = "In" }
    policy:set("one", { rollout = { selector = { matchExpressions = { expression } } } })
    policy:await_error("spec.rollout.selector")
    policy:await_stored(0)
    assert.error_matches(function()
      policy:set("one", { rollout = { maxUnavailable = "ten" } })
    end, "must be a number from 1")
  end)

  it("stores the built-in code that it requires as part of its revision", function()
    policy:apply({
      source = 'local policy = require("neap.policies.postgres")\npolicy.name = require("name")\nreturn policy',
      modules = { ["name.lua"] = ("return %q"):format(policy.name) },
    })
    policy:serve()
    policy:await_stored(1)
    local files = ns:list("controllerrevisions")[1].data.files
    assert.is_string(files["<neap>/postgres/pod.lua"])
    assert.is_string(files["<neap>/lib/neap/members/roll.lua"])
    assert.is_nil(files["<neap>/postgres/model.lua"])
  end)

  it("runs the stored copy of built-in code, not this release's", function()
    fleet.create(ns, 1)
    policy:set("one", { more = 'version = require("neap.workload").release or "built in"' })
    local neap = policy:serve()
    fleet.await_versions(ns, { ["built in"] = 1 })
    neap:stop()

    local earlier = ns:list("controllerrevisions")[1]
    ns:delete("controllerrevision/" .. earlier.metadata.name)
    earlier.metadata = { name = earlier.metadata.name, labels = earlier.metadata.labels }
    earlier.data.files["<neap>/lib/neap/workload.lua"] = 'return { release = "earlier" }'
    ns:create(earlier)
    cluster.admin:patch(
      policy.ref,
      { spec = { rollout = { selector = { matchLabels = { canary = "yes" } } } } }
    )
    ns:patch("unit/u01", { status = { neap = json.null } }, "--subresource=status")
    neap:start()
    policy:await_stored(2)
    fleet.await_versions(ns, { earlier = 1 })

    ns:kubectl("label", "unit/u01", "canary=yes")
    fleet.await_versions(ns, { ["built in"] = 1 })
  end)

  it("is shared by shards, which add up their figures and then rest", function()
    local a, b = { labels = { shard = "a" } }, { labels = { shard = "b" } }
    ns:apply({ fleet.unit("a1", a), fleet.unit("a2", a), fleet.unit("b1", b) })
    policy:set("one")
    local first, second = policy:serve({ selector = "shard=a" }), policy:serve({ selector = "shard=b" })
    assert.equal(2, #policy:await({ parents = 3, ready = 3 }).installations)

    policy:set("two")
    fleet.await_versions(ns, { two = 3 })
    policy:await({ updated = 3, ready = 3 })
    policy:await_stored(2)
    first:settle()
    local mark = second:settle()
    first:assert_no_writes(mark, 1)

    second:stop()
    cluster.admin:patch(policy.ref, { status = { installations = json.null } }, "--subresource=status")
    assert.equal(1, #policy:await({ parents = 2 }).installations)
  end)

  it("is neither stored nor reported by a dry run or a standby", function()
    fleet.create(ns, 2)
    policy:set("one")
    local dry = policy:serve({ "--dry-run", "--leader-elect" })
    dry:await_log("would create")
    assert.same({}, ns:names("leases"))

    policy:serve({ "--leader-elect" })
    policy:await({ ready = 2 })
    local standby = policy:serve({ "--leader-elect" })
    policy:set("two")
    local revision = policy:await({ updated = 2, ready = 2 }).revision
    standby:await_log(revision)
    assert.same({}, standby:writes())
    assert.same({}, dry:writes())
  end)

  it("leaves every child when it is deleted, and tells its parents that nothing serves them", function()
    fleet.create(ns, 2)
    policy:set("one", { more = "function policy.components.config.finalize() return true end" })
    local neap = policy:serve()
    policy:await({ ready = 2, finalizers = 2 })

    cluster.admin:delete(policy.ref)
    local line = neap:await_log("keep a finalizer")
    assert.matches(("%s/u01 %s/u02"):format(ns.name, ns.name), line, 1, true)
    assert.matches("finalizer.neap.dev/" .. policy.name, line, 1, true)
    assert.same({ one = 2 }, fleet.versions(ns))
    assert.is_nil(neap:metric("neap_parents"))

    for _, unit in ipairs({ "unit/u01", "unit/u02" }) do
      local ready = ns:await_condition(unit, "Ready", "False")
      assert.equal("NotServed", ready.reason)
      assert.matches("remove the finalizer finalizer.neap.dev/" .. policy.name, ready.message, 1, true)
    end
    policy:set("one", { more = "function policy.components.config.finalize() return true end" })
    policy:await({ ready = 2 })
    ns:await_condition("unit/u01", "Ready")
    cluster.admin:delete(policy.ref)
    ns:await_condition("unit/u01", "Degraded")
    ns:await_condition("unit/u02", "Degraded")

    local mark = neap:settle(1)
    ns:delete("configmap/u01")
    ns:delete("unit/u01")
    neap:assert_no_writes(mark, 1)
    assert.equal("NotServed", ns:condition("unit/u01", "Degraded").reason)

    local steps = fs.read("docs/operations.md"):match("(kubectl get KIND %-A.-)```")
    steps = steps:gsub("KIND %-A", "units -n " .. ns.name):gsub("POLICY", policy.name)
    process.output({ "bash", "-o", "pipefail", "-c", steps })
    ns:await_gone("unit/u01")
    assert.is_nil(ns:get("unit/u02").metadata.finalizers)
  end)
end)
