-- Moves partitions, a batch at a time: off the brokers that depart, or for the operation `rebalance`.
local admin = require("admin")
local batch = require("moves.batch")
local metadata = require("metadata")
local nodes = require("nodes")
local plan = require("moves.plan")

local moves = {}

---How many partitions have yet to leave the brokers that depart, as far as this pass knows.
---@type integer?
moves.left = nil

---@class kafka.Survey
---@field partitions kafka.Partition[] In a large cluster, only those of the brokers that give next.
---@field brokers kafka.Brokers
---@field unlisted integer How many replicas the other brokers that depart hold.

---@param ctx neap.Context
---@param set neap.Set
---@return kafka.Brokers?
---@return string? reason
local function list_brokers(ctx, set)
  local overview, reason = metadata.overview(ctx, set)
  if not overview then
    return nil, reason
  end
  local registered, unknown = admin.registered(ctx, set)
  if not registered then
    return nil, unknown
  end
  local brokers = {}
  for _, m in ipairs(nodes.with_role(set, "broker")) do
    local departs, load = nodes.departs(m), overview.loads[m.id] or { held = 0, first = 0 }
    if not (departs or registered[m.id]) then
      return nil, ("%s has not registered yet"):format(m.name)
    end
    brokers[m.id] = {
      id = m.id,
      rack = (registered[m.id] or {}).rack,
      departs = departs,
      serves = m.healthy and m.phase == "active" and not m.replace,
      load = load.held,
      leads = load.first,
    }
  end
  return brokers
end

---@param ctx neap.Context
---@param set neap.Set
---@param sources fun(brokers: kafka.Brokers): integer[]
---@return kafka.Survey?
---@return string? reason
local function survey(ctx, set, sources)
  local brokers, reason = list_brokers(ctx, set)
  if not brokers then
    return nil, reason
  end
  local ids, unlisted = sources(brokers), 0
  local seen, unknown = metadata.held_by(ctx, set, ids)
  for id, broker in pairs(seen and not seen.all and brokers or {}) do
    unlisted = unlisted + (broker.departs and id ~= ids[1] and broker.load or 0)
  end
  return seen and { partitions = seen.partitions, brokers = brokers, unlisted = unlisted }, unknown
end

---A person's own reassignments go first.
---@param ctx neap.Context
---@param set neap.Set
---@return string? obstacle
local function others_at_work(ctx, set)
  local busy, unknown = admin.reassigning(ctx, set)
  local first = busy and next(busy)
  return first and ("%s is being reassigned already"):format(first) or unknown
end

---Whether the reason for a batch still holds, and its brokers are still there to take it.
---@param ctx neap.Context
---@param set neap.Set
---@param current kafka.Batch
---@return boolean
local function is_wanted(ctx, set, current)
  local by_id, op = {}, ctx.operations.rebalance
  for _, m in ipairs(set.members) do
    by_id[m.id] = m
  end
  local wanted = current.operation and (ctx.held or op and op.id == current.operation)
    or not current.operation and ctx.spec.movePartitions
  for _, move in ipairs(current.moves) do
    for _, id in ipairs(batch.without(move.to, move.from)) do
      wanted = wanted and by_id[id] and not (nodes.departs(by_id[id]) or by_id[id].stranded_since)
    end
    for _, id in ipairs(not current.operation and batch.without(move.from, move.to) or {}) do
      wanted = wanted and (not by_id[id] or nodes.departs(by_id[id]))
    end
  end
  return wanted and true or false
end

---A scale-down that waits for a window or an approval moves nothing yet.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
local function must_empty(ctx, set)
  return ctx.spec.movePartitions == true
    and set:where(function(m)
        return nodes.is(m, "broker") and (m.retired or m.surplus and not set.deferred)
      end)[1]
      ~= nil
end

---@param ctx neap.Context
---@param set neap.Set
---@return string? waiting
local function empty(ctx, set)
  local busy = not ctx.memory.batch and others_at_work(ctx, set)
  local seen, reason = survey(ctx, set, plan.next_to_empty)
  if busy or not seen then
    return busy or reason
  elseif ctx.memory.batch then -- a partition in it has more replicas than it will keep, so it is only counted
    moves.left = plan.count(seen.partitions, seen.brokers) + seen.unlisted
    return nil
  end
  local next_batch, left = plan.evacuate(seen.partitions, seen.brokers)
  if not next_batch then
    local message = ("no partition is moved, since %s; keep more brokers, or change the topic"):format(left)
    ctx:condition({ type = "ScaleDownBlocked", status = true, reason = "CannotMove", message = message })
    ctx:condition({ type = "Degraded", status = true, reason = "CannotMove", message = message })
    return message
  end
  moves.left = left + seen.unlisted
  if next_batch[1] and not ctx.held then
    batch.begin(ctx, next_batch)
  end
  return left > 0
      and not next_batch[1]
      and "the partitions that are left lack a leader, or a broker that serves"
    or nil
end

---@param ctx neap.Context
---@param set neap.Set
---@param op neap.Operation
local function rebalance(ctx, set, op)
  local unfit = set:where(function(m)
    return nodes.is(m, "broker")
      and not (nodes.departs(m) or m.healthy and m.phase == "active" and not m.replace)
  end)[1]
  ---@type string?
  local reason = unfit and ("%s does not serve yet"):format(unfit.name) or others_at_work(ctx, set)
  local seen
  if not reason then
    seen, reason = survey(ctx, set, plan.fullest)
  end
  if not seen then
    return op:progress(assert(reason))
  end
  local next_batch, moved = plan.rebalance(seen.partitions, seen.brokers), op.state.moved or 0
  if not next_batch[1] then
    return op:succeed(("%d replicas have moved"):format(moved), { moved = moved })
  end
  op.state.moved = moved + #next_batch
  batch.begin(ctx, next_batch, op.id)
end

---@param ctx neap.Context
---@param set neap.Set
function moves.step(ctx, set)
  local op, waiting = ctx.operations.rebalance, nil
  if must_empty(ctx, set) then
    waiting = empty(ctx, set)
  end
  if op and not (ctx.memory.batch or ctx.held or (moves.left or 0) > 0) then
    rebalance(ctx, set, op)
  end
  local current = ctx.memory.batch
  if current then
    waiting = batch.advance(ctx, set, current, is_wanted(ctx, set, current))
    ctx:requeue(2)
  end
  if op and current and current.operation == op.id then
    op:progress(("%d replicas have moved; %s"):format(op.state.moved - #current.moves, waiting))
  elseif waiting then
    ctx:wait(waiting)
  end
  if (moves.left or 0) > 0 then
    local message = ("%d partitions have yet to move"):format(moves.left)
    ctx:condition({ type = "MovingPartitions", status = true, reason = "ScaleDown", message = message })
  end
end

---Its work is done in `moves.step`, which also cleans up after it when it is cancelled.
---@type neap.OperationSpec
moves.rebalance = {
  description = "Moves replicas until the brokers hold about as many as each other.",
  run = function() end,
}

return moves
