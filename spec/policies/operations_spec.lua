-- The shipped operations, on the policies' models.
local forecasts = require("spec.support.forecasts")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local ask, briefly, set = steps.ask, steps.briefly, steps.set

local function play(spec, list, faults)
  spec.image = "image:1"
  local parent =
    { apiVersion = "apps.neap.dev/v1", kind = "PostgresCluster", metadata = { name = "db" }, spec = spec }
  return testing.simulate({ policy = "postgres", objects = { parent }, steps = list, faults = faults })
end

local function failed(message, more)
  more = more or {}
  more.operation = { phase = "Failed", message = message }
  return more
end

local function succeeded(expect)
  expect.operation = { phase = "Succeeded" }
  return expect
end

local function lag(pod, bytes)
  return briefly({ command = { name = "lag", pod = pod, bytes = bytes } }, 0)
end

describe("switchover", function()
  for _, synchronous in ipairs({ false, true }) do
    it("moves the primary to the one named" .. (synchronous and ", synchronously" or ""), function()
      local run = play({ instances = 3, synchronous = synchronous }, {
        { wait = 30 },
        ask("switchover", { to = "db-2" }, succeeded({ primary = "db-2", disrupted = {} })),
      }, 6)
      assert.same({ from = "db-0", to = "db-2" }, run.steps[3].operation.result)
      run:assert_order({
        "do Operation/db-switchover-1",
        "update PodDisruptionBudget/db",
        "patch ConfigMap/db-failover",
      })
      assert.is_nil(run:get("ConfigMap/db-config").metadata.annotations.config:find("synchronous_node_count"))
    end)
  end

  it("chooses a successor, and moves the role once", function()
    local run = play({ instances = 3 }, {
      ask("switchover", nil, succeeded({ primary = "db-1" })),
      ask("switchover", { to = "db-1" }, { operation = { message = "db-1 was the primary already" } }),
    })
    assert.equal(1, #run:events({ verb = "patch", name = "db-failover" }))
  end)

  it("fails at once where waiting cannot help", function()
    play({ instances = 2 }, {
      ask("switchover", { to = "db-7" }, failed("there is no member db-7")),
      { target = "Node/node-2", patch = { spec = { unschedulable = true } } },
      ask("switchover", { to = "db-1" }, failed("draining node")),
      set({ instances = 0 }),
      ask("switchover", nil, failed("hibernating")),
    })
    play({ instances = 1 }, { ask("switchover", nil, failed("no other member")) })
  end)

  it("waits at the gates, and gives up", function()
    play({ instances = 3 }, {
      lag("db-1", 9000000000),
      ask("switchover", { to = "db-2" }, failed("db-1 is catching up", { primary = "db-0" })),
      briefly(ask("switchover", { to = "db-2" }), 30),
      { command = { name = "lag", pod = "db-1", bytes = 0 }, expect = succeeded({ primary = "db-2" }) },
    })
  end)

  it("takes its turn in a roll", function()
    play({ instances = 3 }, {
      briefly(set({ image = "image:2" }), 3),
      ask("switchover", { to = "db-1" }, succeeded({ ready = true })),
    }, 4)
  end)
end)

describe("promote", function()
  local function unready(step)
    step.expect = { ready = false }
    return step
  end

  it("refuses while there is a primary", function()
    play(
      { instances = 2 },
      { ask("promote", { to = "db-1" }, failed("use switchover", { primary = "db-0" })) }
    )
  end)

  it("ends an outage in which every replica is too far behind", function()
    local run = play({ instances = 3 }, {
      lag("db-1", 9000000000),
      lag("db-2", 8000000000),
      { loseNode = "Pod/db-0", ["for"] = 400, expect = { ready = false } },
      ask("promote", { to = "db-0" }, failed("stranded", { ready = false })),
      ask("promote", nil, succeeded({ primary = "db-2", ready = false })),
      lag("db-1", 0),
      { reviveNode = "Pod/db-0", expect = { primary = "db-2" } },
    })
    assert.same({}, run.steps[4].primaries)
  end)

  it("starts a replica that waits for a last primary which cannot start", function()
    play({ instances = 3 }, {
      set({ instances = 0 }),
      briefly({ delete = "PersistentVolumeClaim/data-db-0" }),
      unready(set({ instances = 3 })),
      ask("promote", nil, failed("name one with to=NAME", { ready = false })),
      ask("promote", { to = "db-2" }, succeeded({ primary = "db-2", ready = false })),
    })
  end)
end)

describe("under a rule", function()
  local APPROVE, rule = forecasts.APPROVE, forecasts.rule

  local function phases(run)
    local found = {}
    for _, step in ipairs(run.steps) do
      found[#found + 1] = step.operation and step.operation.phase
    end
    return found
  end

  it("a switchover waits for its approval, longer than it would at a gate", function()
    local run = play({ instances = 3 }, {
      rule("approval", "primary"),
      ask("switchover", { to = "db-2" }),
      { wait = 900, expect = { primary = "db-0" } },
      APPROVE,
    }, 3)
    assert.same({ "Running", "Running", "Succeeded" }, phases(run))
    assert.same({ "switchover db-0" }, forecasts.lines(forecasts.at(run, 3).steps))
    assert.same({ "db-2" }, run.steps[5].primaries)
  end)

  it("a restart waits for the window", function()
    local run = play(
      { instances = 2 },
      { rule("window", "03:00-04:00"), ask("restart"), { wait = 4 * 3600 } }
    )
    assert.same({ "Running", "Succeeded" }, phases(run))
    assert.same({ {}, { "db-1", "db-0" } }, { run.steps[3].disrupted, run.steps[4].disrupted })
  end)
end)

describe("restart", function()
  it("takes each member once, the primary last", function()
    local all = succeeded({ disrupted = { "db-1", "db-2", "db-0" } })
    play({ instances = 3 }, {
      ask("restart", nil, all),
      ask("restart", { member = "db-2" }, succeeded({ disrupted = { "db-2" } })),
      ask("restart", { member = "db-7" }, failed("no member named db-7", { disrupted = {} })),
    }, 4)
  end)

  it("stops where it is when it is cancelled", function()
    play({ instances = 3 }, {
      briefly(ask("restart", nil, { disrupted = { "db-1" } }), 2),
      { delete = "Operation/db-restart-1", expect = { disrupted = {} } },
    })
  end)

  for _, policy in ipairs({ "zookeeper", "kafka", "pulsar", "statefulset" }) do
    it("takes every member of " .. policy, function()
      local file = ("examples/%s/%s.yaml"):format(policy, policy == "statefulset" and policy or "cluster")
      local run = testing.simulate({ policy = policy, objects = { file }, steps = { ask("restart") } })
      local step = run.steps[2]
      assert.is_true(#step.disrupted >= 3)
      assert.equal(("%d of %d restarted"):format(#step.disrupted, #step.disrupted), step.operation.message)
    end)
  end
end)
