local condition = require("spec.support.steps").condition
local testing = require("neap.testing")

local PARENT = "KafkaCluster/k"
local PLAIN = { name = "plain", port = 9092 }
local NODE_PORT = { name = "out", port = 9094, type = "nodeport" }

local function pool(name, replicas, ...)
  return { name = name, replicas = replicas, roles = { ... } }
end

-- The controllers k-c-N have the lowest ids, and the brokers k-b-N follow.
local function pools(controllers, brokers)
  return { pool("c", controllers, "controller"), pool("b", brokers, "broker") }
end

local function cluster(spec, name)
  spec.image, spec.listeners = spec.image or "kafka:1", spec.listeners or { PLAIN, NODE_PORT }
  return {
    apiVersion = "apps.neap.dev/v1",
    kind = "KafkaCluster",
    metadata = { name = name or "k" },
    spec = spec,
  }
end

local function play(spec, steps)
  local run = testing.simulate({
    policy = "kafka",
    objects = { cluster(spec) },
    badImages = { "kafka:bad" },
    steps = steps,
  })
  assert.same({}, (run.models.k or {}).unsafe or {})
  return run
end

local function set(spec, expect)
  return { patch = { spec = spec }, expect = expect }
end

local function upgrade(expect)
  return set({ image = "kafka:2" }, expect)
end

local function topic(name, replicas, minimum, expect)
  return { command = { name = "topic", topic = name, replicas = replicas, minIsr = minimum }, expect = expect }
end

local function command(name, pod, on, expect)
  return { command = { name = name, pod = pod, on = on }, expect = expect }
end

local function lag_in_quorum(pod, on, expect)
  return { command = { name = "lag", log = "metadata", pod = pod, on = on }, expect = expect }
end

local function annotate(target, key, expect)
  return { target = target, patch = { metadata = { annotations = { [key] = "true" } } }, expect = expect }
end

local function at_once(step)
  step["for"] = 0
  return step
end

-- For a state that lasts: ten virtual minutes of it would show no more.
local function briefly(step, seconds)
  step["for"] = seconds or 12
  return step
end

local function properties(run, node)
  local found = {}
  for name, value in run:get("ConfigMap/" .. node).data["server.properties"]:gmatch("([^=\n]+)=([^\n]*)") do
    found[name] = value
  end
  return found
end

local function node_port(run, service)
  return run:get("Service/" .. service).spec.ports[1].nodePort
end

