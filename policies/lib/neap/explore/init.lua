-- The author of the stories of `neap simulate --explore`; not for policies. It is asked for one move at a time, and
-- sees what the earlier ones have led to.
local neap = require("neap")
local Dice = require("neap.explore.dice")
local moves = require("neap.explore.moves")

local explore = { waits = require("neap.explore.waits") }

---@class neap.explore.Pod
---@field name string
---@field node? string
---@field primary boolean
---@field claims string[]

---@class neap.explore.Scene
---@field parent? neap.Object As a person would write it. Nil once it is deleted.
---@field schema? table Of its spec, if the policy defines the kind.
---@field pods neap.explore.Pod[]
---@field offers neap.ModelOffer[]
---@field alone boolean There is no other parent.

---@class neap.explore.State
---@field seed integer
---@field plot? ("troubles"|"changes")[] The moves to come.
---@field last? { group: string, index: integer } The kind of the last move.
---@field parent? neap.Object As it was last seen.
---@field undos? table[]
---@field preludes? integer

local TRIES, MOST_PRELUDES = 8, 8
local LAST_PAUSE = 20 -- seconds for the last move to do its harm before the troubles end

---Most faults of a policy need a weakened system, and then a demand on it.
---@param dice neap.explore.Dice
---@return string[]
local function draw_plot(dice)
  local plot = {}
  for _ = 1, dice:pick({ 0, 1, 1, 2, 2 }) do
    table.insert(plot, "troubles")
  end
  table.insert(plot, "changes")
  for _ = 1, dice:pick({ 1, 1, 2, 2, 3, 4 }) do
    table.insert(plot, dice:chance(70) and "changes" or "troubles")
  end
  return plot
end

---The same thing twice, as to two members, is what gates most often forget.
---@param state neap.explore.State
---@param group string
---@param dice neap.explore.Dice
---@return neap.explore.Kind
local function draw_kind(state, group, dice)
  local kinds = moves[group]
  local kind = state.last and state.last.group == group and dice:chance(45) and kinds[state.last.index]
    or assert(dice:weighted(kinds))
  for index, each in ipairs(kinds) do
    state.last = each == kind and { group = group, index = index } or state.last
  end
  return kind
end

---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@return neap.explore.Move?
local function draw_move(state, scene, dice)
  local group = table.remove(state.plot, 1)
  if group and #state.undos > 0 and dice:chance(10) then
    table.insert(state.plot, 1, group)
    return {
      step = neap.merge(table.remove(state.undos, dice:throw(#state.undos)), { ["for"] = dice:throw(10) }),
    }
  end
  for _ = 1, group and TRIES or 0 do
    local kind = draw_kind(state, group, dice)
    local move = kind.make(scene, dice)
    if move then
      move.step["for"] = math.max(dice:pick(kind.pauses) or 0, #state.plot == 0 and LAST_PAUSE or 0)
      return move
    end
  end
  return nil
end

---@param state neap.explore.State
---@param scene neap.explore.Scene
---@return neap.explore.Move?
local function prelude(state, scene)
  for _, offer in ipairs(state.preludes < MOST_PRELUDES and scene.offers or {}) do
    if offer.first then
      state.preludes = state.preludes + 1
      return { step = { command = offer.command, ["for"] = 0 } }
    end
  end
  state.preludes = MOST_PRELUDES
  return nil
end

---Among several parents a step must say which one it means.
---@param step table?
---@param parent neap.Object
local function address(step, parent)
  if step then
    step.namespace = parent.metadata.namespace
    step.target = step.target
      or (step.patch or step.command) and ("%s/%s"):format(parent.kind, parent.metadata.name)
  end
end

---@param state neap.explore.State
---@param scene neap.explore.Scene
---@return neap.explore.Move? move Nil at the story's end.
function explore.move(state, scene)
  local dice, deleted = Dice.new(state), not scene.parent and state.parent
  state.plot, state.undos, state.preludes =
    state.plot or draw_plot(dice), state.undos or {}, state.preludes or 0
  state.parent = scene.parent
  if not scene.parent then
    return deleted and { step = { apply = deleted, ["for"] = dice:pick({ 5, 60 }) } } or nil
  end
  local move = prelude(state, scene) or draw_move(state, scene, dice)
  if move and not scene.alone then
    address(move.step, scene.parent)
    address(move.undo, scene.parent)
  end
  if move and move.undo then
    move.undo["for"] = 0
    table.insert(state.undos, move.undo)
  end
  return move
end

return explore
