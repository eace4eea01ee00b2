-- Asks Kafka, and tells it. Every question gives nil and a reason unless the answer is whole.
local neap = require("neap")
local members = require("neap.members")
local nodes = require("nodes")
local protocol = require("protocol")
local settings = require("settings")
local transport = require("transport")

local admin = {}

---@class kafka.Quorum
---@field leader? neap.Member Nil if every controller that is up says that it does not lead.
---@field voters integer[]
---@field caught_up table<integer, boolean> By id, for controllers and brokers alike.
---@field dynamic? boolean Voters can be added and removed.
---@field directories table<integer, string> Each voter's disk.
---@field observers table<integer, string> The disk of each node that is caught up and does not vote with it.
---@field listeners table<integer, table<string, true>> Those under which each voter is known.

---@param ctx neap.Context
---@param leader neap.Member
---@param log table The leader's description of the metadata log.
---@param voters table[] Their listeners.
---@return kafka.Quorum?
local function judge(ctx, leader, log, voters)
  local config = settings.chosen(ctx, (nodes.pool(ctx, leader.entry.pool)))
  local allowed = tonumber(config["controller.quorum.fetch.timeout.ms"] or "") or 2000
  local quorum, times =
    { leader = leader, voters = {}, caught_up = {}, directories = {}, observers = {}, listeners = {} }, {}
  for _, replica in ipairs(log.observers or {}) do
    times[replica.id] = math.max(replica.caught_up_at, times[replica.id] or -1)
  end
  for index, replica in ipairs(log.voters or {}) do
    quorum.voters[index], times[replica.id] = replica.id, replica.caught_up_at
    quorum.directories[replica.id], quorum.dynamic =
      replica.directory, replica.directory ~= protocol.NO_DIRECTORY
  end
  local now = times[leader.id]
  if not now or now < 0 then
    return nil
  end
  for id, time in pairs(times) do
    quorum.caught_up[id] = id == leader.id or time >= 0 and now - time < allowed
  end
  for _, replica in ipairs(log.observers or {}) do
    local follows = replica.caught_up_at >= 0 and now - replica.caught_up_at < allowed
    if follows and replica.caught_up_at >= times[replica.id] then
      quorum.observers[replica.id] = replica.directory
    end
    local voter = quorum.dynamic and quorum.directories[replica.id]
    if voter and voter ~= replica.directory and replica.fetched_at > times[replica.id] then
      quorum.caught_up[replica.id] = false -- it is back on another disk, and the times are those of the old one
    end
  end
  for _, voter in ipairs(voters) do
    quorum.listeners[voter.id] = {}
    for _, listener in ipairs(voter.listeners or {}) do
      quorum.listeners[voter.id][listener.name or ""] = true
    end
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
        and { exec = transport.exec(m, "controller", { protocol.DescribeQuorum, body }) }
      or nil
  end
  local leader, newest, voters, silent
  for name, result in pairs(ctx:probe(requests)) do
    local m, reply = set.by_name[name], transport.answer(protocol.DescribeQuorum, result)
    local log = reply and reply.error == 0 and (((reply.topics or {})[1] or {}).partitions or {})[1] or {}
    if log.error == 0 and log.leader == m.id then
      if not newest or log.epoch > newest.epoch then
        leader, newest, voters = m, log, assert(reply).nodes or {}
      end
    elseif log.error ~= protocol.NOT_LEADER and members.main_ready(m) then
      silent = silent or name
    end
  end
  if not leader and not silent then
    return { voters = {}, caught_up = {}, directories = {}, observers = {}, listeners = {} }
  end
  local quorum = leader and judge(ctx, leader, newest, voters)
  local mute = leader and leader.name or silent
  return quorum, not quorum and ("the quorum is unknown: %s gave no usable answer"):format(mute) or nil
end

local known

---It is asked once, so that all of a pass's decisions rest on the same answer.
---@param ctx neap.Context
---@param set neap.Set
---@return kafka.Quorum?
---@return string? reason
function admin.quorum(ctx, set)
  known = known or { describe_quorum(ctx, set) }
  return known[1], known[2]
end

---@param ctx neap.Context
---@param set neap.Set
---@return kafka.Quorum? quorum Only if it has a leader.
---@return string? reason
function admin.led(ctx, set)
  local quorum, reason = admin.quorum(ctx, set)
  if quorum and quorum.leader then
    return quorum
  end
  return nil, reason or "the quorum has no leader"
end

---Asks the active controller.
---@param ctx neap.Context
---@param set neap.Set
---@param request kafka.Request
---@param subject string
---@return table? reply One without an error.
---@return string? reason
function admin.ask(ctx, set, request, subject)
  local quorum, reason = admin.led(ctx, set)
  if not quorum then
    return nil, reason
  end
  local reply = transport.answer(request[1], ctx:exec(transport.exec(quorum.leader, "controller", request)))
  if reply and not protocol.refusal(reply) then
    return reply
  end
  return nil, ("%s unknown: %s gave no usable answer"):format(subject, quorum.leader.name)
end

