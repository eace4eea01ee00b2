-- A node's server.properties.
local neap = require("neap")
local common = require("neap.settings")
local listeners = require("listeners")
local names = require("names")

local settings = {}

---Kafka tells letter cases apart. Where it has two names for one setting, both are listed.
---@type neap.SettingRules
local RULES = {
  dotted = true,
  managed = [[advertised.listeners broker.id controller.listener.names controller.quorum.auto.join.enable
    controller.quorum.bootstrap.servers controller.quorum.voters early.start.listeners inter.broker.listener.name
    listener.security.protocol.map listeners log.dir log.dirs metadata.log.dir node.id process.roles
    security.inter.broker.protocol]],
  refused = {
    -- Kafka leaves out the topics that a client may not see, so the gates would pass on a part of the truth.
    ["authorizer.class.name"] = "the listeners have no authentication, so an authorizer is not supported",
  },
}

---@param ctx neap.Context
---@param config neap.Settings?
---@param field string
function settings.check(ctx, config, field)
  common.check(ctx, RULES, config, field)
end

---@param ctx neap.Context
---@param entry kafka.Entry
---@return string
local function voters(ctx, entry)
  local list = {}
  for pool, ids in pairs(entry.voters) do
    for _, id in ipairs(ids) do
      local host = names.host(ctx, names.node(ctx, pool, id))
      table.insert(list, ("%d@%s:%d"):format(id, host, names.CONTROLLER_PORT))
    end
  end
  return table.concat(list, ",")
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
function settings.endpoints(ctx, m)
  local own, endpoints = names.host(ctx, m.name), {}
  ---@param name string
  ---@param port integer
  local function add_own(name, port)
    table.insert(endpoints, { name = name, port = port, advertised = listeners.join(own, port) })
  end
  if m.entry.controller then
    add_own("controller", names.CONTROLLER_PORT)
  end
  if not m.entry.broker then
    return endpoints
  end
  add_own("replication", names.REPLICATION_PORT)
  for _, listener in ipairs(ctx.spec.listeners) do
    local host, port = listeners.advertised(ctx, listener, m)
    if not (host and port) then
      return nil, ("the Service %s-%s has no address yet"):format(m.name, listener.name)
    end
    local advertised = listeners.join(host, port)
    table.insert(endpoints, { name = listener.name, port = listener.port, advertised = advertised })
  end
  table.sort(endpoints, function(a, b)
    return a.port < b.port
  end)
  return endpoints
end

---@param ctx neap.Context
---@param entry kafka.Entry
---@param endpoints kafka.Endpoint[]
---@return table<string, string|integer>
local function managed(ctx, entry, endpoints)
  local bound, advertised = {}, {}
  local protocols = { not entry.controller and "CONTROLLER:PLAINTEXT" or nil }
  for index, endpoint in ipairs(endpoints) do
    local name = endpoint.name:upper()
    bound[index] = ("%s://:%d"):format(name, endpoint.port)
    advertised[index] = ("%s://%s"):format(name, endpoint.advertised)
    table.insert(protocols, name .. ":PLAINTEXT")
  end
  return {
    ["node.id"] = entry.id,
    ["process.roles"] = not entry.controller and "broker"
      or entry.broker and "broker,controller"
      or "controller",
    ["controller.quorum.voters"] = voters(ctx, entry),
    ["controller.listener.names"] = "CONTROLLER",
    ["inter.broker.listener.name"] = entry.broker and "REPLICATION",
    ["listeners"] = table.concat(bound, ","),
    ["advertised.listeners"] = table.concat(advertised, ","),
    ["listener.security.protocol.map"] = table.concat(protocols, ","),
    ["log.dirs"] = names.LOGS,
  }
end

---The settings that people chose for a pool.
---@param ctx neap.Context
---@param pool table?
---@return table<string, string|integer>
function settings.chosen(ctx, pool)
  return neap.merge(ctx.spec.config or {}, pool and pool.config)
end

---@param ctx neap.Context
---@param entry kafka.Entry
---@param pool table
---@param endpoints kafka.Endpoint[]
---@return string
function settings.properties(ctx, entry, pool, endpoints)
  return common.properties(neap.merge(settings.chosen(ctx, pool), managed(ctx, entry, endpoints)))
end

return settings
