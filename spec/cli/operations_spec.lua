-- A policy's operations, on the model cluster and in a plan.
local chores = require("spec.support.chores")
local cli = require("spec.support.cli")
local forecasts = require("spec.support.forecasts")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local ask, play, request = steps.ask, chores.play, chores.request
local null = testing.null

local function at(phase, message)
  return { status = { phase = phase, message = message } }
end

describe("an operation", function()
  it("gets its arguments typed and defaulted, and leaves its outcome in the Operation", function()
    local args = { text = "007", loud = "true", ids = "1, 2" }
    local run = play(nil, { ask("echo", args), ask("echo", { text = "a", times = 2, ids = { 3 } }) })
    assert.same({ text = "007", times = 1, loud = true, ids = { 1, 2 } }, run.steps[2].operation.result)
    local status = run:get("Operation/home-echo-2").status
    assert.same({ "Succeeded", "aa", { 3 } }, { status.phase, status.message, status.result.ids })
    assert.is_truthy(status.startedAt and status.finishedAt)
    assert.is_nil(run:get("Chore/home").status.neap.operations.running)
  end)

  it("fails a request that can never run, and says why", function()
    local function failing(name, args, message)
      return ask(name, args, { operation = { phase = "Failed", message = message } })
    end
    play(nil, {
      failing("ecko", nil, 'no operation "ecko"; it has broken, echo, slow, tally, wipe'),
      failing("echo", nil, "args.text"),
      failing("echo", { text = "a", time = 2 }, '"times"'),
      failing("echo", { text = "a", times = "many" }, "args.times"),
      failing("echo", { text = "a", times = 0 }, "args.times"),
      failing("tally", { any = "a" }, "args.any"),
    })
  end)

  it("fails alone when its code does", function()
    for how, message in pairs({
      error = "it broke",
      loop = "chores.lua",
      state = "op.state takes",
      ["true"] = "call op:succeed or op:fail",
      object = "No Name",
      secret = "wrong password ***",
    }) do
      local expect = { operation = { phase = "Failed", message = message }, ready = true }
      local run = play(nil, { ask("broken", { how = how }, expect), ask("tally") })
      assert.is_nil(run.steps[2].degraded)
      assert.equal(how == "secret" and "***" or nil, (run.steps[2].operation.result or {}).password)
    end
  end)

  it("runs if it is destructive only with its parent's uid, and behind the fence", function()
    local run = play(nil, {
      { apply = { request("from-git", "wipe"), request("restored", "tally", nil, "an-earlier-uid") } },
      ask("wipe"),
    })
    cli.assert_contains(run:get("Operation/from-git").status.message, "destructive", "spec.parent.uid")
    cli.assert_contains(run:get("Operation/restored").status.message, "another Chore")
    assert.equal(1, #run:events({ verb = "delete", kind = "ConfigMap" }))
    assert.equal(1, run:get("Chore/home").status.neap.fence.counter)
  end)

  it("holds its disruptions for an approval, and its outcome is then the approving step's", function()
    local run = chores.play(nil, { forecasts.rule("approval", "all"), steps.ask("wipe"), forecasts.APPROVE })
    assert.same({ "delete home" }, forecasts.lines(forecasts.at(run, 3).steps))
    assert.same({ "Running", "Succeeded" }, { run.steps[3].operation.phase, run.steps[4].operation.phase })
  end)

  it("lasts for hours, through restarts, with scratch objects and beside repair and others", function()
    local scratch = { ["PersistentVolumeClaim/home-scratch"] = {}, ["ConfigMap/home-scratch"] = {} }
    local run = play(nil, {
      steps.briefly(ask("slow", { seconds = 7200 }, { ready = true, objects = scratch }), 5),
      { restart = "controller", ["for"] = 3600, expect = { operation = { message = "minutes in" } } },
      { delete = "ConfigMap/home", ["for"] = 5, expect = { objects = { ["ConfigMap/home"] = {} } } },
      steps.briefly(ask("tally", nil, { operation = { phase = "Succeeded" } }), 5),
      { wait = 3600 },
    })
    assert.same({ kept = true }, run:get("Operation/home-slow-1").status.result)
    assert.is_nil(run:get("PersistentVolumeClaim/home-scratch") or run:get("ConfigMap/home-scratch"))
  end)

  it("waits for an earlier one of its name, and for that one's objects to go", function()
    local queued = { ["Operation/home-slow-2"] = at("Pending", "it comes after home-slow-1") }
    local run = play(nil, {
      steps.briefly(ask("slow", { seconds = 30 }), 5),
      steps.briefly(ask("slow", { seconds = 30 }, { objects = queued }), 5),
      { expect = { operation = { phase = "Succeeded" } } },
    }, 10)
    local claim = "PersistentVolumeClaim/home-scratch"
    run:assert_order({ "create " .. claim, "prune " .. claim, "create " .. claim, "prune " .. claim })
  end)

  it("is cancelled by deleting its Operation, which also goes with its parent", function()
    play(nil, {
      steps.briefly(ask("slow", { seconds = 9999 }), 5),
      { delete = "Operation/home-slow-1", expect = { objects = { ["ConfigMap/home-scratch"] = null } } },
      { apply = request("by-hand", "tally") },
      { delete = "Chore/home", expect = { objects = { ["Operation/by-hand"] = null } } },
    })
  end)

  it("does not run while the parent is paused or its spec is refused, and keeps its objects", function()
    local kept = { ["ConfigMap/home-scratch"] = {}, ["Operation/home-slow-1"] = at("Running") }
    for _, held in ipairs({
      { { spec = { wrong = true } }, { spec = { wrong = false } }, "the spec is refused" },
      {
        { metadata = { annotations = { ["neap.dev/paused"] = "true" } } },
        { metadata = { annotations = { ["neap.dev/paused"] = "false" } } },
        "the parent is paused",
      },
    }) do
      local pending = { operation = { phase = "Pending", message = held[3] }, objects = kept }
      play(nil, {
        steps.briefly(ask("slow", { seconds = 30 }), 5),
        { patch = held[1], ["for"] = 5 },
        steps.briefly(ask("tally", nil, pending), 120),
        { patch = held[2], expect = { operation = { phase = "Succeeded" } } },
      })
    end
  end)

  it("is not begun anew if the parent's record is lost", function()
    play(nil, {
      steps.briefly(ask("slow"), 5),
      {
        patch = { status = { neap = null } },
        expect = { operation = { phase = "Failed", message = "record of it is lost" } },
      },
    })
  end)

  it("runs once under faults", function()
    local list = { ask("tally"), ask("tally"), { apply = request("by-hand", "tally") } }
    assert.equal(3, play(nil, list, 20):get("Chore/home").status.runs)
  end)

  it("keeps the ten latest outcomes of each name", function()
    local list = { ask("echo", { text = "kept" }) }
    for index = 2, 14 do
      list[index] = ask("tally")
    end
    local run = play(nil, list)
    assert.equal(11, #run:operations())
    assert.is_truthy(run:get("Operation/home-echo-1") and run:get("Operation/home-tally-5"))
  end)

  it("fails a scenario that expects nothing of it, unless it succeeds", function()
    assert.error_matches(function()
      play(nil, { ask("broken") })
    end, "expected the operation to succeed")
    assert.error_matches(function()
      play(nil, { ask("tally", nil, { operation = { result = { run = 2 } } }) })
    end, "expected the operation to match")
  end)

  it("shows in a plan, with its first steps", function()
    local files = cli.file({ chores.parent(), request("a", "slow"), request("b", "echo") })
    local plan = testing.plan({ policy = chores.POLICY, objects = { files } })
    assert.equal("operation.slow", plan:find("create", "ConfigMap/home-scratch").component)
    cli.assert_contains(
      neap.output({ "plan", chores.POLICY, "-f", files }),
      "Operation a (slow): Running: 0 minutes in",
      "Operation b (echo): Failed: args.text"
    )
  end)

  it("is the policy's own if a component has one of that name too", function()
    local policy = fs.tempfile(
      "policy.lua",
      [[
local function says(text) return { run = function(_, op) op:succeed(text) end } end
return { name = "sample", parent = { apiVersion = "v1", kind = "ConfigMap", selector = "sample" },
  operations = { both = says("policy") },
  components = { main = { desired = function() return {} end,
    operations = { both = says("component"), own = says("component") } } } }]]
    )
    local list = { ask("both"), ask("own") }
    local run = testing.simulate({ policy = policy, objects = { cli.sample("a") }, steps = list })
    assert.same({ "policy", "component" }, { run.steps[2].operation.message, run.steps[3].operation.message })
  end)

  it("is checked when the policy loads", function()
    local run = "run = function() end"
    for declaration, message in pairs({
      ["operations = { a = {} },"] = "operations.a.run",
      ["operations = { Big = { " .. run .. " } },"] = '"Big"',
      ["operations = { a = { args = { properties = { b = {} } }, " .. run .. " } },"] = "args.properties.b.type",
      ['schedules = { s = { cron = "@daily", operation = "a" } },'] = "schedules.s.operation",
      ['schedules = { s = { cron = "daily", operation = "a" } },'] = "five fields",
    }) do
      cli.assert_fails({ "manifests", cli.policy(declaration, "return {}") }, message)
    end
  end)
end)
