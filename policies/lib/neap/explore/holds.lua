-- Moves that make disruptions wait for a window or an approval, and that let them go on.
local neap = require("neap")

local holds = {}

local WINDOW, APPROVAL = "neap.dev/window", "neap.dev/approval"
local SOON = 200 -- seconds for which a story waits for a window

-- Minutes from now: one that stays closed, one that is about to close, and one that opens briefly.
local SPANS = { { 360, 420 }, { 360, 420 }, { -60, 1 }, { -60, 1 }, { 2, 3 } }

---@param key string
---@param value any
---@return table
local function annotate(key, value)
  return { patch = { metadata = { annotations = { [key] = value } } } }
end

---@param turn neap.explore.Turn
---@param key string
---@param value string
---@return neap.explore.Move
local function hold(turn, key, value)
  local before = (turn.first.metadata.annotations or {})[key]
  return { step = annotate(key, value), undo = annotate(key, before or neap.null), late = true, holds = true }
end

---@param now integer
---@param span integer[]
---@return string
local function window_at(now, span)
  local from, to = now // 60 + span[1], now // 60 + span[2]
  return ("%02d:%02d-%02d:%02d"):format(from // 60 % 24, from % 60, to // 60 % 24, to % 60)
end

---@param turn neap.explore.Turn
---@return neap.explore.Move
function holds.window(turn)
  local span = assert(turn.dice:pick(SPANS))
  return hold(turn, WINDOW, turn.dice:chance(90) and window_at(turn.scene.now, span) or "at night")
end

---@param turn neap.explore.Turn
---@return neap.explore.Move
function holds.approval(turn)
  return hold(turn, APPROVAL, turn.dice:chance(50) and "all" or "primary")
end

---Adds to an edit a rule that lets nothing begin, so that every Pod of a parent at rest must stay.
---@param turn neap.explore.Turn
---@param edit neap.explore.Move
---@return neap.explore.Move
function holds.forbid(turn, edit)
  local move = turn.dice:chance(50) and hold(turn, APPROVAL, "all")
    or hold(turn, WINDOW, window_at(turn.scene.now, SPANS[1]))
  local kept = neap.array({})
  for index, pod in ipairs(turn.scene.pods) do
    kept[index] = pod.name
  end
  move.step = neap.merge(edit.step, move.step)
  move.step.expect = turn.scene.ready and not turn.scene.forecast and kept[1] and { kept = kept } or nil
  return move
end

---What a person does about a forecast that waits. A rule of the story's own is left to hold for longer than one
---that came with the inputs, under which no story would otherwise see a disruption.
---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@return table? step
function holds.release(state, scene, dice)
  local waiting = (scene.forecast or {}).waiting
  if not waiting or not dice:chance(not state.holding and 90 or state.plot[1] and 30 or 70) then
    return nil
  elseif waiting.reason == "AwaitingApproval" then
    return { approve = true, ["for"] = dice:pick({ 1, 3, 8, 15, 40 }) }
  end
  local left = (neap.time(waiting["until"] or "") or math.huge) - scene.now
  if left > 0 and left <= SOON then
    return { wait = left, ["for"] = dice:pick({ 1, 8, 40 }) }
  end
  return not state.holding and neap.merge(annotate(WINDOW, "always"), { ["for"] = 1 }) or nil
end

return holds
