-- Members on dead nodes. Their Pods are never forced and their disks never reused, since the node may only be cut
-- off. Where the set allows it, such a member is retired: it leaves, and a successor joins under a new id.
local format = require("neap.members.format")
local gates = require("neap.members.gates")
local removal = require("neap.members.removal")

local stranded = {}

---@param set neap.Set
---@param m neap.Member
function stranded.raise(set, m)
  local node = m.node or m.pod.spec.nodeName
  local ways = { "bring the node back" }
  if m.pod.spec.nodeName then
    table.insert(ways, "delete the Node once it is off")
  end
  local replaceable = m.phase ~= "left" and next(m.claims) and not gates.another_copy(set, m)
  if replaceable and (not m.pod.spec.nodeName or set:setting("successors", m)) then
    table.insert(ways, ("replace the member by annotating its claim with %s"):format(format.REPLACE))
  end
  set:raise("MemberStranded", "%s is stranded on the node %s; %s", m.name, node, table.concat(ways, ", or "))
end

---@param set neap.Set
---@param m neap.Member
---@return neap.Cause?
local function cause_to_retire(set, m)
  if m.retired or m.phase == "leaving" or m.phase == "left" or not set:setting("successors", m) then
    return nil
  elseif m.replace then
    return "retire"
  end
  local period = set:setting("replace_after")
  return period and set:elapsed(m.stranded_since, period) and "expire" or nil
end

---@param set neap.Set
---@param m neap.Member
local function retire(set, m)
  m.retired, m.record.retired, m.replace = true, true, nil
  local message = ("%s is stranded on the node %s, and gets a successor"):format(m.name, m.node)
  set.ctx:event({ type = "Warning", reason = "MemberRetired", message = message })
  set:wait("%s", message)
  set.ctx:requeue(1)
end

---@param set neap.Set
---@return boolean retired A member was, just now. `size` has yet to hear of it.
function stranded.step(set)
  for _, m in ipairs(set.members) do
    local cause = m.condition == "stranded" and cause_to_retire(set, m)
    local why = cause and removal.obstacle(set, m, cause)
    if why then
      set:wait("cannot replace %s yet: %s", m.name, why)
    elseif cause then
      retire(set, m)
      return true
    end
  end
  return false
end

return stranded
