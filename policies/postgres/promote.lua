-- The way out when the last primary is gone for good, and Patroni will not elect a replica that lacks its writes.

-- Seconds that Patroni gets, from when the instance runs.
local PATIENCE = 300

---@param set neap.Set
---@return neap.Member?
local function furthest(set)
  local others = set:where(function(m)
    return m ~= set.last_primary and m.phase == "active" and m.disk == "sound"
  end)
  local best
  for _, m in ipairs(others) do
    local position = m.observed.position
    best = position and position > (best and best.observed.position or -1) and m or best
  end
  return best or #others == 1 and others[1] or nil
end

---@param set neap.Set
---@param op neap.Operation
---@return string? refusal
local function choose(set, op)
  local m = op.args.to and set.by_name[op.args.to] or not op.args.to and furthest(set)
  if set.primary then
    return ("%s is the primary; to move the role, use switchover"):format(set.primary.name)
  elseif not m then
    return op.args.to and ("there is no instance %s"):format(op.args.to)
      or "no replica runs, so it is unknown which has the most data; name one with to=NAME"
  elseif m.phase ~= "active" or m.disk ~= "sound" or m.condition == "stranded" then
    return ("%s %s"):format(m.name, m.disk_problem or m.problem or "is " .. m.phase)
  end
  op.state.to, op.state.from = m.name, set.last_primary and set.last_primary.name
  return nil
end

---A request that names no leader is a manual failover, for which Patroni waives the lag and the sync_standby.
---@param ctx neap.Context
---@param op neap.Operation
---@param m neap.Member
local function ask_patroni(ctx, op, m)
  ctx:act({
    key = "promote/" .. op.id,
    reason = ("promote %s, giving up any writes that it lacks (operation %s)"):format(m.name, op.id),
    disruptive = true,
    repair = true,
    patch = {
      kind = "v1/ConfigMap",
      name = ctx.name .. "-failover",
      body = { metadata = { annotations = { leader = "", member = m.name } } },
    },
  })
end

---@param set neap.Set
---@param op neap.Operation
local function step(set, op)
  local refusal = set.size == 0 and "the cluster is hibernating" or not op.state.to and choose(set, op)
  local m = set.by_name[op.state.to]
  if refusal or not m then
    return op:fail(refusal or ("%s has left the cluster"):format(op.state.to))
  elseif set.primary == m then
    return op:succeed(("%s is the primary"):format(m.name), { from = op.state.from, to = m.name })
  elseif set.primary then
    return op:fail(("%s became the primary meanwhile"):format(set.primary.name))
  end
  m.starts_first = true
  local why = ("%s %s"):format(m.name, m.problem or "is not a running replica")
  if m.observed.role == "replica" then
    why, op.state.asked = ("Patroni has not promoted %s"):format(m.name), op.state.asked or set.ctx:now()
    ask_patroni(set.ctx, op, m)
  end
  if op.state.asked and set:elapsed(op.state.asked, PATIENCE) then
    return op:fail(("gave up after %d s: %s"):format(PATIENCE, why))
  end
  op:progress(why)
  set.ctx:requeue(2)
end

---@type neap.SetOperation
return {
  description = "Makes a replica the primary when there is none. Writes that it lacks are lost.",
  args = {
    properties = { to = { type = "string", description = "By default, the one with the most data." } },
  },
  destructive = true,
  step = step,
}