---@class kafka.Change
---@field [integer] kafka.Request The first one's reply says whether it is done.
---@field reason string
---@field key? string What tells it from an earlier change that had the same requests.
---@field broker? neap.Member Who is told, if not the active controller.
---@field ignored? table<integer, true> Errors that mean that nothing was left to do.
---@field disruptive? boolean
---@field repair? boolean

local PASSING =
  { [protocol.NOT_LEADER] = true, [protocol.TIMED_OUT] = true, [protocol.NOT_CONTROLLER] = true }

---Asks for a change, which is repeated for as long as passes ask for it.
---@param ctx neap.Context
---@param set neap.Set
---@param change kafka.Change
---@return boolean done Kafka has accepted it.
---@return string reason To wait, if it has not.
---@return boolean? refused Trying again will not help.
function admin.change(ctx, set, change)
  local quorum, reason = admin.led(ctx, set)
  if not quorum then
    return false, assert(reason)
  end
  local exec = transport.exec(
    change.broker or assert(quorum.leader),
    change.broker and "broker" or "controller",
    table.unpack(change)
  )
  local last = ctx:act({
    key = neap.hash({ change.key or "", exec.stdin }):sub(1, 16),
    reason = change.reason,
    disruptive = change.disruptive,
    repair = change.repair,
    exec = exec,
  })
  local reply = transport.answer(change[1][1], last)
  local refusal, code = protocol.refusal(reply or {}, change.ignored)
  if refusal and not PASSING[code] then
    return false, ("Kafka will not %s: %s"):format(change.reason, refusal), true
  end
  return reply ~= nil and not refusal, "Kafka is asked to " .. change.reason
end

---A broker answers from its own copy of the metadata. The one that is asked follows the active controller
---closely, and is the youngest, so it has read of every restart before its own.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Member?
---@return string? reason
function admin.witness(ctx, set)
  local quorum, reason = admin.led(ctx, set)
  if not quorum then
    return nil, reason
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
  local m, reason = admin.witness(ctx, set)
  if not m then
    return nil, reason
  end
  local reply = transport.answer(api, ctx:exec(transport.exec(m, "broker", { api, body })))
  local value = reply and read(reply)
  return value, not value and ("%s unknown: %s gave no usable answer"):format(subject, m.name) or nil
end

---All brokers that the controller knows, running or not, by id.
---@param ctx neap.Context
---@param set neap.Set
---@return table<integer, { rack?: string }>?
---@return string? reason
function admin.registered(ctx, set)
  local body = { endpoints = protocol.BROKER_ENDPOINTS, with_fenced = 1 }
  return ask_broker(ctx, set, protocol.DescribeCluster, body, function(reply)
    local brokers = {}
    for _, broker in ipairs(reply.brokers or {}) do
      brokers[broker.id] = broker
    end
    return reply.error == 0 and next(brokers) and brokers or nil
  end, "the registered brokers are")
end

---Who has a SCRAM password. Controllers do not answer this.
---@param ctx neap.Context
---@param set neap.Set
---@return table? reply
---@return string? reason
function admin.passwords(ctx, set)
  return ask_broker(ctx, set, protocol.DescribeUserScramCredentials, {}, function(reply)
    return not protocol.refusal(reply) and reply or nil
  end, "the passwords are")
end

---The partitions that are being reassigned, as `TOPIC-INDEX`.
---@param ctx neap.Context
---@param set neap.Set
---@return table<string, true>?
---@return string? reason
function admin.reassigning(ctx, set)
  local reply, reason =
    admin.ask(ctx, set, { protocol.ListPartitionReassignments, { timeout = 5000 } }, "the reassignments are")
  local found = {}
  for _, topic in ipairs(reply and reply.topics or {}) do
    for _, partition in ipairs(topic.partitions or {}) do
      found[("%s-%d"):format(topic.name, partition.index)] = true
    end
  end
  return reply and found, reason
end

---Groups partitions as Kafka's requests want them.
---@generic P: { topic: string }
---@param list P[]
---@param entry fun(partition: P): any
---@return { name: string, partitions: any[] }[]
function admin.by_topic(list, entry)
  local topics, by_name = {}, {}
  for _, partition in ipairs(list) do
    local name = partition.topic
    by_name[name] = by_name[name] or { name = name, partitions = {} }
    topics[#topics + 1] = not by_name[name].partitions[1] and by_name[name] or nil
    table.insert(by_name[name].partitions, entry(partition))
  end
  return topics
end

---The request that gives each partition the replicas in one of its fields, or cancels its reassignment.
---@param list { topic: string, index: integer }[]
---@param field? string
---@return kafka.Request
function admin.reassignment(list, field)
  local topics = admin.by_topic(list, function(partition)
    return { index = partition.index, replicas = field and partition[field] }
  end)
  return { protocol.AlterPartitionReassignments, { timeout = 5000, topics = topics } }
end

---The request that makes the first replica of each partition its leader.
---@param list { topic: string, index: integer }[]
---@return kafka.Request
function admin.election(list)
  local topics = admin.by_topic(list, function(partition)
    return partition.index
  end)
  return { protocol.ElectLeaders, { timeout = 5000, topics = topics } }
end

return admin
