-- Stories that neap writes itself find nothing in the shipped policies, and find what was taken out of them.
local mutants = require("spec.support.mutants")
local testing = require("neap.testing")

local function explore(policy, name, stories, may_fail)
  local objects = { mutants.PARENTS[name] }
  return testing.simulate({ policy = policy, objects = objects, explore = stories, may_fail = may_fail })
end

local STORIES = {
  { "postgres", 24 },
  { "zookeeper", 12 },
  { "kafka", 8 },
  { "statefulset", 24 },
  { "per-node", 24 },
  { "pulsar", 2 },
}

describe("exploring", function()
  for _, entry in ipairs(STORIES) do
    local name, count = table.unpack(entry)
    it(("finds nothing in %d stories of %s"):format(count, name), function()
      assert.equal(count, explore(name, name, count).exploration.stories)
    end)
  end

  for _, mutant in ipairs(mutants.ALL) do
    it(("catches %s without %s #long"):format(mutant[1], mutant[2]), function()
      local run = explore(mutants.write(mutant), mutant[1], 300, true)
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

  it("waits: an unready broker that is still needed in sync", function()
    play("kafka", {
      { command = { name = "topic", topic = "orders", replicas = { { 3, 4, 5 } }, minIsr = 2 } },
      { command = { name = "lag", pod = "events-broker-3" } },
      steps.briefly({ unready = "events-broker-5" }),
      steps.briefly(steps.annotate("Pod/events-broker-5", "neap.dev/restart", "true", { disrupted = {} })),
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
