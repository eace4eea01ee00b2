-- The gates before an instance stops: the others have caught up, and it is not the primary any more.
local pooler = require("pooler")

local switchover = {}

---@param ctx neap.Context
---@param m neap.Member
---@return boolean
local function caught_up(ctx, m)
  return m.lag ~= nil and m.lag <= ctx.spec.maxLagBytes
end

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@return boolean
---@return string?
function switchover.replicas_caught_up(ctx, m, set)
  for _, other in ipairs(set.members) do
    if other ~= m and not other.primary and not caught_up(ctx, other) then
      return false, ("%s is catching up"):format(other.name)
    end
  end
  return true
end

---@param ctx neap.Context
---@param set neap.Set
---@return neap.Member[]
local function fit_to_take_over(ctx, set)
  return set:where(function(m)
    local staying = m.phase == "active" and m.disk == "sound" and not (m.replace or m.retired)
    local in_step = caught_up(ctx, m) and (m.observed.synchronous or not ctx.spec.synchronous)
    return staying and m.healthy and m.observed.eligible and in_step
  end)
end

---@param ctx neap.Context
---@return string
local function why_none(ctx)
  return ctx.spec.synchronous and "no replica is the sync_standby yet" or "no replica can take over"
end

---@param ctx neap.Context
---@param m neap.Member
---@return string
local function why_not(ctx, m)
  local unsynced = ctx.spec.synchronous and not m.observed.synchronous and "is not a sync_standby yet"
  local barred = m.observed.eligible == false and "has the tag nofailover"
  return ("%s %s"):format(m.name, m.disk_problem or m.problem or barred or unsynced or "cannot take over")
end

---The replica that lags least, on a node that is not being drained if there is one. Once asked for, it stays the
---choice while it is as fit as any, since lags keep changing.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Member?
local function successor(ctx, set)
  ---@param m neap.Member
  ---@return number
  local function cost(m)
    return ctx.memory.switchover == ("%s/%s"):format(ctx.memory.timeline, m.name) and -1 or m.lag or 0
  end
  local fit = {}
  for _, m in ipairs(fit_to_take_over(ctx, set)) do
    fit[#fit + 1] = (set.successor or m) == m and m or nil
  end
  table.sort(fit, function(a, b)
    return b.draining and not a.draining or a.draining == b.draining and cost(a) < cost(b)
  end)
  return fit[1]
end

---Any instance could go: every replica has caught up, and one of them could take over from the primary.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
---@return string?
function switchover.can_spare(ctx, set)
  if #set.members == 1 then
    return true
  end
  local ready, reason = switchover.replicas_caught_up(ctx, set.primary, set)
  return ready and fit_to_take_over(ctx, set)[1] ~= nil, reason or why_none(ctx)
end

---Asks through Patroni's failover object, which needs no password. Patroni drops a request that names another
---leader than the present one, so repeating it cannot cause a second switchover.
---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@return boolean
---@return string?
function switchover.hand_over(ctx, m, set)
  if not m.primary then
    return true
  end
  local heir = successor(ctx, set)
  if not heir and #set.members > 1 then
    return false, set.successor and why_not(ctx, set.successor) or why_none(ctx)
  elseif not pooler.pause(ctx, ("%s/%s"):format(m.pod.metadata.uid, ctx.memory.timeline)) then
    return false, "the pooler is being paused"
  elseif not heir then
    return true
  end
  ctx.memory.switchover = ("%s/%s"):format(ctx.memory.timeline, heir.name)
  ctx:act({
    key = "switchover/" .. ctx.memory.switchover,
    reason = ("switch over from %s to %s"):format(m.name, heir.name),
    disruptive = true,
    patch = {
      kind = "v1/ConfigMap",
      name = ctx.name .. "-failover",
      body = { metadata = { annotations = { leader = m.name, member = heir.name } } },
    },
  })
  return false, ("Patroni has not completed the switchover to %s"):format(heir.name)
end

return switchover
