-- Tells the core of the disruptions that the set has ahead, in order. It calls no hook: the pass has left the choices
-- of `order` and `victim` in the set, and where it did not come to them the defaults stand in.
local consent = require("neap.members.consent")
local defaults = require("neap.members.defaults")
local live = require("neap.members.live")
local reason = require("neap.members.reason")
local size = require("neap.members.size")

local forecast = {}

-- The core lists so many, and only counts the rest.
local LISTED = 20

---@alias neap.Ahead { member?: neap.Member, step: neap.Disruption }[]

---@param m neap.Member
---@return boolean
local function stays(m)
  return (m.phase == "joining" or m.phase == "active") and not m.retired
end

---@param set neap.Set
---@return boolean
local function is_settled(set)
  for _, m in ipairs(set.members) do
    if m.restart or m.replace or m.surplus or not m.current or not stays(m) or m.record.target then
      return false
    end
  end
  return (#set.members <= set.size or set.memory.asleep == true) and not next(set.remains)
end

---@param set neap.Set
---@return neap.Member[]
local function victims(set)
  local rest, found = set.size > 0 and size.candidates(set) or {}, {}
  while #rest > (set.entries and 0 or set.size) do
    local choice = not found[1] and set.victim and stays(set.victim) and set.victim
    local view = { candidates = rest, last_primary = set.last_primary } --[[@as any]]
    choice = choice or defaults.victim(set.ctx, view)
    table.insert(found, choice)
    for index = #rest, 1, -1 do
      if rest[index] == choice then
        table.remove(rest, index)
      end
    end
  end
  return found
end

---@param ahead neap.Ahead
---@param set neap.Set
---@return table<neap.Member, true> going
local function add_departures(ahead, set)
  local leaving = set:where(function(m)
    return not (stays(m) or m.retired or m.replace)
  end)
  local count, going, chosen = #set:where(stays) + #leaving, {}, victims(set)
  for index, m in ipairs(table.move(chosen, 1, #chosen, #leaving + 1, leaving)) do
    table.insert(ahead, { member = m, step = consent.remove(set, m, count - index + 1) })
    going[m] = true
  end
  local replaced = set:where(function(m)
    return m.replace and set.size > 0
  end)
  for _, m in ipairs(defaults.order(set.ctx, replaced, set)) do
    table.insert(ahead, { member = m, step = consent.replace(set, m) })
    ahead[#ahead].step.unlisted, going[m] = going[m], true
  end
  return going
end

---One that is to go is covered too, since after a failover another may go in its place.
---@param ahead neap.Ahead
---@param set neap.Set
---@param going table<neap.Member, true>
local function add_restarts(ahead, set, going)
  local due = set:where(function(m)
    return stays(m) and (m.restart or not m.current)
  end)
  local place, order = {}, defaults.order(set.ctx, due, set)
  for index, m in ipairs(order) do
    place[m] = (m.record.turn or not m.pod) and index - #order or #set.members + index
  end
  for index, m in ipairs(set.order or {}) do
    place[m] = index
  end
  table.sort(order, function(a, b)
    return place[a] < place[b]
  end)
  for _, m in ipairs(order) do
    local step = consent.restart(set, m)
    step.unlisted, step.reason = going[m], #ahead < LISTED and not going[m] and reason(set, m) or nil
    table.insert(going[m] and going or ahead, { member = m, step = step })
  end
  table.move(going, 1, #going, #ahead + 1, ahead)
end

---@param ahead neap.Ahead
---@param set neap.Set
local function add_stops(ahead, set)
  local up = set:where(function(m)
    return m ~= set.last_primary and stays(m)
  end)
  table.insert(up, 1, set.last_primary or table.remove(up, 1))
  for index = #up, 1, -1 do
    local m = up[index]
    ahead[#ahead + 1] = (m.pod or not set.memory.asleep) and { member = m, step = consent.stop(set, m) }
      or nil
  end
end

---@param ahead neap.Ahead
---@param set neap.Set
local function add_discards(ahead, set)
  for name, m in pairs(next(set.remains) and not set:setting("retain") and set.remains or {}) do
    for _, claim in pairs(not (m.replace or m.retired or (set.memory.discard or {})[name]) and m.claims or {}) do
      ahead[#ahead + 1] = live.present(claim) and { step = consent.discard(claim) } or nil
    end
  end
end

---What a member had begun is forgotten once it is no longer ahead.
---@param set neap.Set
---@param ahead neap.Ahead
local function forget(set, ahead)
  local current = {}
  for _, entry in ipairs(ahead) do
    local m = entry.member
    if m and (m.record.target == entry.step.target or m.record.turn) then
      current[m] = true
    end
  end
  for _, m in ipairs(set.members) do
    if not current[m] then
      m.record.target, m.record.begun = nil, nil
    end
  end
end

---@param set neap.Set
function forecast.announce(set)
  if is_settled(set) and not set.handover then
    return
  end
  local ahead, steps = {}, {}
  local going = add_departures(ahead, set)
  if set.size > 0 then
    add_restarts(ahead, set, going)
  else
    add_stops(ahead, set)
  end
  add_discards(ahead, set)
  ahead[#ahead + 1] = set.handover and { step = set.handover }
  forget(set, ahead)
  for index, entry in ipairs(ahead) do
    steps[index] = entry.step
  end
  if steps[1] and not (set.deferred or set.waiting) then
    consent.given(set, steps[1])
  end
  set.ctx:forecast(steps)
end

return forecast
