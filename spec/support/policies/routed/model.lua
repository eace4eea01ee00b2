-- The stock model, and a command `claim` by which a second member takes the primary's role too.
local model = require("neap.models").primary({
  http = function(_, member)
    return member.in_sync and 200 or 503, member.role
  end,
})

local command, step, http = model.command, model.step, model.http

function model.command(state, given)
  if given.name ~= "claim" then
    return command(state, given)
  end
  state.claimant = { name = given.pod, writable = given.writable }
end

function model.step(state, now)
  local view, claimant = step(state, now), state.claimant
  if claimant then
    view.pods[claimant.name] = { ready = true, role = "primary", writable = claimant.writable }
  end
  return view
end

function model.http(state, request)
  if request.pod == (state.claimant or {}).name then
    return 200, "primary"
  end
  return http(state, request)
end

return model
