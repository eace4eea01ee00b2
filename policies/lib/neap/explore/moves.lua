-- What can happen in a story. Troubles weaken the system; changes ask something of neap or of its budgets.
local neap = require("neap")
local edits = require("neap.explore.edits")
local holds = require("neap.explore.holds")
local requests = require("neap.explore.requests")

---@class neap.explore.Move
---@field step table As in a scenario.
---@field undo? table The step that ends it.
---@field late? boolean It is undone only after the parent has had its chance to recover.
---@field edit? boolean
---@field holds? boolean It makes disruptions wait.
---@field revert? table The step that takes an edit back, should the policy refuse it.
---@field subject? string The Pod that it happens to.

---@class neap.explore.Turn
---@field scene neap.explore.Scene
---@field dice neap.explore.Dice
---@field pod? neap.explore.Pod
---@field size? integer
---@field first neap.Object The parent as it was when the story began.

---@class neap.explore.Kind
---@field make fun(turn: neap.explore.Turn): neap.explore.Move?
---@field pauses (number|"settle")[] Until the next move, to choose from.
---@field trouble? integer Its weight among the troubles, or
---@field change? integer among the changes. Without either, only a plot calls for it.

---@param action string
---@param undo? string
---@param prefix? string
---@return function
local function on_pod(action, undo, prefix)
  return function(turn)
    local name = (turn.pod or {}).name
    return name
      and { step = { [action] = (prefix or "") .. name }, undo = undo and { [undo] = name }, subject = name }
  end
end

---@param action string
---@param undo string
---@return function
local function on_node(action, undo)
  return function(turn)
    local node = (turn.pod or {}).node
    return node
      and {
        step = { [action] = node },
        undo = { [undo] = node },
        late = action == "drain",
        subject = turn.pod.name,
      }
  end
end

---@param key string
---@param value any
---@param target? string
---@return table
local function annotate(key, value, target)
  return { patch = { metadata = { annotations = { [key] = value } } }, target = target }
end

