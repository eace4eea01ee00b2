-- Removing a broker, a node's disk, or the whole cluster. People move the partitions; the policy only checks.
local neap = require("neap")
local admin = require("admin")
local names = require("names")
local nodes = require("nodes")
local partitions = require("partitions")
local roll = require("roll")

local removal = {}

---Only a person moves partitions. One who is at it gets the set's patience before the parent is Degraded.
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

---The empty broker with the highest id, so that one that holds partitions does not hold up the others.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Member?
---@return string? reason
function removal.victim(ctx, set)
  local known, unknown = admin.partitions(ctx, set)
  if not known then
    return nil, unknown
  end
  local reasons = {}
  for index = #set.candidates, 1, -1 do
    local empty, reason = partitions.are_gone(ctx, set.candidates[index], set)
    if empty then
      return set.candidates[index]
    end
    table.insert(reasons, 1, reason)
  end
  local message = table.concat(reasons, "; ")
  report_blocked(ctx, set, message)
  return nil, message
end

---A broker that has a successor leaves when a person has moved its partitions there.
---@type neap.MemberHook
local function stay_for_partitions(ctx, m, set)
  local empty, reason = partitions.are_gone(ctx, m, set)
  if not empty and admin.partitions(ctx, set) then
    local message = ("%s; it has a successor, so reassign them"):format(reason)
    report_blocked(ctx, set, message)
    return false, message
  end
  return empty, reason
end

---A node whose claim is replaced comes back under its id, and copies everything from the others.
---@type neap.MemberHook
function removal.can_leave(ctx, m, set)
  if m.retired then
    return stay_for_partitions(ctx, m, set)
  elseif m.surplus then
    return partitions.are_gone(ctx, m, set)
  elseif nodes.is(m, "controller") then
    local enough, reason = roll.other_voters(ctx, m, set, roll.majority)
    if not enough then
      return false, reason
    end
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
  if m.replace and not m.surplus then
    return true
  end
  local empty, reason = partitions.are_gone(ctx, m, set)
  if not empty then
    return false, reason
  end
  local registered, unknown = admin.registered(ctx, set)
  if registered and registered[m.id] then
    admin.unregister(ctx, set, m)
    return false, "it is being unregistered"
  end
  return registered ~= nil, unknown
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
