-- Moving in: takes over the Pods that a StatefulSet of the same name left behind. They count as outdated,
-- so the ordinary roll replaces them.
local Set = require("neap.members.set")
local census = require("neap.members.census")
local format = require("neap.members.format")
local live = require("neap.members.live")
local size = require("neap.members.size")

local adopt = {}

-- How many names beyond the size are asked for at once.
local LOOK_AHEAD = 8

---@param set neap.Set
---@param places { name: string }[]
---@param found table<string, neap.Object> Gets the Pods that exist, by name.
---@return string? obstacle
local function look(set, places, found)
  local requests = {}
  for _, place in ipairs(places) do
    requests[place.name] = { fetch = { kind = format.POD, name = place.name } }
  end
  for name, result in pairs(set.ctx:probe(requests)) do
    local owner = result.object and live.controller(result.object)
    if result.error then
      return ("cannot tell whether the Pod %s exists: %s"):format(name, result.error)
    elseif owner and owner.uid ~= set.ctx.parent.metadata.uid then
      return ("the Pod %s belongs to %s %s"):format(name, owner.kind, owner.name)
    end
    found[name] = result.object
  end
  return nil
end

---Adds the places beyond the size, for as long as they have Pods.
---@param set neap.Set
---@param places neap.Vacancy[]
---@param found table<string, neap.Object>
---@return string? obstacle
local function look_further(set, places, found)
  while true do
    local more, last = {}, places[#places].id
    for index = 1, LOOK_AHEAD do
      more[index] = { id = last + index, name = size.name(set, last + index) }
    end
    local obstacle = look(set, more, found)
    for _, place in ipairs(more) do
      if obstacle or not found[place.name] then
        return obstacle
      end
      table.insert(places, place)
    end
  end
end

---All Pods are taken or none, also those beyond the size, which then leave in the ordinary way.
---@param set neap.Set
---@return string? obstacle
local function move_in(set)
  local places, found = size.vacancies(set), {}
  local obstacle = look(set, places, found)
    or next(found) and not set.entries and look_further(set, places, found)
  if obstacle then
    return obstacle
  end
  for _, place in ipairs(set.hooks.can_adopt and places or {}) do
    if found[place.name] then
      local fit, reason = set.hooks.can_adopt(set.ctx, found[place.name], set)
      if not fit then
        return ("cannot adopt the Pod %s: %s"):format(place.name, reason or "the policy does not allow it")
      end
    end
  end
  for _, place in ipairs(places) do
    if found[place.name] then
      local m = Set.member(place.name, { id = place.id, phase = "active" })
      m.entry = place.entry
      census.attach(set, m, found[place.name], format.ADOPTED)
      set:add(m)
    end
  end
  return nil
end

---@param set neap.Set
---@return string? obstacle If set, nothing may be created or removed.
function adopt.pods(set)
  if not set:setting("adopt") then
    return nil
  elseif #set.members == 0 then
    return not set.ctx.held and move_in(set) or nil
  end
  -- Until an adoption has been written, the Pod is not among the children.
  local missing, found =
    set:where(function(m)
      return not m.pod and m.revision == format.ADOPTED
    end), {}
  local obstacle = look(set, missing, found)
  for _, m in ipairs(obstacle and {} or missing) do
    census.attach(set, m, found[m.name], format.ADOPTED)
  end
  return obstacle
end

return adopt
