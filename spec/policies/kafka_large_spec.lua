-- Clusters whose list of partitions is too long for a probe. The Pod's pipeline runs here, on bytes packed below.
local fs = require("spec.support.fs")
local kafka = require("spec.support.kafka_steps")
local process = require("spec.support.process")

local summary = dofile("policies/kafka/summary.lua")

local function count(number)
  number = number + 1
  return number < 128 and string.char(number) or string.char(number & 127 | 128, number >> 7)
end

local function ids(list)
  return count(#list) .. string.pack(">" .. ("i4"):rep(#list), table.unpack(list))
end

--- A reply to Metadata with topics t0, t1 and so on. Their partitions go round the brokers, whose ids begin at 3.
---@param change? fun(replicas: integer[], number: integer): integer[]?, integer? gives the ISR and the leader
local function metadata(brokers, topics, each, change)
  local parts = { "neap\0\0\0\0\0", count(1), "\0\0\0\3\5host\0\0\35\132\0\0", "\3id\0\0\0\3", count(topics) }
  for topic = 0, topics - 1 do
    local name = "t" .. topic
    table.insert(parts, "\0\0" .. count(#name) .. name .. ("\0"):rep(17) .. count(each))
    for index = 0, each - 1 do
      local number = topic * each + index
      local replicas = { 3 + number % brokers, 3 + (number + 1) % brokers, 3 + (number + 2) % brokers }
      local isr, leader = (change or function() end)(replicas, number)
      local head = string.pack(">i2i4i4i4", 0, index, leader or (isr or replicas)[1] or -1, 7)
      table.insert(parts, head .. ids(replicas) .. ids(isr or replicas) .. "\1\0")
    end
    table.insert(parts, "\128\0\0\0\1\9\2hi") -- with a tagged field
  end
  return table.concat(parts) .. "\0"
end

local function shorten(bytes, wanted)
  local script = ("set -o pipefail; cat $0 | %s"):format(summary.command(wanted))
  local result = process.run({ "bash", "-c", script, fs.write(fs.tempdir() .. "/reply", bytes) })
  return result.stdout, result.status
end

describe("the summary of a long list of partitions", function()
  local function troubled(replicas, number)
    if number == 201 then
      return { replicas[3] }
    end
    return number == 599 and {} or nil, number == 300 and replicas[2] or nil
  end

  it(
    "has those that are under-replicated or not led by their first replica, and each broker's load",
    function()
      local seen = summary.read((shorten(metadata(200, 3, 200, troubled))))
      assert.same({
        { topic = "t1", index = 1, leader = 6, replicas = { 4, 5, 6 }, isr = { 6 } },
        { topic = "t1", index = 100, leader = 104, replicas = { 103, 104, 105 }, isr = { 103, 104, 105 } },
        { topic = "t2", index = 199, leader = -1, replicas = { 202, 3, 4 }, isr = {} },
      }, seen.partitions)
      assert.same({ { held = 9, first = 3, in_sync = 7 }, false }, { seen.loads[4], seen.cut })
    end
  )

  it("has all that the brokers hold which are asked about", function()
    local text, indexes = shorten(metadata(200, 1, 200), { 3, 130 }), {}
    for place, partition in ipairs(summary.read(text).partitions) do
      indexes[place] = partition.index
    end
    assert.same({ 0, 125, 126, 127, 198, 199 }, indexes)
  end)

  it("fits a probe, and says that it is cut only beyond 20,000 partitions", function()
    for topics, cut in pairs({ [20] = false, [40] = true }) do
      local text = shorten(metadata(3, topics, 1000), { 3 })
      assert.same({ cut, true }, { summary.read(text).cut, #text < 1 << 20 })
    end
  end)

  it("is no answer if the reply is cut, too long, or has a topic in error", function()
    local bytes = metadata(3, 2, 5)
    for _, bad in ipairs({ "", bytes:sub(1, -2), bytes .. "\0", (bytes:gsub("\0\0\3t1", "\0\5\3t1")) }) do
      local text, status = shorten(bad)
      assert.same({ status = 1 }, { status = status, seen = summary.read(text) })
    end
    assert.is_nil(summary.read("topic a b\nend whole\n"))
  end)
end)

for _, size in ipairs({ { 5, 8, "" }, { 200, 200, " #long" } }) do
  local brokers, topics, tag = table.unpack(size)
  local last = brokers + 2

  describe(("%d brokers with %d,000 partitions%s"):format(brokers, topics, tag), function()
    local well, short, held

    local function summaries(overview, expect)
      local by_ids = { ["ids="] = overview, ["ids=" .. last] = held }
      return { command = { name = "summaries", by_ids = by_ids }, ["for"] = 16, expect = expect }
    end

    local function play(...)
      local policy = "spec/policies/fixtures/large_kafka"
      local steps = { kafka.topic("t0", { { 3, 4, 5 } }, 2), ... }
      return kafka.play({ pools = kafka.pools(3, brokers) }, steps, { policy = policy })
    end

    setup(function()
      local bytes = metadata(brokers, topics, 1000)
      well, held = shorten(bytes), shorten(bytes, { last })
      short = shorten(metadata(brokers, topics, 1000, function(replicas, number)
        return number == brokers - 1 and { replicas[1], replicas[2] } or nil
      end))
    end)

    it("restart a broker only when its partitions can spare it", function()
      local pod = "k-b-" .. last
      local restart = kafka.annotate("Pod/" .. pod, "neap.dev/restart")
      restart["for"], restart.expect = 6, { disrupted = {}, waiting = "in sync for t0-" .. brokers - 1 }
      local run = play(summaries(short), restart, summaries(well, { disrupted = { pod } }))
      assert.is_true(run.ok)
    end)

    it("keep a broker that holds partitions, or begin to move them", function()
      local replicas = 3000 * topics // brokers
      local run = play(
        summaries(well),
        kafka.briefly(
          kafka.set(
            { pools = kafka.pools(3, brokers - 1) },
            { waiting = ("holds %d partitions"):format(replicas) }
          ),
          4
        ),
        kafka.briefly(kafka.set({ movePartitions = true }, { disrupted = {} }), 4)
      )
      local messages = {}
      for _, condition in ipairs(run:get(kafka.PARENT).status.conditions) do
        messages[condition.type] = condition.message
      end
      assert.equal(replicas .. " partitions have yet to move", messages.MovingPartitions)
    end)
  end)
end
