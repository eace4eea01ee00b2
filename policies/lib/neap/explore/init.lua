-- The author of the stories of `neap simulate --explore`; not for policies. It is asked for one move at a time, and
-- sees what the earlier ones have led to.
local neap = require("neap")
local cast = require("neap.explore.cast")
local Dice = require("neap.explore.dice")
local holds = require("neap.explore.holds")
local moves = require("neap.explore.moves")
local plots = require("neap.explore.plots")

local explore = { waits = require("neap.explore.waits") }

---@class neap.explore.Pod
---@field name string
---@field uid string
---@field node? string
---@field selector? table<string, string> Its `nodeSelector`.
---@field ready boolean
---@field primary boolean
---@field leaving? boolean
---@field claims string[]
---@field inputs table<string, table<string, string>> The data of the ConfigMaps that it uses and people keep.

---@class neap.explore.Scene
---@field parent? neap.Object As a person would write it. Nil once it is deleted.
---@field schema? table Of its spec, if the policy defines the kind.
---@field ready boolean
---@field refused boolean The policy failed on its spec.
---@field pods neap.explore.Pod[]
---@field offers neap.ModelOffer[]
---@field alone boolean There is no other parent.
---@field now integer
---@field forecast? table As the parent has published it.
---@field operations? table<string, neap.explore.Operation> Those that the policy offers.
---@field running string[] The parent's unfinished Operations.

---@class neap.explore.State
---@field seed integer
---@field place integer Chooses the plot.
---@field plot neap.explore.Beat[] What is to come.
---@field first neap.Object The parent at the start, and
---@field parent? neap.Object as it was last seen.
---@field last? string The kind of the last move.
---@field subject? string The last Pod that a move named.
---@field primary? string
---@field undos table[]
---@field preludes string[] Hashes of the first offers that have been played or passed over.
---@field retry? { revert: table, beat: neap.explore.Beat } If the policy refuses the last edit.
---@field retries integer
---@field holding? boolean The story has set a window, or asked for approvals.
---@field releases integer
---@field pods? string A digest of them at the last look.
---@field looks integer

local TRIES, MOST_RETRIES, MOST_PRELUDES, MOST_RELEASES = 8, 3, 12, 8
local LOOK, MOST_LOOKS = 20, 10 -- seconds between looks at whether the Pods have come to rest

---@param move neap.explore.Move
---@param pause number|"settle"
local function set_pause(move, pause)
  if pause == "settle" then
    move.step.expect = neap.merge({ stuck = false }, move.step.expect)
  else
    move.step["for"] = pause
  end
end

---Turns a beat for every Pod into one for each. The last move's Pod stays the subject.
---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
local function spread(state, scene, dice)
  local beat = table.remove(state.plot, 1)
  state.subject = state.subject or (dice:pick(scene.pods) or {}).name
  for index, pod in ipairs(cast.all(state, scene, beat.who)) do
    table.insert(
      state.plot,
      index,
      { moves = beat.moves, first = beat.first, pause = beat.pause, pod = pod.name }
    )
  end
end

---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@param beat neap.explore.Beat
---@return neap.explore.Move?
local function play_beat(state, scene, dice, beat)
  for try = 1, TRIES do
    local name = plots.move(dice, beat, state.last, try > 1)
    local pod = cast.one(state, scene, dice, beat.who, beat.pod)
    local move =
      moves[name].make({ scene = scene, dice = dice, pod = pod, size = beat.size, first = state.first })
    if move then
      set_pause(move, beat.pause or assert(dice:pick(moves[name].pauses)))
      state.last, state.subject = name, not beat.pod and move.subject or state.subject
      state.retry = move.revert and not scene.refused and { revert = move.revert, beat = beat } or nil
      state.holding = state.holding or move.holds
      move.revert, move.subject, move.holds = nil, nil, nil
      return move
    end
  end
  return nil
end

