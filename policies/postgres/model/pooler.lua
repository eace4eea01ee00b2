-- PgBouncer. A pause ends when there is another primary, or after a minute. `dropped` counts the times that a
-- replica which was not paused lost its primary, so that its clients saw errors.
local shared = require("neap.models.shared")

---@type postgres.ModelPart
local pooler = { scripts = {} }

---@param state table
---@return string?
local function reign(state)
  return state.primary and ("%d/%d"):format(state.timeline, state.restarts or 0)
end

function pooler.started(state, pod)
  if pod.object.spec.containers[1].name == "pgbouncer" then
    state.poolers, state.dropped = state.poolers or {}, state.dropped or 0
    state.poolers[pod.name] = {}
  end
end

function pooler.stopped(state, name)
  (state.poolers or {})[name] = nil
end

function pooler.step(state, _, clock)
  local now = reign(state)
  for _, replica in pairs(state.poolers or {}) do
    if replica.reign and replica.reign ~= now and not replica.paused then
      state.dropped = state.dropped + 1
    end
    if replica.paused and (now and now ~= replica.paused or shared.elapsed(clock, replica, 60)) then
      replica.paused, replica.due = nil, nil
    end
    replica.reign = now
  end
end

function pooler.scripts.pause(state, pod)
  local replica = state.poolers[pod]
  replica.paused = replica.paused or reign(state)
  return replica.paused and 0 or 2, ""
end

return pooler
