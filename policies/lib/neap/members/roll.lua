-- Restarting outdated members: the broken ones at once, the others one at a time behind the gates.
local condition = require("neap.members.condition")
local defaults = require("neap.members.defaults")
local live = require("neap.members.live")
local primary = require("neap.members.primary")
local removal = require("neap.members.removal")

local roll = {}

---@param m neap.Member
---@return string
local function cause(m)
  local asked = m.operation and ("the operation %s asks for a restart"):format(m.operation)
  return m.current and (asked or "a restart was asked for") or "it is outdated"
end

-- Seconds for which a member may be down only because another has stopped, as during an election.
local AFTERSHOCK = 60

---@param other neap.Member
---@return any
local function is_restarting(other)
  return (other.record.stop or other.record.turn) and other.condition ~= "stranded"
end

---Whether another member gives reason to distrust the new revision, or is about to try it.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function halted(set, m)
  return #set:where(function(other)
    local failing = other.current and other.record.untried and other.pod
    return other ~= m and (is_restarting(other) or failing and (other.stuck or not m.stuck))
  end) > 0
end

---A member that has served at its revision is worth more than an unproven one. So it is given time when its
---trouble is likely to pass: while its Pod starts, and during an election.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function beyond_hope(set, m)
  local shaken = not (m.stuck or m.starting)
    and set:where(function(other)
      return other ~= m and (is_restarting(other) or primary.doubt(set))
    end)[1]
  if m.restart and shaken then
    m.record.down = m.record.down or set.ctx:now()
    return set:elapsed(m.record.down, AFTERSHOCK)
  elseif m.restart or m.record.untried then
    return true
  elseif halted(set, m) then
    return false
  elseif m.stuck or m.condition == "failing" and not primary.doubt(set) then
    return true
  end
  m.record.down = m.record.down or set.ctx:now()
  return set:elapsed(m.record.down, set:setting("patience"))
end

---@param set neap.Set
---@return neap.Member[]
local function queue(set)
  local outdated = set:where(function(m)
    local staying = (m.phase == "joining" or m.phase == "active") and not m.retired
    local alive = live.present(m.pod)
      and not live.ended(m.pod)
      and not (m.stranded_since and m.pod.spec.nodeName)
    return staying and alive and (m.restart or not m.current) and m.disk ~= "doomed" and not m.lost
  end)
  if #outdated == 0 then
    return outdated
  end
  local order = (set.hooks.order or defaults.order)(set.ctx, outdated, set)
  assert(type(order) == "table" and rawget(order, "name") == nil, "order must return a list of members")
  for _, m in ipairs(order) do
    assert(m.pod and (m.restart or not m.current), "order must return only members that it was given")
  end
  return order
end

---A member that serves with an unready Pod holds up the others, so it goes before them.
---@param order neap.Member[]
---@return neap.Member?
local function next_in(order)
  for _, m in ipairs(order) do
    if m.condition == "serving" and not m.healthy then
      return m
    end
  end
  return order[1]
end

---While the set is scaling or preparing a member, only broken members are replaced.
---@param set neap.Set
function roll.step(set)
  local order = queue(set)
  for _, m in ipairs(order) do
    if condition.broken(m) and beyond_hope(set, m) and not removal.obstacle(set, m, "roll") then
      return removal.stop(set, m, "roll", cause(m) .. ", and not serving")
    end
  end
  local m = next_in(order)
  if not m or set.scaling or set.preparing or set.removal then
    return
  end
  local why = condition.broken(m) and (primary.doubt(set) or ("%s %s"):format(m.name, m.problem))
    or removal.obstacle(set, m, "roll")
  if why then
    return set:wait("cannot restart %s yet: %s", m.name, why)
  end
  removal.stop(set, m, "roll", cause(m))
end

return roll
