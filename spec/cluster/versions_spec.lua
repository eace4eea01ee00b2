local PolicyObject = require("spec.support.policy_object")
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fs = require("spec.support.fs")
local growing = require("spec.support.growing")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

describe("a kind that gets a new stored version", function()
  local ALPHA = 'parent.apiVersion = "$GROUP/v1alpha1"'
  local BOTH = 'mark = "two" parent.versions = { { name = "v1alpha1", deprecated = true } }'
  local RETIRED = 'parent.versions = { { name = "v1alpha1", served = false } }'

  it("moves its parents in stages, restarts nothing, and can then retire the old version", function()
    PolicyObject.install_crd()
    local ns = cluster.namespace()
    local policy = PolicyObject.new(ns)
    local options = { group = cluster.unique("growing") .. ".spec.neap.dev", name = policy.name }
    local crd, crates = "crd/crates." .. options.group, "crates." .. options.group
    local function install(more)
      cluster.admin:apply(neap.output({ "manifests", "--crds", growing.policy(more, options) }))
    end
    local function await_map(name, mark, seen, owner)
      ns:await("configmap/" .. name, function(map)
        assert.same({ mark = mark, seen = options.group .. "/" .. seen }, map.data)
        assert.equal(options.group .. "/" .. owner, map.metadata.ownerReferences[1].apiVersion)
      end)
    end
    cluster.install_crds(growing.policy(ALPHA, options))
    scope.defer(function()
      cluster.admin:delete(crd)
    end)
    local a, b =
      growing.crate(options.group .. "/v1alpha1", "a"), growing.crate(options.group .. "/v1alpha1", "b")
    a.metadata.labels = { canary = "yes" }
    ns:apply({ a, b })
    policy:apply({ source = growing.source(ALPHA, options) })
    local running = policy:serve()
    policy:await({ ready = 2 })
    local before = ns:get("deployment/b")

    local live = { "--live", "-n", ns.name, "--kubeconfig", cluster.admin.kubeconfig }
    local plan = neap.json({ "plan", growing.policy(BOTH, options), table.unpack(live) })
    assert.same({ 2, 0 }, { plan.summary.changed, plan.summary.podsRestarted })

    local against = neap.run({
      "check",
      growing.policy(BOTH .. ' image = "other"', options),
      "--against=" .. growing.policy(ALPHA, options),
      table.unpack(live),
    })
    cli.assert_contains(against.stdout, "2 breaking", "2 Pods of Deployment a", "2 parents in the cluster")

    -- The Policy comes before its CRD, and only for the canary.
    policy:apply({
      source = growing.source(BOTH, options),
      rollout = { selector = { matchLabels = { canary = "yes" } } },
    })
    running:await_log("the installed CRD lacks the policy's version")
    await_map("a", "two", "v1", "v1alpha1")
    ns:delete("configmap/b")
    await_map("b", "one", "v1alpha1", "v1alpha1")

    install(BOTH)
    wait.eventually(function()
      local result = ns:run({ "get", "crates.v1alpha1." .. options.group })
      cli.assert_contains(result.stderr, "v1alpha1 Crate is deprecated; use " .. options.group .. "/v1 Crate")
    end)
    running:restart()
    await_map("a", "two", "v1", "v1")
    await_map("b", "one", "v1alpha1", "v1")

    policy:apply({ source = growing.source(RETIRED, options) })
    policy:await({ ready = 2, updated = 2 })
    assert.error_matches(install, "storedVersions")
    install(RETIRED)
    ns:patch("crates.v1." .. options.group .. "/a", { spec = { replicas = 3 } })
    ns:await("deployment/a", function(deployment)
      return deployment.spec.replicas == 3
    end)
    assert.same({ "a", "b" }, ns:names("crates.v1." .. options.group))
    local after = ns:get("deployment/b")
    assert.same({ before.metadata.uid, before.spec }, { after.metadata.uid, after.spec })
    assert.equal(options.group .. "/v1", after.metadata.ownerReferences[1].apiVersion)
    running:assert_no_writes(running:settle(1), 1)
    ns:apply(growing.crate(options.group .. "/v1", "b", { text = "applied in the new version" }))
    ns:delete(crates .. "/b")
    ns:await_gone(crates .. "/b")
  end)
end)

describe("the scale subresource", function()
  for policy, size in pairs({ postgres = "instances", zookeeper = "replicas" }) do
    it(("lets kubectl scale %s, and tells autoscalers of its Pods"):format(policy), function()
      cluster.install_crds(policy)
      local ns = cluster.namespace()
      controller.start({ policy, namespace = ns })
      local parent = ns:apply(fs.read("examples/" .. policy .. "/cluster.yaml"))
      local ref = parent.kind:lower() .. "/" .. parent.metadata.name
      local function await_scale(wanted)
        wait.eventually(function()
          local scale = json.decode(ns:kubectl("get", ref, "--subresource=scale", "-o", "json"))
          local pods = #ns:names("pods")
          assert.same({ wanted, pods }, { scale.spec.replicas, scale.status.replicas })
          assert.is_true(pods > 0)
          assert.equal(pods, #ns:names("pods", assert(scale.status.selector)))
        end)
      end
      await_scale(3)
      ns:kubectl("scale", ref, "--current-replicas=3", "--replicas=5")
      await_scale(5)
      assert.equal(5, ns:get(ref).spec[size])
      cli.assert_contains(ns:run({ "scale", ref, "--replicas=5000" }).stderr, "spec." .. size)
    end)
  end
end)
