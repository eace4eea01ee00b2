local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local kit = require("spec.support.kit")
local neap = require("spec.support.neap")
local testing = require("neap.testing")

local HERD = "spec/support/policies/herd"
local HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"

local function simulate(steps, options)
  options = options or {}
  options.policy, options.steps = options.policy or kit.policy, steps
  return testing.simulate(options)
end

local function apply(...)
  return { apply = kit.parent({ ... }) }
end

local function herd(size)
  return { apply = kit.object("specs.neap.dev/v1", "Herd", "h", { spec = { size = size } }) }
end

local function node(name, zone, taints)
  local object = kit.object("v1", "Node", name, { spec = { taints = taints } })
  object.metadata.labels = { [HOSTNAME] = name, [ZONE] = zone }
  return object
end

local function node_of(run, pod, step)
  return run.steps[step or #run.steps].pods[pod].node
end

local function apart(kind, key)
  local term = { topologyKey = key, labelSelector = { matchLabels = { app = "web" } } }
  local entry = kind == "preferred" and { weight = 100, podAffinityTerm = term } or term
  return {
    affinity = { podAntiAffinity = { [kind .. "DuringSchedulingIgnoredDuringExecution"] = { entry } } },
  }
end

local function unplaced(run, pod)
  return run:get("Pod/" .. pod).status.conditions[1].message
end

describe("the model's scheduler", function()
  it("keeps Pods off cordoned and tainted nodes, unless they tolerate it", function()
    local taint = { key = "gpu", value = "yes", effect = "NoSchedule" }
    local run = simulate({
      { apply = { node("a", "z"), node("b", "z", { taint }) } },
      { drain = "a" },
      {
        apply = kit.parent({ kit.pod("plain"), kit.pod("tolerant", { tolerations = { taint } }) }),
        expect = { ready = false },
      },
    })
    assert.equal("b", node_of(run, "tolerant"))
    assert.equal(
      "0/2 nodes are available: 1 node(s) were unschedulable, 1 node(s) had untolerated taint.",
      unplaced(run, "plain")
    )
  end)

  it("prefers another zone", function()
    local spec = apart("preferred", ZONE)
    local run = simulate({
      { apply = { node("a", "one"), node("b", "one"), node("c", "two") } },
      apply(kit.pod("p", spec), kit.pod("q", spec)),
    })
    assert.same({ "a", "c" }, { node_of(run, "p"), node_of(run, "q") })
  end)

  it("leaves a Pod pending while the only node that it may share with nobody is drained", function()
    local spec = apart("required", HOSTNAME)
    local run = simulate({
      apply(kit.pod("p", spec), kit.pod("q", spec), kit.pod("r", spec)),
      { drain = "Pod/q", expect = { drained = true, ready = false } },
      { uncordon = "Pod/q" },
    })
    assert.is_nil(node_of(run, "q", 2))
    assert.equal(node_of(run, "q", 1), node_of(run, "q", 3))
  end)
end)

describe("a drain", function()
  it("moves the node's Pods, but for a DaemonSet's", function()
    local run = simulate({
      apply(kit.pod("p"), kit.pod("q"), kit.workload("DaemonSet", "agent", "app:1")),
      { drain = "node-1" },
    })
    run:assert_drained()
    run:assert_evicted({ "p" })
    run:assert_disrupted({})
    assert.not_equal("node-1", node_of(run, "p"))
    assert.is_true(run:get("Node/node-1").spec.unschedulable)
    assert.equal("node.kubernetes.io/unschedulable", run:get("Node/node-1").spec.taints[1].key)
    assert.equal(3, run:get("DaemonSet/agent").status.numberReady)
  end)

  it("goes on through later steps until the budget lets it", function()
    local run = simulate({
      apply(kit.pod("p"), kit.pod("q")),
      { apply = kit.budget("web", { minAvailable = 2 }) },
      { drain = "Pod/p", expect = { drained = false, evicted = {} } },
      { apply = kit.budget("web", { minAvailable = 1 }), expect = { drained = true, evicted = { "p" } } },
    })
    assert.equal(1, #run:events({ step = 3, verb = "evict" }))
  end)

  it("ends when the node is uncordoned", function()
    local run = simulate({
      { apply = { kit.parent({ kit.pod("p") }), kit.budget("web", { minAvailable = 1 }) } },
      { drain = "node-1", ["for"] = 20 },
      { uncordon = "node-1" },
      { delete = "PodDisruptionBudget/web", expect = { kept = { "p" } } },
    })
    assert.is_nil(run:get("Node/node-1").spec.taints)
  end)

  it("fails the run if it does not finish, and says why", function()
    local run = simulate({
      { apply = { kit.parent({ kit.pod("p") }), kit.budget("web", { minAvailable = 1 }) } },
      { drain = "node-1" },
    }, { may_fail = true })
    assert.matches("drain of node-1 does not finish: Pod p cannot be evicted", run.failures[1], 1, true)
    assert.error_matches(function()
      run:assert_drained()
    end, "budget web")
  end)

  it("gives up on a Pod under two budgets", function()
    local budgets = { kit.budget("one", { minAvailable = 0 }), kit.budget("two", { minAvailable = 0 }) }
    local run = simulate({
      apply(kit.pod("p")),
      { apply = budgets },
      { drain = "node-1", expect = { drained = false } },
      { delete = "PodDisruptionBudget/two", expect = { drained = false } },
    })
    assert.matches("(500)", run.steps[4].drains[1].waiting, 1, true)
  end)

  it("names the nodes when it is given another", function()
    assert.error_matches(function()
      simulate({ apply(kit.pod("p")), { drain = "node-9" } })
    end, "there is no Node/node%-9 at this step; the nodes are %[node%-1, node%-2, node%-3%]")
  end)
end)

describe("`refused`", function()
  it("fails a run whose eviction is allowed", function()
    local run = simulate(
      { apply(kit.pod("p")), { evict = "p", expect = { refused = true } } },
      { may_fail = true }
    )
    assert.matches("expected the eviction to be refused", run.failures[1])
  end)

  it("is bad input without `evict`", function()
    assert.error_matches(function()
      simulate({ { drain = "node-1", expect = { refused = true } } })
    end, "`refused` goes with `evict`")
  end)
end)

describe("a lost node", function()
  local function lose(...)
    return simulate({ herd(2), { loseNode = "Pod/h-0", expect = { ready = false } }, ... }, { policy = HERD })
  end

  it("is marked after 50 s, and its Pods are deleted 300 s later and stay", function()
    local run = lose()
    local began = run.steps[2].at
    assert.near(50, run:events({ step = 2, verb = "unready", name = "h-0" })[1].at - began, 1)
    assert.near(350, run:events({ step = 2, verb = "delete", name = "h-0" })[1].at - began, 1)
    assert.equal("terminating", run.steps[2].pods["h-0"].state)
    assert.equal("Unknown", run:get("Node/node-1").status.conditions[1].status)
    assert.same({ "h-1" }, run.steps[2].primaries)
  end)

  it("lets them go when it comes back", function()
    local run = lose({ reviveNode = "Pod/h-0" })
    run:assert_created({ "h-0" })
    assert.equal("True", run:get("Node/node-1").status.conditions[1].status)
    assert.is_nil(run:get("Node/node-1").spec.taints)
  end)

  it("lets them go when the Node is deleted, or declared out of service", function()
    lose({ delete = "Node/node-1" }):assert_created({ "h-0" })
    local taints = { { key = "node.kubernetes.io/out-of-service", effect = "NoExecute" } }
    lose({ target = "Node/node-1", patch = { spec = { taints = taints } } }):assert_created({ "h-0" })
  end)

  it("keeps its Pods if it is back in time", function()
    local run =
      simulate({ apply(kit.pod("p")), { loseNode = "node-1", ["for"] = 100 }, { reviveNode = "node-1" } })
    assert.is_false(run.steps[2].pods.p.ready)
    run:assert_kept({ "p" })
  end)

  it("holds up a drain", function()
    local run = lose({ drain = "node-1", expect = { drained = false } })
    assert.equal("Pod h-0 is still terminating", run.steps[3].drains[1].waiting)
  end)
end)

describe("what the application's side sees", function()
  local function witness(steps)
    table.insert(
      steps,
      1,
      { apply = kit.object("specs.neap.dev/v1", "Witness", "w", { spec = { note = "" } }) }
    )
    return simulate(steps, { policy = "spec/support/policies/witness" })
  end

  it("of a lost node: its probes time out, and the model is told", function()
    local run = witness({ { loseNode = "Pod/w", ["for"] = 30 } })
    assert.equal("timed out after 2 s", run:get("Witness/w").status.heard)
    run = witness({ { loseNode = "Pod/w", ["for"] = 30 }, { reviveNode = "Pod/w" } })
    assert.same({ "started", "cut off", "back" }, run.models.w.told)
    assert.equal("hello", run:get("Witness/w").status.heard)
  end)

  it("of a hung Pod: it is ready, and its probes time out until it recovers", function()
    local run = witness({ { hang = "w", ["for"] = 30 } })
    assert.is_true(run.steps[2].pods.w.ready)
    assert.equal("timed out after 2 s", run:get("Witness/w").status.heard)
    assert.equal("hello", witness({ { hang = "w" }, { recover = "w" } }):get("Witness/w").status.heard)
  end)

  it("of an unready Pod: it answers on", function()
    local run = witness({ { unready = "w", expect = { ready = false } } })
    assert.is_false(run.steps[2].pods.w.ready)
    assert.equal("hello", run:get("Witness/w").status.heard)
    assert.same({ "started" }, witness({ { unready = "w", ["for"] = 5 }, { recover = "w" } }).models.w.told)
  end)

  it("of a Pod that is removed with no grace: the model is told that it stopped", function()
    assert.same({ "started", "crashed", "started" }, witness({ { delete = "Pod/w" } }).models.w.told)
  end)
end)

describe("simulate --drain", function()
  local function drain(name)
    return { "simulate", "postgres", "-f", "examples/postgres/cluster.yaml", "--drain", name }
  end

  it("says for each parent what becomes of its Pods on the node", function()
    local text = neap.output(drain("node/node-1"))
    cli.assert_contains(text, "The drain of node-1 finishes", "PostgresCluster/db", "db-0 moves to node-")
    assert.matches("the primary moves from db%-0 to db%-[12]", text)
  end)

  it("goes on from a parent that is not ready, and fails if the drain does not finish", function()
    local down = fs.tempfile("down.yaml", "steps: [{fail: db-1, for: 0}, {fail: db-2, for: 5}]")
    local run = simulate(nil, {
      policy = "postgres",
      objects = { "examples/postgres/cluster.yaml" },
      may_fail = true,
      args = { "--drain", "node-1", "--scenario", down },
    })
    assert.matches(
      "the drain of node-1 does not finish: Pod db-0 cannot be evicted",
      run.failures[1],
      1,
      true
    )
  end)

  it("names the nodes if there is no such node", function()
    cli.assert_fails(drain("node-9"), "--drain", "node-1, node-2, node-3")
  end)
end)
