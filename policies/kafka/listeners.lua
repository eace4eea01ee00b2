-- The Services, and the addresses that they give. A broker's address depends on its own Service alone, so
-- adding a broker changes nothing for the others.
local neap = require("neap")
local members = require("neap.members")
local names = require("names")
local rollout = require("neap.pki.rollout")
local workload = require("neap.workload")

local listeners = {}

local TYPES = { internal = "ClusterIP", nodeport = "NodePort", loadbalancer = "LoadBalancer" }

---@param host string
---@param port integer
---@return string
function listeners.join(host, port)
  return (host:find(":", 1, true) and "[%s]:%d" or "%s:%d"):format(host, port)
end

---@param ctx neap.Context
---@param listener table
---@return string
function listeners.bootstrap_name(ctx, listener)
  return ("%s-%s-bootstrap"):format(ctx.name, listener.name)
end

---The target is the port's name, so a Pod is reached on its old port until its turn to restart.
---@param name string
---@param listener table
---@param selector table<string, string>
---@return neap.Object
local function service(name, listener, selector)
  local ports = { { name = listener.name, port = listener.port, targetPort = listener.name } }
  return workload.service(name, selector, ports, {
    metadata = { annotations = listener.annotations },
    spec = { type = TYPES[listener.type], loadBalancerSourceRanges = listener.sourceRanges },
  })
end

---@param ctx neap.Context
---@param member? string
---@return table<string, string>
local function selector(ctx, member)
  return neap.merge(members.selector(ctx.name, member), ctx.selector)
end

---A service mesh lets through to a Pod's own address only the ports that its headless Service lists.
---@param ctx neap.Context
---@return table[]
local function node_ports(ctx)
  local ports = {
    { name = "controller", port = names.CONTROLLER_PORT },
    { name = "replication", port = names.REPLICATION_PORT },
  }
  if rollout.spec(ctx) then
    table.insert(ports, { name = "controller-tls", port = names.CONTROLLER_TLS_PORT })
    table.insert(ports, { name = "replication-tls", port = names.REPLICATION_TLS_PORT })
  end
  for _, listener in ipairs(ctx.spec.listeners) do
    table.insert(ports, { name = listener.name, port = listener.port })
  end
  for _, port in ipairs(ports) do
    port.appProtocol = "tcp"
  end
  table.sort(ports, function(a, b)
    return a.port < b.port
  end)
  return ports
end

---@param ctx neap.Context
---@return neap.Object[]
function listeners.shared_services(ctx)
  local services = { workload.headless(names.headless(ctx), selector(ctx), node_ports(ctx)) }
  local brokers = neap.merge(selector(ctx), { [names.BROKER_LABEL] = "true" })
  for _, listener in ipairs(ctx.spec.listeners) do
    local bootstrap = service(listeners.bootstrap_name(ctx, listener), listener, brokers)
    bootstrap.spec.ports[1].nodePort = listener.nodePort
    table.insert(services, bootstrap)
  end
  return services
end

---Reaches some controller, whichever there are by then.
---@param ctx neap.Context
---@return neap.Object
function listeners.quorum_service(ctx)
  local controllers = neap.merge(selector(ctx), { [names.CONTROLLER_LABEL] = "true" })
  local ports = { controller = names.CONTROLLER_PORT, ["controller-tls"] = names.CONTROLLER_TLS_PORT }
  return workload.service(names.quorum(ctx), controllers, ports, { neap = { repair = true } })
end

---@param ctx neap.Context
---@param m neap.Member
---@return neap.Object[]
function listeners.broker_services(ctx, m)
  local services = {}
  for _, listener in ipairs(ctx.spec.listeners) do
    if listener.type ~= "internal" then
      local own = service(m.name .. "-" .. listener.name, listener, selector(ctx, m.name))
      own.spec.publishNotReadyAddresses = true -- it leads partitions before it is ready, and while it stops
      table.insert(services, own)
    end
  end
  return services
end

---Where clients outside the cluster reach a Service, once Kubernetes has allocated that.
---@param ctx neap.Context
---@param listener table
---@param name string The Service's.
---@return string? host It may be `names.NODE_ADDRESS`.
---@return integer? port
function listeners.external(ctx, listener, name)
  local live = ctx:get("v1/Service", name)
  if not live then
    return nil
  elseif listener.type == "nodeport" then
    local port = ((live.spec.ports or {})[1] or {}).nodePort
    return port and (listener.advertisedHost or names.NODE_ADDRESS), port
  end
  local ingress = (((live.status or {}).loadBalancer or {}).ingress or {})[1] or {}
  return ingress.hostname or ingress.ip, listener.port
end

---@param ctx neap.Context
---@param listener table
---@param m neap.Member
---@return string? host
---@return integer? port
function listeners.advertised(ctx, listener, m)
  if listener.type == "internal" then
    return names.host(ctx, m.name), listener.port
  end
  return listeners.external(ctx, listener, m.name .. "-" .. listener.name)
end

return listeners
