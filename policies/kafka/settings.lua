-- A node's server.properties.
local neap = require("neap")
local common = require("neap.settings")
local endpoints = require("endpoints")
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
      table.insert(list, ("%d@%s:%d"):format(id, host, endpoints.controller(entry)[1].port))
    end
  end
  return table.concat(list, ",")
end

---@param ctx neap.Context
---@param entry kafka.Entry
---@return table<string, string|integer>
local function managed(ctx, entry)
  return {
    ["node.id"] = entry.id,
    ["process.roles"] = not entry.controller and "broker"
      or entry.broker and "broker,controller"
      or "controller",
    ["controller.quorum.voters"] = voters(ctx, entry),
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
---@param listening kafka.Endpoint[]
---@return string
function settings.properties(ctx, entry, pool, listening)
  local own = neap.merge(managed(ctx, entry), endpoints.settings(entry, listening))
  return common.properties(neap.merge(settings.chosen(ctx, pool), own))
end

return settings
