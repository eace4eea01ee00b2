-- Stories that neap writes itself find nothing in the shipped policies, and find what was taken out of them.
local fs = require("spec.support.fs")
local mutants = require("spec.support.mutants")
local testing = require("neap.testing")

local function explore(policy, parent, stories, may_fail)
  local objects = { parent }
  return testing.simulate({ policy = policy, objects = objects, explore = stories, may_fail = may_fail })
end

-- How many in the default run, and in the tier long.
local STORIES = {
  { "postgres", 24, 2000 },
  { "zookeeper", 12, 2000 },
  { "kafka", 8, 2000 },
  { "statefulset", 24, 2000 },
  { "per-node", 24, 2000 },
  { "pulsar", 2, 500 },
}

describe("exploring", function()
  for _, entry in ipairs(STORIES) do
    local name = entry[1]
    for index, tag in ipairs({ "", " #long" }) do
      local count = entry[index + 1]
      it(("finds nothing in %d stories of %s%s"):format(count, name, tag), function()
        local found = explore(name, mutants.PARENTS[name], count).exploration
        assert.same({ count, {} }, { found.stories, count > 2 and found.unchecked or {} })
      end)
    end
  end

  for name, count in pairs({ postgres = 300, zookeeper = 300, kafka = 300, pulsar = 100 }) do
    it(("finds nothing in %d stories of %s with every feature #long"):format(count, name), function()
      testing.simulate({
        policy = name,
        objects = { ("examples/%s/production.yaml"):format(name) },
        explore = count,
      })
    end)
  end

  it("finds nothing in 300 stories of kafka with a static quorum #long", function()
    local policy = "spec/policies/fixtures/static_kafka.lua"
    testing.simulate({ policy = policy, objects = { mutants.PARENTS.kafka }, explore = 300 })
  end)

  for _, mutant in ipairs(mutants.ALL) do
    it(("catches %s without %s #long"):format(mutant[1], mutant[2]), function()
      local run = explore(mutants.write(mutant), mutant.parent or mutants.PARENTS[mutant[1]], 300, true)
      assert.is_false(run.ok, "it survives 300 stories")
      -- Without the mutant the story may name a Pod that is not there, but it may break no check.
      local played, sound = pcall(
        testing.simulate,
        { policy = mutant[1], steps = run.exploration.scenario.steps, may_fail = true }
      )
      assert.is_true(played and sound.ok or not played and sound:find("at this step") ~= nil, run.failures[1])
    end)
  end
end)

describe("a policy that stops the primary first", function()
  it("fails while its replicas are far behind, and only then", function()
    local policy = mutants.write({
      "postgres",
      "gates and order",
      [[hooks.can_disrupt, hooks.before_disrupt = nil, nil
        function hooks.order(_, outdated) return outdated end]],
    })
    local function roll(bytes)
      local steps = {
        { command = { name = "lag", pod = "db-1", bytes = bytes } },
        { command = { name = "lag", pod = "db-2", bytes = bytes } },
        { patch = { spec = { image = "pg:2" } } },
      }
      return testing.simulate({
        policy = policy,
        objects = { mutants.PARENTS.postgres },
        steps = steps,
        may_fail = true,
      })
    end
    roll(0):assert_disrupted({ "db-0", "db-1", "db-2" })
    assert.matches("neap stopped Pod db-0, which ended service", roll(9000000000).failures[1], 1, true)
  end)
end)

describe("a roll that changes the primary twice", function()
  it("fails a step that expects one election", function()
    local function roll(policy)
      local step = { patch = { spec = { image = "pg:2" } }, expect = { elections = 1 } }
      return testing.simulate({
        policy = policy,
        objects = { mutants.PARENTS.postgres },
        steps = { step },
        may_fail = true,
      })
    end
    assert.is_true(roll("postgres").ok)
    local careless =
      mutants.write({ "postgres", "order", "function hooks.order(_, outdated) return outdated end" })
    assert.matches("2 changes of primary, where 1 would do", roll(careless).failures[1], 1, true)
  end)
end)

describe("a controller that is down", function()
  it("repairs when it is back, and is not blamed for its stale budget", function()
    local run = testing.simulate({
      policy = "zookeeper",
      objects = { mutants.PARENTS.zookeeper },
      steps = {
        { restart = "controller", down = 100, ["for"] = 1 },
        { command = { name = "lag", pod = "zk-0" }, ["for"] = 40 },
        { evict = "zk-1", ["for"] = 40, expect = { refused = false, created = {} } },
        { wait = 20, expect = { created = { "zk-1" } } },
      },
    })
    assert.same({ "1 of 3 voters are in sync" }, run.steps[4].outages)
    assert.is_nil(run.steps[5].outages)
  end)
end)

