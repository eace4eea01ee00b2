-- Readies the members on draining nodes for the evictions that are to come. It runs while held too.
local neap = require("neap")
local actions = require("neap.members.actions")
local condition = require("neap.members.condition")
local gates = require("neap.members.gates")
local live = require("neap.members.live")
local primary = require("neap.members.primary")
local removal = require("neap.members.removal")

local drain = {}

-- Seconds for which a member on a draining node may be down before it counts as broken, as after a switchover.
local GRACE = 60

---@class neap.DrainMemory
---@field pods string A digest of the Pods that are on draining nodes.
---@field from? string The member that was asked to give up the primary's role for them.
---@field since? integer When the budget began to hold them.

---A primary whose kubelet is dead has left its Services, so it is moved as for a drain.
---@param m neap.Member
---@return boolean
local function must_go(m)
  return m.draining or m.condition == "stranded" and m.primary or false
end

---Whether a drain may take a member that is down. During an election all are down, and all are needed.
---@param set neap.Set
---@param m neap.Member
---@return boolean
function drain.may_take_broken(set, m)
  local since = (set.memory.drain or {}).since
  local overdue = since ~= nil and set:elapsed(since, set:setting("patience"))
  return condition.broken(m)
    and (m.stuck or m.condition == "stranded" or overdue or not primary.doubt(set))
    and not removal.obstacle(set, m, "drain")
end

---Whether the role has moved already, to a member that must go too. It will then go without handing over.
---@param set neap.Set
---@return boolean
function drain.takes_primary(set)
  local from = (set.memory.drain or {}).from
  return from ~= nil and set.primary ~= nil and set.primary.name ~= from and must_go(set.primary)
end

---The role moves once for the same draining Pods. With every node cordoned it would otherwise never rest.
---@param set neap.Set
---@param m neap.Member
---@return string? unfinished
local function prepare(set, m)
  local memory = assert(set.memory.drain)
  if m.primary and (memory.from or m.name) ~= m.name or not m.primary and set.guard == "open" then
    return nil
  end
  local unfinished = actions.as_repair(set.ctx, gates.prepared, set, m)
  memory.from = m.primary and unfinished and m.name or memory.from
  return unfinished
end

---@param set neap.Set
---@param leaving neap.Member[]
local function remember(set, leaving)
  local uids = {}
  for index, m in ipairs(leaving) do
    uids[index] = m.pod.metadata.uid
  end
  local pods = uids[1] and neap.hash(uids):sub(1, 8)
  if pods ~= (set.memory.drain or {}).pods then
    set.memory.drain = pods and { pods = pods }
  end
end

---@param set neap.Set
---@return string? obstacle Why the budget must not open for the members on draining nodes.
---@return boolean waiting One of them serves, so the drain needs the budget to open.
function drain.prepare(set)
  local leaving = set:where(must_go)
  remember(set, leaving)
  local serving = set:where(function(m)
    return must_go(m) and not condition.broken(m)
  end)
  for _, m in ipairs(serving) do
    local why = removal.obstacle(set, m, "drain")
    if why then
      return why, true
    end
  end
  for _, m in ipairs(serving) do
    local why = not set.removal and prepare(set, m)
    if why then
      return why, true
    end
  end
  return nil, serving[1] ~= nil
end

---A budget cannot tell a broken Pod that is ready, or one among other unready Pods, so neap removes it itself.
---@param set neap.Set
---@param unready_may_go boolean The budget lets every unready Pod go.
function drain.clear_broken(set, unready_may_go)
  for _, m in ipairs(set.members) do
    local held = m.draining and m.running and (live.ready(m.pod) or not unready_may_go)
    if held and drain.may_take_broken(set, m) then
      m.record.down = m.record.down or set.ctx:now()
      if m.stuck or set:elapsed(m.record.down, GRACE) then
        return removal.stop(set, m, "drain", "it does not serve, and its node is being drained")
      end
    end
  end
end

---@param set neap.Set
---@param m neap.Member
local function report_displaced(set, m)
  local node, tied = m.displaced.node, live.held_by_volume(m.pod)
  m.problem = tied and ("cannot be scheduled: its volume is on the cordoned node %s"):format(node)
    or ("cannot be scheduled since it left the cordoned node %s"):format(node)
  if tied or set:elapsed(m.displaced.since, set:setting("patience")) then
    local other = tied and "annotate its claim with neap.dev/replace" or "add a node"
    set:raise("DrainBlocked", "%s %s; uncordon the node, or %s", m.name, m.problem, other)
  end
end

---Says what holds up a drain. A person is called when waiting cannot help, or has not.
---@param set neap.Set
function drain.report(set)
  local held, waiting = nil, false
  for _, m in ipairs(set.closed and set.members or {}) do
    waiting = waiting or m.draining == true
    held = held or m.draining and not drain.may_take_broken(set, m) and m
  end
  local memory = set.memory.drain or {}
  -- It runs on for a member that may go because its time is up, which would otherwise be held anew.
  memory.since = waiting and (memory.since or held and set.ctx:now()) or nil
  local hopeless = #set.members == 1 or set.repairing
  if held and (hopeless or set:elapsed(memory.since, set:setting("patience"))) then
    local message =
      "%s cannot leave the node %s: %s; mend that, uncordon the node, or delete the Pod yourself"
    set:raise("DrainBlocked", message, held.name, held.node, set.closed)
  end
  for _, m in ipairs(set.members) do
    if m.displaced then
      report_displaced(set, m)
    end
  end
end

return drain
