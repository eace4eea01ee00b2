-- Keeps a list of what it is told.
local model = {}

local function tell(state, news)
  state.told = state.told or {}
  table.insert(state.told, news)
end

function model.started(state)
  tell(state, "started")
end

function model.stopped(state, _, graceful)
  tell(state, graceful and "stopped" or "crashed")
end

function model.cut_off(state, _, cut)
  tell(state, cut and "cut off" or "back")
end

function model.http()
  return 200, "hello"
end

return model