describe("a KafkaCluster", function()
  it("starts, and then does not write", function()
    local run = play({ pools = pools(1, 2) }, {
      { wait = 100, expect = { writes = 0 } },
      { restart = "controller", expect = { writes = 0 } },
    })
    local status = run:get(PARENT).status
    assert.same({ 1, 2 }, { status.healthyControllers, status.healthyBrokers })
    assert.matches("^" .. ("%x"):rep(21) .. "A$", status.clusterId)
  end)

  it("plays its example", function()
    testing.simulate({
      policy = "kafka",
      objects = { "examples/kafka/cluster.yaml" },
      scenario = "examples/kafka/rollout.yaml",
    })
  end)

  it("keeps its ids and its cluster id when the parent is made again", function()
    local again = cluster({ pools = { pool("b", 1, "broker"), pool("c", 1, "controller") } })
    play(
      { pools = pools(1, 1) },
      { { delete = PARENT }, { apply = again, expect = { pods = { "k-c-0", "k-b-1" } } } }
    )
  end)

  it("stops its brokers while they still have a controller, when it is deleted", function()
    local run = play(
      { pools = { pool("a", 1, "controller"), pool("b", 2, "broker") } },
      { { delete = PARENT } }
    )
    run:assert_order({ "gone Pod/k-b-1", "gone Pod/k-b-2", "prune Pod/k-a-0" })
  end)

  describe("listeners", function()
    it("makes a broker's Service, then its configuration with the allocated port, then its Pod", function()
      local fixed = { name = "out", port = 9094, type = "nodeport", nodePort = 31000 }
      local run = play({ pools = pools(1, 1), listeners = { PLAIN, fixed } }, {})
      run:assert_order({ "create Service/k-b-1-out", "create ConfigMap/k-b-1", "create Pod/k-b-1" })
      local port, host = node_port(run, "k-b-1-out"), run:get("Pod/k-b-1").status.hostIP
      local own = "k-b-1.k-nodes.default.svc"
      assert.equal(
        ("REPLICATION://%s:9091,PLAIN://%s:9092,OUT://@NODE_ADDRESS@:%d"):format(own, own, port),
        properties(run, "k-b-1")["advertised.listeners"]
      )
      assert.same({
        {
          name = "plain",
          bootstrapServers = "k-plain-bootstrap.default.svc:9092",
          brokers = { { id = 1, address = own .. ":9092" } },
        },
        {
          name = "out",
          bootstrapServers = host .. ":31000",
          brokers = { { id = 1, address = ("%s:%d"):format(host, port) } },
        },
      }, run:get(PARENT).status.listeners)
    end)

    it("lists every port of a node in the headless Service", function()
      local ports = {}
      for _, port in ipairs(play({ pools = pools(1, 1) }, {}):get("Service/k-nodes").spec.ports) do
        ports[port.name] = port.port
      end
      assert.same({ controller = 9090, replication = 9091, plain = 9092, out = 9094 }, ports)
    end)

    it("selects only its own parent's Pods with every Service", function()
      local run = play({ pools = pools(1, 1) }, {})
      local parent = run:get("Pod/k-b-1").metadata.labels["neap.dev/parent"]
      for _, name in ipairs({ "k-nodes", "k-plain-bootstrap", "k-out-bootstrap", "k-b-1-out" }) do
        assert.equal(parent, run:get("Service/" .. name).spec.selector["neap.dev/parent"], name)
      end
    end)

    it("advertises a load balancer's address, or the host that is given", function()
      local balanced = { name = "lb", port = 9095, type = "loadbalancer", sourceRanges = { "192.0.2.0/24" } }
      local named = { name = "out", port = 9094, type = "nodeport", advertisedHost = "2001:db8::1" }
      local run = play({ pools = pools(1, 1), listeners = { balanced, named } }, {})
      local service = run:get("Service/k-b-1-lb")
      assert.same(balanced.sourceRanges, service.spec.loadBalancerSourceRanges)
      assert.equal(
        ("OUT://[2001:db8::1]:%d,LB://%s:9095"):format(
          node_port(run, "k-b-1-out"),
          service.status.loadBalancer.ingress[1].ip
        ),
        properties(run, "k-b-1")["advertised.listeners"]:match(",(.*)")
      )
    end)

    it("restarts only the brokers for a new listener, and nothing for another order", function()
      local run = play({ pools = pools(1, 2), listeners = { PLAIN } }, {
        set({ listeners = { PLAIN, NODE_PORT } }, { disrupted = { "k-b-1", "k-b-2" } }),
        set({ listeners = { NODE_PORT, PLAIN } }, { writes = 0 }),
        set({ listeners = { PLAIN } }, { disrupted = { "k-b-1", "k-b-2" } }),
      })
      assert.is_nil(run:get("Service/k-b-1-out"))
    end)

    it("restarts only the broker whose node port has changed", function()
      local moved =
        { spec = { ports = { { name = "out", port = 9094, targetPort = "out", nodePort = 31234 } } } }
      local step = { target = "Service/k-b-1-out", patch = moved, expect = { disrupted = { "k-b-1" } } }
      local run = play({ pools = pools(1, 2) }, { step })
      assert.matches(":31234$", properties(run, "k-b-1")["advertised.listeners"])
    end)
  end)

  describe("scaling", function()
    it("grows and shrinks without restarting another node", function()
      local run = play({ pools = pools(1, 1) }, {
        set({ pools = pools(1, 3) }, { created = { "k-b-2", "k-b-3" }, kept = { "k-c-0", "k-b-1" } }),
        set({ pools = pools(1, 2) }, { disrupted = { "k-b-3" }, kept = { "k-c-0", "k-b-1", "k-b-2" } }),
      })
      assert.same({ ["1"] = true, ["2"] = true }, run.models.k.registered)
      assert.is_nil(run:get("Service/k-b-3-out"))
      assert.truthy(run:get("PersistentVolumeClaim/data-k-b-3"))
    end)

    it("names the partitions that keep a broker, removes the empty ones, and still rolls", function()
      local message = "k-b-3 still holds __consumer_offsets-0, t-0, t-1, t-2, t-3 and 2 more"
      play({ pools = pools(1, 3) }, {
        topic("t", { { 3 }, { 3 }, { 3 }, { 3 }, { 3 }, { 1, 3 } }),
        topic("__consumer_offsets", { { 3, 1 } }),
        briefly(set({ pools = pools(1, 1) }, { disrupted = { "k-b-2" }, waiting = message })),
        briefly(upgrade({ disrupted = { "k-c-0", "k-b-1", "k-b-3" }, waiting = message }), 40),
        briefly(
          topic("t", { { 1 } }, nil, { disrupted = {}, waiting = "k-b-3 still holds __consumer_offsets-0" })
        ),
        topic("__consumer_offsets", { { 1 } }, nil, { pods = { "k-c-0", "k-b-1" } }),
      })
    end)

    it("forgets a blocked scale-down that is taken back", function()
      play({ pools = pools(1, 2) }, {
        topic("t", { { 2 } }),
        briefly(set({ pools = pools(1, 1) }, { waiting = "still holds t-0" })),
        set({ pools = pools(1, 2) }, { writes = 0 }),
      })
    end)

    it("keeps a broker that is down for as long as it has partitions", function()
      play({ pools = pools(1, 2) }, {
        topic("t", { { 1, 2 } }),
        at_once({ fail = "k-b-2" }),
        briefly(set({ pools = pools(1, 1) }, { disrupted = {}, waiting = "k-b-2 still holds t-0" })),
        topic("t", { { 1 } }, nil, { pods = { "k-c-0", "k-b-1" } }),
      })
    end)

    it("moves to another pool, and repairs the old one until it is empty", function()
      play({ pools = pools(1, 1) }, {
        topic("t", { { 1 } }),
        briefly(
          set(
            { pools = { pool("c", 1, "controller"), pool("new", 1, "broker") } },
            { created = { "k-new-2" } }
          )
        ),
        briefly({
          delete = "Pod/k-b-1",
          expect = { created = { "k-b-1" }, waiting = "k-b-1 still holds t-0" },
        }),
        topic("t", { { 2 } }, nil, { pods = { "k-c-0", "k-new-2" } }),
      })
    end)

    it("gives a broker an empty disk under the same id, once others have its data", function()
      local all = { pool("c", 1, "controller"), pool("a", 1, "broker"), pool("b", 2, "broker") }
      local run = play({ pools = all }, {
        set({ pools = pools(1, 2) }),
        topic("t", { { 3 } }),
        briefly(annotate("PersistentVolumeClaim/data-k-b-3", "neap.dev/replace", {
          disrupted = {},
          waiting = "no other broker is in sync for t-0",
        })),
        topic("t", { { 3, 2 } }, nil, { disrupted = { "k-b-3" }, created = { "k-b-3" } }),
      })
      assert.same({}, run:events({ verb = "exec", step = 5 }))
    end)

    it("empties no second disk while the first is being filled", function()
      play({ pools = pools(1, 3) }, {
        topic("t", { { 1, 2, 3 } }, 1),
        command("lag", "k-b-1", true),
        annotate("PersistentVolumeClaim/data-k-b-1", "neap.dev/replace", { created = { "k-b-1" } }),
        briefly(annotate("PersistentVolumeClaim/data-k-b-2", "neap.dev/replace", {
          disrupted = {},
          waiting = "another replica is not in sync for t-0",
        })),
        command("lag", "k-b-1", false, { created = { "k-b-2" } }),
      })
    end)

    it("gives the active controller an empty disk", function()
      play({ pools = pools(3, 1) }, {
        { primary = "k-c-2" },
        annotate("PersistentVolumeClaim/data-k-c-2", "neap.dev/replace", { created = { "k-c-2" } }),
      })
    end)

    it("gives a controller an empty disk only if the others are a majority", function()
      local claim = "PersistentVolumeClaim/data-k-c-0"
      play({ pools = pools(3, 1) }, { annotate(claim, "neap.dev/replace", { created = { "k-c-0" } }) })
      play({ pools = pools(1, 1) }, {
        briefly(
          annotate(claim, "neap.dev/replace", { disrupted = {}, waiting = "the quorum needs 1 other" })
        ),
      })
    end)
  end)

  describe("a roll", function()
    it("takes controllers before brokers, and the active controller last among them", function()
      play({ pools = { pool("b", 2, "broker"), pool("c", 3, "controller") } }, {
        { primary = "k-c-3" },
        upgrade({ disrupted = { "k-c-2", "k-c-4", "k-c-3", "k-b-0", "k-b-1" } }),
      })
    end)

    it("takes an unready node first", function()
      play({ pools = pools(1, 2) }, {
        briefly({ fail = "k-b-2" }),
        upgrade({ disrupted = { "k-b-2", "k-c-0", "k-b-1" } }),
      })
    end)

    it("puts a node with both roles through both gates", function()
      play({ pools = { pool("n", 3, "controller", "broker") } }, {
        topic("t", { { 0, 1, 2 } }, 2),
        command("lag", "k-n-2", true),
        lag_in_quorum("k-n-2", true),
        briefly(upgrade({ disrupted = {}, waiting = "the quorum needs 2 other controllers" })),
        briefly(lag_in_quorum("k-n-2", false, { disrupted = {}, waiting = "in sync for t-0" })),
        command("lag", "k-n-2", false, { disrupted = { "k-n-1", "k-n-2", "k-n-0" } }),
      })
    end)

    it("restarts only the pool whose settings changed", function()
      local changed = pools(1, 1)
      changed[2].config = { ["num.io.threads"] = 4 }
      local run = play({ pools = pools(1, 1), config = { ["num.io.threads"] = 2 } }, {
        set({ pools = changed }, { disrupted = { "k-b-1" } }),
      })
      assert.same(
        { "2", "4" },
        { properties(run, "k-c-0")["num.io.threads"], properties(run, "k-b-1")["num.io.threads"] }
      )
    end)

    it("stops at a node that does not start, and replaces it when the spec is corrected", function()
      play({ pools = pools(3, 1) }, {
        briefly(set({ image = "kafka:bad" }, { disrupted = { "k-c-1" }, ready = false })),
        set({ image = "kafka:1" }, { disrupted = { "k-c-1" } }),
      })
    end)

    it("replaces nodes that never started", function()
      local broken = cluster({ pools = pools(1, 1), image = "kafka:bad" })
      testing.simulate({
        policy = "kafka",
        badImages = { "kafka:bad" },
        steps = {
          { apply = broken, ["for"] = 10, expect = { ready = false } },
          upgrade({ disrupted = { "k-c-0", "k-b-1" } }),
        },
      })
    end)

    it("stops at a controller that is ready but outside the quorum, and takes it back", function()
      play({ pools = pools(3, 1) }, {
        lag_in_quorum("k-c-1", true),
        briefly(
          upgrade({ disrupted = { "k-c-1" }, waiting = "k-c-1 is not healthy (it is not in the quorum yet)" })
        ),
        briefly(set({ image = "kafka:1" }, { disrupted = { "k-c-1" } })),
        lag_in_quorum("k-c-1", false, { disrupted = {} }),
      })
    end)

    for _, case in ipairs({
      { voters = 1, lagging = 0, allowed = true },
      { voters = 2, lagging = 0, allowed = true },
      { voters = 3, lagging = 1, allowed = false },
      { voters = 5, lagging = 1, allowed = true },
      { voters = 5, lagging = 2, allowed = false },
    }) do
      local verb = case.allowed and "restarts" or "keeps"
      it(("%s one of %d controllers while %d lag"):format(verb, case.voters, case.lagging), function()
        local steps = {}
        for id = 1, case.lagging do
          steps[id] = lag_in_quorum("k-c-" .. id, true)
        end
        local expect = { disrupted = { case.allowed and "k-c-0" or nil }, ready = case.allowed }
        table.insert(steps, briefly(annotate("Pod/k-c-0", "neap.dev/restart", expect)))
        play({ pools = pools(case.voters, 1) }, steps)
      end)
    end

    -- Broker 1 is to restart.
    for title, case in pairs({
      ["a topic with one replica and a minimum of two"] = { { 1 }, minimum = 2, allowed = true },
      ["a topic whose minimum is all its replicas"] = { { 1, 2 }, minimum = 2, allowed = true },
      ["the last in sync of a topic whose minimum is all its replicas"] = {
        { 1, 2 },
        minimum = 2,
        lagging = { 2 },
        allowed = false,
      },
      ["a partition at its minimum"] = { { 1, 2, 3 }, minimum = 2, lagging = { 3 }, allowed = false },
      ["a partition at the brokers' default minimum"] = { { 1, 2, 3 }, lagging = { 3 }, allowed = false },
      ["a partition above its own, lower minimum"] = {
        { 1, 2, 3 },
        minimum = 1,
        lagging = { 3 },
        allowed = true,
      },
      ["a partition at its minimum without the broker"] = { { 1, 2, 3 }, lagging = { 1 }, allowed = true },
      ["a partition under its minimum without the broker"] = {
        { 1, 2, 3 },
        lagging = { 1, 2 },
        allowed = false,
      },
      ["a partition that is on other brokers"] = { { 2, 3 }, minimum = 1, lagging = { 3 }, allowed = true },
    }) do
      it((case.allowed and "goes on with " or "waits for ") .. title, function()
        local steps = { topic("t", { case[1] }, case.minimum) }
        for _, id in ipairs(case.lagging or {}) do
          table.insert(steps, command("lag", "k-b-" .. id, true))
        end
        local expect = case.allowed and { disrupted = { "k-b-1" }, ready = true }
          or {
            disrupted = {},
            waiting = "cannot restart k-b-1 yet: too few replicas would be in sync for t-0",
          }
        table.insert(steps, briefly(annotate("Pod/k-b-1", "neap.dev/restart", expect)))
        play({ pools = pools(1, 3), config = { ["min.insync.replicas"] = 2 } }, steps)
      end)
    end

    it("waits quietly for replicas that are slow to catch up", function()
      local run = play({ pools = pools(1, 3) }, {
        topic("t", { { 1, 2, 3 } }, 2),
        command("lag", "k-b-1", true),
        briefly(upgrade({ disrupted = { "k-c-0", "k-b-1" }, waiting = "cannot restart k-b-2 yet" }), 30),
        briefly({ expect = { writes = 0, waiting = "in sync for t-0" } }, 30),
        command("lag", "k-b-1", false, { disrupted = { "k-b-2", "k-b-3" } }),
      })
      assert.falsy(run.steps[5].degraded)
    end)

    it("does not ask a broker that has lost touch with the controller", function()
      play({ pools = pools(1, 2) }, {
        lag_in_quorum("k-b-1", true),
        lag_in_quorum("k-b-2", true),
        briefly(
          annotate("Pod/k-b-1", "neap.dev/restart", { disrupted = {}, waiting = "no broker is in touch" })
        ),
        at_once(command("mute", "k-b-2", true)),
        lag_in_quorum("k-b-1", false, { disrupted = { "k-b-1" } }),
      })
    end)
  end)

  describe("its budget", function()
    local THREE = { { 1, 2, 3 } }

    local function minimum(run)
      return run:get("PodDisruptionBudget/k").spec.minAvailable
    end

    local function evict(pod, refused)
      return { evict = pod, expect = { refused = refused } }
    end

    it("follows the replicas within 30 seconds", function()
      local run = play({ pools = pools(1, 3) }, {
        topic("t", THREE, 2),
        at_once(command("lag", "k-b-3", true)),
        briefly({ wait = 30 }, 30),
        evict("k-b-1", true),
        at_once(command("lag", "k-b-3", false)),
        briefly({ wait = 30 }, 30),
        evict("k-b-1", false),
      })
      assert.equal(3, minimum(run))
    end)

    it("stays open while a partition has a replica to spare", function()
      play({ pools = pools(1, 3) }, {
        topic("t", THREE, 1),
        command("lag", "k-b-3", true),
        { wait = 30, expect = { writes = 0 } },
        evict("k-b-1", false),
      })
    end)

    for cause, step in pairs({
      ["the quorum needs 2 other controllers"] = lag_in_quorum("k-c-2", true),
      ["the partitions are unknown"] = command("mute", "k-b-3", true),
    }) do
      it("closes when " .. cause, function()
        local run = play({ pools = pools(3, 1) }, { step, { wait = 30 }, evict("k-c-1", true) })
        assert.matches(cause, condition(run:get(PARENT), "BudgetClosed").message, 1, true)
      end)
    end

    it("holds the second of two drains until the first broker is back in sync", function()
      play({ pools = pools(1, 3) }, {
        topic("t", THREE, 2),
        at_once({ drain = "Pod/k-b-1" }),
        { drain = "Pod/k-b-2", expect = { drained = true } },
      })
    end)

    it("opens only for a drain if it is closed", function()
      local run = play({ pools = pools(1, 3), disruption = { budget = "closed" } }, {
        topic("t", THREE, 2),
        evict("k-b-1", true),
        { drain = "Pod/k-b-1", expect = { drained = true } },
      })
      assert.equal(4, minimum(run))
    end)

    it("lets a drain have the broker that is out of sync, and names what holds another", function()
      local steps = { topic("t", THREE, 2), command("lag", "k-b-2", true), { wait = 30 } }
      steps[4] = { drain = "Pod/k-b-2", ["for"] = 90, expect = { drained = true } }
      play({ pools = pools(1, 3) }, steps)
      steps[4] =
        { drain = "Pod/k-b-1", ["for"] = 320, expect = { evicted = {}, degraded = "in sync for t-0" } }
      play({ pools = pools(1, 3) }, steps)
    end)

    it("is not shared with a namesake of another kind, whose Pods it does not count", function()
      local postgres = cluster({})
      postgres.kind, postgres.spec = "PostgresCluster", { instances = 1, image = "patroni:15" }
      local run = testing.simulate({
        policy = { "kafka", "postgres" },
        objects = { cluster({ pools = pools(1, 1) }) },
        steps = { briefly({ apply = postgres, expect = { created = {}, ready = false } }) },
      })
      local selector = run:get("PodDisruptionBudget/k").spec.selector.matchLabels
      assert.equal(run:get("Pod/k-b-1").metadata.labels["neap.dev/parent"], selector["neap.dev/parent"])
      assert.truthy(selector["neap.dev/parent"])
    end)
  end)

  describe("is not Available", function()
    local function available(spec, steps)
      local found = condition(play(spec, steps):get(PARENT), "Available")
      return ("%s %s: %s"):format(found.status, found.reason, found.message)
    end

    it("without a majority of controllers", function()
      assert.equal(
        "False NoQuorum: 1 of 3 controllers are running",
        available({ pools = pools(3, 1) }, { at_once({ fail = "k-c-0" }), briefly({ fail = "k-c-1" }) })
      )
    end)

    it("while a partition refuses writes", function()
      local steps = { topic("t", { { 1, 2 } }, 2), command("lag", "k-b-2", true), { wait = 30 } }
      assert.equal(
        "False NoQuorum: too few replicas are in sync for t-0",
        available({ pools = pools(1, 2) }, steps)
      )
    end)
  end)

  describe("with a dead node", function()
    local LOSE =
      { loseNode = "Pod/k-b-1", ["for"] = 90, expect = { degraded = "k-b-1 is stranded on the node" } }

    it("gives a broker a successor, and keeps the old id until its partitions have moved", function()
      local run = play({ pools = pools(1, 2), disruption = { replaceAfter = "2m" } }, {
        topic("t", { { 1, 2 } }, 1),
        LOSE,
        briefly({ wait = 100, expect = { created = { "k-b-3" }, waiting = "k-b-1 still holds t-0" } }, 100),
        topic("t", { { 3, 2 } }),
        { reviveNode = "Pod/k-b-1" },
        set({ pools = pools(1, 3) }, { pods = { "k-c-0", "k-b-2", "k-b-3", "k-b-4" } }),
      })
      assert.is_nil(run.models.k.registered["1"])
    end)

    it("scales away the stranded broker, and not the one with the highest id", function()
      local run = play(
        { pools = pools(1, 2) },
        { LOSE, set({ pools = pools(1, 1) }, { kept = { "k-b-2" } }) }
      )
      assert.same({ ["2"] = true }, run.models.k.registered)
    end)

    it("gives a controller no successor, since the quorum is static", function()
      local spec = { pools = { pool("n", 3, "controller", "broker") }, disruption = { replaceAfter = "1m" } }
      play(spec, {
        { loseNode = "Pod/k-n-0", ["for"] = 200, expect = { created = {}, degraded = "k-n-0 is stranded" } },
        { reviveNode = "Pod/k-n-0" },
      })
    end)
  end)

  it("stops no node that is needed because its sidecar is unready", function()
    local sidecar = { spec = { containers = { { name = "metrics", image = "exporter:1" } } } }
    play({ pools = pools(1, 3), pod = sidecar }, {
      topic("t", { { 1, 2, 3 } }, 2),
      command("lag", "k-b-3", true),
      briefly({ unready = "k-b-1" }),
      briefly(annotate("Pod/k-b-1", "neap.dev/restart", { disrupted = {}, waiting = "in sync for t-0" })),
      command("lag", "k-b-3", false, { disrupted = { "k-b-1" } }),
    })
  end)

  describe("an answer that cannot be used", function()
    local function garbled(api, expect)
      local steps = {}
      for index, how in ipairs({ "empty", "text", "cut", "long", "error" }) do
        steps[index] = { command = { name = "garble", api = api, how = how }, ["for"] = 5, expect = expect }
      end
      return steps
    end

    local function around(before, api, change, expect, finally)
      local steps = garbled(api, expect)
      table.insert(steps, 1, before)
      table.insert(steps, 2, { command = { name = "garble", api = api, how = "empty" } })
      table.insert(steps, 3, briefly(change))
      table.insert(steps, { command = { name = "garble" }, expect = finally })
      return play({ pools = pools(1, 2) }, steps)
    end

    for api, reason in pairs({
      DescribeQuorum = "the quorum is unknown",
      Metadata = "the partitions are unknown",
      DescribeConfigs = "the minimum of in-sync replicas is unknown",
    }) do
      it("to " .. api .. " holds a restart", function()
        local restart = annotate("Pod/k-b-1", "neap.dev/restart", { disrupted = {} })
        around(
          topic("t", { { 1, 2 } }),
          api,
          restart,
          { disrupted = {}, waiting = reason },
          { disrupted = { "k-b-1" } }
        )
      end)
    end

    it("to Metadata holds a scale-down", function()
      local shrink = set({ pools = pools(1, 1) }, { disrupted = {} })
      local expect = { disrupted = {}, waiting = "the partitions are unknown" }
      around(topic("t", { { 1 } }), "Metadata", shrink, expect, { disrupted = { "k-b-2" } })
    end)

    it("to DescribeCluster does not pass for an unregistered broker", function()
      local expect = { waiting = "the registered brokers are unknown" }
      local run = around(topic("t", { { 1 } }), "DescribeCluster", set({ pools = pools(1, 1) }), expect)
      assert.same({ ["1"] = true }, run.models.k.registered)
    end)

    it("to UnregisterBroker is followed by another request", function()
      local run = play({ pools = pools(1, 2) }, {
        { command = { name = "garble", api = "UnregisterBroker", how = "error" } },
        briefly(set({ pools = pools(1, 1) }, { waiting = "it is being unregistered" })),
        { command = { name = "garble" } },
      })
      assert.same({ ["1"] = true }, run.models.k.registered)
    end)
  end)

  describe("refuses", function()
    local function with_pools(...)
      return { pools = { ... } }
    end
    local function with_listener(listener)
      return { listeners = { PLAIN, listener } }
    end
    local controllers, brokers = pool("c", 3, "controller"), pool("b", 1, "broker")
    local static = "the controller quorum is static, so it cannot be resized"

    for message, spec in pairs({
      ["spec.pools[0].replicas: " .. static .. "; it must stay 3"] = { pools = pools(5, 1) },
      ["spec.pools[1].replicas: " .. static .. "; it must stay 3"] = with_pools(
        brokers,
        pool("c", 2, "controller")
      ),
      ["spec.pools[2].replicas: " .. static] = with_pools(controllers, brokers, pool("d", 2, "controller")),
      ["the pool c must stay"] = with_pools(pool("d", 3, "controller"), brokers),
      ["spec.pools[0].roles: the roles of a pool cannot"] = with_pools(
        pool("c", 3, "controller", "broker"),
        brokers
      ),
      ["spec.pools[1].roles: has broker twice"] = with_pools(controllers, pool("b", 1, "broker", "broker")),
      ["must have the role broker"] = { pools = pools(3, 0) },
      ["at most 50 nodes, not 53"] = { pools = pools(3, 50) },
      ["spec.listeners[1].port: the listener plain has 9092"] = with_listener({ name = "x", port = 9092 }),
      ["spec.listeners[1].port: the listener replication"] = with_listener({ name = "x", port = 9091 }),
      ["spec.listeners[1].name"] = with_listener({ name = "controller", port = 9093 }),
      ["spec.listeners[1].nodePort: does not apply"] = with_listener({
        name = "x",
        port = 9093,
        nodePort = 31000,
      }),
      ["spec.config.log.dirs: the policy manages"] = { config = { ["log.dirs"] = "/tmp" } },
      ["spec.config.authorizer.class.name"] = { config = { ["authorizer.class.name"] = "x" } },
      ["spec.config.a: the value has a control character"] = { config = { a = "1\nnode.id=7" } },
      ['"node.id=7 #" is not the name of a setting'] = { config = { ["node.id=7 #"] = "1" } },
      ["spec.pod: "] = {
        pod = {
          spec = {
            containers = { { name = "kafka", volumeMounts = { { name = "data", readOnly = true } } } },
          },
        },
      },
      ["spec.storage.size"] = { storage = { size = "1Gi" } },
    }) do
      it(message, function()
        play({ pools = pools(3, 1) }, { briefly(set(spec, { degraded = message, writes = 0 })) })
      end)
    end

    for field, object in pairs({
      ["metadata.name"] = cluster({ pools = pools(1, 1) }, ("k"):rep(27)),
      ["spec.pools[0].name"] = cluster(with_pools(pool("a\nb", 1, "controller", "broker"))),
      ["spec.jvmOptions[0]"] = cluster({ pools = pools(1, 1), jvmOptions = { "org.example.Main" } }),
      ["spec.listeners[0].advertisedHost"] = cluster({
        pools = pools(1, 1),
        listeners = { { name = "x", port = 9094, type = "nodeport", advertisedHost = "a:1,X://b" } },
      }),
    }) do
      it(field, function()
        local ok, message = pcall(testing.render, { policy = "kafka", objects = { object } })
        assert.is_false(ok)
        assert.matches(field, message, 1, true)
      end)
    end
  end)

  it("keeps the spec's values as data", function()
    local options = { "-Da=$(CLUSTER_ID) `id`; x" }
    local run = play({ pools = pools(1, 1), config = { a = "C:\\", b = "é😀" }, jvmOptions = options }, {})
    local config, container = properties(run, "k-b-1"), run:get("Pod/k-b-1").spec.containers[1]
    assert.same({ "C:\\\\", "\\u00e9\\ud83d\\ude00" }, { config.a, config.b })
    assert.equal("-Da=$$(CLUSTER_ID) `id`; x", container.args[#container.args])
    assert.same(
      play({ pools = pools(1, 1) }, {}):get("Pod/k-b-1").spec.containers[1].command,
      container.command
    )
  end)

  it("makes nothing outside its namespace, and gives its Pods no token", function()
    local children = testing.render({ policy = "kafka", objects = { cluster({ pools = pools(1, 1) }) } })
    for _, object in ipairs(children.items) do
      assert.equal("default", object.metadata.namespace)
    end
    assert.is_false(children:get("Pod/k-b-1").spec.automountServiceAccountToken)
  end)

  it("lays a pool's overrides over the cluster's, but keeps the labels that it depends on", function()
    local own = pools(1, 1)
    own[2].storage, own[2].resources = { size = "50Gi" }, { limits = { memory = "4Gi" } }
    own[2].pod = { metadata = { labels = { team = "b", ["kafka.neap.dev/broker"] = "no" } } }
    local shared = { metadata = { labels = { team = "a" } }, spec = { priorityClassName = "high" } }
    local run = play({ pools = own, pod = shared, storage = { storageClassName = "standard" } }, {})
    local pod, claim = run:get("Pod/k-b-1"), run:get("PersistentVolumeClaim/data-k-b-1").spec
    assert.same({ "b", "true" }, { pod.metadata.labels.team, pod.metadata.labels["kafka.neap.dev/broker"] })
    assert.same(
      { "high", "-XX:MaxRAMPercentage=50" },
      { pod.spec.priorityClassName, pod.spec.containers[1].args[1] }
    )
    assert.same({ "50Gi", "standard" }, { claim.resources.requests.storage, claim.storageClassName })
    assert.equal("10Gi", run:get("PersistentVolumeClaim/data-k-c-0").spec.resources.requests.storage)
  end)

  it("leaves the user and group ids out if it is asked to", function()
    local pod = play({ pools = pools(1, 1), fixedIds = false }, {}):get("Pod/k-b-1")
    assert.same({ fsGroupChangePolicy = "OnRootMismatch" }, pod.spec.securityContext)
  end)

  it("fits its record at the largest size, with the longest names", function()
    local spec = {
      pools = { pool(("c"):rep(20), 3, "controller"), pool(("b"):rep(20), 47, "broker") },
      listeners = { { name = ("l"):rep(11), port = 9094, type = "nodeport" } },
    }
    testing.simulate({ policy = "kafka", objects = { cluster(spec, ("k"):rep(26)) } })
  end)

  it("moves its largest pool to another name, and refuses a second move meanwhile #long", function()
    local function named(letter)
      return { pools = { pool(("c"):rep(20), 3, "controller"), pool(letter:rep(20), 47, "broker") } }
    end
    local name, everywhere = ("k"):rep(26), {}
    for id = 3, 49 do
      table.insert(everywhere, { id })
    end
    local lost = ("%s-%s-3"):format(name, ("a"):rep(20))
    local run = testing.simulate({
      policy = "kafka",
      objects = { cluster(named("a"), name) },
      steps = {
        topic("t", everywhere),
        briefly(set(named("b"), { waiting = "still holds" }), 10),
        briefly(set(named("d"), { degraded = "at most 100 nodes, not 144" }), 2),
        briefly({ delete = "Pod/" .. lost, expect = { created = { lost } } }, 5),
      },
    })
    assert.is_false(run.steps[3].degraded or false)
  end)

  it("survives faults while it grows, rolls and shrinks", function()
    testing.simulate({
      policy = "kafka",
      objects = { cluster({ pools = { pool("n", 3, "controller", "broker") } }) },
      steps = {
        topic("t", { { 0, 1, 2 } }, 2),
        set({ pools = { pool("n", 3, "controller", "broker"), pool("b", 1, "broker") } }),
        upgrade(),
        set({ pools = { pool("n", 3, "controller", "broker") } }),
      },
      faults = 3,
      seed = 1,
    })
  end)
end)
