local cli = require("spec.support.cli")
local kit = require("spec.support.kit")
local neap = require("spec.support.neap")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local function plan(metadata, existing)
  local parent = kit.parent()
  for key, value in pairs(metadata) do
    parent.metadata[key] = value
  end
  return neap.json({ "plan", kit.policy, "-f", cli.file({ parent, existing }) })
end

--- A child that the policy no longer returns.
local function leftover(key, value)
  local child =
    neap.json({ "render", kit.policy, "-f", cli.file({ kit.parent({ kit.config("old", {}) }) }) }).items[1]
  child.metadata.annotations[key] = value
  return child
end

describe("an annotation whose value is", function()
  for value, asks in pairs({
    ["false"] = false,
    No = false,
    OFF = false,
    [" 0 "] = false,
    yes = true,
    [""] = true,
  }) do
    it(("%q asks for %s"):format(value, asks and "what it names" or "nothing"), function()
      assert.equal(asks, plan({ annotations = { ["neap.dev/paused"] = value } }).parents[1].paused)
      local planned = cli.steps(plan({}, leftover("neap.dev/protect", value)))
      assert.equal(asks and "prune ConfigMap/old (held)" or "prune ConfigMap/old", planned[1])
    end)
  end
end)

describe("a misspelt key", function()
  local cases = {
    ["neap.dev/pause"] = "paused",
    ["neap.dev/Paused"] = "paused",
    ["neap.dev/skip_finalize"] = "skip-finalize",
    ["neap.dev/restartedAt"] = "restart",
    ["neap.io/paused"] = "paused",
    ["naep.dev/replace"] = "replace",
    ["neap.dev.paused"] = "paused",
  }
  for key, meant in pairs(cases) do
    it(("%s is reported with a suggestion"):format(key), function()
      local event = plan({ annotations = { [key] = "true" } }).parents[1].events[1]
      local text = "ModelKit kit: the annotation %s has no effect; did you mean the annotation neap.dev/%s?"
      assert.same({ type = "Warning", reason = "MisspeltKey", message = text:format(key, meant) }, event)
    end)
  end

  it("is reported on a child, and as a label", function()
    local events =
      plan({ labels = { ["neap.dev/paused"] = "true" } }, leftover("neap.dev/protcet", "x")).parents[1].events
    cli.assert_contains(events[1].message, "the label neap.dev/paused has no effect")
    cli.assert_contains(events[2].message, "ConfigMap old", "neap.dev/protect?")
  end)

  it("is not any key that neap does not know", function()
    local annotations =
      { ["neap.dev/team"] = "a", ["example.com/paused"] = "a", ["kafka.neap.dev/pause"] = "a" }
    assert.same({}, plan({ annotations = annotations }).parents[1].events)
  end)

  it("shows in the status until it is corrected, and the parent stays ready", function()
    local function annotate(value)
      return { patch = { metadata = { annotations = { ["neap.dev/pause"] = value } } } }
    end
    local function conditions(...)
      local run = testing.simulate({ policy = kit.policy, objects = { kit.parent({}) }, steps = { ... } })
      return run:get("ModelKit/kit").status.conditions
    end
    assert.equal("Misspelt", conditions(annotate("true"))[4].type)
    assert.equal(4, #conditions(annotate("true"), annotate(testing.null)))
  end)
end)

describe("an annotation on the wrong object", function()
  for _, case in ipairs({
    { "paused", "Pod/db-0", "the PostgresCluster" },
    { "replace", "Pod/db-0", "a member's PersistentVolumeClaim" },
    { "restart", "PostgresCluster/db", "a member's Pod" },
  }) do
    it(("is reported: %s on %s"):format(case[1], case[2]), function()
      local patch = { metadata = { annotations = { ["neap.dev/" .. case[1]] = "true" } } }
      local run = testing.simulate({
        policy = "postgres",
        objects = {
          kit.object(
            "apps.neap.dev/v1",
            "PostgresCluster",
            "db",
            { spec = { image = "patroni:15", instances = 1 } }
          ),
        },
        steps = { { patch = patch, target = case[2], expect = { writes = 0 } } },
      })
      cli.assert_contains(
        steps.condition(run:get("PostgresCluster/db"), "Misspelt").message,
        case[1],
        "has no effect there; put it on " .. case[3]
      )
    end)
  end
end)
