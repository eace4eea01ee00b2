-- Tells a rollout from an outage. A change explains one missing Pod and those of new nodes, for as long as it
-- makes progress. Any other missing Pod is an outage.
local placement = require("placement")

local conditions = {}

---@class pernode.Memory
---@field settled? integer The Deployment's generation when it last had all its Pods.
---@field count? integer How many that was.
---@field stage? string How far the change has come.
---@field since? integer When it came that far.

---@param ctx neap.Context
---@param live neap.Object
---@return boolean
local function overdue(ctx, live)
  local memory = ctx.memory --[[@as pernode.Memory]]
  local stage = ("%d/%d"):format(live.metadata.generation, (live.status or {}).updatedReplicas or 0)
  if memory.stage ~= stage then
    memory.stage, memory.since = stage, ctx:now()
  end
  return ctx:reached(memory.since + ctx.spec.progressDeadlineSeconds)
end

---@param ctx neap.Context
---@param live neap.Object
---@param available integer
local function report_shortfall(ctx, live, available)
  local memory, wanted = ctx.memory, live.spec.replicas
  local trouble = placement.trouble(ctx)
  local message = ("%d of %d Pods are available%s"):format(
    available,
    wanted,
    trouble and ": " .. trouble or ""
  )
  local changing = memory.settled ~= live.metadata.generation
  local stalled = changing and overdue(ctx, live)
  local reason = stalled and "RolloutStalled" or changing and "PodsUpdating" or "UnavailablePod"
  ctx:condition({
    type = "Progressing",
    status = changing and not stalled,
    reason = reason,
    message = message,
  })
  if stalled or not changing or available < math.min(memory.count or 0, wanted) - 1 then
    reason = stalled and reason or "UnavailablePod"
    ctx:condition({ type = "Degraded", status = true, reason = reason, message = message })
  end
end

---@param ctx neap.Context
function conditions.report(ctx)
  local live, memory = ctx:get("apps/v1/Deployment", ctx.name), ctx.memory
  local status = live and live.status or {}
  local available = status.availableReplicas or 0
  ctx:condition({
    type = "Available",
    status = available > 0,
    reason = available > 0 and "AsExpected" or "NoPod",
  })
  if not live then
    memory.settled, memory.count = nil, nil
    return
  end
  local wanted = live.spec.replicas
  local updated = (status.updatedReplicas or 0) == wanted and (status.replicas or 0) == wanted
  if status.observedGeneration == live.metadata.generation and updated and available == wanted then
    memory.settled, memory.count, memory.stage, memory.since = live.metadata.generation, wanted, nil, nil
  else
    report_shortfall(ctx, live, available)
  end
end

return conditions
