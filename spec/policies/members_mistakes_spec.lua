-- What people and policies get wrong, and what it must not cost.
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local null = testing.null
local annotate, briefly, set = steps.annotate, steps.briefly, steps.set
local ALL = { "r-0", "r-1", "r-2" }

local function play(spec, list, class)
  local ring = { apiVersion = "spec.neap.dev/v1", kind = "Ring", metadata = { name = "r" }, spec = spec }
  spec.size, spec.disruption = spec.size or 3, spec.disruption or { budget = "open" }
  return testing.simulate({
    policy = "spec/policies/fixtures/ring.lua",
    objects = { ring, class },
    steps = list,
  })
end

local function bug(expect)
  return steps.label(nil, "bug", "yes", expect or { degraded = "a bug" })
end

local function lose(pod, created)
  return briefly({ delete = "Pod/" .. pod, expect = { created = created or { pod }, ready = false } }, 120)
end

describe("a member set", function()
  describe("goes on repairing", function()
    it("under a refused spec, and restarts nobody when that is corrected", function()
      play({}, {
        set({ typo = true, image = "ring:2", size = 1 }, { degraded = "spec.typo", disrupted = {} }),
        { restart = "controller", expect = { degraded = "spec.typo" } },
        lose("r-1"),
        set({ typo = null, image = null, size = 3 }, { disrupted = {}, created = {}, pods = ALL }),
      })
    end)

    it("while a pause keeps it from hibernating", function()
      local run = play({}, {
        annotate(nil, "neap.dev/paused", "true"),
        set({ size = 0 }, { pods = ALL }),
        { terminate = "r-1", expect = { created = { "r-1" } } },
      })
      assert.equal("True", steps.condition(run:get("Ring/r"), "Available").status)
    end)

    it("when its policy fails, also while paused", function()
      local run = play({}, {
        bug(),
        annotate(nil, "neap.dev/paused", "true", { degraded = "a bug" }),
        lose("r-1"),
        briefly({ terminate = "r-2", expect = { created = { "r-2" }, ready = false } }, 120),
      })
      assert.equal("Unknown", steps.condition(run:get("Ring/r"), "Available").status)
    end)

    it("but starts no member of an ordered set alone while its policy fails", function()
      play({ size = 2, ordered = true }, {
        bug(),
        lose("r-1"),
        briefly({ fail = "r-0", expect = { ready = false } }),
        lose("r-1", {}),
        briefly({ recover = "r-0", expect = { created = { "r-1" }, ready = false } }, 120),
      })
    end)
  end)

  for _, word in ipairs({ "false", "No", "OFF", "0" }) do
    it(("takes %q for no request"):format(word), function()
      play({}, {
        annotate("PersistentVolumeClaim/data-r-1", "neap.dev/replace", word, { disrupted = {} }),
        annotate("Pod/r-1", "neap.dev/restart", word, { disrupted = {} }),
        annotate("Pod/r-1", "neap.dev/restart", "2031-05-01T03:00:00Z", { disrupted = { "r-1" } }),
      })
    end)
  end

  it("stops no member that serves behind an unready Pod while another is down", function()
    play({}, {
      briefly({ fail = "r-1", expect = { ready = false } }),
      briefly({ unready = "r-0", expect = { ready = false } }),
      set({ image = "ring:2" }, { disrupted = { "r-1", "r-0", "r-2" } }),
    })
  end)

  describe("replacing claims", function()
    it("finishes one member before it begins the next", function()
      local run = play({}, { briefly(steps.replace("r-0"), 0), steps.replace("r-1", { pods = ALL }) })
      local story = {}
      for _, event in ipairs(run:events({ kind = "Pod" })) do
        local turning = event.step > 1 and (event.verb == "ready" or event.state == "terminating")
        story[#story + 1] = turning and event.state .. " " .. event.name or nil
      end
      assert.same({ "terminating r-0", "ready r-0", "terminating r-1", "ready r-1" }, story)
    end)

    it("scales away the member that is to be replaced, rather than a sound one", function()
      play({ hold = { can_leave = true } }, {
        briefly(steps.replace("r-1", { ready = false })),
        set({ size = 2, hold = null }, { disrupted = { "r-1" }, pods = { "r-0", "r-2" } }),
      })
    end)

    it("keeps the member's name, although a lower id is free", function()
      local run = play({}, {
        briefly({ fail = "r-0", expect = { ready = false } }),
        set({ size = 2 }, { pods = { "r-1", "r-2" } }),
        steps.replace("r-2", { pods = { "r-1", "r-2" }, created = { "r-2" } }),
      })
      assert.is_table(run:get("PersistentVolumeClaim/data-r-0"))
    end)
  end)

  describe("with a claim that was deleted under its Pod", function()
    local DELETE = { delete = "PersistentVolumeClaim/data-r-0", expect = { degraded = "has lost its claim" } }
    local KEPT = { disrupted = {}, evicted = {}, ready = false }

    for what, step in pairs({
      ["a roll"] = set({ image = "ring:2" }, KEPT),
      hibernation = set({ size = 0 }, KEPT),
      ["a drain"] = { drain = "Pod/r-0", expect = { drained = false, ready = false } },
    }) do
      it("keeps that Pod through " .. what, function()
        play({ size = 1 }, { DELETE, briefly(step, 900) })
      end)
    end

    it("does not roll or scale away the last sound copy", function()
      play({ size = 2 }, { DELETE, briefly(set({ image = "ring:2" }, KEPT), 900) })
      play({ size = 2 }, { DELETE, briefly(set({ size = 1, pool = { { id = 0 } } }, KEPT), 900) })
    end)
  end)

  describe("on storage that fails", function()
    it("shows a resize that cannot be done, and takes a size above the real one", function()
      local run = play({ size = 1, claim = { storageClassName = "small" } }, {
        set({ storage = "900Gi" }, { degraded = "cannot grow to 900Gi" }),
        set({ storage = "2Gi" }, { disrupted = {} }),
      }, steps.storage_class("small", { parameters = { maxSize = "100Gi" } }))
      assert.equal("2Gi", run:get("PersistentVolumeClaim/data-r-0").status.capacity.storage)
    end)

    it("names a class that does not exist, and replaces only the claims that never bound", function()
      local run = play({ size = 1, claim = { storageClassName = "fast" } }, {
        set({ size = 2, claim = { storageClassName = "fsat" } }, { degraded = "fsat" }),
        set({ claim = { storageClassName = "fast" } }, { pods = { "r-0", "r-1" } }),
      }, steps.storage_class("fast"))
      assert.equal(0, #run:events({ verb = "delete", id = "PersistentVolumeClaim/data-r-0" }))
      assert.equal("fast", run:get("PersistentVolumeClaim/data-r-1").spec.storageClassName)
    end)
  end)

  it("takes an improvement at the next roll, and restarts nobody to give or take it", function()
    local run = play({}, {
      set({ improve = true }, { disrupted = {} }),
      { delete = "Pod/r-0" },
      annotate("Pod/r-1", "neap.dev/restart", "true", { disrupted = { "r-1" } }),
      set({ size = 4 }),
      set({ improve = false }, { disrupted = {} }),
    })
    local improved = {}
    for id = 0, 3 do
      improved[id + 1] = run:get("Pod/r-" .. id).spec.containers[1].args ~= nil
    end
    assert.same({ false, true, false, true }, improved)
  end)
end)
