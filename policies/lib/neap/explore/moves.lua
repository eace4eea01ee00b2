-- What can happen in a story. Troubles weaken the system; changes ask something of neap or of its budgets.
local neap = require("neap")
local edits = require("neap.explore.edits")

---@class neap.explore.Move
---@field step table As in a scenario.
---@field undo? table The step that ends it.
---@field late? boolean It is undone only after the parent has had its chance to recover.
---@field edit? boolean

---@class neap.explore.Kind
---@field weight integer
---@field make fun(scene: neap.explore.Scene, dice: neap.explore.Dice): neap.explore.Move?
---@field pauses number[] Seconds until the next move, to choose from.

---The primary is where most can go wrong.
---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@return neap.explore.Pod?
local function some_pod(scene, dice)
  local primaries = {}
  for _, pod in ipairs(scene.pods) do
    primaries[#primaries + 1] = pod.primary and pod or nil
  end
  return dice:chance(20) and dice:pick(primaries) or dice:pick(scene.pods)
end

---@param action string
---@param undo? string
---@param prefix? string
---@return function
local function on_pod(action, undo, prefix)
  return function(scene, dice)
    local pod = some_pod(scene, dice)
    return pod and { step = { [action] = (prefix or "") .. pod.name }, undo = undo and { [undo] = pod.name } }
  end
end

---@param action string
---@param undo string
---@return function
local function on_node(action, undo)
  return function(scene, dice)
    local node = (some_pod(scene, dice) or {}).node
    return node and { step = { [action] = node }, undo = { [undo] = node }, late = action == "drain" }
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
---@return function
local function edit(sort)
  return function(scene, dice)
    local spec = scene.parent.spec or {}
    local chosen = dice:pick(edits.of(scene.schema, spec)[sort])
    return chosen and { step = { patch = { spec = edits.patch(chosen, spec) } }, edit = true }
  end
end

---@param scene neap.explore.Scene
---@param dice neap.explore.Dice
---@return string?
local function some_claim(scene, dice)
  local claim = dice:pick((some_pod(scene, dice) or { claims = {} }).claims)
  return claim and "PersistentVolumeClaim/" .. claim
end

local function offered(scene, dice)
  local offer = dice:pick(scene.offers)
  return offer and { step = { command = offer.command }, undo = offer.undo and { command = offer.undo } }
end

local function failover(scene, dice)
  local pod = dice:pick(scene.pods)
  return pod and not pod.primary and { step = { primary = pod.name } } or nil
end

local function delete_claim(scene, dice)
  local claim = some_claim(scene, dice)
  return claim and { step = { delete = claim } }
end

local function pause()
  return {
    step = annotate("neap.dev/paused", "true"),
    undo = annotate("neap.dev/paused", neap.null),
    late = true,
  }
end

local function crash()
  return { step = { restart = "controller" } }
end

local function restart(scene, dice)
  local pod = some_pod(scene, dice)
  return pod and { step = annotate("neap.dev/restart", "true", "Pod/" .. pod.name) }
end

local function replace(scene, dice)
  local claim = some_claim(scene, dice)
  return claim and { step = annotate("neap.dev/replace", dice:chance(90) and "true" or "false", claim) }
end

local function delete_parent(scene, dice)
  local name = ("%s/%s"):format(scene.parent.kind, scene.parent.metadata.name)
  return { step = { delete = name, cascade = dice:chance(25) and "orphan" or nil } }
end

local NOTICED, BRIEF = { 1, 15, 35 }, { 0, 1, 3, 5, 8, 15, 40 }

---@type table<"troubles"|"changes", neap.explore.Kind[]>
return {
  troubles = {
    { weight = 36, make = offered, pauses = NOTICED },
    { weight = 10, make = on_pod("fail", "recover"), pauses = NOTICED },
    { weight = 12, make = on_pod("unready", "recover"), pauses = NOTICED },
    { weight = 5, make = on_pod("hang", "recover"), pauses = NOTICED },
    { weight = 5, make = on_node("loseNode", "reviveNode"), pauses = { 20, 70, 400 } },
    { weight = 10, make = edit("mistake"), pauses = { 1 } },
    { weight = 5, make = failover, pauses = BRIEF },
    { weight = 4, make = delete_claim, pauses = BRIEF },
    { weight = 3, make = pause, pauses = { 1 } },
  },
  changes = {
    { weight = 18, make = edit("image"), pauses = BRIEF },
    { weight = 14, make = edit("count"), pauses = BRIEF },
    { weight = 8, make = edit("tune"), pauses = BRIEF },
    { weight = 6, make = restart, pauses = BRIEF },
    { weight = 12, make = replace, pauses = BRIEF },
    { weight = 13, make = on_pod("evict"), pauses = BRIEF },
    { weight = 10, make = on_node("drain", "uncordon"), pauses = BRIEF },
    { weight = 9, make = on_pod("delete", nil, "Pod/"), pauses = BRIEF },
    { weight = 3, make = on_pod("terminate"), pauses = BRIEF },
    { weight = 3, make = crash, pauses = BRIEF },
    { weight = 4, make = delete_parent, pauses = { 60 } },
  },
}
