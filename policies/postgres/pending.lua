-- Finishes the restarts that Patroni reports as pending after a change of parameters.
--
-- Members that began before the change are rolled. That does not lower a limit such as max_connections, since a
-- replica keeps its primary's value, also once it is promoted. So a primary that is still pending then restarts in
-- place, and the replicas follow it once more.
local neap = require("neap")
local pooler = require("pooler")
local shell = require("shell")

local pending = {}

-- A replica that restarts before it has replayed the primary's lower limit needs another round.
local ROUNDS = 3

local RESTART = 'patronictl restart "$1" "$PATRONI_NAME" --force --pending'

---@param ctx neap.Context
---@param round? integer
function pending.expect(ctx, round)
  ctx.memory.pending = { since = ctx:now(), round = round }
end

---@param ctx neap.Context
---@param set neap.Set
---@param state table
local function restart_primary(ctx, set, state)
  local m = set.primary --[[@as neap.Member]]
  local step = { verb = "restart", name = m.name, primary = true, begun = state.asked }
  step.target, step.reason =
    ("%s in place %d"):format(m.name, state.since), "replicas cannot lower a limit before it"
  set.handover = step
  if not ctx:permits(step) then
    return
  end
  set:wait("restarting the primary %s in place", m.name)
  set.preparing = true
  if pooler.pause(ctx, step.target) then
    local exec = shell.command(m.pod, "restart", RESTART, { ctx.name })
    exec.timeout, state.asked = 300, true
    local reason = ("restart %s in place: %s"):format(m.name, step.reason)
    ctx:act({ key = step.target, reason = reason, disruptive = true, permitted = true, exec = exec })
  end
end

---@param ctx neap.Context
---@param state table
local function repeat_round(ctx, state)
  local round, due = state.round or 1, ctx:reached(state.since + ctx.spec.patroni.ttl)
  if due and round < ROUNDS then
    pending.expect(ctx, round + 1)
  elseif due then
    local message = "a setting has not taken effect after several restarts; see patronictl list"
    ctx:condition({ type = "Degraded", status = true, reason = "RestartIneffective", message = message })
  end
end

---@param ctx neap.Context
---@param set neap.Set
function pending.finish(ctx, set)
  local state = ctx.memory.pending
  if not (state and set.primary) then
    return
  elseif state.asked and not set.primary.observed.pending then
    return pending.expect(ctx)
  end
  local settled, any = not ctx.held, false
  for _, m in ipairs(set.members) do
    local waits = m.observed.pending
    local older = m.pod and neap.time(m.pod.metadata.creationTimestamp) < state.since
    if waits and older and m.healthy and (m.primary or m.lag) and m.current and not m.restart then
      m.restart, m.reason = true, "a setting takes effect only after a restart"
    end
    any = any or waits
    if m.restart or not (m.healthy and m.current and m.phase == "active") then
      settled = false
    end
  end
  if settled and set.primary.observed.pending and not ctx.operations.switchover then
    restart_primary(ctx, set, state)
  elseif settled and any and not set.primary.observed.pending then
    repeat_round(ctx, state)
  elseif settled and not any and ctx:now() > state.since + 3 * ctx.spec.patroni.ttl then
    ctx.memory.pending = nil
  end
end

return pending
