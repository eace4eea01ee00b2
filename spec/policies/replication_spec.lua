-- neap.replication and its stock model, by way of the Redis example.
local fs = require("spec.support.fs")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local POLICY, PARENT = "examples/redis", "examples/redis/redis.yaml"
local briefly = steps.briefly

local function play(story, options)
  options = options or {}
  options.policy, options.objects = options.policy or POLICY, options.objects or { PARENT }
  options.steps = story
  return testing.simulate(options)
end

--- The example, with one text of one file replaced.
local function variant(file, from, to)
  local files = {}
  for _, name in ipairs({ "policy.lua", "model.lua", "pod.yaml" }) do
    files[name] = fs.read(POLICY .. "/" .. name)
  end
  local first, last = assert(files[file]:find(from, 1, true))
  files[file] = files[file]:sub(1, first - 1) .. to .. files[file]:sub(last + 1)
  return fs.tempdir(files)
end

local function under_tls()
  return fs.tempfile("redis.yaml", fs.read(PARENT) .. "  tls: { notice: 1m }\n")
end

local function lag(pod, on)
  return briefly({ command = { name = "lag", pod = pod, on = on } }, 15)
end

local function reached(run)
  return run:get("Service/cache").spec.selector["neap.dev/member"]
end

local function orders(run, step)
  local reasons = {}
  for index, event in ipairs(run:events({ verb = "exec", step = step })) do
    reasons[index] = event.reason
  end
  return reasons
end

describe("a replicated set", function()
  it("hands over before it restarts the primary", function()
    local run = play({ steps.set({ image = "redis:8" }) })
    run:assert_disrupted({ "cache-1", "cache-2", "cache-0" })
    run:assert_order({
      "delete Pod/cache-2",
      "exec Pod/cache-0",
      "update Service/cache",
      "delete Pod/cache-0",
    })
    assert.equal("cache-1", reached(run))
  end)

  it("restarts nobody while two replicas lag", function()
    local roll = steps.set({ image = "redis:8" }, { waiting = "cache-2 is catching up", disrupted = {} })
    play({ lag("cache-1"), lag("cache-2"), briefly(roll) })
  end)

  it("accepts a switchover that someone else makes, and shrinks around it", function()
    play({ { primary = "cache-2" }, steps.set({ replicas = 2 }, { pods = { "cache-0", "cache-2" } }) })
  end)

  it("switches over to the member that a person names, once that has caught up", function()
    local run = play({
      lag("cache-2"),
      briefly(steps.ask("switchover", { to = "cache-2" }, { primary = "cache-0" })),
      { command = { name = "lag", pod = "cache-2", on = false }, expect = { primary = "cache-2" } },
    })
    run:assert_disrupted({})
    assert.equal("cache-2", reached(run))
  end)

  it("detaches the replicas, and then promotes the furthest", function()
    local run = play({ lag("cache-1"), briefly({ fail = "cache-0" }) })
    local expected = { "detach cache-1", "detach cache-2", "promote cache-2", "have cache-1 follow cache-2" }
    assert.same(expected, orders(run, 3))
    assert.equal("cache-2", reached(run))
  end)

  it("fails over while it is paused, or its spec is refused", function()
    for _, hold in ipairs({
      steps.annotate("Redis/cache", "neap.dev/paused", "true"),
      steps.set({ storage = { size = "1Mi" } }),
    }) do
      assert.equal("cache-1", reached(play({ briefly(hold), briefly({ fail = "cache-0" }) })))
    end
  end)

  it("leaves alone a primary that only neap cannot hear", function()
    local run = play({ briefly({ hang = "cache-0" }, 120) })
    assert.same({}, orders(run, 2))
    assert.equal("cache-0", reached(run))
  end)

  it("demotes an old primary when its node returns", function()
    local run = play({ briefly({ loseNode = "Pod/cache-0" }, 100), { reviveNode = "Pod/cache-0" } })
    assert.same({ "have cache-0 follow cache-1" }, orders(run, 3))
    run:assert_kept({ "cache-0" })
  end)

  it("does not believe an old primary that returns while the new one is down", function()
    local run = play({
      briefly({ loseNode = "Pod/cache-0" }, 100),
      briefly({ fail = "cache-1" }, 0),
      briefly({ reviveNode = "Pod/cache-0" }),
      { recover = "cache-1", expect = { primary = "cache-1" } },
    })
    assert.same({}, orders(run, 4))
  end)

  it("waits for the last primary if a replica has restarted too, and then calls a person", function()
    play({
      lag("cache-1"),
      briefly({ fail = "cache-2" }, 0),
      briefly({ fail = "cache-0", expect = { waiting = "cache-2 does not answer" } }),
      { recover = "cache-2", expect = { degraded = "cache-2 cannot tell how many" } },
      { recover = "cache-0" },
      { command = { name = "lag", pod = "cache-1", on = false }, expect = { primary = "cache-0" } },
    })
  end)

  it("does not promote the last primary on an empty disk", function()
    local run = play({
      briefly({ fail = "cache-2" }, 0),
      briefly({ delete = "PersistentVolumeClaim/data-cache-0" }, 0),
      briefly({ delete = "Pod/cache-0" }),
      briefly(
        steps.annotate("Redis/cache", "neap.dev/create-again", "PersistentVolumeClaim/data-cache-0"),
        60
      ),
    })
    run:assert_created({ "cache-0" })
    assert.equal("none", reached(run))
  end)

  it("starts from the last primary when the parent is made again", function()
    play({
      { primary = "cache-2" },
      { delete = "Redis/cache" },
      { apply = fs.root .. "/" .. PARENT, expect = { primary = "cache-2" } },
    })
  end)

  it("moves the primary off a node before a drain takes it", function()
    play({ { drain = "Pod/cache-0" } }):assert_order({ "exec Pod/cache-0", "evict Pod/cache-0" })
  end)

  it("changes its CA without a restart", function()
    local story = { steps.set({ tls = { caGeneration = 2 } }), { wait = 600 } }
    local run = play(story, { objects = { under_tls() } })
    run:assert_disrupted({})
    assert.is_nil(run:get("Secret/cache-ca-1"))
    assert.is_table(run:get("Secret/cache-ca-2"))
  end)

  it("names what its options lack", function()
    assert.error_matches(function()
      testing.plan({ policy = variant("policy.lua", "max_lag", "interval"), objects = { PARENT } })
    end, "a replicated set needs `max_lag`, a number")
  end)
end)

