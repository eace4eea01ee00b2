-- Carries out one batch of moves: throttle, reassign, wait, and clear the throttles. The batch is in the parent's
-- record before its first request, and every request can be repeated, so a crash anywhere leaves nothing behind.
local neap = require("neap")
local admin = require("admin")
local protocol = require("protocol")

local batch = {}

---@class kafka.Batch
---@field id string
---@field operation? string The rebalancing that it is part of.
---@field moves kafka.Move[]
---@field phase "throttle"|"reassign"|"copy"|"clear"

local GONE = { [protocol.UNKNOWN_TOPIC] = true, [protocol.UNKNOWN_BROKER] = true }

---The replicas in one list that the other lacks.
---@param ids integer[]
---@param others integer[]
---@return integer[]
function batch.without(ids, others)
  local has, rest = {}, {}
  for _, id in ipairs(others) do
    has[id] = true
  end
  for _, id in ipairs(ids) do
    rest[#rest + 1] = not has[id] and id or nil
  end
  return rest
end

---@param suffix "rate"|"replicas"
---@param values { leader: string, follower: string }? Nil deletes them.
---@return table[]
local function throttle_settings(suffix, values)
  local configs = {}
  for index, side in ipairs({ "leader", "follower" }) do
    configs[index] = {
      name = ("%s.replication.throttled.%s"):format(side, suffix),
      operation = values and protocol.SET or protocol.DELETE,
      value = values and values[side],
    }
  end
  return configs
end

---@param moves kafka.Move[]
---@param rate integer? Bytes a second, for each broker. Nil clears the throttles.
---@return kafka.Request
local function throttles(moves, rate)
  local topics, brokers, resources = {}, {}, {}
  for _, move in ipairs(moves) do
    local topic = topics[move.topic] or { leader = {}, follower = {} }
    topics[move.topic] = topic
    for side, ids in pairs({ leader = move.from, follower = batch.without(move.to, move.from) }) do
      for _, id in ipairs(ids) do
        brokers[id] = true
        table.insert(topic[side], ("%d:%d"):format(move.index, id))
      end
    end
  end
  for name, topic in pairs(topics) do
    local values = rate
      and { leader = table.concat(topic.leader, ","), follower = table.concat(topic.follower, ",") }
    table.insert(
      resources,
      { type = protocol.TOPIC_RESOURCE, name = name, configs = throttle_settings("replicas", values) }
    )
  end
  for id in pairs(brokers) do
    local configs = throttle_settings("rate", rate and { leader = tostring(rate), follower = tostring(rate) })
    table.insert(resources, { type = protocol.BROKER_RESOURCE, name = tostring(id), configs = configs })
  end
  return { protocol.IncrementalAlterConfigs, { resources = resources } }
end

---@param ctx neap.Context
---@param moves kafka.Move[]
---@param operation string?
function batch.begin(ctx, moves, operation)
  ctx.memory.batch = { id = tostring(ctx:now()), operation = operation, moves = moves, phase = "throttle" }
end

---@param ctx neap.Context
---@param set neap.Set
---@param current kafka.Batch
---@param change kafka.Change
---@param phase string? The one that follows.
---@return string reason
local function take_step(ctx, set, current, change, phase)
  change.key, change.repair, change.ignored = current.id, true, GONE
  local done, reason, refused = admin.change(ctx, set, change)
  if refused then
    ctx:condition({ type = "Degraded", status = true, reason = "MoveFailed", message = reason })
  end
  if done or refused and current.phase == "reassign" then -- Kafka may have begun the batch's other moves
    current.phase = phase --[[@as any]]
    ctx.memory.batch = phase and current
  end
  return reason
end

---@param ctx neap.Context
---@param set neap.Set
---@param current kafka.Batch
---@param wanted boolean
---@return string reason
local function watch(ctx, set, current, wanted)
  local busy, unknown = admin.reassigning(ctx, set)
  if not busy then
    return assert(unknown)
  end
  local running = {}
  for _, move in ipairs(current.moves) do
    running[#running + 1] = busy[("%s-%d"):format(move.topic, move.index)] and move or nil
  end
  if not running[1] then
    current.phase = "clear"
  elseif not wanted then
    local change = { admin.reassignment(running), reason = ("cancel %d moves"):format(#running) }
    return take_step(ctx, set, current, change, "copy")
  end
  return running[1] and ("%s-%d is being copied"):format(running[1].topic, running[1].index)
    or "the batch has ended"
end

---It goes on while the parent is held, so that no throttle stays for that reason.
---@param ctx neap.Context
---@param set neap.Set
---@param current kafka.Batch
---@param wanted boolean False takes back what has not finished.
---@return string reason What it waits for.
function batch.advance(ctx, set, current, wanted)
  if not wanted then
    current.phase = ({ throttle = "clear", reassign = "copy" })[current.phase] or current.phase
  end
  local moves, waiting = current.moves, nil
  if current.phase == "throttle" then
    local rate = math.max(math.floor(assert(neap.quantity(ctx.spec.moveRate or "50Mi"))), 1)
    waiting = take_step(
      ctx,
      set,
      current,
      { throttles(moves, rate), reason = "throttle a batch of moves" },
      "reassign"
    )
  end
  if current.phase == "reassign" then
    local change = { admin.reassignment(moves, "to"), reason = ("move %d partitions"):format(#moves) }
    waiting = take_step(ctx, set, current, change, "copy")
  elseif current.phase == "copy" then
    waiting = watch(ctx, set, current, wanted)
  end
  if current.phase == "clear" then
    local change = { throttles(moves), admin.election(moves), reason = "clear the throttles of a batch" }
    waiting = take_step(ctx, set, current, change, nil)
  end
  return assert(waiting)
end

return batch
