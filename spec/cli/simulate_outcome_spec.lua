-- Judging by outcome, on the stock models.
local flock = require("spec.support.flock")
local fs = require("spec.support.fs")
local testing = require("neap.testing")

local function simulate(policy, param, steps, replicas)
  return testing.simulate({
    policy = policy,
    objects = { flock.parent(replicas) },
    params = param and { [param] = "true" },
    steps = steps,
    may_fail = true,
  })
end

local function passes(run)
  assert.is_true(run.ok, table.concat(run.failures, "\n") .. "\n" .. run:text())
end

local function fails(text, run)
  assert.matches(text, run.failures[1] or run:text(), 1, true)
end

local function lag(pod, seconds)
  return { command = { name = "lag", pod = pod }, ["for"] = seconds or 20 }
end

local function change(spec, seconds)
  return { patch = { spec = spec }, ["for"] = seconds }
end

local function restart(pod)
  local patch = { metadata = { annotations = { ["neap.dev/restart"] = "true" } } }
  return { patch = patch, target = "Pod/" .. pod, ["for"] = 60 }
end

describe("a primary with replicas", function()
  local policy

  before_each(function()
    policy = flock.policy("primary")
  end)

  it("may be rolled, and may not be stopped while no replica can take over", function()
    passes(simulate(policy, nil, { change({ image = "app:2" }) }))
    local steps = { lag("f-1"), lag("f-2"), restart("f-0") }
    passes(simulate(policy, nil, steps))
    fails("neap stopped Pod f-0, which ended service of Flock/f", simulate(policy, "careless", steps))
  end)

  it("holds a budget to the same, once neap has had the chance to look", function()
    local steps = { lag("f-1"), lag("f-2"), { evict = "f-0", ["for"] = 0 } }
    simulate(policy, nil, steps):assert_refused()
    fails("the budget allowed the eviction of Pod f-0", simulate(policy, "careless", steps))
    local raced = simulate(policy, nil, { lag("f-1", 0), lag("f-2", 0), steps[3] })
    raced:assert_evicted({ "f-0" })
    passes(raced)
  end)

  it("blames neither a fault nor the downtime of a single instance on neap", function()
    local claim = { delete = "PersistentVolumeClaim/data-f-0", ["for"] = 0 }
    passes(simulate(policy, nil, { lag("f-1"), lag("f-2"), claim, { delete = "Pod/f-0", ["for"] = 60 } }))
    local single = simulate(policy, nil, { change({ image = "app:2" }) }, 1)
    single:assert_disrupted({ "f-0" })
    passes(single)
  end)

  it("needs a switchover if it has no failover, and one to a replica that is in sync", function()
    policy = flock.policy("primary", "failover = false")
    passes(simulate(policy, "promotes", { restart("f-0") }))
    fails("none will be elected", simulate(policy, nil, { restart("f-0") }))
    local run = testing.simulate({
      policy = policy,
      objects = { flock.parent() },
      params = { promotes = "true", careless = "true" },
      steps = { lag("f-1"), restart("f-0") },
      may_fail = true,
    })
    fails("neap sent a request, which lost acknowledged data", run)
  end)
end)

describe("a quorum", function()
  it("keeps a majority that can keep up", function()
    local policy, steps = flock.policy("quorum"), { lag("f-1"), restart("f-2") }
    passes(simulate(policy, nil, steps))
    fails("1 of 3 voters", simulate(policy, "careless", steps))
  end)

  it("follows the set's size by itself, or by request", function()
    local steps = { change({ replicas = 5 }), change({ replicas = 3 }) }
    for options, param in pairs({ [""] = false, ["reconfigure = true"] = "reconfigures" }) do
      local run = simulate(flock.policy("quorum", options), param or nil, steps)
      passes(run)
      assert.same({ ["f-0"] = true, ["f-1"] = true, ["f-2"] = true }, run.models.f.voters)
    end
  end)
end)

describe("replicated shards", function()
  it("keep a copy in sync", function()
    local policy, steps = flock.policy("shards"), { lag("f-1"), restart("f-0") }
    passes(simulate(policy, nil, steps))
    fails("has 0 copies in sync", simulate(policy, "careless", steps))
  end)

  it("are lost with a member that was not emptied", function()
    local policy, steps = flock.policy("shards", "copies = 1"), { change({ replicas = 2 }) }
    passes(simulate(policy, "empties", steps))
    fails(
      "neap deleted PersistentVolumeClaim data-f-2, which lost acknowledged data",
      simulate(policy, nil, steps)
    )
  end)
end)

describe("a stock model", function()
  it("refuses an option that it does not have, or of the wrong type", function()
    for options, message in pairs({
      ["copies = 2"] = "no option `copies`",
      ["size = 3"] = "must be a function",
    }) do
      assert.error_matches(function()
        simulate(flock.policy("primary", options))
      end, message)
    end
  end)
end)

describe("a wait", function()
  local function changed(code)
    local folder = flock.policy("primary")
    local source = fs.read(folder .. "/policy.lua"):gsub("return neap.policy", "local policy = neap.policy")
    fs.write(
      folder .. "/policy.lua",
      ("%s\nlocal set = policy.components.members\n%s\nreturn policy"):format(source, code)
    )
    return folder
  end

  it("may not keep a lost member away", function()
    local policy = changed([[
      local desired = set.desired
      function set.desired(ctx)
        return ctx.spec.image == "typo" and ctx:refuse("a typo") or desired(ctx)
      end
      set.repair = nil
    ]])
    local steps = { change({ image = "typo" }, 5), { delete = "Pod/f-1", expect = { ready = false } } }
    fails("Pod f-1 was lost and stays away", simulate(policy, nil, steps))
  end)

  it("is stuck if it lasts and the parent is not Degraded", function()
    local policy = changed("function set.hooks.can_disrupt() return false, 'never' end")
    local steps = { change({ image = "app:2" }, 0), { expect = { stuck = false } } }
    fails("it waits for ever, and is not Degraded", simulate(policy, nil, steps))
    passes(simulate(flock.policy("primary"), nil, steps))
    steps[2].expect.stuck = true
    passes(simulate(policy, nil, steps))
  end)
end)

describe("a replacement that can never begin", function()
  it("makes the parent Degraded", function()
    local steps = require("spec.support.steps")
    passes(simulate(flock.policy("primary"), nil, { steps.replace("f-0", { degraded = "add a member" }) }, 1))
  end)
end)
