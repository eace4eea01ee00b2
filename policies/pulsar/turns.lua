-- A tier at a time. `after` keeps a tier from changing while an earlier one is unready. This is the other direction,
-- for a change that arrives in the middle of a later tier's roll.
local neap = require("neap")
local workload = require("neap.workload")

local turns = {}

-- A later tier may be down for want of the very change that waits for it.
local PATIENCE = 300

---Such a Pod neither stops nor starts, however long one waits.
---@param ctx neap.Context
---@param pod neap.Object
---@return boolean
local function on_dead_node(ctx, pod)
  local node = pod.spec.nodeName and ctx:get("v1/Node", pod.spec.nodeName) or {}
  for _, condition in ipairs((node.status or {}).conditions or {}) do
    if condition.type == "Ready" then
      return condition.status == "Unknown"
    end
  end
  return false
end

---@param ctx neap.Context
---@param pod neap.Object
---@return boolean
local function in_transit(ctx, pod)
  local since = pod.metadata.deletionTimestamp
    or not workload.ready_since(pod) and pod.metadata.creationTimestamp
  return since and not ctx:reached(neap.time(since) + PATIENCE) and not on_dead_node(ctx, pod) or false
end

---Turns are for neap's own changes. A drain takes the other tier's Pod too, which may have nowhere to go until the
---drain is over.
---@param m neap.Member
---@param set neap.Set
---@return boolean
local function takes_turn(m, set)
  return not m.draining and (m.restart or not m.current or m.replace or set.candidates[1] ~= nil)
end

---@type neap.Object[]?
local pods

---Read once in a pass, however many members are asked about.
---@param ctx neap.Context
---@return neap.Object[]
local function pods_of(ctx)
  pods = pods or ctx:children("v1/Pod")
  return pods
end

---Has a member set wait while a Pod of another tier is stopping or starting.
---@param component neap.Component
---@return neap.Component
function turns.take(component)
  local hooks = component.hooks --[[@as neap.MemberHooks]]
  local can_disrupt = hooks.can_disrupt
  function hooks.can_disrupt(ctx, m, set)
    for _, pod in ipairs(takes_turn(m, set) and pods_of(ctx) or {}) do
      if not set.by_name[pod.metadata.name] and in_transit(ctx, pod) then
        return false, ("%s, of another tier, is stopping or starting"):format(pod.metadata.name)
      end
    end
    if can_disrupt then
      return can_disrupt(ctx, m, set)
    end
    return true
  end
  return component
end

return turns
