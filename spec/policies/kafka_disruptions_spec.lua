local condition = require("spec.support.steps").condition
local kafka = require("spec.support.kafka_steps")
local testing = require("neap.testing")

local pool, pools, cluster, play = kafka.pool, kafka.pools, kafka.cluster, kafka.play
local set, upgrade, topic, command = kafka.set, kafka.upgrade, kafka.topic, kafka.command
local lag_in_quorum, annotate, at_once, briefly =
  kafka.lag_in_quorum, kafka.annotate, kafka.at_once, kafka.briefly
local properties, PARENT = kafka.properties, kafka.PARENT

describe("a KafkaCluster", function()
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
      changed[2].config = { ["num.partitions"] = 4 }
      local run = play({ pools = pools(1, 1), config = { ["num.partitions"] = 2 } }, {
        set({ pools = changed }, { disrupted = { "k-b-1" } }),
      })
      assert.same(
        { "2", "4" },
        { properties(run, "k-c-0")["num.partitions"], properties(run, "k-b-1")["num.partitions"] }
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
end)
