-- Two Services, because clients must reach only members that serve, and peers must reach those that do not yet.
local names = require("names")
local workload = require("neap.workload")

local services = {}

---@param set neap.Set
---@return table
local function adopting(set)
  return { neap = { adopt = set:moving_in() } }
end

---@param set neap.Set
---@return neap.Object
function services.clients(set)
  return workload.service(set.name, set:selector(), { client = names.CLIENT_PORT }, adopting(set))
end

---@param set neap.Set
---@return neap.Object
function services.peers(set)
  local ports = {
    { name = "client", port = names.CLIENT_PORT },
    { name = "quorum", port = names.QUORUM_PORT },
    { name = "election", port = names.ELECTION_PORT },
  }
  return workload.headless(names.peers(set), set:selector(), ports, adopting(set))
end

---Whether a new Pod would get its name. It would not from a Service that could not be adopted.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
function services.names_peers(ctx, set)
  for _, child in ipairs(ctx:children("v1/Service")) do
    if child.metadata.name == names.peers(set) then
      return true
    end
  end
  return false
end

return services