describe("the model of replication", function()
  it("shows two writable primaries in a system that takes writes with no replica", function()
    local policy = variant("model.lua", "exec = exec", "exec = exec, min_replicas = 0")
    local story = { briefly({ loseNode = "Pod/cache-0" }, 100), { reviveNode = "Pod/cache-0" } }
    local run = play(story, { policy = policy, may_fail = true })
    assert.matches("Service cache has two writable primaries behind it", run.failures[1], 1, true)
  end)

  it("shows the loss when a replica that is behind is promoted", function()
    local policy = variant("policy.lua", "tonumber(info.master_repl_offset)", "0")
    local run = play({ lag("cache-1"), briefly({ fail = "cache-0" }) }, { policy = policy, may_fail = true })
    assert.matches("lost acknowledged data", run.failures[1], 1, true)
  end)
end)

describe("exploring examples/redis", function()
  local function explore(stories, seed, parent)
    local run =
      testing.simulate({ policy = POLICY, objects = { parent or PARENT }, explore = stories, seed = seed })
    assert.same({ stories, {} }, { run.exploration.stories, run.exploration.unchecked })
  end

  it("finds nothing in 16 stories", function()
    explore(16, 1)
  end)

  for seed = 1, 8 do
    it(("finds nothing in 250 stories of seed %d #long"):format(seed), function()
      explore(250, seed)
    end)
  end

  it("finds nothing in 100 stories under TLS #long", function()
    explore(100, 9, under_tls())
  end)
end)
