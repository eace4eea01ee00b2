-- What a node listens on, and the settings that say so.
local listeners = require("listeners")
local names = require("names")
local rollout = require("neap.pki.rollout")
local stages = require("security.stages")

local endpoints = {}

---@class kafka.Endpoint
---@field name string
---@field port integer
---@field protocol string
---@field advertised? string
---@field authentication? string

---@type table<string, kafka.Endpoint[]>
local OWN = {
  controller = {
    { name = "controller", port = names.CONTROLLER_PORT, protocol = "PLAINTEXT" },
    { name = "controller-tls", port = names.CONTROLLER_TLS_PORT, protocol = "SSL", authentication = "tls" },
  },
  replication = {
    { name = "replication", port = names.REPLICATION_PORT, protocol = "PLAINTEXT" },
    { name = "replication-tls", port = names.REPLICATION_TLS_PORT, protocol = "SSL", authentication = "tls" },
  },
}

---The listeners that nodes have for each other at the present stage. They connect to the first.
---@param purpose "controller"|"replication"
---@return kafka.Endpoint[]
function endpoints.own(purpose)
  local plain, secure = table.unpack(OWN[purpose])
  local stage = stages.now.tls
  if stage >= rollout.USE then
    return { secure, stage == rollout.USE and plain or nil }
  end
  return { plain, stage == rollout.ACCEPT and secure or nil }
end

---@param listener table An entry of `spec.listeners`.
---@return string
function endpoints.protocol(listener)
  local sasl = listener.authentication == "scram-sha-512" and "SASL_" or ""
  return sasl .. (listener.tls and "SSL" or "PLAINTEXT")
end

---What the node listens on. A node that is only a controller has none of the clients' listeners.
---@param ctx neap.Context
---@param m neap.Member
---@return kafka.Endpoint[]?
---@return string? waiting
function endpoints.of(ctx, m)
  local host, list = names.host(ctx, m.name), {}
  for purpose, has in pairs({ controller = m.entry.controller, replication = m.entry.broker }) do
    for _, own in ipairs(has and endpoints.own(purpose) or {}) do
      table.insert(list, setmetatable({ advertised = listeners.join(host, own.port) }, { __index = own }))
    end
  end
  for _, listener in ipairs(m.entry.broker and ctx.spec.listeners or {}) do
    local outer, port = listeners.advertised(ctx, listener, m)
    if not (outer and port) then
      return nil, ("the Service %s-%s has no address yet"):format(m.name, listener.name)
    end
    table.insert(list, {
      name = listener.name,
      port = listener.port,
      protocol = endpoints.protocol(listener),
      authentication = listener.authentication,
      advertised = listeners.join(outer, port),
    })
  end
  table.sort(list, function(a, b)
    return a.port < b.port
  end)
  return list
end

local SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required;"

---@param endpoint kafka.Endpoint
---@param settings table<string, string>
local function authenticate(endpoint, settings)
  local prefix = ("listener.name.%s."):format(endpoint.name)
  if endpoint.authentication == "tls" then
    settings[prefix .. "ssl.client.auth"] = "required"
  elseif endpoint.authentication then
    settings[prefix .. "sasl.enabled.mechanisms"] = "SCRAM-SHA-512"
    settings[prefix .. "scram-sha-512.sasl.jaas.config"] = SCRAM
  end
end

---@param entry kafka.Entry
---@param list kafka.Endpoint[]
---@return table<string, string>
function endpoints.settings(entry, list)
  local first, second = table.unpack(endpoints.own("controller"))
  local settings, bound, advertised = {}, {}, {}
  local protocols = { not entry.controller and ("%s:%s"):format(first.name:upper(), first.protocol) or nil }
  for index, endpoint in ipairs(list) do
    local name = endpoint.name:upper()
    bound[index] = ("%s://:%d"):format(name, endpoint.port)
    advertised[index] = ("%s://%s"):format(name, endpoint.advertised)
    table.insert(protocols, name .. ":" .. endpoint.protocol)
    authenticate(endpoint, settings)
  end
  settings["controller.listener.names"] = first.name:upper()
    .. (entry.controller and second and "," .. second.name:upper() or "")
  settings["inter.broker.listener.name"] = entry.broker and endpoints.own("replication")[1].name:upper()
  settings["listeners"] = table.concat(bound, ",")
  settings["advertised.listeners"] = table.concat(advertised, ",")
  settings["listener.security.protocol.map"] = table.concat(protocols, ",")
  return settings
end

return endpoints
