-- The names, ports and paths that the policy's files share.
local names = {
  CONTROLLER_PORT = 9090,
  REPLICATION_PORT = 9091,
  CONTROLLER_TLS_PORT = 9088,
  REPLICATION_TLS_PORT = 9089,
  METRICS_PORT = 9404,
  CONTAINER = "kafka",
  VOLUME = "/var/lib/kafka/data",
  LOGS = "/var/lib/kafka/data/log", -- Kafka refuses a folder that holds lost+found
  TLS = "/etc/tls", -- a broker's own certificate
  QUORUM_TLS = "/etc/quorum-tls", -- the one that all nodes have for the controllers' listener

  -- It stands for the address of the Pod's node until the container starts.
  NODE_ADDRESS = "@NODE_ADDRESS@",

  POOL_LABEL = "kafka.neap.dev/pool",
  BROKER_LABEL = "kafka.neap.dev/broker",
  CONTROLLER_LABEL = "kafka.neap.dev/controller",
}

---@param ctx neap.Context
---@param pool string
---@param id integer
---@return string
function names.node(ctx, pool, id)
  return ("%s-%s-%d"):format(ctx.name, pool, id)
end

---@param ctx neap.Context
---@return string
function names.headless(ctx)
  return ctx.name .. "-nodes"
end

---The Service and the ConfigMap by which nodes find a dynamic quorum, and the start of its certificate's name.
---@param ctx neap.Context
---@return string
function names.quorum(ctx)
  return ctx.name .. "-quorum"
end

---@param _ neap.Object A Pod that mounts it.
---@param secret string
---@return boolean
function names.is_quorum_secret(_, secret)
  return secret:find("%-quorum%-tls$") ~= nil
end

---The common name of every node's certificate. No user's name has a dot.
---@param ctx neap.Context
---@return string
function names.principal(ctx)
  return ctx.name .. ".nodes"
end

---@param ctx neap.Context
---@param node string
---@return string
function names.host(ctx, node)
  return ("%s.%s.%s.svc"):format(node, names.headless(ctx), ctx.namespace)
end

return names