---A beat that finds no move, as for a policy without claims, makes way for any change.
---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@return neap.explore.Move?
local function next_beat(state, scene, dice)
  if (state.plot[1] or {}).every then
    spread(state, scene, dice)
  end
  local beat = state.plot[1]
  if beat and not (beat.who or beat.pod) and #state.undos > 0 and dice:chance(8) then
    return {
      step = neap.merge(table.remove(state.undos, dice:throw(#state.undos)), { ["for"] = dice:throw(10) }),
    }
  end
  table.remove(state.plot, 1)
  return beat and (play_beat(state, scene, dice, beat) or play_beat(state, scene, dice, { moves = "change" }))
end

---An edit that the policy refuses would hold up all that follows, and only a mistake is meant to.
---@param state neap.explore.State
---@param scene neap.explore.Scene
---@return neap.explore.Move?
local function take_back(state, scene)
  local retry = scene.refused and state.retry
  state.retry = nil
  if retry and state.retries < MOST_RETRIES then
    state.retries = state.retries + 1
    table.insert(state.plot, 1, retry.beat)
  end
  return retry and { step = neap.merge(retry.revert, { ["for"] = 1 }) } or nil
end

---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@return neap.explore.Move?
local function prelude(state, scene, dice)
  for _, offer in ipairs(not state.last and scene.offers or {}) do
    local key = offer.first and neap.hash(offer.command)
    if key and #state.preludes < MOST_PRELUDES and not table.concat(state.preludes):find(key, 1, true) then
      table.insert(state.preludes, key)
      if dice:chance(60) then
        return { step = { command = offer.command, ["for"] = 0 } }
      end
    end
  end
  return nil
end

---@param state neap.explore.State
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@return neap.explore.Move?
local function release(state, scene, dice)
  local step = state.releases < MOST_RELEASES and holds.release(state, scene, dice)
  state.releases = state.releases + (step and 1 or 0)
  return step and { step = step } or nil
end

---Troubles last until what was asked for has got as far as it can.
---@param state neap.explore.State
---@param scene neap.explore.Scene
---@return neap.explore.Move?
local function look_on(state, scene)
  local uids = neap.array({})
  for index, pod in ipairs(scene.pods) do
    uids[index] = pod.uid
  end
  local moving = neap.hash(uids) ~= state.pods and state.looks < MOST_LOOKS
  state.pods, state.looks = neap.hash(uids), state.looks + 1
  return moving and #state.undos > 0 and { step = { wait = LOOK, ["for"] = 0 } } or nil
end

---@param state neap.explore.State
---@param dice neap.explore.Dice
---@return neap.explore.Move?
local function apply_again(state, dice)
  local beat = (state.plot[1] or {}).moves == "revive" and table.remove(state.plot, 1) or {}
  local parent = state.parent
  state.parent = nil
  return parent and { step = { apply = parent, ["for"] = beat.pause or dice:pick({ 5, 60 }) } }
end

---Among several parents a step must say which one it means.
---@param step table?
---@param parent neap.Object
local function address(step, parent)
  if step then
    step.namespace = parent.metadata.namespace
    step.target = step.target
      or (step.patch or step.command or step.approve or step["do"])
        and ("%s/%s"):format(parent.kind, parent.metadata.name)
  end
end

---@param state neap.explore.State
---@param scene neap.explore.Scene
---@return neap.explore.Move? move Nil at the story's end.
function explore.move(state, scene)
  local dice = Dice.new(state)
  if not state.plot then
    state.plot = plots.draw(Dice.even(state, state.place))
    state.first, state.undos, state.preludes = scene.parent, {}, {}
    state.retries, state.releases, state.looks = 0, 0, 0
  end
  if not scene.parent then
    return apply_again(state, dice)
  end
  state.parent = scene.parent
  for _, pod in ipairs(scene.pods) do
    state.primary = pod.primary and pod.name or state.primary
  end
  local move = prelude(state, scene, dice)
    or take_back(state, scene)
    or release(state, scene, dice)
    or next_beat(state, scene, dice)
    or look_on(state, scene)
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
