-- A member set's operations. They decide inside the set's own pass, so they meet its gates and its budget.
local neap = require("neap")
local consent = require("neap.members.consent")
local removal = require("neap.members.removal")

local operations = {}

local NOT_YET = "the members cannot be looked at yet; see the parent's status"

-- The sets that have taken a step for each operation. A module's state lasts for one pass.
---@type table<string, neap.Set[]>
local stepped = {}

---@param m neap.Member
---@return string?
local function pod_of(m)
  return m.pod and neap.hash(m.pod.metadata.uid):sub(1, 8)
end

---The Pods that ran when the operation started are to go. Whatever replaces one counts as its restart.
---@param set neap.Set
---@param op neap.Operation
local function mark(set, op)
  local pods = op.state[set.name]
  if not pods then
    pods = {}
    for _, m in ipairs(set.members) do
      pods[m.name] = (op.args.member or m.name) == m.name and pod_of(m) or nil
    end
    op.state[set.name] = pods
  end
  for _, m in ipairs(set.members) do
    if m.pod and pods[m.name] == pod_of(m) then
      m.restart, m.operation = true, op.id
    end
  end
end

---@param op neap.Operation
local function judge_restart(_, op)
  local total, gone, busy, waiting = 0, 0, false, nil
  for _, set in ipairs(stepped[op.name] or {}) do
    for name in pairs(op.state[set.name]) do
      local m = set.by_name[name]
      total, gone = total + 1, gone + (m and m.operation and 0 or 1)
      if m and (m.operation or not (m.healthy or set.memory.asleep)) then
        busy, waiting = true, waiting or set.deferred or not set.ctx.held and set.waiting
      end
    end
  end
  if not stepped[op.name] then
    op:progress(NOT_YET)
  elseif total == 0 then
    op:fail(
      op.args.member and ("no member named %s has a Pod"):format(op.args.member) or "no member has a Pod"
    )
  elseif not busy then
    op:succeed(("%d of %d restarted"):format(total, total))
  else
    op:progress(("%d of %d restarted%s"):format(gone, total, waiting and "; " .. waiting or ""))
  end
end

---Why waiting will not make the member the primary, if so.
---@param set neap.Set
---@param name string?
---@return string?
local function unfit(set, name)
  local m = set.by_name[name]
  if set.size == 0 or set.memory.asleep then
    return "the set is hibernating"
  elseif name and not m then
    return ("there is no member %s"):format(name)
  elseif m and m.primary then
    return nil
  elseif #set.members < 2 and set.size < 2 then
    return "there is no other member"
  end
  return m and m.draining and ("%s is on the draining node %s"):format(name, m.node) or nil
end

---A switchover that happened hours after it was asked for would be a surprise.
---@param set neap.Set
---@param op neap.Operation
---@param why string
local function wait(set, op, why)
  op.state.since = op.state.since or set.ctx:now()
  if set:elapsed(op.state.since, set:setting("patience")) then
    return op:fail(("gave up after %d s: %s"):format(set.ctx:now() - op.state.since, why))
  end
  op:progress(why)
  set.ctx:requeue(2)
end

---@param set neap.Set
---@param op neap.Operation
---@param m neap.Member The primary.
local function arrive(set, op, m)
  if not m.healthy then
    return wait(set, op, ("the primary %s %s"):format(m.name, m.problem))
  end
  local moved = op.state.from ~= m.name
  local message = (moved and "%s is the primary" or "%s was the primary already"):format(m.name)
  op:succeed(message, { from = op.state.from, to = m.name })
end

---@param set neap.Set
---@param op neap.Operation
local function switch_over(set, op)
  local m, to = set.primary, op.args.to
  op.state.from = op.state.from or m and m.name
  local hopeless = unfit(set, to)
  if hopeless then
    return op:fail(hopeless)
  elseif not m then
    return wait(set, op, "no member is the primary")
  elseif m.name == to or not to and m.name ~= op.state.from then
    return arrive(set, op, m)
  end
  set.handover = consent.switchover(m, op)
  local permitted, refusal = set.ctx:permits(set.handover)
  if not permitted then
    op.state.since, op.state.from = nil, op.state.begun and op.state.from or nil
    return op:progress(assert(refusal))
  elseif set.ctx.held or set.removal then
    return wait(set, op, set.removal and set.waiting or "the set is held by what it comes after")
  end
  set.successor = set.by_name[to]
  local why = removal.obstacle(set, m, "switchover")
  if not why then
    return op:fail(("before_disrupt left %s the primary"):format(m.name))
  elseif set.preparing then
    op.state.begun = true
    set:wait("%s hands over for the operation %s: %s", m.name, op.id, why)
  end
  wait(set, op, why)
end

---@param op neap.Operation
local function idle(_, op)
  if not stepped[op.name] then
    op:progress(NOT_YET)
  end
end

---Gives a member set an operation whose `step(set, op)` runs in the set's pass, before the set chooses a step of
---its own.
---@param component neap.Component
---@param name string
---@param spec neap.SetOperation
---@return neap.Component
function operations.add(component, name, spec)
  local declared = neap.merge(spec, { run = spec.run or idle })
  component.hooks.operate = component.hooks.operate or {}
  component.hooks.operate[name] = { step = spec.step, run = declared.run }
  component.operations = component.operations or {}
  component.operations[name], declared.step = declared, nil
  return component
end

---@type neap.SetOperation
operations.restart = {
  description = "Restarts the members one at a time, the primary last.",
  args = { properties = { member = { type = "string", description = "Only this one." } } },
  step = mark,
  run = judge_restart,
}

---For a set whose `before_disrupt` hands the primary's role to `set.successor`, or to any member if that is nil.
---@type neap.SetOperation
operations.switchover = {
  description = "Makes another member the primary.",
  args = { properties = { to = { type = "string", description = "By default, the policy chooses." } } },
  step = switch_over,
}

---@param set neap.Set
function operations.step(set)
  for name, op in pairs(set.ctx.operations or {}) do
    local own = (set.hooks.operate or {})[name]
    if own and own.run == op.run then -- the policy may have given the name to another
      stepped[name] = stepped[name] or {}
      table.insert(stepped[name], set)
      own.step(set, op)
    end
  end
end

return operations
