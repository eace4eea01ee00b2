-- The model's reassignments, elections and dynamic settings. A partition that is being moved has `from` and `to`.
local neap = require("neap")
local cluster = require("model.cluster")
local protocol = require("protocol")
local shared = require("neap.models.shared")

local moves = {}

local COPY = 10
local INVALID_REPLICAS, INVALID_CONFIG, NOT_REASSIGNING = 39, 40, 85

---@param state table
---@param ids integer[]
---@return integer
local function racks_of(state, ids)
  local seen, count = {}, 0
  for _, id in ipairs(ids) do
    local rack = state.racks[tostring(id)]
    count, seen[rack or ""] = count + (rack and not seen[rack] and 1 or 0), true
  end
  return count
end

---@param partition table
---@param replicas integer[]
local function settle(partition, replicas)
  local isr = neap.array({})
  for _, id in ipairs(partition.isr) do
    isr[#isr + 1] = cluster.position(replicas, id) and id or nil
  end
  partition.replicas, partition.isr, partition.from, partition.to = replicas, isr, nil, nil
  partition.due, partition.copied = nil, nil
end

---@param state table
---@param name string
---@param index integer
---@param to integer[]?
---@return integer? error
local function reassign(state, name, index, to)
  local partition, title = state.topics[name].partitions[index + 1], ("%s-%d"):format(name, index)
  local from, all = partition.from or partition.replicas, neap.merge(partition.replicas)
  if not to then
    return not partition.to and NOT_REASSIGNING or settle(partition, from)
  end
  for _, id in ipairs(to) do
    if not state.registered[tostring(id)] then
      return INVALID_REPLICAS
    end
    all[#all + 1] = not cluster.position(all, id) and id or nil
  end
  local throttled = ","
    .. ((state.settings["topic " .. name] or {})["follower.replication.throttled.replicas"] or "")
  if #to ~= #from or racks_of(state, to) < racks_of(state, from) then
    state.broken = ("a move would leave %s with fewer replicas or racks"):format(title)
  elseif #all == #to then
    settle(partition, to)
  elseif not throttled:find((",%d:"):format(index), 1, true) then
    state.broken = ("%s is moved without a throttle"):format(title)
  else
    partition.replicas, partition.from, partition.to = all, from, to
  end
  return nil
end

---A new replica is in sync after its copy, and the move ends when all are.
---@param state table
---@param clock table
function moves.advance(state, clock)
  cluster.each_partition(state, function(partition)
    if partition.to and partition.leader then
      partition.copied = partition.copied or shared.elapsed(clock, partition, COPY)
      local whole = partition.copied
      for _, id in ipairs(partition.to) do
        local is_new = not cluster.position(partition.from, id)
        if
          is_new
          and partition.copied
          and cluster.keeps_up(state, id)
          and not cluster.position(partition.isr, id)
        then
          table.insert(partition.isr, id)
        end
        whole = whole and (not is_new or cluster.position(partition.isr, id) ~= nil)
      end
      if whole and state.leader then
        settle(partition, partition.to)
      end
    end
  end)
  cluster.elect(state)
end

---@param state table
---@return string?
function moves.leftover(state)
  local moving = false
  cluster.prepare(state)
  cluster.each_partition(state, function(partition)
    moving = moving or partition.to ~= nil
  end)
  for resource, settings in pairs(not moving and state.settings or {}) do
    for name in pairs(settings) do
      if name:find("throttled") then
        return ("the %s is left with %s"):format(resource, name)
      end
    end
  end
  return nil
end

---@type table<string, kafka.ModelHandler>
moves.handlers = {}

function moves.handlers.AlterPartitionReassignments(state, _, request)
  local results = {}
  for place, topic in ipairs(request.topics) do
    results[place] = { name = topic.name, results = {} }
    for index, each in ipairs(topic.partitions) do
      local known = (state.topics[topic.name] or { partitions = {} }).partitions[each.index + 1]
      local failure = not known and protocol.UNKNOWN_TOPIC
        or reassign(state, topic.name, each.index, each.replicas)
      results[place].results[index] = { index = each.index, error = failure }
    end
  end
  return { results = results }
end

function moves.handlers.ListPartitionReassignments(state)
  local topics = {}
  for name, topic in pairs(state.topics) do
    for index, partition in ipairs(topic.partitions) do
      topics[#topics + 1] = partition.to and { name = name, partitions = { { index = index - 1 } } }
    end
  end
  return { topics = topics }
end

function moves.handlers.ElectLeaders(state, _, request)
  for _, topic in ipairs(request.topics) do
    for _, index in ipairs(topic.partitions) do
      local partition = (state.topics[topic.name] or { partitions = {} }).partitions[index + 1]
      local first = partition and partition.replicas[1]
      if first and cluster.position(partition.isr, first) and cluster.broker(state, first) then
        partition.leader = first
      end
    end
  end
  return { results = {} }
end

---@param config table
---@return boolean
local function is_invalid(config)
  return config.value
      and (config.name:find("%.ms$") or config.name:find("%.bytes$"))
      and not tonumber(config.value)
    or false
end

function moves.handlers.IncrementalAlterConfigs(state, _, request)
  local results = {}
  for index, resource in ipairs(request.resources) do
    local key = (resource.type == protocol.TOPIC_RESOURCE and "topic " or "broker ") .. resource.name
    local settings = neap.merge(state.settings[key] or {})
    results[index] = { type = resource.type, name = resource.name }
    for _, config in ipairs(resource.configs) do
      settings[config.name] = config.value
      if is_invalid(config) then
        results[index].error, results[index].message =
          INVALID_CONFIG, ("Invalid value for %s"):format(config.name)
      end
    end
    state.settings[key] = results[index].error and state.settings[key]
      or not results[index].error and next(settings) and settings
      or nil
  end
  return { results = results }
end

return moves
