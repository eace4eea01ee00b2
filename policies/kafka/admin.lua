-- Asks Kafka. Every question gives nil and a reason unless the answer is whole.
local members = require("neap.members")
local nodes = require("nodes")
local protocol = require("protocol")
local settings = require("settings")
local transport = require("transport")

local admin = {}

---Remembers the answer for the rest of the pass, so that all its decisions rest on the same one.
---@generic F: function
---@param ask F
---@return F
local function once(ask)
  local results
  return function(...)
    results = results or table.pack(ask(...))
    return table.unpack(results, 1, results.n)
  end
end

---@class kafka.Quorum
---@field leader? neap.Member Nil if every controller that is up says that it does not lead.
---@field voters integer[]
---@field caught_up table<integer, boolean> By id, for controllers and brokers alike.

---@param ctx neap.Context
---@param leader neap.Member
---@param log table The leader's description of the metadata log.
---@return kafka.Quorum?
local function judge(ctx, leader, log)
  local config = settings.chosen(ctx, (nodes.pool(ctx, leader.entry.pool)))
  local allowed = tonumber(config["controller.quorum.fetch.timeout.ms"] or "") or 2000
  local quorum, times = { leader = leader, voters = {}, caught_up = {} }, {}
  for _, replica in ipairs(log.observers or {}) do
    times[replica.id] = math.max(replica.caught_up_at, times[replica.id] or -1)
  end
  for index, replica in ipairs(log.voters or {}) do
    quorum.voters[index], times[replica.id] = replica.id, replica.caught_up_at
  end
  local now = times[leader.id]
  if not now or now < 0 then
    return nil
  end
  for id, time in pairs(times) do
    quorum.caught_up[id] = id == leader.id or time >= 0 and now - time < allowed
  end
  return quorum
end

---@param ctx neap.Context
---@param set neap.Set
---@return kafka.Quorum?
---@return string? reason
local function describe_quorum(ctx, set)
  local requests, body = {}, { topics = { { name = protocol.METADATA_LOG, partitions = { { index = 0 } } } } }
  for _, m in ipairs(nodes.with_role(set, "controller")) do
    requests[m.name] = m.running
        and not m.stranded_since
        and { exec = transport.exec(m, "controller", protocol.DescribeQuorum, body) }
      or nil
  end
  local leader, newest, silent
  for name, result in pairs(ctx:probe(requests)) do
    local m, reply = set.by_name[name], transport.answer(protocol.DescribeQuorum, result)
    local log = reply and reply.error == 0 and (((reply.topics or {})[1] or {}).partitions or {})[1] or {}
    if log.error == 0 and log.leader == m.id then
      if not newest or log.epoch > newest.epoch then
        leader, newest = m, log
      end
    elseif log.error ~= protocol.NOT_LEADER and members.main_ready(m) then
      silent = silent or name
    end
  end
  if not leader and not silent then
    return { voters = {}, caught_up = {} }
  end
  local quorum = leader and judge(ctx, leader, newest)
  local mute = leader and leader.name or silent
  return quorum, not quorum and ("the quorum is unknown: %s gave no usable answer"):format(mute) or nil
end

admin.quorum = once(describe_quorum)

---A broker answers from its own copy of the metadata. The one that is asked follows the active controller
---closely, and is the youngest, so it has read of every restart before its own.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Member?
---@return string? reason
local function witness(ctx, set)
  local quorum, reason = admin.quorum(ctx, set)
  if not (quorum and quorum.leader) then
    return nil, reason or "the quorum has no leader"
  end
  local youngest
  for _, m in ipairs(nodes.with_role(set, "broker")) do
    local usable = members.main_ready(m) and quorum.caught_up[m.id]
    if usable and (not youngest or nodes.up_since(m) >= nodes.up_since(youngest)) then
      youngest = m
    end
  end
  return youngest, not youngest and "no broker is in touch with the active controller" or nil
end

---@param ctx neap.Context
---@param set neap.Set
---@param api kafka.Api
---@param body table
---@param read fun(reply: table): table? Gives nil if the reply is incomplete.
---@param subject string
---@return table?
---@return string? reason
local function ask_broker(ctx, set, api, body, read, subject)
  local m, reason = witness(ctx, set)
  if not m then
    return nil, reason
  end
  local reply = transport.answer(api, ctx:exec(transport.exec(m, "broker", api, body)))
  local value = reply and read(reply)
  return value, not value and ("%s unknown: %s gave no usable answer"):format(subject, m.name) or nil
end

---@class kafka.Partition
---@field topic string
---@field index integer
---@field replicas integer[]
---@field isr integer[]

---@param reply table
---@return kafka.Partition[]?
local function partitions_in(reply)
  local partitions = {}
  for _, topic in ipairs(reply.topics or {}) do
    if topic.error ~= 0 or not topic.partitions or not (topic.name or ""):find("^[%w._-]+$") then
      return nil
    end
    for _, partition in ipairs(topic.partitions) do
      if not (partition.replicas and partition.replicas[1] and partition.isr) then
        return nil
      end
      partition.topic, partitions[#partitions + 1] = topic.name, partition
    end
  end
  return reply.topics and partitions
end

---Of all topics, Kafka's own included.
---@param ctx neap.Context
---@param set neap.Set
---@return kafka.Partition[]?
---@return string? reason
local function describe_partitions(ctx, set)
  return ask_broker(ctx, set, protocol.Metadata, {}, partitions_in, "the partitions are")
end

admin.partitions = once(describe_partitions)

---The `min.insync.replicas` in force for each of the topics, wherever it was set.
---@param ctx neap.Context
---@param set neap.Set
---@param topics table<string, true>
---@return table<string, integer>?
---@return string? reason
function admin.minimums(ctx, set, topics)
  local resources = {}
  for name in pairs(topics) do
    table.insert(resources, { type = protocol.TOPIC_RESOURCE, name = name, keys = { "min.insync.replicas" } })
  end
  if #resources == 0 then
    return {}
  end
  return ask_broker(ctx, set, protocol.DescribeConfigs, { resources = resources }, function(reply)
    local minimums = {}
    for _, result in ipairs(reply.results or {}) do
      local config = result.error == 0 and (result.configs or {})[1] or {}
      minimums[result.name or ""] = math.tointeger(tonumber(config.value or ""))
    end
    for name in pairs(topics) do
      if not minimums[name] then
        return nil
      end
    end
    return minimums
  end, "the minimum of in-sync replicas is")
end

---The ids of all brokers that the controller knows, running or not.
---@param ctx neap.Context
---@param set neap.Set
---@return table<integer, true>?
---@return string? reason
function admin.registered(ctx, set)
  local body = { endpoints = protocol.BROKER_ENDPOINTS, with_fenced = 1 }
  return ask_broker(ctx, set, protocol.DescribeCluster, body, function(reply)
    local ids = {}
    for _, broker in ipairs(reply.brokers or {}) do
      ids[broker.id] = true
    end
    return reply.error == 0 and next(ids) and ids or nil
  end, "the registered brokers are")
end

---@param ctx neap.Context
---@param set neap.Set
---@param m neap.Member
function admin.unregister(ctx, set, m)
  local leader = assert((admin.quorum(ctx, set) or {}).leader)
  ctx:act({
    key = "unregister/" .. m.name,
    reason = ("unregister broker %d"):format(m.id),
    exec = transport.exec(leader, "controller", protocol.UnregisterBroker, { id = m.id }),
  })
end

return admin
