-- Schedules on the model cluster, whose clock starts at 2025-01-01 00:00 UTC.
local chores = require("spec.support.chores")
local cli = require("spec.support.cli")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local play = chores.play

--- The slots for which an Operation exists, as "MMDD-HHMM".
local function slots(run)
  local found = {}
  for index, operation in ipairs(run:operations()) do
    found[index] = operation.metadata.name:match("%-2025(%d+%-%d+)%-")
  end
  return found
end

local function runs(run)
  return run:get("Chore/home").status.runs
end

describe("a schedule", function()
  it("makes an Operation at each slot, in its zone, and writes nothing in between", function()
    local run = play({ cron = "30 2 * * Wed,Fri", timeZone = "Asia/Tokyo" }, {
      { wait = 86400, expect = { writes = 0 } },
      { wait = 6 * 86400 },
    })
    assert.same({ "0102-1730", "0107-1730" }, slots(run))
    local first = run:operations()[1]
    assert.same({ "2025-01-02T17:30:00Z", "often" }, { first.status.startedAt, first.status.result.schedule })
  end)

  it("runs once per slot under faults", function()
    assert.equal(4, runs(play({ cron = "30 * * * *" }, { { wait = 4 * 3600 } }, 100)))
  end)

  it("does not pile up behind a run that is still going, or behind a pause", function()
    local slow = play({ cron = "* * * * *", operation = "slow" }, { { wait = 1300 } })
    assert.same({ "0101-0001", "0101-0002", "0101-0012" }, slots(slow))
    local function paused(value, seconds)
      return { patch = { metadata = { annotations = { ["neap.dev/paused"] = value } } }, ["for"] = seconds }
    end
    local run = play({ cron = "0 * * * *" }, { paused("true", 5.5 * 3600), paused("false", 60) })
    assert.same({ "0101-0100", "0101-0200" }, slots(run))
    assert.equal(2, runs(run))
  end)

  it("starts afresh when its line changes, and stops when it goes", function()
    local run = play({ cron = "@yearly" }, {
      { wait = 5.5 * 3600 },
      steps.set({ cron = "@hourly" }),
      { wait = 3600 },
      steps.set({ cron = testing.null }),
      { wait = 7200 },
    })
    assert.same({ "0101-0600" }, slots(run))
  end)

  it("makes the parent Degraded if it cannot be read, and holds up nothing else", function()
    for message, spec in pairs({
      ['the hour is "25"'] = { cron = "0 25 * * *" },
      ["Mars/Olympus"] = { cron = "@daily", timeZone = "Mars/Olympus" },
      ["not one of the policy's operations"] = { cron = "@daily", operation = "none" },
    }) do
      local run = play(spec, { { delete = "ConfigMap/home" }, steps.ask("tally") })
      cli.assert_contains(run.steps[3].degraded, message)
      assert.is_truthy(run:get("ConfigMap/home"))
    end
  end)

  it("shows in a plan when it is due", function()
    local parent = play({ cron = "@daily" }, { { wait = 1 } }):get("Chore/home")
    local plan = testing.plan({ policy = chores.POLICY, objects = { parent } })
    assert.equal("the schedule often was due at 2025-01-02T00:00:00Z", plan.steps[#plan.steps].reason)
  end)
end)
