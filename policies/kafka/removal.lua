-- Removing a node, a node's disk, or the whole cluster.
local neap = require("neap")
local admin = require("admin")
local metadata = require("metadata")
local names = require("names")
local nodes = require("nodes")
local partitions = require("partitions")
local protocol = require("protocol")
local voters = require("voters")

local removal = {}

---Without `movePartitions`, a person moves them, and has the set's patience before the parent is Degraded.
---@param ctx neap.Context
---@param set neap.Set
---@param message string
local function report_blocked(ctx, set, message)
  ctx:condition({ type = "ScaleDownBlocked", status = true, reason = "HoldsPartitions", message = message })
  for _, shown in ipairs((ctx.parent.status or {}).conditions or {}) do
    local since = shown.type == "ScaleDownBlocked"
      and shown.status == "True"
      and neap.time(shown.lastTransitionTime or "")
    if since and set:elapsed(since, set:setting("patience")) then
      set:raise("HoldsPartitions", "%s", message)
    end
  end
end

---The empty node with the highest id, so that one that holds partitions does not hold up the others. The active
---controller goes last.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Member?
---@return string? reason
function removal.victim(ctx, set)
  local known, unknown = metadata.overview(ctx, set)
  if not known then
    return nil, unknown
  end
  local reasons, last = {}, nil
  for index = #set.candidates, 1, -1 do
    local m = set.candidates[index]
    local empty, reason = partitions.are_gone(ctx, m, set)
    if empty and m ~= assert(admin.led(ctx, set)).leader then
      return m
    end
    last = empty and m or last
    table.insert(reasons, 1, reason or "")
  end
  if last or ctx.spec.movePartitions then
    return last or set.candidates[#set.candidates]
  end
  local message = table.concat(reasons, "; ")
  report_blocked(ctx, set, message)
  return nil, message
end

---A broker that has a successor leaves when its partitions have moved.
---@type neap.MemberHook
local function stay_for_partitions(ctx, m, set)
  local empty, reason = partitions.are_gone(ctx, m, set)
  if not (empty or ctx.spec.movePartitions) and metadata.overview(ctx, set) then
    local message = ("%s; it has a successor, so reassign them"):format(reason)
    report_blocked(ctx, set, message)
    return false, message
  end
  return empty, reason
end

---A node whose claim is replaced comes back under its id, and copies everything from the others.
---@type neap.MemberHook
function removal.can_leave(ctx, m, set)
  if nodes.is(m, "controller") then
    local enough, reason = voters.can_lose(ctx, m, set)
    if not enough and m.replace and #nodes.with_role(set, "controller") == 1 then
      local message =
        "%s cannot be replaced: it is the only controller; add some, or remove the annotation neap.dev/replace"
      set:raise("ReplaceBlocked", message, m.name)
    end
    if not enough then
      return false, reason
    end
  end
  if nodes.departs(m) then
    local empty, reason = (m.retired and stay_for_partitions or partitions.are_gone)(ctx, m, set)
    return empty and not ctx.memory.batch, reason or "a batch of moves has yet to end"
  end
  local replicated, reason = partitions.are_replicated(ctx, m, set)
  if not replicated then
    local message = "%s cannot be replaced: %s; reassign that, or remove the annotation neap.dev/replace"
    set:raise("ReplaceBlocked", message, m.name, reason)
  end
  return partitions.have_copies(ctx, m, set)
end

---Kafka places new partitions even on a stopped broker, for as long as it is registered.
---@type neap.MemberHook
function removal.unregister(ctx, m, set)
  local dismissed, why = voters.dismiss(ctx, m, set) -- an addition may have landed after `leave`
  if not dismissed or m.replace and not m.surplus then
    return dismissed, why
  end
  local empty, reason = partitions.are_gone(ctx, m, set)
  if not empty then
    return false, reason
  end
  local registered, unknown = admin.registered(ctx, set)
  if registered and registered[m.id] then
    local purpose = ("unregister broker %d"):format(m.id)
    admin.change(ctx, set, { { protocol.UnregisterBroker, { id = m.id } }, reason = purpose })
    return false, "it is being unregistered"
  end
  return registered ~= nil, unknown
end

---A static quorum cannot take a new id. A dynamic one cannot without a leader.
---@param ctx neap.Context
---@param m neap.Member
---@return boolean
function removal.can_have_successor(ctx, m)
  local set = nodes.set(ctx)
  return not nodes.is(m, "controller")
    or set ~= nil and nodes.is_dynamic(set) and voters.can_lose(ctx, m, set) == true
end

---When the parent is deleted. Without a controller to ask, a broker cannot stop in good order, and waits minutes.
---@param ctx neap.Context
---@return boolean done
function removal.brokers_first(ctx)
  for _, pod in ipairs(ctx:children("v1/Pod")) do
    local labels = pod.metadata.labels or {}
    if labels[names.BROKER_LABEL] and not labels[names.CONTROLLER_LABEL] then
      if not pod.metadata.deletionTimestamp then
        ctx:act({ key = "stop/" .. pod.metadata.uid, reason = "brokers stop first", delete = pod })
      end
      ctx:wait(("stopping %s before the controllers"):format(pod.metadata.name))
      return false
    end
  end
  return true
end

return removal
