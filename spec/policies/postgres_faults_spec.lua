-- Each scenario is played under seeded schedules of crashes, lost replies, stale caches, deleted Pods and
-- failovers. The simulator holds every run to its own checks, and to the model's: no acknowledged row is lost.
local testing = require("neap.testing")

local function cluster(spec)
  spec.image = "patroni:1"
  return { apiVersion = "apps.neap.dev/v1", kind = "PostgresCluster", metadata = { name = "db" }, spec = spec }
end

local function set(spec, expect)
  return { patch = { spec = spec }, expect = expect }
end

local function annotate(target, key)
  return { target = target, patch = { metadata = { annotations = { [key] = "true" } } } }
end

local SCENARIOS = {
  ["scaling around the primary"] = {
    spec = { instances = 2 },
    steps = { { primary = "db-1" }, set({ instances = 1 }), { delete = "Pod/db-1" }, set({ instances = 3 }) },
  },
  ["a roll"] = { spec = { instances = 3 }, steps = { set({ image = "patroni:2" }) } },
  ["a synchronous roll while shrinking"] = {
    spec = { instances = 3, synchronous = true },
    steps = { set({ image = "patroni:2", instances = 2 }) },
  },
  ["a bad image that is reverted"] = {
    spec = { instances = 2 },
    steps = {
      { patch = { spec = { image = "patroni:bad" } }, ["for"] = 90, expect = { ready = false } },
      set({ image = "patroni:1" }),
    },
  },
  ["hibernation and a new claim"] = {
    spec = { instances = 2 },
    steps = {
      set({ instances = 0 }),
      set({ instances = 2 }),
      annotate("PersistentVolumeClaim/data-db-0", "neap.dev/replace"),
    },
  },
  ["a parent that is deleted and created again"] = {
    spec = { instances = 2 },
    steps = {
      { primary = "db-1" },
      { delete = "PostgresCluster/db" },
      { apply = cluster({ instances = 2 }) },
    },
  },
}

local SCHEDULES = { [""] = 8, [" #long"] = tonumber(os.getenv("NEAP_SCHEDULES")) or 40 }

describe("a PostgresCluster under faults", function()
  for name, scenario in pairs(SCENARIOS) do
    for tag, schedules in pairs(SCHEDULES) do
      it("survives " .. name .. tag, function()
        local run = testing.simulate({
          policy = "postgres",
          objects = { cluster(scenario.spec) },
          badImages = { "patroni:bad" },
          steps = scenario.steps,
          faults = schedules,
        })
        assert.equal(schedules, run.faults.schedules)
      end)
    end
  end
end)
