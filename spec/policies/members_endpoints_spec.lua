local fs = require("spec.support.fs")
local json = require("spec.support.json")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local POLICY = "spec/support/policies/routed"
local PARENT = { apiVersion = "specs.neap.dev/v1", kind = "Routed", metadata = { name = "db" } }
local BREAK = { apply = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "broken" } } }
local briefly = steps.briefly

local function play(story, options)
  options = options or {}
  options.policy, options.objects, options.steps = options.policy or POLICY, { PARENT }, story
  return testing.simulate(options)
end

--- The Pods that a Service selects at the end, whether or not they are ready.
local function selected(run, name)
  local names, selector = {}, run:get("Service/" .. name).spec.selector
  for _, object in ipairs(run.objects) do
    local matches = object.kind == "Pod"
    for key, value in pairs(selector) do
      matches = matches and object.metadata.labels[key] == value
    end
    names[#names + 1] = matches and object.metadata.name or nil
  end
  table.sort(names)
  return table.concat(names, " ")
end

local function assert_routes(run, primary, replicas)
  assert.same({ primary, replicas }, { selected(run, "rw"), selected(run, "ro") })
end

local function variant(from, to)
  local source, count = fs.read(POLICY .. "/policy.lua"):gsub(from, to)
  assert.equal(1, count)
  return fs.tempdir({ ["policy.lua"] = source, ["model.lua"] = fs.read(POLICY .. "/model.lua") })
end

describe("endpoints by role", function()
  it("follow a failover in one write, and restart nobody", function()
    local run = play({ { primary = "db-2", expect = { kept = { "db-0", "db-1", "db-2" } } } })
    assert_routes(run, "db-2", "db-0 db-1")
    assert.equal(1, #run:events({ kind = "Service", step = 2 }))
    assert.equal("NodePort", run:get("Service/ro").spec.type)
  end)

  it("come and go without a restart", function()
    local gone = { ["Service/rw"] = json.null, ["Pod/db-1"] = { metadata = { labels = {} } } }
    gone["Pod/db-1"].metadata.labels["neap.dev/serves"] = json.null
    local run = play({
      steps.set({ routed = false }, { disrupted = {}, objects = gone }),
      steps.set({ routed = true }, { disrupted = {} }),
    })
    assert_routes(run, "db-0", "db-1 db-2")
  end)

  it("leave out a replica that is ready but unhealthy, or that alone does not answer", function()
    assert_routes(play({ briefly({ command = { name = "lag", pod = "db-1" } }) }), "db-0", "db-2")
    assert_routes(play({ briefly({ hang = "db-2" }) }), "db-0", "db-1")
  end)

  it("stay as they are when no member answers", function()
    local story =
      { briefly({ hang = "db-0" }, 0), briefly({ hang = "db-1" }, 0), briefly({ hang = "db-2" }, 60) }
    assert_routes(play(story), "db-0", "db-1 db-2")
  end)

  it("drop a lost primary before its Pod comes back", function()
    local run = play({ { delete = "Pod/db-0" } })
    run:assert_order({ "delete Pod/db-0", "update Service/rw", "create Pod/db-0" })
    assert_routes(run, "db-1", "db-0 db-2")
  end)

  it("drop a primary on a dead node, and do not take it back with the node", function()
    local lost = briefly({ loseNode = "Pod/db-0" }, 100)
    assert_routes(play({ lost }), "db-1", "db-2")
    assert_routes(play({ lost, { reviveNode = "Pod/db-0" } }), "db-1", "db-0 db-2")
  end)

  it("keep the primary that they have while a second claims the role", function()
    assert.equal("db-0", selected(play({ briefly({ command = { name = "claim", pod = "db-1" } }) }), "rw"))
  end)

  it("follow the primary, and change nothing else, while the parent is paused or refused", function()
    for _, hold in ipairs({
      steps.annotate("Routed/db", "neap.dev/paused", "true"),
      steps.set({ refused = true }),
    }) do
      local run = play({ briefly(hold), briefly(steps.set({ port = 81 })), briefly({ primary = "db-1" }) })
      assert_routes(run, "db-1", "db-0 db-2")
      assert.equal(80, run:get("Service/rw").spec.ports[1].port)
    end
    assert.equal(81, play({ steps.set({ port = 81 }) }):get("Service/rw").spec.ports[1].port)
  end)

  it("come back while the parent is paused", function()
    local pause = briefly(steps.annotate("Routed/db", "neap.dev/paused", "true"))
    assert.equal("db-0", selected(play({ pause, briefly({ delete = "Service/rw" }) }), "rw"))
  end)

  it("keep their Pods while the policy fails, but take no new one on trust", function()
    assert_routes(play({ briefly(BREAK) }), "db-0", "db-1 db-2")
    local run = play({ briefly(BREAK), briefly({ delete = "Pod/db-0" }), briefly({ delete = "Pod/db-1" }) })
    run:assert_pods({ "db-0", "db-1", "db-2" })
    assert_routes(run, "", "db-2")
  end)

  it("label a member whose stored revision is lost", function()
    local story = { briefly({ command = { name = "lag", pod = "db-1" } }), briefly({ hang = "db-1" }) }
    table.insert(story, briefly(steps.set({ image = "app:2" })))
    for _, object in ipairs(play({}).objects) do
      if object.kind == "ControllerRevision" and object.metadata.name:find("^db%-2") then
        table.insert(story, briefly({ delete = "ControllerRevision/" .. object.metadata.name }))
      end
    end
    assert.equal("db-2", selected(play(story), "ro"))
    table.insert(story, briefly({ hang = "db-2" }))
    assert.equal("", selected(play(story), "ro"))
  end)

  it("end the same whenever the controller is killed", function()
    local run = play({ { primary = "db-2" }, steps.set({ image = "app:2" }) }, { faults = 20, seed = 1 })
    assert.equal(20, run.faults.schedules)
  end)

  it("name the entry that is wrong", function()
    for to, message in pairs({
      ['role = "standby"'] = 'entry 2 of endpoints needs a `role`, which is "primary" or "replica"',
      ['role = "replica", type = "NodePort"'] = "entry 2 of endpoints has the unknown key `type`",
      ['role = "replica", name = "rw"'] = "entry 2 of endpoints has the name of an earlier one",
    }) do
      local policy = variant('role = "replica"', to)
      assert.error_matches(function()
        testing.plan({ policy = policy, objects = { PARENT } })
      end, message, 1, true)
    end
  end)
end)

describe("the simulator", function()
  local MESSAGE = "Service rw has two writable primaries behind it, db-0 and db-1"

  it("notices a Service that selects two writable primaries", function()
    local policy = variant(
      "observe = observe,",
      [[%0 shared = function(_, set)
        local marked = { metadata = { annotations = { ["neap.dev/reaches"] = "primary" } } }
        return { require("neap.workload").service("all", set:selector(), { app = 80 }, marked) }
      end,]]
    )
    local function claim(writable)
      local story = { briefly({ command = { name = "claim", pod = "db-1", writable = writable } }) }
      return play(story, { policy = policy, may_fail = true })
    end
    assert.matches(MESSAGE:gsub("rw", "all"), claim(true).failures[1], 1, true)
    assert.is_true(claim(false).ok)
  end)

  it("counts a dropped primary, whose clients are still connected", function()
    local story = { briefly({ hang = "db-0" }), briefly({ command = { name = "claim", pod = "db-1" } }) }
    assert.matches(MESSAGE, play(story, { may_fail = true }).failures[1], 1, true)
  end)
end)
