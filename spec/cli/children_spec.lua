local kit = require("spec.support.kit")
local testing = require("neap.testing")

local function job(image, ttl, directives)
  local object = kit.job("setup", image)
  object.spec.ttlSecondsAfterFinished, object.neap = ttl, directives
  return object
end

local function play(first, steps)
  local parent = kit.parent(first, { kit.config("later", {}) })
  return testing.simulate({ policy = kit.policy, objects = { parent }, steps = steps })
end

local function runs(run, step)
  return #run:events({ step = step, verb = "create", kind = "Job" })
end

local GONE = { ["Job/setup"] = testing.null, ["ConfigMap/later"] = { kind = "ConfigMap" } }

describe("a Job that has finished", function()
  for _, update in ipairs({ "once", "apply", "manual" }) do
    it(("stays done after its TTL, with update = %s"):format(update), function()
      local run = play({ job("a", 0, { update = update }) }, {
        { wait = 60, expect = { objects = GONE, writes = 0 } },
        { restart = "controller", expect = { objects = GONE, writes = 0 } },
      })
      assert.equal(1, runs(run, 1))
    end)
  end

  it("runs once, whatever happens to the controller", function()
    local parent = kit.parent({ job("a", 0, { update = "once" }) })
    testing.simulate({ policy = kit.policy, objects = { parent }, faults = 60 })
  end)

  it("stays done if it is deleted in the foreground", function()
    play({ job("a", nil, { update = "once" }) }, {
      { delete = "Job/setup", cascade = "foreground", expect = { objects = GONE, writes = 0 } },
    })
  end)

  it("makes way for the next one, if the policy changed it while it ran", function()
    local run = testing.simulate({
      policy = kit.policy,
      steps = {
        { apply = kit.parent({ job("a", 0) }), ["for"] = 1 },
        { patch = { spec = { first = { job("b", 0) } } }, ["for"] = 120 },
        { wait = 60, expect = { ready = true, writes = 0 } },
      },
    })
    assert.equal(1, runs(run, 2))
  end)

  it("runs again if the policy changes it, or a person asks", function()
    local again = { ["neap.dev/create-again"] = "job/setup" }
    local run = play({ job("a", 30) }, {
      { wait = 60 },
      { patch = { spec = { first = { job("b", 30) } } } },
      { wait = 60 },
      { patch = { metadata = { annotations = again } }, ["for"] = 10 },
    })
    assert.same({ 1, 0, 1 }, { runs(run, 3), runs(run, 4), runs(run, 5) })
  end)
end)
