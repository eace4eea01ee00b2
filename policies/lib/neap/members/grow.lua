-- Adding members: each is `joining` until `join` is done and it is healthy.
local Set = require("neap.members.set")
local claims = require("neap.members.claims")
local primary = require("neap.members.primary")
local size = require("neap.members.size")
local stranded = require("neap.members.stranded")

local grow = {}

---@param set neap.Set
---@return string?
local function obstacle(set)
  local joining = set:in_phase("joining")[1]
  if joining and set:setting("ordered") then
    return ("%s %s"):format(joining.name, joining.problem or "is joining")
  end
  return not set.founding and primary.doubt(set) or nil
end

---The claims of a member that left may be the last copy of the data, unless the set is serving without them.
---@param set neap.Set
---@param old neap.Member
local function clear_place(set, old)
  local serving = set:where(function(m)
    return m.condition == "serving"
  end)
  local used = old.record.claims ~= nil
  if old.pod then
    stranded.raise(set, old)
    set:wait("cannot add %s: its old Pod is stranded on the node %s", old.name, old.pod.spec.nodeName)
  elseif old.retired then
    set:wait("cannot add %s: its id is reserved until you delete its old claims", old.name)
  elseif used and #serving == 0 then
    set:wait("cannot add %s: it has old claims, which are deleted only while a member is serving", old.name)
  else
    claims.discard(set, old)
  end
end

---@param set neap.Set
function grow.add(set)
  for _, place in ipairs(size.vacancies(set)) do
    local why = obstacle(set)
    if why then
      return set:wait("cannot add %s yet: %s", place.name, why)
    elseif set.remains[place.name] then
      return clear_place(set, set.remains[place.name])
    end
    local m = Set.member(place.name, { id = place.id, phase = "joining", starting = true })
    m.entry, m.condition, m.healthy, m.problem = place.entry, "gone", false, "has no Pod"
    set:add(m)
  end
  if not set:in_phase("joining")[1] then
    set.memory.replacing = nil
  end
end

---`join` runs for one member at a time, and never beside a `leave`.
---@param set neap.Set
function grow.join(set)
  local busy = set.hooks.join and set:in_phase("leaving")[1]
  for _, m in ipairs(set:in_phase("joining")) do
    if m.running and not busy then
      local done, reason = set:ask("join", m)
      if done and m.healthy then
        Set.enter(m, "active")
      elseif not done then
        busy = m
        set:wait("%s is joining%s", m.name, reason and ": " .. reason or "")
      end
    end
  end
end

return grow
