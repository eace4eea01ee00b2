-- ZooKeeper under drains, dead nodes and replacements. The model checks that no write is lost.
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local briefly = steps.briefly
local PARENT = "ZookeeperCluster/zk"

local function play(spec, list, faults)
  spec.image = "zookeeper:1"
  local metadata = { name = "zk" }
  return testing.simulate({
    policy = "zookeeper",
    objects = {
      { apiVersion = "apps.neap.dev/v1", kind = "ZookeeperCluster", metadata = metadata, spec = spec },
    },
    steps = list,
    faults = faults,
  })
end

local function voters(run)
  local names = {}
  for _, line in pairs(run.models.zk.config.voters) do
    table.insert(names, line:match("=([^.]+)"))
  end
  table.sort(names)
  return names
end

describe("a ZookeeperCluster", function()
  it("lets each node be drained in turn", function()
    local list = {}
    for index = 1, 3 do
      table.insert(list, { drain = "node-" .. index, expect = { drained = true } })
      table.insert(list, briefly({ uncordon = "node-" .. index }, 0))
    end
    table.insert(list, { wait = 60 })
    play({}, list, 4)
  end)

  it("lets a drain take a server that has had no quorum for five minutes", function()
    play({ replicas = 3 }, {
      briefly({ fail = "zk-0", expect = { ready = false } }, 1),
      briefly({ fail = "zk-1", expect = { ready = false } }),
      briefly({ drain = "Pod/zk-2", expect = { drained = false, ready = false } }, 280),
      briefly({ restart = "controller", expect = { evicted = { "zk-2" }, ready = false } }, 40),
    })
  end)

  it("refuses an eviction while a ready member hangs", function()
    play({}, {
      briefly({ hang = "zk-0", expect = { ready = false } }),
      briefly({ evict = "zk-1", expect = { refused = true, ready = false } }),
      { recover = "zk-0" },
      { evict = "zk-1", expect = { refused = false } },
    })
  end)

  it("gives the vote of a stranded member to a successor, and not back", function()
    local run = play({}, {
      briefly({ loseNode = "Pod/zk-2", expect = { degraded = "zk-2 is stranded on the node node-3" } }, 100),
      steps.replace("zk-2", { created = { "zk-3" } }),
      { reviveNode = "node-3", expect = { pods = { "zk-0", "zk-1", "zk-3" } } },
    })
    assert.same({ "zk-0", "zk-1", "zk-3" }, voters(run))
  end)

  it("replaces its leader's claims", function()
    local run = play({}, { { primary = "zk-2" }, steps.replace("zk-2", { disrupted = { "zk-2" } }) })
    assert.equal(1, #run:events({ verb = "delete", name = "data-zk-2" }))
    assert.same({ "zk-0", "zk-1", "zk-2" }, voters(run))
  end)

  it("does not take a server with an unready Pod for dead", function()
    play({}, {
      briefly({ fail = "zk-1", expect = { ready = false } }),
      briefly({ unready = "zk-0", expect = { ready = false } }),
      steps.set({ image = "zookeeper:2" }, { disrupted = { "zk-1", "zk-0", "zk-2" } }),
    })
  end)

  it("is not Available without a quorum", function()
    local run = play({}, {
      briefly({ fail = "zk-0", expect = { ready = false } }),
      { fail = "zk-1", expect = { ready = false } },
    })
    assert.equal("NoQuorum", steps.condition(run:get(PARENT), "Available").reason)
  end)
end)
