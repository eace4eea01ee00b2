-- Where each member runs, and whether that node is being drained or is dead. The right to read Nodes is optional:
-- without it no drain is seen, and a dead node shows only by a Pod that does not stop.
local neap = require("neap")
local format = require("neap.members.format")
local live = require("neap.members.live")

local nodes = {}

local DRAINING = {
  ["node.kubernetes.io/unschedulable"] = true,
  ["ToBeDeletedByClusterAutoscaler"] = true,
  ["karpenter.sh/disrupted"] = true,
  ["karpenter.sh/disruption"] = true,
}

-- Seconds after its grace period by which a working kubelet has reported a Pod's end.
local OVERDUE = 60

---@class neap.NodeState
---@field draining? boolean
---@field ready? boolean
---@field silent_since? integer

---@param ctx neap.Context
---@param name string
---@return neap.NodeState|false state False if the Node is gone, or cannot be read.
local function read(ctx, name)
  local node = ctx:get(format.NODE, name)
  if not node then
    return false
  end
  local spec, ready = node.spec or {}, live.condition(node, "Ready")
  local state = { draining = spec.unschedulable, ready = ready.status == "True" }
  for _, taint in ipairs(spec.taints or {}) do
    state.draining = state.draining or DRAINING[taint.key]
  end
  if ready.status == "Unknown" then
    state.silent_since = neap.time(ready.lastTransitionTime or "") or ctx:now()
  end
  return state
end

---@param set neap.Set
---@param pod neap.Object
---@return integer? since
local function overdue(set, pod)
  local deadline = live.terminating(pod) and neap.time(pod.metadata.deletionTimestamp)
  return deadline and set:elapsed(deadline, OVERDUE) and deadline or nil
end

---@param set neap.Set
---@param m neap.Member
---@param state neap.NodeState
local function place(set, m, state)
  m.draining = state.draining and live.present(m.pod) or nil
  m.stranded_since = state.silent_since or not state.ready and overdue(set, m.pod) or nil
  m.record.node = (state.draining or m.stranded_since) and m.node or nil
end

---The node that a member had to leave, or else the one for which its volume was made.
---@param m neap.Member
---@return string?
local function home_of(m)
  local home = m.record.node
  for _, claim in pairs(m.claims) do
    if live.phase(claim) == "Bound" then
      home = home or live.annotation(claim, "volume.kubernetes.io/selected-node")
    end
  end
  return home
end

---A Pod that no node will take may be tied by its volume to one that is cordoned, dead or gone.
---@param set neap.Set
---@param m neap.Member
---@param states table<string, neap.NodeState|false>
local function place_unscheduled(set, m, states)
  local home, readable = home_of(m), false
  for _, state in pairs(states) do
    readable = readable or state ~= false
  end
  local state = home and states[home]
  local since = neap.time(live.condition(m.pod, "PodScheduled").lastTransitionTime or "") or set.ctx:now()
  if home and live.held_by_volume(m.pod) and (state and state.silent_since or not state and readable) then
    m.node, m.stranded_since = home, state and state.silent_since or since
  elseif home and state and state.draining then
    m.displaced = { node = home, since = since }
  end
end

---@param set neap.Set
function nodes.locate(set)
  local states = setmetatable({}, {
    __index = function(self, name)
      self[name] = read(set.ctx, name)
      return self[name]
    end,
  })
  for _, m in ipairs(set.members) do
    m.node = m.pod and m.pod.spec.nodeName
    if m.node then
      place(set, m, states[m.node] or {})
    end
  end
  for _, m in ipairs(set.members) do
    if not m.node and live.unschedulable(m.pod) then
      place_unscheduled(set, m, states)
    end
  end
end

return nodes
