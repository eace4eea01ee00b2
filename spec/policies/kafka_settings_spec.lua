local kafka = require("spec.support.kafka_steps")
local testing = require("neap.testing")

local pool, pools, play, set = kafka.pool, kafka.pools, kafka.play, kafka.set
local briefly, properties = kafka.briefly, kafka.properties

local RETENTION = "log.retention.ms"
local QUIET = { disrupted = {} }

local function configure(config, expect)
  return set({ config = config }, expect or QUIET)
end

describe("a setting that Kafka can take live", function()
  it("restarts nobody, reaches each broker, and is then left alone", function()
    local own = pools(1, 2)
    own[3] = pool("x", 1, "broker")
    own[3].config = { [RETENTION] = 5 }
    local run = play({ pools = own, config = { [RETENTION] = 1, ["num.io.threads"] = 4 } }, {
      configure({ [RETENTION] = 2, ["num.io.threads"] = 8, ["min.insync.replicas"] = 2 }),
      { restart = "controller", expect = { writes = 0 } },
      { delete = "Pod/k-b-1", expect = { created = { "k-b-1" }, disrupted = {} } },
    }, { faults = 3, seed = 1 })
    local settings = run.models.k.settings
    assert.same({ [RETENTION] = "2", ["num.io.threads"] = "8" }, settings["broker 2"])
    assert.equal("5", settings["broker 3"][RETENTION])
    assert.same({ ["min.insync.replicas"] = "2" }, settings["broker "])
  end)

  it("is taken back live, and is forgotten by a restart if it is in the file", function()
    local run = play({ pools = pools(1, 1), config = { [RETENTION] = 1 } }, {
      configure({ [RETENTION] = 2, ["message.max.bytes"] = 9 }),
      configure({ ["message.max.bytes"] = testing.null }),
      configure({ [RETENTION] = testing.null }, { disrupted = { "k-c-0", "k-b-1" } }),
    })
    assert.same({}, run.models.k.settings)
  end)

  it("restarts the nodes if it is too far from what they have, or comes with another", function()
    local all = { disrupted = { "k-c-0", "k-b-1" } }
    local run = play({ pools = pools(1, 1), config = { ["num.io.threads"] = 4 } }, {
      configure({ ["num.io.threads"] = 16 }, all),
      configure({ [RETENTION] = 2, ["num.partitions"] = 2 }, all),
    })
    assert.equal("2", properties(run, "k-b-1")[RETENTION])
  end)

  it("is reported if Kafka refuses it, and restarts nobody", function()
    play({ pools = pools(1, 1) }, {
      briefly(
        configure(
          { [RETENTION] = "1 week" },
          { disrupted = {}, degraded = "Invalid value for log.retention.ms" }
        )
      ),
      configure({ [RETENTION] = 7 }),
    })
  end)

  it("replaces a node that has never started on the old value", function()
    local run = play({ pools = pools(1, 1), config = { [RETENTION] = "x" } }, {
      briefly(set({ pools = pools(1, 2) }), 1),
      briefly({ fail = "k-b-2" }),
      configure({ [RETENTION] = 7 }, { disrupted = { "k-b-2" } }),
    })
    assert.same({ "x", "7" }, { properties(run, "k-b-1")[RETENTION], properties(run, "k-b-2")[RETENTION] })
  end)
end)
