-- The nodes' certificates. A broker reloads its own, which its listeners use. Kafka cannot reload the one with which
-- a node follows the quorum, so all nodes share a second that lasts as long as the CA, and restart when that changes.
local neap = require("neap")
local listeners = require("listeners")
local names = require("names")
local nodes = require("nodes")
local pki = require("neap.pki")
local protocol = require("protocol")
local stages = require("security.stages")
local transport = require("transport")
local workload = require("neap.workload")

local tls = {}

---Whether clients check a broker's certificate against the address of a node.
---@param ctx neap.Context
---@return boolean
function tls.names_nodes(ctx)
  for _, listener in ipairs(ctx.spec.listeners) do
    if listener.tls and listener.type == "nodeport" and not listener.advertisedHost then
      return not (ctx.spec.tls or {}).secretName
    end
  end
  return false
end

---@class neap.MemberRecord
---@field address? string Of the node that a broker was last on.

---@type string[]?
local addresses

---A client may start at the node of one broker and reach another, so each has all their addresses. That of a broker
---that restarts is remembered, so that nothing is issued if it comes back to the same node.
---@param ctx neap.Context
---@param set neap.Set
---@return string[]
local function node_addresses(ctx, set)
  if not addresses then
    addresses = {}
    for _, m in ipairs(tls.names_nodes(ctx) and nodes.with_role(set, "broker") or {}) do
      m.record.address = ((m.pod or {}).status or {}).hostIP or m.record.address
      addresses[#addresses + 1] = m.record.address
    end
  end
  return addresses
end

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@return string[]
local function names_of(ctx, m, set)
  local services, outer = { m.name .. "." .. names.headless(ctx) }, {}
  for _, listener in ipairs(ctx.spec.listeners) do
    local bootstrap = listener.tls and listeners.bootstrap_name(ctx, listener)
    services[#services + 1] = bootstrap or nil
    for _, service in
      ipairs(
        bootstrap and listener.type ~= "internal" and { bootstrap, m.name .. "-" .. listener.name } or {}
      )
    do
      outer[listeners.external(ctx, listener, service) or names.NODE_ADDRESS] = true
    end
  end
  for _, address in ipairs(node_addresses(ctx, set)) do
    outer[address] = true
  end
  table.sort(services)
  local all = pki.names(ctx, services)
  for name in pairs(outer) do
    all[#all + 1] = name ~= names.NODE_ADDRESS and name or nil
  end
  return all
end

---@type { secret?: neap.Object }?
local shared

---@param ctx neap.Context
---@return neap.Object?
local function quorum_certificate(ctx)
  local hosts = { names.host(ctx, "*"), ("%s.%s.svc"):format(names.quorum(ctx), ctx.namespace) }
  local subject = { names = hosts, common_name = names.principal(ctx), combined = true, lasting = true }
  shared = shared or { secret = pki.certificate(ctx, names.quorum(ctx), subject) }
  return shared.secret
end

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@param blueprint neap.Blueprint
---@return neap.Blueprint
function tls.mount(ctx, m, set, blueprint)
  if nodes.is(m, "controller") then
    blueprint.early[#blueprint.early + 1] = quorum_certificate(ctx)
  end
  local pod = blueprint.pod
  if nodes.is(m, "broker") then
    local subject = { names = names_of(ctx, m, set), common_name = names.principal(ctx), combined = true }
    pki.mount(ctx, m, blueprint, neap.merge(subject, { folder = names.TLS }))
  end
  local mount = { name = "quorum-tls", mountPath = names.QUORUM_TLS, readOnly = true }
  local secret = { secretName = names.quorum(ctx) .. "-tls", defaultMode = tonumber("640", 8) }
  local spec = {
    containers = { { name = names.CONTAINER, volumeMounts = { mount } } },
    volumes = { { name = mount.name, secret = secret } },
  }
  -- At stage 0 the Secrets are only kept, for the Pods that have yet to restart.
  blueprint.pod = pod and stages.now.tls > 0 and neap.merge(blueprint.pod, { spec = spec }) or pod
  return blueprint
end

---Any change of a broker's own settings has it look at its files again. One that is starting reads them anyway.
---@param _ neap.Context
---@param pod neap.Object
---@return table?
local function reload(_, pod)
  local config =
    { name = "listener.name.replication-tls.ssl.keystore.location", value = names.TLS .. "/tls-combined.pem" }
  local resource =
    { type = protocol.BROKER_RESOURCE, name = pod.metadata.name:match("%d+$"), configs = { config } }
  local exec = transport.exec(
    { pod = pod },
    "broker",
    { protocol.IncrementalAlterConfigs, { resources = { resource } } }
  )
  exec.command[4] = "reload"
  return workload.ready_since(pod) and { exec = exec }
end

tls.component = pki.component({
  served = pki.handshake(names.REPLICATION_TLS_PORT),
  reload = reload,
  restarts = names.is_quorum_secret,
})

return tls
