-- Two Services, because clients must reach only members that serve, and peers must reach those that do not yet.
local names = require("names")

local services = {}

---@param set neap.Set
---@param name string
---@param spec table
---@return neap.Object
local function service(set, name, spec)
  spec.selector = set:selector()
  return {
    apiVersion = "v1",
    kind = "Service",
    metadata = { name = name },
    spec = spec,
    neap = { adopt = set:moving_in() },
  }
end

---@param set neap.Set
---@return neap.Object
function services.clients(set)
  return service(set, set.name, { ports = { { name = "client", port = names.CLIENT_PORT } } })
end

---@param set neap.Set
---@return neap.Object
function services.peers(set)
  return service(set, names.peers(set), {
    clusterIP = "None",
    publishNotReadyAddresses = true,
    ports = {
      { name = "client", port = names.CLIENT_PORT },
      { name = "quorum", port = names.QUORUM_PORT },
      { name = "election", port = names.ELECTION_PORT },
    },
  })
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
