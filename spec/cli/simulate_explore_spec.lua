local cli = require("spec.support.cli")
local flock = require("spec.support.flock")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local lyaml = require("lyaml")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local testing = require("neap.testing")

local function file(object)
  return fs.tempfile("object.json", json.encode(object))
end

describe("simulate --explore", function()
  local function careless(...)
    local argv =
      { "simulate", flock.policy("quorum"), "--param", "careless=true", "-f", file(flock.parent()), ... }
    return process.argv(argv, "--explore", "100")
  end

  it("prints a failure as a short scenario that replays, whatever the number of cores", function()
    local argv = careless()
    local result = neap.run(argv)
    assert.equal(1, result.status, result.stderr)
    assert.equal(result.stdout, process.run(process.argv("taskset", "-c", "0", neap.path, argv)).stdout)
    assert.is_true(#lyaml.load(result.stdout).steps <= 4, result.stdout)

    local folder = fs.tempdir({ ["story.yaml"] = result.stdout })
    local command = result.stdout:match("#   neap (simulate [^\n]*)")
    local replay = process.run({ "sh", "-c", neap.path .. " " .. command }, { cwd = folder })
    assert.equal(1, replay.status, replay.stderr)
    cli.assert_contains(replay.stdout, result.stdout:match("# (Failed: [^\n]*)"))
  end)

  it("prints no Secret of the inputs, and replays from the files instead", function()
    local secret =
      { apiVersion = "v1", kind = "Secret", metadata = { name = "s" }, stringData = { a = "hunter2" } }
    local output = neap.run(careless("-f", file(secret))).stdout
    assert.is_nil(output:find("hunter2") or output:find("aHVudGVyMg"))
    assert.matches(" %-f .* %-%-scenario story.yaml", output)
  end)

  it("reports what it reached, through neap.testing too", function()
    local run =
      testing.simulate({ policy = flock.policy("primary"), objects = { flock.parent() }, explore = 12 })
    local found = run.exploration
    assert.same({ 12, {} }, { found.stories, found.unchecked })
    cli.assert_contains(table.concat(found.reached.hooks, " "), "members.can_disrupt", "members.observe")
    cli.assert_contains(table.concat(found.reached.conditions, " "), "serving", "terminating")
    cli.assert_contains(table.concat(found.reached.waits, " "), "is catching up")
    cli.assert_contains(table.concat(found.missed.waits, " "), "the system has been asked")
  end)

  it("runs each story under faults", function()
    local argv =
      { "simulate", "spec/support/policies/herd", "--unfenced", "--explore", "30", "--faults", "8" }
    local herd =
      { apiVersion = "specs.neap.dev/v1", kind = "Herd", metadata = { name = "h" }, spec = { size = 3 } }
    local result = neap.run(process.argv(argv, "-f", file(herd)))
    assert.equal(1, result.status, result.stdout)
    assert.matches("%-%-scenario story.yaml %-%-schedule %a+@", result.stdout)
  end)

  it("says what it could not check", function()
    local parent = { apiVersion = "specs.neap.dev/v1", kind = "Bare", metadata = { name = "b" } }
    local policy = fs.tempfile(
      "policy.lua",
      [[return require("neap").policy({
        name = "bare",
        parent = { apiVersion = "specs.neap.dev/v1", kind = "Bare", spec = { type = "object" } },
        components = { none = { desired = function() return {} end } },
      })]]
    )
    local output = neap.output({ "simulate", policy, "-f", file(parent), "--explore", "5" })
    cli.assert_contains(output, "there is no model.lua for policy bare", "Not checked: changes to the spec")
    assert.is_nil(output:find("No violation"))
  end)

  it("writes no story if the parent never becomes ready", function()
    local result = neap.run({ "simulate", flock.policy(), "-f", file(flock.parent()), "--explore", "5" })
    assert.equal(1, result.status)
    cli.assert_contains(result.stdout, "It fails before any story begins.")
  end)

  it("refuses flags that do not go with it", function()
    cli.assert_fails(careless("--schedule", "crash@1"), "leave out --schedule")
    cli.assert_fails(careless("--drain", "node-1"), "leave out --drain")
  end)
end)
