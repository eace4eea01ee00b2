-- Asks whether a disruption may begin now, by the window and the approval. A disruption's `target` is what gets
-- approved, so it says nothing of order or roles.
local neap = require("neap")
local condition = require("neap.members.condition")

local consent = {}

---@param set neap.Set
---@param m neap.Member
---@param verb string
---@param target string
---@return neap.Disruption
local function about(set, m, verb, target)
  local record = m.record
  return {
    verb = verb,
    name = m.name,
    target = target,
    primary = m.primary or m == set.last_primary or nil,
    begun = m.phase == "leaving" or m.phase == "left" or record.begun and record.target == target or nil,
  }
end

---@param m neap.Member
---@return string[]
local function claims_of(m)
  local names = neap.array({})
  for _, claim in pairs(m.claims) do
    table.insert(names, claim.metadata.name)
  end
  return names
end

---It has never served at its revision, and is not about to.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function failed_to_start(set, m)
  local since = m.record.untried and m.pod and neap.time(m.pod.metadata.creationTimestamp or "")
  return since and (m.stuck or set:elapsed(since, set:setting("patience"))) or false
end

---@param set neap.Set
---@param m neap.Member
---@return string
local function next_revision(set, m)
  if m.current then
    return "again " .. (m.operation or m.pod.metadata.uid)
  elseif m.desired then
    return m.desired.hash == m.revision and m.desired.level or m.desired.hash
  end
  return m.borrowed and m.borrowed.target or neap.hash(set.ctx.spec):sub(1, 12)
end

---@param set neap.Set
---@param m neap.Member
---@return neap.Disruption
function consent.restart(set, m)
  local step = about(set, m, "restart", ("%s %s"):format(m.name, next_revision(set, m)))
  local stopped = m.record.turn and (m.record.target or step.target) == step.target
  step.from = not m.current and m.revision and ("%s %s"):format(m.name, m.revision) or nil
  step.broken = condition.broken(m)
  step.begun = step.begun or stopped or step.broken and (m.restart or failed_to_start(set, m))
  return step
end

---Of a number of members, it is the count that is approved: a failover may change who leaves.
---@param set neap.Set
---@param m neap.Member
---@param count integer How many there are until it has left.
---@return neap.Disruption
function consent.remove(set, m, count)
  local keeps = set:setting("retain")
  local target = ("%s%s"):format(set.entries and m.name or count, keeps and "" or " and claims")
  local step = about(set, m, "remove", target)
  step.reason = ("the set shrinks from %d to %d"):format(count, count - 1)
  step.deletes = not keeps and claims_of(m) or nil
  step.begun = step.begun or m.phase == "joining" and condition.broken(m)
  return step
end

---For a member that has lost its data or cannot run, this is repair.
---@param set neap.Set
---@param m neap.Member
---@return neap.Disruption
function consent.replace(set, m)
  local _, claim = next(m.claims)
  local step = about(set, m, "replace", ("%s %s"):format(m.name, claim and claim.metadata.uid))
  step.reason, step.deletes = "its claims are to be replaced", claims_of(m)
  step.begun = step.begun or m.stuck or m.lost ~= nil or m.condition == "failing" or m.condition == "stranded"
  return step
end

---@param set neap.Set
---@param m neap.Member
---@return neap.Disruption
function consent.stop(set, m)
  local step = about(set, m, "stop", m.name)
  step.reason, step.begun = "the set is hibernating", set.memory.asleep
  return step
end

---@param m neap.Member The primary.
---@param op neap.Operation
---@return neap.Disruption
function consent.switchover(m, op)
  local heir = op.args.to and " to " .. op.args.to or ""
  return {
    verb = "switchover",
    name = m.name,
    target = op.id .. heir,
    reason = ("the operation %s asks it to hand over%s"):format(op.id, heir),
    primary = true,
    begun = op.state.begun,
  }
end

---@param claim neap.Object Of a member that left while claims were retained.
---@return neap.Disruption
function consent.discard(claim)
  return {
    verb = "delete",
    kind = "PersistentVolumeClaim",
    name = claim.metadata.name,
    target = claim.metadata.uid,
    reason = "its member has left, and claims are not retained",
  }
end

---Disruptions go in order, so once one waits, so do all that have yet to begin.
---@param set neap.Set
---@param step neap.Disruption
---@return boolean
function consent.given(set, step)
  if set.deferred and not step.begun then
    return false
  end
  local permitted, why = set.ctx:permits(step)
  set.deferred = set.deferred or why
  return permitted
end

---Runs a member's gates. Once one of their hooks has acted, the disruption is finished whatever the time.
---@param set neap.Set
---@param m neap.Member
---@param step neap.Disruption
---@param gates fun(set: neap.Set, m: neap.Member, cause: neap.Cause): string?
---@param cause neap.Cause
---@return string? obstacle
function consent.begin(set, m, step, gates, cause)
  set.acted = nil
  local why = gates(set, m, cause)
  if set.acted or not why then
    m.record.target, m.record.begun =
      step.target, set.acted or m.record.target == step.target and m.record.begun or nil
  end
  return why
end

return consent