---@param sort neap.explore.Sort
---@param fits? fun(edit: neap.explore.Edit, turn: neap.explore.Turn): boolean
---@return function
local function edit(sort, fits)
  return function(turn)
    local spec, near, remote = turn.scene.parent.spec or {}, {}, {}
    for _, choice in ipairs(edits.of(turn.scene.schema, spec)[sort]) do
      local choices = choice.remote and remote or near
      choices[#choices + 1] = (not fits or fits(choice, turn)) and choice or nil
    end
    -- However many features are off, they get a fixed share of the edits.
    local is_remote = remote[1] and (not near[1] or sort ~= "mistake" and turn.dice:chance(25))
    local chosen = turn.dice:pick(is_remote and remote or near)
    if not chosen then
      return nil
    end
    local back = { patch = { spec = edits.revert(chosen, spec) } }
    local move = { step = { patch = { spec = edits.patch(chosen, spec) } }, edit = true }
    if sort == "mistake" then
      move.undo, move.late = back, true
    else
      move.revert = back
    end
    return move
  end
end

---@param choice neap.explore.Edit
---@return boolean
local function shrinks(choice)
  return choice.value > 0 and choice.value < choice.old
end

---@param choice neap.explore.Edit
---@param turn neap.explore.Turn
---@return boolean
local function resizes(choice, turn)
  return choice.value == (turn.size or 0)
end

---A field of a few values most often changes how the system works, above all if it has a default.
---@param choice neap.explore.Edit
---@param turn neap.explore.Turn
---@return boolean
local function switches(choice, turn)
  return choice.discrete and (choice.old ~= nil or turn.dice:chance(25))
end

---With nothing else going on, a new image needs the primary to change only once.
local function upgrade(turn)
  local move = edit("image")(turn)
  if move and turn.scene.ready then
    move.step.expect = { elections = 1 }
  end
  return move
end

local function forbidden(turn)
  local move = edit("image")(turn)
  return move and holds.forbid(turn, move)
end

---@param step fun(claim: string, dice: neap.explore.Dice): table
---@return function
local function on_claim(step)
  return function(turn)
    local claim = turn.dice:pick((turn.pod or { claims = {} }).claims)
    return claim and { step = step("PersistentVolumeClaim/" .. claim, turn.dice), subject = turn.pod.name }
  end
end

local function unclaim(claim)
  return { delete = claim }
end

local function replace(claim, dice)
  return annotate("neap.dev/replace", dice:chance(95) and "true" or "false", claim)
end

local function offered(turn)
  local offers = {}
  for _, offer in ipairs(turn.scene.offers) do
    offers[#offers + 1] = not offer.first and neap.merge({ weight = 1 }, offer) or nil
  end
  local offer = turn.dice:weighted(offers)
  local pod = offer and type(offer.command.pod) == "string" and offer.command.pod or nil
  return offer
    and { step = { command = offer.command }, undo = offer.undo and { command = offer.undo }, subject = pod }
end

local function failover(turn)
  return turn.pod and not turn.pod.primary and on_pod("primary")(turn) or nil
end

local function pause()
  return {
    step = annotate("neap.dev/paused", "true"),
    undo = annotate("neap.dev/paused", neap.null),
    late = true,
  }
end

---@param down? number
---@return function
local function crash(down)
  return function()
    return { step = { restart = "controller", down = down } }
  end
end

local function restart(turn)
  local name = (turn.pod or {}).name
  return name and { step = annotate("neap.dev/restart", "true", "Pod/" .. name), subject = name }
end

local function remove(turn)
  local name = ("%s/%s"):format(turn.scene.parent.kind, turn.scene.parent.metadata.name)
  return { step = { delete = name, cascade = turn.dice:chance(20) and "orphan" or nil } }
end

local function revive(turn)
  return { step = { apply = turn.first } }
end

---Takes from a Pod's node a label that the Pod has selected it by.
local function unlabel(turn)
  local key, value = next((turn.pod or {}).selector or {})
  local function label(to)
    return { patch = { metadata = { labels = { [key] = to } } }, target = "Node/" .. turn.pod.node }
  end
  return key and turn.pod.node and { step = label(neap.null), undo = label(value), late = true } or nil
end

---Changes a ConfigMap that a Pod uses, and that people keep.
local function reconfigure(turn)
  local name, data = next((turn.pod or {}).inputs or {})
  local key, value = next(data or {})
  return key and { step = { patch = { data = { [key] = value .. "\n" } }, target = "ConfigMap/" .. name } }
end

local NOTICED, BRIEF = { 1, 15, 35 }, { 0, 1, 3, 5, 8, 15, 40 }

---@type table<string, neap.explore.Kind>
return {
  offer = { trouble = 30, make = offered, pauses = NOTICED },
  fail = { trouble = 10, make = on_pod("fail", "recover"), pauses = NOTICED },
  unready = { trouble = 10, make = on_pod("unready", "recover"), pauses = NOTICED },
  hang = { trouble = 5, make = on_pod("hang", "recover"), pauses = NOTICED },
  loseNode = { trouble = 5, make = on_node("loseNode", "reviveNode"), pauses = { 20, 70, 400 } },
  mistake = { trouble = 6, make = edit("mistake"), pauses = { 1 } },
  failover = { trouble = 6, make = failover, pauses = BRIEF },
  unclaim = { trouble = 4, make = on_claim(unclaim), pauses = BRIEF },
  pause = { trouble = 3, make = pause, pauses = { 1 } },
  outage = { trouble = 2, make = crash(30), pauses = BRIEF },
  window = { trouble = 3, make = holds.window, pauses = { 1 } },
  approval = { trouble = 3, make = holds.approval, pauses = { 1 } },

  image = { change = 18, make = edit("image"), pauses = BRIEF },
  count = { change = 14, make = edit("count"), pauses = BRIEF },
  tune = { change = 10, make = edit("tune"), pauses = BRIEF },
  restart = { change = 6, make = restart, pauses = BRIEF },
  replace = { change = 10, make = on_claim(replace), pauses = BRIEF },
  evict = { change = 10, make = on_pod("evict"), pauses = BRIEF },
  drain = { change = 10, make = on_node("drain", "uncordon"), pauses = BRIEF },
  delete = { change = 8, make = on_pod("delete", nil, "Pod/"), pauses = BRIEF },
  terminate = { change = 3, make = on_pod("terminate"), pauses = BRIEF },
  crash = { change = 3, make = crash(), pauses = BRIEF },
  remove = { change = 4, make = remove, pauses = { 60 } },
  unlabel = { change = 25, make = unlabel, pauses = BRIEF },
  reconfigure = { change = 10, make = reconfigure, pauses = BRIEF },
  operate = { change = 10, make = requests.ask(false), pauses = BRIEF },
  cancel = { change = 10, make = requests.cancel, pauses = BRIEF },

  switch = { make = edit("tune", switches), pauses = BRIEF },
  shrink = { make = edit("count", shrinks), pauses = BRIEF },
  resize = { make = edit("count", resizes), pauses = BRIEF },
  hibernate = { make = edit("count", resizes), pauses = BRIEF },
  upgrade = { make = upgrade, pauses = { "settle" } },
  forbidden = { make = forbidden, pauses = { "settle" } },
  destroy = { make = requests.ask(true), pauses = BRIEF },
  revive = { make = revive, pauses = { 5, 60 } },
}
