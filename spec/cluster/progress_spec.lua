-- Nothing that is stuck may hold up what does not depend on it.
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local kit = require("spec.support.kit")
local proxy = require("spec.support.proxy")
local puppet = require("spec.support.puppet")
local wait = require("spec.support.wait")

describe("an action that is due again whenever a slow pass ends", function()
  local SLOW = [[
    policy.reads = { "v1/Pod" }
    policy.components.config.desired = function(ctx)
      ctx:http({ pod = "db", port = 80, path = "/slow", timeout = tonumber(ctx.params.seconds) })
      ctx:act({ key = "nag", reason = "it never helps", http = { pod = "db", port = 80, path = "/nag" } })
      local pod = ctx:get("v1/Pod", "db")
      if pod then
        ctx:act({ key = "roll", reason = "its turn", evict = pod })
      end
      return {}
    end
  ]]

  local function starves_nothing(seconds)
    local ns, faults = cluster.namespace(), proxy.start()
    fleet.install_crd()
    faults:set({ match = "/slow", hang = true })
    ns:create(puppet.object("v1", "Pod", "db", { spec = puppet.pod_spec() }))
    local policy = fs.tempfile("unit.lua", fleet.source("unit", "1", SLOW))
    local neap =
      controller.start({ policy, namespace = ns, user = faults.user, params = { seconds = seconds } })
    ns:apply(fleet.unit("a"))
    ns:await_gone("pod/db", 240)
    ns:await_condition("unit/a", "Ready", "False")

    local order = wait.eventually(function()
      local seen = {}
      for _, request in ipairs(neap:requests()) do
        table.insert(seen, request.uri:match("/(nag)") or request.uri:match("/(eviction)"))
      end
      return #seen >= 3 and { table.unpack(seen, 1, 3) }
    end)
    assert.same({ "nag", "eviction", "nag" }, order)
  end

  it("takes turns with disruptions and the status", function()
    starves_nothing(1.5)
  end)

  it("does so when two passes outlast its longest pause #long", function()
    starves_nothing(17)
  end)
end)

describe("a Service that someone turns into a load balancer, which nothing provides,", function()
  it("holds nothing, unless the policy asks for that type too", function()
    local ns = cluster.namespace()
    cluster.install_crds(kit.policy)
    controller.start({ kit.policy, namespace = ns })
    ns:apply(kit.parent({ kit.service("db") }, { kit.config("later", { round = "1" }) }))
    ns:await_condition("modelkit/kit", "Ready")

    ns:patch("service/db", { spec = { type = "LoadBalancer" } })
    ns:apply(kit.parent({ kit.service("db") }, { kit.config("later", { round = "2" }) }))
    ns:await_condition("modelkit/kit", "Ready")
    assert.equal("2", ns:get("configmap/later").data.round)
    assert.equal("LoadBalancer", ns:get("service/db").spec.type)

    ns:apply(
      kit.parent({ kit.service("db", { type = "LoadBalancer" }) }, { kit.config("later", { round = "3" }) })
    )
    wait.eventually(function()
      assert.matches("no address yet", ns:condition("modelkit/kit", "Ready").message)
    end)
    assert.equal("2", ns:get("configmap/later").data.round)
  end)
end)

describe("a write that keeps failing", function()
  local ns, faults, neap

  local function pod()
    return puppet.pod("db", { repair = true })
  end

  before_each(function()
    local policy = puppet.policy({ owns = { "v1/ConfigMap", "v1/Pod", "policy/v1/PodDisruptionBudget" } })
    cluster.install_crds(policy)
    ns, faults = cluster.namespace(), proxy.start()
    neap = controller.start({ policy, namespace = ns, user = faults.user })
  end)

  local function refuse(match, code, reason)
    local body = json.encode(proxy.status(code, reason))
    faults:set({ match = match, writes = true, reply = { status = code, body = body } })
  end

  it("keeps a new Pod back only for a while, if it is of the budget that should close first #long", function()
    refuse("poddisruptionbudgets", 500, "InternalError")
    ns:apply(puppet.parent("a", { pod(), kit.budget("db", { minAvailable = 1 }) }))
    ns:await("pod/db")
    assert.is_true(#faults:hits() > 1)
    assert.equal("WriteFailed", ns:await_condition("puppet/a", "Degraded").reason)
  end)

  it("stops no repair, if it is of the parent's record", function()
    ns:apply(puppet.parent("a", { pod() }))
    ns:await_condition("puppet/a", "Ready")
    refuse("puppets/a/status", 403, "Forbidden")
    ns:apply(puppet.parent("a", { main = { objects = { pod(), puppet.config("new") }, memory = { a = 1 } } }))
    neap:await_log("WriteFailed")
    ns:kubectl("delete", "pod/db")
    ns:await("pod/db")
    assert.is_nil(ns:get("configmap/new"))

    faults:set()
    ns:await_condition("puppet/a", "Ready")
  end)
end)

describe("a budget", function()
  it("is written before the Pods of the same pass, wherever the policy lists it", function()
    local ns, policy =
      cluster.namespace(), puppet.policy({ owns = { "v1/Pod", "policy/v1/PodDisruptionBudget" } })
    cluster.install_crds(policy)
    local neap = controller.start({ policy, namespace = ns })
    ns:apply(puppet.parent("a", { puppet.pod("db"), kit.budget("db", { minAvailable = 1 }) }))
    ns:await_condition("puppet/a", "Ready")
    assert.same({ "patch poddisruptionbudgets/db", "patch pods/db" }, puppet.child_writes(neap))
  end)
end)