describe("what exploring has found", function()
  local steps = require("spec.support.steps")

  local function play(name, story)
    return testing.simulate({ policy = name, objects = { mutants.PARENTS[name] }, steps = story })
  end

  it("is Degraded: a leader that is to be replaced, and is elected again", function()
    play(
      "zookeeper",
      { steps.set({ replicas = 2 }), steps.replace("zk-2", { degraded = "cannot be replaced" }) }
    )
  end)

  it("waits: a restart that was asked for, during the election that another restart causes", function()
    local run = play("zookeeper", {
      { command = { name = "lag", pod = "zk-0" } },
      steps.briefly(steps.replace("zk-2"), 1),
      steps.briefly(steps.annotate("Pod/zk-0", "neap.dev/restart", "true"), 1),
      { command = { name = "lag", pod = "zk-0", on = false } },
    })
    assert.equal(0, run.models.zk.outages)
  end)

  it("waits: a restart that was asked for, during the election that a drain causes", function()
    local run = play("zookeeper", {
      steps.briefly({ drain = "Pod/zk-2" }, 0),
      steps.annotate("Pod/zk-0", "neap.dev/restart", "true", { disrupted = { "zk-0" } }),
    })
    assert.equal(0, run.models.zk.outages)
  end)

  it("removes the member that it is restarting, and not one that the election has shaken", function()
    local policy = mutants.write({ "postgres", "the switchover", "hooks.before_disrupt = nil" })
    local story = { steps.briefly(steps.replace("db-0"), 1), steps.set({ instances = 2 }) }
    testing
      .simulate({ policy = policy, objects = { mutants.PARENTS.postgres }, steps = story })
      :assert_pods({ "db-1", "db-2" })
  end)

  it("is Degraded: no replica can follow a primary that was given up", function()
    play("postgres", {
      steps.set({ instances = 2 }),
      steps.briefly({ fail = "db-1" }, 5),
      steps.briefly({ fail = "db-0" }, 5),
      steps.briefly(steps.replace("db-0"), 10),
      { recover = "db-1", expect = { degraded = "no member has become the primary since db-0 left" } },
    })
  end)

  it("is Degraded: a broker that is to be replaced, and has a partition's only replica", function()
    play("kafka", {
      { command = { name = "topic", topic = "scratch", replicas = { { 3 } } } },
      steps.briefly(
        steps.replace("events-broker-3", { degraded = "it has the only replica of scratch-0" }),
        5
      ),
    })
  end)

  it(
    "is no violation: hibernating while a member starts, or going on as soon as one answers again",
    function()
      play("zookeeper", { steps.briefly(steps.replace("zk-0"), 4), steps.set({ replicas = 0 }) })
      play("statefulset", {
        steps.briefly(steps.set({ template = { spec = { terminationGracePeriodSeconds = 60 } } }), 5),
        steps.briefly({ hang = "db-1" }, 20),
        { recover = "db-1" },
      })
    end
  )

  it("is no violation: a claim that a person deletes along with its parent", function()
    play("kafka", {
      { command = { name = "topic", topic = "scratch", replicas = { { 4 } } } },
      steps.briefly({ delete = "PersistentVolumeClaim/data-events-broker-4" }, 1),
      { delete = "KafkaCluster/events" },
      { apply = fs.root .. "/" .. mutants.PARENTS.kafka },
    })
  end)

  it("waits: a restart of all members, while they are starting", function()
    play("kafka", {
      { delete = "KafkaCluster/events" },
      steps.briefly({ apply = fs.root .. "/" .. mutants.PARENTS.kafka }, 5),
      steps.ask("restart"),
    })
  end)

  it("is not stuck: a server that has got a successor comes back, and leads", function()
    play("zookeeper", {
      steps.briefly({ loseNode = "Pod/zk-0" }, 70),
      steps.briefly({ loseNode = "Pod/zk-2" }, 70),
      steps.briefly(steps.replace("zk-2"), 8),
      steps.briefly({ reviveNode = "Pod/zk-0" }, 0),
      steps.briefly({ reviveNode = "Pod/zk-2" }, 0),
      { expect = { stuck = false } },
    })
  end)

  it("is no violation: a stray whose eviction waits for a window", function()
    play("per-node", {
      steps.annotate("NodeService/audit-api", "neap.dev/window", "06:00-07:00"),
      steps.briefly({ drain = "node-1" }, 1),
      steps.label("Node/node-3", "kubernetes.io/os", testing.null, { waiting = "waits for the window" }),
    })
  end)

  it("waits: an outdated replica that is reconnecting after a failover", function()
    play("postgres", {
      { command = { name = "read" } },
      steps.briefly({ delete = "PersistentVolumeClaim/data-db-0" }, 1),
      steps.briefly({ primary = "db-2" }, 1),
      steps.briefly(steps.set({ image = "pg:2" }), 15),
    })
  end)

  it("is Degraded: a new parent over claims, of which the last primary's is gone", function()
    play("postgres", {
      steps.briefly({ delete = "PersistentVolumeClaim/data-db-0" }, 0),
      { delete = "PostgresCluster/db" },
      {
        apply = fs.root .. "/" .. mutants.PARENTS.postgres,
        expect = { degraded = "all replicas'", pods = {} },
      },
      steps.annotate(
        "PersistentVolumeClaim/data-db-1",
        "neap.dev/role",
        "primary",
        { ready = true, primary = "db-1" }
      ),
    })
  end)

  it("is Degraded: a bookie that is to be replaced, while too few others are writable", function()
    play("pulsar", {
      { command = { name = "full", pod = "bus-bookie-0" } },
      { command = { name = "full", pod = "bus-bookie-2" } },
      steps.annotate(
        "PersistentVolumeClaim/journal-bus-bookie-1",
        "neap.dev/replace",
        "true",
        { stuck = false }
      ),
    })
  end)

  it("waits: a replica that is to be replaced, and is reconnecting after a switchover", function()
    play("postgres", {
      { command = { name = "read" } },
      steps.briefly({ unready = "db-0" }, 15),
      steps.briefly(steps.replace("db-1"), 1),
      steps.briefly(steps.ask("switchover"), 8),
    })
  end)

  it("waits: a replica that is to restart, and is reconnecting to a primary that is back", function()
    play("postgres", {
      { command = { name = "read" } },
      steps.briefly({ loseNode = "Pod/db-0" }, 400),
      steps.briefly({ fail = "db-1" }, 1),
      steps.briefly(steps.annotate("Pod/db-2", "neap.dev/restart", "true"), 5),
      steps.briefly({ recover = "db-1" }, 30),
    })
  end)

  it("waits: an unready replica that is to restart, and is reconnecting after a failover", function()
    play("postgres", {
      { command = { name = "read" } },
      steps.briefly({ fail = "db-0" }, 15),
      steps.briefly({ unready = "db-2" }, 1),
      steps.briefly(steps.annotate("Pod/db-2", "neap.dev/restart", "true"), 15),
    })
  end)

  it("replaces a broker whose claim was deleted before it was annotated", function()
    play("kafka", {
      { command = { name = "topic", topic = "orders", replicas = { { 3, 4, 5 } } } },
      steps.briefly({ delete = "PersistentVolumeClaim/data-events-broker-4" }, 8),
      steps.replace("events-broker-4", { ready = true, created = { "events-broker-4" } }),
    })
  end)

  it("waits: an unready broker that is still needed in sync", function()
    play("kafka", {
      { command = { name = "topic", topic = "orders", replicas = { { 3, 4, 5 } }, minIsr = 2 } },
      { command = { name = "lag", pod = "events-broker-3" } },
      steps.briefly({ unready = "events-broker-5" }),
      steps.briefly(steps.annotate("Pod/events-broker-5", "neap.dev/restart", "true", { disrupted = {} })),
    })
  end)

  for pod, trouble in pairs({
    ["bus-bookie-2"] = { command = { name = "under-replicated" } },
    ["bus-broker-1"] = { fail = "bus-broker-0" },
  }) do
    it(("waits: %s of Pulsar, which is unready and still needed"):format(pod), function()
      play("pulsar", {
        steps.briefly(trouble, 15),
        steps.briefly({ unready = pod }, 15),
        steps.briefly(steps.annotate("Pod/" .. pod, "neap.dev/restart", "true", { disrupted = {} }), 15),
      })
    end)
  end

  it("is no violation: evicting a primary whose replicas serve reads", function()
    play("postgres", {
      steps.briefly({ command = { name = "read" } }, 40),
      { evict = "db-0", expect = { refused = false } },
    })
  end)

  it("is Degraded: a broker that is to leave, and whose partitions nobody moves", function()
    local pools = {
      { name = "controller", roles = { "controller" }, replicas = 3, storage = { size = "2Gi" } },
      { name = "broker", roles = { "broker" }, replicas = 2 },
    }
    local run = play("kafka", {
      { command = { name = "topic", topic = "orders", replicas = { { 3, 4, 5 } } } },
      steps.briefly(steps.set({ pools = pools }), 60),
      { expect = { degraded = "still holds orders-0", stuck = false } },
    })
    assert.is_nil(run.steps[3].degraded)
  end)
end)
