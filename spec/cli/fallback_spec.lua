local cli = require("spec.support.cli")
local kit = require("spec.support.kit")
local neap = require("spec.support.neap")
local testing = require("neap.testing")

local POLICY = "spec/support/policies/fragile.lua"

local function fragile(image)
  return kit.object("specs.neap.dev/v1", "Fragile", "f", { spec = { image = image } })
end

local function play(steps)
  return testing.simulate({ policy = POLICY, objects = { fragile("v1") }, steps = steps })
end

local function pod_from(source)
  return { metadata = { annotations = { source = source } }, spec = { containers = { { image = "v1" } } } }
end

local function with_bug(part)
  return { metadata = { labels = { bug = part } } }
end

local SETTINGS = { data = { image = "v1" } }

describe("a refused spec", function()
  for image, message in pairs({ typo = "there is no such image", late = "the server refuses it" }) do
    it("is not taken, and the last accepted one is repaired: " .. message, function()
      local degraded = "spec.image: " .. message
      play({
        { patch = { spec = { image = image } }, expect = { degraded = degraded, writes = 0 } },
        { restart = "controller", expect = { degraded = degraded, writes = 0 } },
        { delete = "Pod/f", expect = { degraded = degraded, objects = { ["Pod/f"] = pod_from("desired") } } },
        {
          delete = "ConfigMap/settings",
          expect = { degraded = degraded, objects = { ["ConfigMap/settings"] = SETTINGS } },
        },
        { patch = { spec = { image = "v1" } }, expect = { writes = 0 } },
      })
    end)
  end

  for _, spec in ipairs({ { image = "typo" }, { image = "late", bug = "finalize" } }) do
    it("is not the one that `finalize` gets: " .. spec.image, function()
      play({
        { patch = { spec = spec }, expect = { degraded = "spec.image" } },
        { delete = "Fragile/f", expect = { objects = { ["Fragile/f"] = testing.null } } },
      })
    end)
  end

  it("leaves the status current, and Degraded with the field", function()
    local why = { reason = "InvalidSpec", message = "spec.image: there is no such image" }
    local status = {
      observedGeneration = 2,
      source = "desired",
      neap = { accepted = { image = "v1" } },
      conditions = {
        why,
        { type = "Progressing", status = "False" },
        why,
        { type = "UpToDate", status = "False" },
      },
    }
    play({
      {
        patch = { spec = { image = "typo" } },
        expect = { ready = false, objects = { ["Fragile/f"] = { status = status } } },
      },
    })
  end)

  it("lets a disruptive repair run, also while paused", function()
    local annotations = { ["neap.dev/paused"] = "true", evict = "true" }
    play({
      {
        patch = { metadata = { annotations = annotations }, spec = { image = "typo" } },
        expect = { degraded = "no such image", disrupted = { "f" }, created = { "f" } },
      },
    })
  end)

  it("falls back on `repair` if no spec was stored, and `plan` shows both", function()
    local parent = fragile("typo")
    parent.status = { neap = { version = 1, memory = { image = "v1" }, components = { server = {} } } }
    local children = neap.json({ "render", POLICY, "-f", cli.file({ fragile("v1") }) }).items
    parent.status.neap.parent = children[1].metadata.labels["neap.dev/parent"]
    local result = neap.run({ "plan", POLICY, "-f", cli.file({ parent }) })
    assert.equal(2, result.status)
    cli.assert_contains(result.stderr, "spec.image: there is no such image")
    cli.assert_contains(result.stdout, "create Pod f", "source: repair")
    cli.assert_lacks(result.stdout, "ConfigMap", "evict")
  end)

  it("makes nothing for a new parent", function()
    cli.assert_fails({ "plan", POLICY, "-f", cli.file({ fragile("typo") }) }, "there is no such image")
  end)
end)

describe("a lost Pod comes back", function()
  local cases = {
    { "server", "a bug in server", "repair" },
    { "object", "image", "repair" },
    { "settings", "a bug in settings", "desired" },
    { "status", "a bug in status", "desired" },
    { "memory", "ctx.memory takes", "desired" },
  }
  for _, case in ipairs(cases) do
    local part, degraded, source = table.unpack(case)
    for _, paused in ipairs({ "false", "true" }) do
      it(("after a failure in %s, with paused=%s"):format(part, paused), function()
        local patch = with_bug(part)
        patch.metadata.annotations = { ["neap.dev/paused"] = paused }
        local objects = { ["Pod/f"] = pod_from(source), ["ConfigMap/extra"] = testing.null }
        play({
          { patch = patch, expect = { degraded = degraded, disrupted = {} } },
          { delete = "Pod/f", expect = { degraded = degraded, created = { "f" }, objects = objects } },
          {
            patch = { metadata = { labels = testing.null, annotations = testing.null } },
            expect = { disrupted = {}, objects = { ["ConfigMap/settings"] = SETTINGS } },
          },
        })
      end)
    end
  end

  it("from the last accepted spec, if the failure came with a new one", function()
    play({
      { patch = { spec = { image = "v2", bug = "server" } }, expect = { degraded = "a bug", writes = 0 } },
      { delete = "Pod/f", expect = { degraded = "a bug", objects = { ["Pod/f"] = pod_from("desired") } } },
    })
  end)

  it("after the script has run out of time", function()
    play({
      { patch = with_bug("loop"), ["for"] = 1 },
      { delete = "Pod/f", ["for"] = 5, expect = { degraded = "CPU time", created = { "f" } } },
    })
  end)
end)

describe("a failing component", function()
  it("leaves the others repaired, even if its `repair` fails too", function()
    play({
      { patch = with_bug("both"), expect = { degraded = "a bug in server", writes = 0 } },
      {
        delete = "ConfigMap/settings",
        expect = { degraded = "a bug in server", objects = { ["ConfigMap/settings"] = SETTINGS } },
      },
    })
  end)

  it("does not make neap forget its `once` objects", function()
    play({
      { patch = with_bug("settings"), expect = { ready = false } },
      { delete = "ConfigMap/token", expect = { ready = false } },
      { patch = with_bug(testing.null), expect = { degraded = "was created once and is gone" } },
    })
  end)
end)
