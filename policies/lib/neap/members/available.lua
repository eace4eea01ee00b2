-- The condition Available: whether the set serves clients.
local available = {}

---@param set neap.Set
---@return boolean served
---@return string? reason
---@return string? message
local function by_members(set)
  if set.roles and not set.primary then
    return false, "NoPrimary", ("%s has no primary"):format(set.name)
  elseif set.primary and not set.primary.healthy then
    return false, "NoPrimary", ("the primary %s %s"):format(set.primary.name, set.primary.problem)
  end
  local healthy = set:where(function(m)
    return m.healthy
  end)
  return #healthy > 0, "NoMember", ("no member of %s is serving"):format(set.name)
end

---@param set neap.Set
---@return boolean|"Unknown" status
---@return string reason
---@return string? message
local function judge(set)
  local served, reason, message
  if set.memory.asleep or set.size == 0 and #set.members == 0 then
    return false, "Hibernating"
  elseif set.hooks.available then
    served, reason, message = set.hooks.available(set.ctx, set)
  else
    served, reason, message = by_members(set)
  end
  if served then
    return true, "Serving"
  end
  local silent = set:where(function(m)
    return m.condition == "silent" and (m == set.last_primary and not set.primary or not set.roles)
  end)[1]
  if silent then
    return "Unknown", "NoAnswer", ("%s %s"):format(silent.name, silent.problem)
  end
  return false, reason or "NoQuorum", message
end

---A set of size 0 that never had a primary is a tier that is switched off, and says nothing.
---@param set neap.Set
function available.report(set)
  if set.size > 0 or set.roles or set.members[1] and not set.memory.asleep then
    local status, reason, message = judge(set)
    set.ctx:condition({ type = "Available", status = status, reason = reason, message = message })
  end
end

return available
