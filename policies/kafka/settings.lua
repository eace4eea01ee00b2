-- A node's server.properties.
local neap = require("neap")
local common = require("neap.settings")
local endpoints = require("endpoints")
local names = require("names")
local rollout = require("neap.pki.rollout")
local stages = require("security.stages")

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
    ["authorizer.class.name"] = "the policy sets the authorizer when there are spec.users",
  },
}

-- What is the policy's once the spec has a field.
local MANAGED_WITH = {
  tls = [[ssl.keystore.* ssl.truststore.* ssl.key.password ssl.principal.mapping.rules principal.builder.class
    listener.name.controller-tls.* listener.name.replication-tls.*]],
  users = "super.users allow.everyone.if.no.acl.found",
  rack = "broker.rack",
}

---@param ctx neap.Context
---@param config neap.Settings?
---@param field string
function settings.check(ctx, config, field)
  common.check(ctx, RULES, config, field)
  for feature, managed in pairs(MANAGED_WITH) do
    common.check(ctx, { dotted = true, managed = managed }, ctx.spec[feature] and config, field)
  end
end

---@param ctx neap.Context
---@param entry kafka.Entry
---@return string
local function voters(ctx, entry)
  local list = {}
  for pool, ids in pairs(assert(entry.voters)) do
    for _, id in ipairs(ids) do
      local host = names.host(ctx, names.node(ctx, pool, id))
      table.insert(list, ("%d@%s:%d"):format(id, host, endpoints.own("controller")[1].port))
    end
  end
  return table.concat(list, ",")
end

---A client is known by the common name of its certificate, as it is by its name under SCRAM.
---@param entry kafka.Entry
---@return table<string, string>
local function secure(entry)
  local own, quorum = entry.broker and names.TLS or names.QUORUM_TLS, "listener.name.controller-tls."
  return {
    ["ssl.keystore.type"] = "PEM",
    ["ssl.keystore.location"] = own .. "/tls-combined.pem",
    ["ssl.truststore.type"] = "PEM",
    ["ssl.truststore.location"] = own .. "/ca.crt",
    [quorum .. "ssl.keystore.location"] = names.QUORUM_TLS .. "/tls-combined.pem",
    [quorum .. "ssl.truststore.location"] = names.QUORUM_TLS .. "/ca.crt",
    ["ssl.allow.dn.changes"] = "true",
    ["ssl.allow.san.changes"] = "true",
    ["ssl.principal.mapping.rules"] = "RULE:^(?:.*,)?CN=([^,]+)(?:,.*)?$/$1/,DEFAULT",
  }
end

---@param ctx neap.Context
---@return table<string, string>
local function authorizing(ctx)
  return {
    ["authorizer.class.name"] = "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    ["super.users"] = "User:" .. names.principal(ctx),
    ["allow.everyone.if.no.acl.found"] = tostring(stages.now.acls == stages.PERMISSIVE),
  }
end

---@param ctx neap.Context
---@param entry kafka.Entry
---@return table<string, string|integer>
local function managed(ctx, entry)
  local service = ("%s.%s.svc:%d"):format(
    names.quorum(ctx),
    ctx.namespace,
    endpoints.own("controller")[1].port
  )
  return {
    ["node.id"] = entry.id,
    ["process.roles"] = not entry.controller and "broker"
      or entry.broker and "broker,controller"
      or "controller",
    ["controller.quorum.voters"] = entry.voters and voters(ctx, entry),
    ["controller.quorum.bootstrap.servers"] = not entry.voters and service or nil,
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
  local own = neap.merge(
    managed(ctx, entry),
    endpoints.settings(entry, listening),
    stages.now.tls >= rollout.ACCEPT and secure(entry) or nil,
    stages.now.acls >= stages.PERMISSIVE and authorizing(ctx) or nil
  )
  return common.properties(neap.merge(settings.chosen(ctx, pool), own))
end

return settings
