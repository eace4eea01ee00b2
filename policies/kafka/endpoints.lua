-- What a node listens on, and the settings that say so.
local listeners = require("listeners")
local names = require("names")

local endpoints = {}

---The listeners that a controller advertises, by their names in the settings. Nodes connect to the first.
---@param _ kafka.Entry
---@return { name: string, port: integer }[]
function endpoints.controller(_)
  return { { name = "CONTROLLER", port = names.CONTROLLER_PORT } }
end

---@class kafka.Endpoint
---@field name string
---@field port integer
---@field advertised string

---What the node listens on. A node that is only a controller has none of the clients' listeners.
---@param ctx neap.Context
---@param m neap.Member
---@return kafka.Endpoint[]?
---@return string? waiting
function endpoints.of(ctx, m)
  local own, list = names.host(ctx, m.name), {}
  ---@param name string
  ---@param port integer
  local function add_own(name, port)
    table.insert(list, { name = name, port = port, advertised = listeners.join(own, port) })
  end
  if m.entry.controller then
    add_own("controller", names.CONTROLLER_PORT)
  end
  if not m.entry.broker then
    return list
  end
  add_own("replication", names.REPLICATION_PORT)
  for _, listener in ipairs(ctx.spec.listeners) do
    local host, port = listeners.advertised(ctx, listener, m)
    if not (host and port) then
      return nil, ("the Service %s-%s has no address yet"):format(m.name, listener.name)
    end
    local advertised = listeners.join(host, port)
    table.insert(list, { name = listener.name, port = listener.port, advertised = advertised })
  end
  table.sort(list, function(a, b)
    return a.port < b.port
  end)
  return list
end

---@param entry kafka.Entry
---@param list kafka.Endpoint[]
---@return table<string, string>
function endpoints.settings(entry, list)
  local bound, advertised = {}, {}
  local protocols = { not entry.controller and "CONTROLLER:PLAINTEXT" or nil }
  for index, endpoint in ipairs(list) do
    local name = endpoint.name:upper()
    bound[index] = ("%s://:%d"):format(name, endpoint.port)
    advertised[index] = ("%s://%s"):format(name, endpoint.advertised)
    table.insert(protocols, name .. ":PLAINTEXT")
  end
  return {
    ["controller.listener.names"] = "CONTROLLER",
    ["inter.broker.listener.name"] = entry.broker and "REPLICATION",
    ["listeners"] = table.concat(bound, ","),
    ["advertised.listeners"] = table.concat(advertised, ","),
    ["listener.security.protocol.map"] = table.concat(protocols, ","),
  }
end

return endpoints
