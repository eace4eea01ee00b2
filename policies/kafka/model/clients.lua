-- What the model's clients see, and what they may do.
local shared = require("neap.models.shared")
local cluster = require("model.cluster")
local quorum = require("model.quorum")

local clients = { WIPED = "wiped" }

---@param state table
---@return table<integer, table> brokers Those that serve, by id.
local function serving(state)
  local brokers = {}
  for _, node in pairs(state.nodes) do
    brokers[node.id] = node.unfenced and node or nil
  end
  return brokers
end

---@param state table
---@return string?
local function quorum_outage(state)
  local voters, present = #(state.voters or {}), 0
  for name, node in pairs(state.nodes) do
    present = present + (quorum.votes(state, node) and quorum.follows(state, name) and 1 or 0)
  end
  return voters > 2 and 2 * present <= voters and ("%d of %d controllers are in sync"):format(present, voters)
    or nil
end

---A partition with no more replicas than its minimum refuses writes whenever one is down, so it promises only reads.
---@param state table
---@param outcome neap.ModelOutcome
---@param title string
---@param partition table
---@param topic table
local function judge_partition(state, outcome, title, partition, topic)
  local brokers, live, kept = serving(state), 0, false
  for _, id in ipairs(partition.isr) do
    live, kept = live + (brokers[id] and 1 or 0), kept or state.disks[tostring(id)] ~= clients.WIPED
  end
  local minimum, copies =
    cluster.minimum(state, topic, select(2, next(brokers))), #(partition.from or partition.replicas)
  if not kept then
    outcome.losses[title] = ("no disk has all of %s"):format(title)
  end
  if live < (copies > minimum and minimum or math.min(copies - 1, 1)) then
    outcome.outages[title] = ("%s has %d replicas in sync"):format(title, live)
  end
end

---@param state table
---@param parent neap.Object
---@return neap.ModelOutcome
function clients.outcome(state, parent)
  local outcome, size = { losses = {}, outages = { quorum = quorum_outage(state) } }, 0
  for name, topic in pairs(state.topics) do
    for index, partition in ipairs(topic.partitions) do
      judge_partition(state, outcome, ("%s-%d"):format(name, index - 1), partition, topic)
    end
  end
  for _, pool in ipairs(parent.spec.pools) do
    size = size + pool.replicas
  end
  outcome.outages = size > 0 and outcome.outages or nil
  outcome.elections = #(state.voters or {}) > 2 and state.epoch or nil
  return outcome
end

---A topic that can spare a replica, one that has only its minimum, and one with a single copy.
---@param state table
---@return neap.ModelOffer[]
local function topics(state)
  local ids, offers = {}, {}
  for id in pairs(serving(state)) do
    table.insert(ids, id)
  end
  table.sort(ids)
  for topic, count in pairs({ orders = 3, audit = 2, scratch = 1 }) do
    if not state.topics[topic] and #ids >= count then
      local replicas = { table.move(ids, 1, count, 1, {}) }
      local command = { name = "topic", topic = topic, replicas = replicas, minIsr = math.min(count, 2) }
      table.insert(offers, { command = command, first = true })
    end
  end
  return offers
end

---@param state table
---@return neap.ModelOffer[]
function clients.offers(state)
  cluster.prepare(state)
  local offers = topics(state)
  for name, node in pairs(state.nodes) do
    for log, has in pairs({ partitions = node.broker, metadata = node.controller and name ~= state.leader }) do
      if has and not state.lagging[log][name] then
        shared.offer(offers, { name = "lag", pod = name, log = log })
      end
    end
  end
  return offers
end

return clients
