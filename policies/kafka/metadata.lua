-- Asks a broker where the partitions are, and how many replicas they need in sync.
local admin = require("admin")
local protocol = require("protocol")
local summary = require("summary")
local transport = require("transport")

local metadata = {}

-- Their settings fit one reply, even with the longest names.
local TOPICS_AT_ONCE = 2000

---@class kafka.Partition
---@field topic string
---@field index integer
---@field leader integer -1 if it has none.
---@field replicas integer[]
---@field isr integer[]

---@param loads table<integer, kafka.Load>
---@param partition kafka.Partition
local function weigh(loads, partition)
  for place, id in ipairs(partition.replicas) do
    local load = loads[id] or { held = 0, first = 0, in_sync = 0 }
    loads[id], load.held, load.first = load, load.held + 1, load.first + (place == 1 and 1 or 0)
  end
  for _, id in ipairs(partition.isr) do
    if loads[id] then
      loads[id].in_sync = loads[id].in_sync + 1
    end
  end
end

---@param reply table
---@return kafka.Overview?
local function overview_of(reply)
  local partitions, loads = {}, {}
  for _, topic in ipairs(reply.topics or {}) do
    if topic.error ~= 0 or not topic.partitions or not (topic.name or ""):find("^[%w._-]+$") then
      return nil
    end
    for _, partition in ipairs(topic.partitions) do
      if not (partition.replicas and partition.replicas[1] and partition.isr) then
        return nil
      end
      partition.topic, partitions[#partitions + 1] = topic.name, partition
      weigh(loads, partition)
    end
  end
  return reply.topics and { partitions = partitions, loads = loads, all = true }
end

---@param ctx neap.Context
---@param set neap.Set
---@param ids? integer[]
---@return kafka.Overview?
---@return string? reason
local function describe(ctx, set, ids)
  local m, reason = admin.witness(ctx, set)
  if not m then
    return nil, reason
  end
  local result = ctx:exec(
    transport.exec(m, "broker", { protocol.Metadata, {}, shorten = summary.command(ids) })
  ) or {}
  local found = result.code == 0 and summary.read(result.stdout or "")
    or overview_of(transport.answer(protocol.Metadata, result) or {})
  local cause = result.code == transport.TOO_LONG and "their list is longer than 16 MiB"
    or m.name .. " gave no usable answer"
  return found, not found and "the partitions are unknown: " .. cause or nil
end

---Each is asked once, so that all of a pass's decisions rest on the same answer.
---@type table<string, { [1]: kafka.Overview?, [2]: string? }>
local answers = {}

---Has the partitions that are under-replicated, and some of those whose first replica does not lead.
---Kafka's own topics count too.
---@param ctx neap.Context
---@param set neap.Set
---@return kafka.Overview?
---@return string? reason
function metadata.overview(ctx, set)
  answers[""] = answers[""] or { describe(ctx, set) }
  return answers[""][1], answers[""][2]
end

---Has the partitions that these brokers hold. In a large cluster, each such question takes seconds.
---@param ctx neap.Context
---@param set neap.Set
---@param ids integer[]
---@return kafka.Overview?
---@return string? reason
function metadata.held_by(ctx, set, ids)
  local overview, reason = metadata.overview(ctx, set)
  if not overview or overview.all then
    return overview, reason
  end
  local key = table.concat(ids, ",")
  answers[key] = answers[key] or { describe(ctx, set, ids) }
  return answers[key][1], answers[key][2]
end

---The `min.insync.replicas` in force for each of the topics, wherever it was set.
---@param ctx neap.Context
---@param set neap.Set
---@param topics table<string, true>
---@return table<string, integer>?
---@return string? reason
function metadata.minimums(ctx, set, topics)
  local resources, requests, minimums = {}, {}, {}
  for name in pairs(topics) do
    table.insert(resources, { type = protocol.TOPIC_RESOURCE, name = name, keys = { "min.insync.replicas" } })
  end
  local m, reason = admin.witness(ctx, set)
  if not m then
    return not resources[1] and {} or nil, reason
  end
  for from = 1, #resources, TOPICS_AT_ONCE do
    local body = { resources = table.move(resources, from, from + TOPICS_AT_ONCE - 1, 1, {}) }
    requests[tostring(from)] = { exec = transport.exec(m, "broker", { protocol.DescribeConfigs, body }) }
  end
  for _, answer in pairs(ctx:probe(requests)) do
    for _, result in ipairs((transport.answer(protocol.DescribeConfigs, answer) or {}).results or {}) do
      local config = result.error == 0 and (result.configs or {})[1] or {}
      minimums[result.name or ""] = math.tointeger(tonumber(config.value or ""))
    end
  end
  for name in pairs(topics) do
    if not minimums[name] then
      return nil, ("the minimum of in-sync replicas is unknown: %s gave no usable answer"):format(m.name)
    end
  end
  return minimums
end

return metadata
