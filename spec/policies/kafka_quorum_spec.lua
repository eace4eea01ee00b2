local condition = require("spec.support.steps").condition
local kafka = require("spec.support.kafka_steps")

local pool, play, set, lag_in_quorum = kafka.pool, kafka.play, kafka.set, kafka.lag_in_quorum
local annotate, at_once, briefly, properties = kafka.annotate, kafka.at_once, kafka.briefly, kafka.properties
local PARENT = kafka.PARENT

local BROKER = pool("b", 1, "broker")

local function controllers(count)
  return { pools = { BROKER, pool("c", count, "controller") } }
end

local function voters(run)
  table.sort(run.models.k.voters)
  return run.models.k.voters
end

local function replace(node, expect)
  return annotate("PersistentVolumeClaim/data-" .. node, "neap.dev/replace", expect)
end

describe("a dynamic quorum", function()
  it("goes 1, 3, 5, 3 with no other restart, whatever crashes", function()
    local run = play(controllers(1), {
      set(controllers(3), { disrupted = {}, created = { "k-c-2", "k-c-3" } }),
      set(controllers(5), { disrupted = {}, created = { "k-c-4", "k-c-5" } }),
      { primary = "k-c-5" },
      set(controllers(3), { disrupted = { "k-c-4", "k-c-5" } }),
      { wait = 100, expect = { writes = 0 } },
    }, { faults = 4, seed = 1 })
    assert.same({ 1, 2, 3 }, voters(run))
    assert.equal("dynamic", run:get(PARENT).status.quorum)
  end)

  it("moves to another pool, without its founder", function()
    local step = set({ pools = { BROKER, pool("d", 3, "controller") } }, { kept = { "k-b-0" } })
    assert.same({ 2, 3, 4 }, voters(play(controllers(1), { step })))
  end)

  it("gives no vote to a controller that lags, and stays available", function()
    local run = play(controllers(1), {
      lag_in_quorum("k-c-2", true),
      lag_in_quorum("k-c-3", true),
      briefly(set(controllers(3), { waiting = "k-c-2 is not healthy (it is not in the quorum yet)" }), 30),
    })
    assert.same({ 1 }, voters(run))
    assert.equal("True", condition(run:get(PARENT), "Available").status)
  end)

  it("takes no vote that the rest need", function()
    play(controllers(3), {
      lag_in_quorum("k-c-2", true),
      briefly({ fail = "k-c-3" }),
      briefly(set(controllers(2), { disrupted = {}, waiting = "the quorum needs 2 other controllers" })),
    })
  end)

  it("founds no second quorum on the founder's new disk", function()
    local run = play(
      controllers(3),
      { replace("k-c-1", { created = { "k-c-1" } }) },
      { faults = 4, seed = 1 }
    )
    assert.same({ 1, 2, 3 }, voters(run))
    assert.equal("", run:get("ConfigMap/k-quorum").data.founder)
  end)

  it("gives the vote of a lost disk to the empty one", function()
    local again = { ["neap.dev/create-again"] = "PersistentVolumeClaim/data-k-c-1" }
    local run = play(controllers(3), {
      at_once({ delete = "PersistentVolumeClaim/data-k-c-1" }),
      briefly({ delete = "Pod/k-c-1", expect = { degraded = "has lost its claim" } }),
      { patch = { metadata = { annotations = again } }, expect = { created = { "k-c-1" } } },
    })
    assert.equal(run:get("PersistentVolumeClaim/data-k-c-1").metadata.uid, run.models.k.directories["1"])
  end)

  it("does not replace its only controller, and says what to do", function()
    play(
      controllers(1),
      { briefly(replace("k-c-1", { disrupted = {}, degraded = "it is the only controller" })) }
    )
  end)

  it("gives a stranded controller a successor", function()
    local spec = { pools = { pool("c", 3, "controller"), BROKER }, disruption = { replaceAfter = "1m" } }
    local run = play(spec, { briefly({ loseNode = "Pod/k-c-1", expect = { created = { "k-c-4" } } }, 200) })
    assert.same({ 0, 2, 4 }, voters(run))
  end)

  it("has its metadata.version raised, but not lowered or beyond what Kafka has", function()
    local function raise(level, phase, message)
      local request = { name = "raise-metadata-version", args = level and { level = level } }
      return {
        ["do"] = request,
        expect = { operation = { phase = phase, message = message }, disrupted = {} },
      }
    end
    local run = play(controllers(1), {
      raise(99, "Failed", "do not support that version"),
      raise(nil, "Succeeded", "level 27"),
      raise(26, "Failed", "cannot be lowered"),
    })
    assert.equal(27, run.models.k.metadata_version)
  end)
end)

describe("a static quorum", function()
  local function static(spec, steps, faults)
    return play(
      spec,
      steps,
      { policy = "spec/policies/fixtures/static_kafka.lua", faults = faults, seed = faults }
    )
  end

  for message, spec in pairs({
    ["spec.pools[1].replicas: the controller quorum is static, so it cannot be resized; it must stay 3"] = controllers(
      5
    ),
    ["unless you run migrate-quorum"] = controllers(2),
    ["spec.pools[2].replicas"] = {
      pools = { BROKER, pool("c", 3, "controller"), pool("d", 2, "controller") },
    },
    ["the pool c must stay"] = { pools = { BROKER, pool("d", 3, "controller") } },
  }) do
    it("refuses: " .. message, function()
      static(controllers(3), { briefly(set(spec, { degraded = message, writes = 0 })) })
    end)
  end

  it("gives a controller no successor", function()
    local spec = { pools = { pool("n", 3, "controller", "broker") }, disruption = { replaceAfter = "1m" } }
    static(spec, {
      { loseNode = "Pod/k-n-0", ["for"] = 200, expect = { created = {}, degraded = "k-n-0 is stranded" } },
      { reviveNode = "Pod/k-n-0" },
    })
  end)

  it("gives a controller an empty disk under its id", function()
    assert.equal(
      "static",
      static(controllers(3), { replace("k-c-1", { created = { "k-c-1" } }) }):get(PARENT).status.quorum
    )
  end)

  it("is migrated by an operation, whatever crashes, and can then grow", function()
    local run = static(controllers(3), {
      { ["do"] = { name = "migrate-quorum" }, expect = { operation = { phase = "Succeeded" } } },
      set(controllers(5), { disrupted = {} }),
    }, 4)
    assert.same({ 1, 2, 3, 4, 5 }, voters(run))
    assert.is_nil(properties(run, "k-b-0")["controller.quorum.voters"])
  end)
end)
