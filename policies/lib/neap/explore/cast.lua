-- Whom a move happens to. Faults of a policy show between members of one set, so a story keeps to one, mostly.
local cast = {}

---@alias neap.explore.Who
---| "same" # As in the last move that named a Pod.
---| "other" # Another of that Pod's set.
---| "primary" # Or the last one, while there is none.
---| "replica"
---| "moving" # A member that is leaving, or else one that is not ready.
---| "any"

---@param name string
---@return string
local function set_of(name)
  return (name:gsub("%-%w+$", ""))
end

---@type table<neap.explore.Who, fun(pod: neap.explore.Pod, state: neap.explore.State): any>
local FITS = {
  same = function(pod, state)
    return pod.name == state.subject
  end,
  other = function(pod, state)
    return state.subject and pod.name ~= state.subject and set_of(pod.name) == set_of(state.subject)
  end,
  primary = function(pod, state)
    return pod.name == state.primary
  end,
  replica = function(pod, state)
    return state.primary and pod.name ~= state.primary and set_of(pod.name) == set_of(state.primary)
  end,
  moving = function(pod)
    return pod.leaving or not pod.ready
  end,
  any = function()
    return true
  end,
}

local UNSPECIFIED = { "same", "same", "other", "other", "other", "primary", "moving", "any", "any" }

---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param who neap.explore.Who
---@return neap.explore.Pod[]
function cast.all(state, scene, who)
  local found, leaving = {}, {}
  for _, pod in ipairs(scene.pods) do
    found[#found + 1] = FITS[who](pod, state) and pod or nil
    leaving[#leaving + 1] = who == "moving" and pod.leaving and pod or nil
  end
  return leaving[1] and leaving or found
end

---Any Pod stands in if none fits.
---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@param who neap.explore.Who?
---@param name string? In place of `who`.
---@return neap.explore.Pod?
function cast.one(state, scene, dice, who, name)
  for _, pod in ipairs(scene.pods) do
    if pod.name == name then
      return pod
    end
  end
  local sort = who or dice:pick(UNSPECIFIED) --[[@as any]]
  return dice:pick(cast.all(state, scene, sort)) or dice:pick(scene.pods)
end

return cast
