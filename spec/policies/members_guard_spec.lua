-- Disruptions that others start: the budget, drains and dead nodes.
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local null = testing.null
local briefly, set = steps.briefly, steps.set
local LOCAL = steps.storage_class("local", { provisioner = "kubernetes.io/no-provisioner" })
local CLOSED = { budget = "closed" }

local function play(spec, list, faults)
  local ring = { apiVersion = "spec.neap.dev/v1", kind = "Ring", metadata = { name = "r" }, spec = spec }
  spec.size, spec.disruption = spec.size or 3, spec.disruption or { budget = "open" }
  return testing.simulate({
    policy = "spec/policies/fixtures/ring.lua",
    objects = { ring, spec.claim and LOCAL or nil },
    badImages = { "ring:bad" },
    steps = list,
    faults = faults,
  })
end

local function condition(run, type)
  return steps.condition(run:get("Ring/r"), type)
end

local function least(run)
  return run:get("PodDisruptionBudget/r").spec.minAvailable
end

describe("a guarded member set", function()
  describe("has a budget that", function()
    it("is open at rest, without writes", function()
      local run = play({}, {
        { wait = 600, expect = { writes = 0 } },
        { restart = "controller", expect = { writes = 0 } },
        { evict = "r-1", expect = { refused = false, created = { "r-1" } } },
      })
      assert.equal(2, least(run))
    end)

    it("closes while the policy can spare nobody, although every Pod is ready", function()
      local run = play(
        {},
        { set({ hold = { can_spare = true } }), { evict = "r-1", expect = { refused = true } } }
      )
      assert.equal(3, least(run))
      assert.equal("can_spare is held", condition(run, "BudgetClosed").message)
    end)

    it("closes while a ready member does not answer", function()
      play({}, {
        briefly(set({ seen = { ["r-0"] = "unknown" } }, { ready = false })),
        briefly({ evict = "r-1", expect = { refused = true, ready = false } }),
        set({ seen = null }),
        { evict = "r-1", expect = { refused = false } },
      })
    end)

    it("closes before a lost Pod is made again", function()
      local run = play({}, { { delete = "Pod/r-1" } })
      local writes = {}
      for index, write in ipairs(run:events({ step = 2, actor = "neap" })) do
        writes[index] = write.kind
      end
      assert.same({ "PodDisruptionBudget", "Pod", "PodDisruptionBudget" }, writes)
    end)

    it("does not sink with a member that is leaving", function()
      local run = play({}, { briefly(set({ size = 2, hold = { leave = true } }, { ready = false })) })
      assert.equal(3, least(run))
    end)

    it("stays closed at rest if asked to, and still lets neap roll", function()
      play({ disruption = CLOSED }, {
        { evict = "r-1", expect = { refused = true } },
        set({ image = "ring:2" }, { disrupted = { "r-0", "r-1", "r-2" } }),
      })
    end)

    it("closes when the policy fails", function()
      play({}, {
        steps.label(nil, "bug", "yes", { degraded = "a bug" }),
        { evict = "r-1", expect = { refused = true, ready = false } },
      })
    end)
  end)

  describe("on a draining node", function()
    for _, budget in ipairs({ "open", "closed" }) do
      it("lets each node go in turn, with the budget " .. budget, function()
        local list = {}
        for index = 1, 3 do
          table.insert(list, { drain = "node-" .. index, expect = { drained = true } })
          table.insert(list, { uncordon = "node-" .. index })
        end
        play({ disruption = { budget = budget } }, list, 10)
      end)
    end

    it("restarts nothing for a cordon alone", function()
      local cordon = { target = "Node/node-1", patch = { spec = { unschedulable = true } } }
      play({}, { cordon, { wait = 600, expect = { disrupted = {}, evicted = {} } } })
    end)

    it("holds the drain behind can_disrupt, calls a person at last, and then lets it go", function()
      local run = play({ hold = { can_spare = true, can_disrupt = true } }, {
        briefly({ drain = "Pod/r-1", expect = { drained = false } }),
        { wait = 400, expect = { degraded = "r-1 cannot leave the node node-2: can_disrupt is held" } },
        set({ hold = null }, { evicted = { "r-1" } }),
      })
      assert.are_not.equal("True", condition(run, "Degraded").status)
    end)

    it("prepares each member if the budget is closed", function()
      play({ disruption = CLOSED, hold = { before_disrupt = true } }, {
        briefly({ drain = "Pod/r-1", expect = { drained = false } }),
        set({ hold = null }, { evicted = { "r-1" } }),
      })
    end)

    it("goes on while the spec is refused, and while the parent is paused", function()
      play({ disruption = CLOSED }, {
        set({ typo = true }, { degraded = "spec.typo" }),
        { drain = "Pod/r-1", expect = { drained = true, created = { "r-1" }, degraded = "spec.typo" } },
        briefly({ uncordon = "Pod/r-1", expect = { ready = false } }),
        set({ typo = null }),
        steps.annotate(nil, "neap.dev/paused", "true"),
        { drain = "Pod/r-2", expect = { drained = true } },
      })
    end)

    it("does not let a broken member hold up the drain, even if its Pod is ready", function()
      play({}, {
        briefly(set({ seen = { ["r-1"] = { healthy = false } } }, { ready = false })),
        briefly({ drain = "Pod/r-1", expect = { drained = true, ready = false } }, 120),
      })
    end)

    it("is not held up by a member that left just before a pause, whether or not it is forgotten", function()
      for _, forgotten in ipairs({ true, false }) do
        play({ hold = { forget = not forgotten } }, {
          briefly(set({ size = 2 }, { disrupted = { "r-2" }, ready = false }), 1),
          briefly(steps.annotate(nil, "neap.dev/paused", "true", { ready = forgotten })),
          briefly({ drain = "Pod/r-0", expect = { drained = true, ready = forgotten } }),
        })
      end
    end)

    it("says that a failing policy holds up the drain", function()
      play({}, {
        steps.label(nil, "bug", "yes", { degraded = "a bug" }),
        briefly({ drain = "Pod/r-1", expect = { drained = false, degraded = "r-1 cannot leave the node" } }),
      })
    end)

    it("holds a serving member while another is broken", function()
      play({}, {
        briefly({ fail = "r-0", expect = { ready = false } }),
        briefly({ drain = "Pod/r-1", expect = { drained = false, ready = false } }, 120),
        { recover = "r-0", expect = { evicted = { "r-1" } } },
      })
    end)

    it("lets a single member go, unless the budget is closed", function()
      play({ size = 1 }, { { drain = "Pod/r-0", expect = { drained = true } } })
      play({ size = 1, disruption = CLOSED }, {
        { drain = "Pod/r-0", expect = { drained = false, degraded = "it is the only member" } },
      })
    end)

    it("names the node that a local volume ties a member to", function()
      play({ claim = { storageClassName = "local" } }, {
        { drain = "Pod/r-1", expect = { degraded = "its volume is on the cordoned node node-2" } },
        { uncordon = "node-2" },
      })
    end)
  end)

  describe("on a dead node", function()
    local STRANDED = { degraded = "r-1 is stranded on the node node-2" }

    it("names the node, forces nothing, and takes the member back", function()
      local run = play({}, {
        briefly({ loseNode = "Pod/r-1", expect = STRANDED }, 3600),
        { reviveNode = "node-2", expect = { pods = { "r-0", "r-1", "r-2" } } },
      })
      run:assert_created({}, 2)
      assert.same({}, run:events({ verb = "delete", id = "PersistentVolumeClaim/data-r-1" }))
    end)

    it("names every dead node, also under a refused spec and a failing policy", function()
      local function both(cause)
        local run = play({}, {
          cause,
          briefly({ loseNode = "node-3", expect = { ready = false } }, 1),
          briefly({ loseNode = "node-2", expect = STRANDED }, 100),
        })
        assert.matches("r-2 is stranded on the node node-3", condition(run, "Degraded").message, 1, true)
        return condition(run, "Degraded").reason
      end
      assert.equal("InvalidSpec", both(set({ typo = true }, { degraded = "spec.typo" })))
      assert.equal("PolicyError", both(steps.label(nil, "bug", "yes", { degraded = "a bug" })))
    end)

    it("does not advise replacing the only member", function()
      local lose = briefly({ loseNode = "Pod/r-0", expect = { degraded = "stranded" } }, 100)
      local run = play({ size = 1, successors = true }, { lose })
      assert.not_matches("replace", condition(run, "Degraded").message)
    end)

    it("names the node that holds up the parent's deletion", function()
      play({}, {
        briefly({ loseNode = "Pod/r-1", expect = STRANDED }, 100),
        briefly({ delete = "Ring/r", expect = { waiting = "the node node-2 has not stopped it" } }, 120),
      })
    end)

    it("finishes a roll once the member that was stopping there has a successor", function()
      play({ successors = true }, {
        briefly(set({ image = "ring:2" }, { disrupted = { "r-0" }, ready = false }), 1),
        briefly({ loseNode = "Pod/r-0", expect = { degraded = "stranded" } }, 100),
        steps.replace("r-0", { disrupted = { "r-1", "r-2" } }),
      })
    end)

    it("scales the member away without waiting for its Pod", function()
      local run = play({}, { briefly({ loseNode = "Pod/r-1", expect = STRANDED }, 100), set({ size = 2 }) })
      assert.is_truthy(run:get("Pod/r-1").metadata.deletionTimestamp)
      assert.equal(1, least(run))
    end)

    it("gives it a successor under a new id when asked, and keeps the old id reserved", function()
      local run = play({ successors = true }, {
        briefly({ loseNode = "Pod/r-1", expect = STRANDED }, 100),
        steps.replace("r-1", { created = { "r-3" } }),
        { reviveNode = "node-2", expect = { pods = { "r-0", "r-2", "r-3" }, created = {} } },
        set({ size = 4 }, { created = { "r-4" } }),
      })
      assert.is_table(run:get("PersistentVolumeClaim/data-r-1"))
    end)

    it("does that by itself after replaceAfter, and not before", function()
      play({ successors = true, disruption = { replaceAfter = "10m" } }, {
        briefly({ loseNode = "Pod/r-1", expect = { degraded = "stranded", created = {} } }, 600),
        { wait = 200, expect = { created = { "r-3" } } },
      })
    end)

    it("replaces nobody by itself while another member fails", function()
      play({ successors = true, disruption = { replaceAfter = "1m" } }, {
        briefly({ fail = "r-0", expect = { ready = false } }),
        briefly({ loseNode = "Pod/r-1", expect = { degraded = "stranded", created = {} } }, 900),
        { recover = "r-0", expect = { created = { "r-3" } } },
      })
    end)
  end)

  describe("for a system with no failover of its own", function()
    it("stops what heal forces, past the budget and a refused spec, and brings it back as it was", function()
      local run = play({ disruption = CLOSED, hold = { can_disrupt = true } }, {
        set({ typo = true, image = "ring:2" }, { degraded = "spec.typo" }),
        steps.label("Pod/r-1", "wedged", "yes", { created = { "r-1" }, ready = false }),
      })
      assert.equal("ring:1", run:get("Pod/r-1").spec.containers[1].image)
    end)

    it("holds a new member's first Pod behind before_start, but no repair", function()
      play({}, {
        briefly(
          set({ size = 4, hold = { before_start = true } }, { waiting = "before_start", created = {} })
        ),
        briefly({ delete = "Pod/r-0", expect = { created = { "r-0" }, ready = false } }, 90),
        set({ hold = null }, { created = { "r-3" } }),
      })
    end)
  end)

  describe("is Available", function()
    local function available(spec, list)
      local found = condition(play(spec, list), "Available")
      return found.status .. " " .. found.reason
    end
    local function led(leader)
      return { ["r-0"] = leader, ["r-1"] = { role = "follower" } }
    end

    it("while the leader serves, even if it is not ready", function()
      local fail = briefly({ fail = "r-2", expect = { ready = false } })
      assert.equal("True Serving", available({ seen = led({ role = "leader" }) }, { fail }))
    end)

    it("not without a leader, and of unknown state if the leader is only silent", function()
      local function after(leader)
        local step = briefly(set({ seen = led(leader) }, { ready = false }))
        return available({ seen = led({ role = "leader" }) }, { step })
      end
      assert.equal("False NoPrimary", after({ role = "follower" }))
      assert.equal("Unknown NoAnswer", after("unknown"))
    end)
  end)
end)
