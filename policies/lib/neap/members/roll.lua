-- Restarting outdated members: the broken ones at once, the others one at a time behind the gates.
local condition = require("neap.members.condition")
local consent = require("neap.members.consent")
local defaults = require("neap.members.defaults")
local live = require("neap.members.live")
local primary = require("neap.members.primary")
local reason = require("neap.members.reason")
local removal = require("neap.members.removal")

local roll = {}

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
  local singled_out = m.starting and not m.operation
  local shaken = not m.stuck
    and set:where(function(other)
      return other ~= m and (is_restarting(other) or not singled_out and primary.doubt(set))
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

---One whose restart has begun goes first. Else one that serves with an unready Pod, since it holds up the others.
---@param order neap.Member[]
---@return neap.Member[]
local function with_next_first(order)
  local at
  for index = #order, 1, -1 do
    local m = order[index]
    if
      m.record.begun or m.condition == "serving" and not m.healthy and not (at and order[at].record.begun)
    then
      at = index
    end
  end
  local list = table.move(order, 1, #order, 1, {})
  table.insert(list, 1, table.remove(list, at or 1))
  return list
end

---@param set neap.Set
---@param m neap.Member
---@return boolean stopped
local function replace_broken(set, m)
  local step = consent.restart(set, m)
  local due = set.ctx:permits(step) and beyond_hope(set, m)
  if due and not consent.begin(set, m, step, removal.obstacle, "roll") then
    removal.stop(set, m, "roll", reason(set, m) .. ", and not serving")
    return true
  end
  return false
end

---While the set is scaling or preparing a member, only broken members are replaced.
---@param set neap.Set
function roll.step(set)
  local order = queue(set)
  if not order[1] then
    return
  end
  set.order = with_next_first(order)
  for _, m in ipairs(order) do
    if condition.broken(m) and replace_broken(set, m) then
      return
    end
  end
  local m = set.order[1]
  local step = consent.restart(set, m)
  if set.scaling or set.preparing or set.removal or not consent.given(set, step) then
    return
  end
  local why = condition.broken(m) and (primary.doubt(set) or ("%s %s"):format(m.name, m.problem))
    or consent.begin(set, m, step, removal.obstacle, "roll")
  if why then
    return set:wait("cannot restart %s yet: %s", m.name, why)
  end
  removal.stop(set, m, "roll", reason(set, m))
end

return roll
