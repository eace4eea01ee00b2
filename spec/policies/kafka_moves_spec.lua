local kafka = require("spec.support.kafka_steps")

local pool, pools, play, set = kafka.pool, kafka.pools, kafka.play, kafka.set
local topic, annotate, briefly, PARENT = kafka.topic, kafka.annotate, kafka.briefly, kafka.PARENT

local ZONE = "topology.kubernetes.io/zone"

local function moving(brokers, rack)
  return { pools = pools(1, brokers), movePartitions = true, rack = rack }
end

--- So many partitions, each with two replicas on neighbours among the ids.
local function ring(count, ids)
  local replicas = {}
  for index = 1, count do
    replicas[index] = { ids[index % #ids + 1], ids[(index + 1) % #ids + 1] }
  end
  return replicas
end

local function loads(run)
  local counts = {}
  for _, each in pairs(run.models.k.topics) do
    for _, partition in ipairs(each.partitions) do
      assert.is_nil(partition.to)
      for _, id in ipairs(partition.replicas) do
        counts[id] = (counts[id] or 0) + 1
      end
    end
  end
  return counts
end

describe("with movePartitions, a KafkaCluster", function()
  it("empties a departing broker in batches, shows its progress, and leaves no throttle", function()
    local steps = { topic("t", ring(24, { 1, 2, 3, 4 }), 1), briefly(set({ pools = pools(1, 3) }), 6) }
    local midway = play(moving(4), steps)
    assert.equal(12, midway:get(PARENT).status.partitionsToMove)
    assert.equal("52428800", midway.models.k.settings["broker 4"]["leader.replication.throttled.rate"])

    steps[2] = set({ pools = pools(1, 3) }, { disrupted = { "k-b-4" } })
    local run = play(moving(4), steps, { faults = 6, seed = 1 })
    assert.same({ 16, 16, 16 }, loads(run))
    assert.same({}, run.models.k.settings)
    run:assert_order({ "exec Pod/k-c-0", "gone Pod/k-b-4" })
  end)

  it("cancels the batch when the scale-down is taken back", function()
    local run = play(moving(4), {
      topic("t", ring(8, { 1, 2, 3, 4 }), 1),
      briefly(set({ pools = pools(1, 3) }), 5),
      set({ pools = pools(1, 4) }, { disrupted = {} }),
    })
    assert.same({ 4, 4, 4, 4 }, loads(run))
    assert.same({}, run.models.k.settings)
  end)

  it("ends a batch while it is paused, and begins no other", function()
    local run = play(moving(4), {
      topic("t", ring(24, { 1, 2, 3, 4 }), 1),
      briefly(set({ pools = pools(1, 3) }), 5),
      briefly(annotate(PARENT, "neap.dev/paused"), 120),
    })
    assert.equal(2, loads(run)[4])
    assert.same({}, run.models.k.settings)
  end)

  it("moves nothing before the scale-down is approved", function()
    local rule = { patch = { metadata = { annotations = { ["neap.dev/approval"] = "all" } } } }
    local steps =
      { topic("t", { { 2 } }), rule, set({ pools = pools(1, 1) }, { ready = true, waiting = "approval" }) }
    assert.same({ [2] = 1 }, loads(play(moving(2), steps)))
    steps[4] = { approve = true, expect = { disrupted = { "k-b-2" } } }
    assert.same({ 1 }, loads(play(moving(2), steps)))
  end)

  it("names the topic that could not keep its replicas, and moves no other", function()
    local run = play(moving(3), {
      topic("narrow", { { 3 } }),
      topic("wide", { { 1, 2, 3 } }, 2),
      briefly(set({ pools = pools(1, 2) }, { disrupted = {}, degraded = "the topic wide has 3 replicas" })),
    })
    assert.same({ 1, 1, 2 }, loads(run))
  end)

  -- The brokers 1 to 3 are in different zones, and 4 shares one.
  it("keeps each partition on as many racks, or names the topic", function()
    local run = play(moving(4, ZONE), {})
    local racks, twin = run.models.k.racks, nil
    for id = 1, 3 do
      twin = racks[tostring(id)] == racks["4"] and id or twin
      assert.equal(racks[tostring(id)], run:get("Pod/k-b-" .. id).metadata.annotations["kafka.neap.dev/rack"])
    end
    local other = twin % 3 + 1
    local spread = {
      topic("t", { { other, 4 }, { other, 4 }, { other, 4 } }, 1),
      topic("u", { { 4, other, other % 3 + 1 } }, 1),
    }
    table.insert(spread, set({ pools = pools(1, 3) }, { disrupted = { "k-b-4" } }))
    assert.equal(twin, play(moving(4, ZONE), spread).models.k.topics.u.partitions[1].replicas[1])

    local function apart(first)
      return { pools = { pool("c", 1, "controller"), pool("a", first, "broker"), pool("b", 1, "broker") } }
    end
    local spec = apart(3)
    spec.movePartitions, spec.rack = true, ZONE
    play(spec, {
      topic("t", { { 1, 2, 3 } }, 1),
      briefly(
        set(
          apart(2),
          { degraded = twin ~= 3 and "the topic t is on 3 racks, and would be on 2" or error("no such case") }
        )
      ),
    })
  end)

  it("fills the successor of a stranded broker", function()
    local spec = moving(2)
    spec.disruption = { replaceAfter = "1m" }
    local run = play(spec, { topic("t", { { 1, 2 } }, 1), briefly({ loseNode = "Pod/k-b-1" }, 240) })
    assert.same({ [2] = 1, [3] = 1 }, loads(run))
    assert.is_nil(run.models.k.registered["1"])
  end)
end)

describe("a KafkaCluster", function()
  local GROWN = { topic("t", ring(24, { 1, 2, 3 }), 1), set({ pools = pools(1, 4) }) }

  it("fills a new broker when it is rebalanced", function()
    local step = {
      ["do"] = { name = "rebalance" },
      expect = { operation = { phase = "Succeeded", result = { moved = 12 } } },
    }
    local run = play({ pools = pools(1, 3) }, { GROWN[1], GROWN[2], step })
    assert.same({ 12, 12, 12, 12 }, loads(run))
    assert.same({}, run.models.k.settings)
  end)

  it("takes back the batch of a rebalancing that is cancelled", function()
    local steps = { GROWN[1], GROWN[2], briefly({ ["do"] = { name = "rebalance" } }, 5) }
    local name = play({ pools = pools(1, 3) }, steps):operations()[1].metadata.name
    steps[4], steps[5] = { delete = "Operation/" .. name }, { wait = 30 }
    local run = play({ pools = pools(1, 3) }, steps)
    assert.same({ 16, 16, 16 }, loads(run))
    assert.same({}, run.models.k.settings)
  end)

  it("moves leadership off a broker before it stops, and back afterwards", function()
    local function leaders(run)
      local ids = {}
      for index, partition in ipairs(run.models.k.topics.t.partitions) do
        ids[index] = partition.leader
        assert.same(({ { 1, 2 }, { 2, 1 } })[index], partition.replicas)
      end
      return ids
    end
    local steps =
      { topic("t", { { 1, 2 }, { 2, 1 } }, 1), annotate("Pod/k-b-1", "neap.dev/restart"), { wait = 30 } }
    local run = play({ pools = pools(1, 2) }, steps)
    assert.matches(
      "leadership of 1 partitions off k%-b%-1.*Pod/k%-b%-1.*first replica as leader",
      run:text():match("user.*")
    )
    assert.same({ 1, 2 }, leaders(run))
  end)

  it("restarts no broker for a rack label that its node lacks", function()
    play(
      { pools = pools(1, 2) },
      { briefly(set({ rack = "typo" }, { disrupted = {}, degraded = "has no label typo" })) }
    )
  end)
end)
