local neap = require("neap")
local store = require("store")
local workload = require("neap.workload")

local services = {}

---Patroni labels each Pod with its role, so the Services follow a failover without neap.
---@param ctx neap.Context
---@param suffix string
---@param role string
---@return neap.Object
local function service(ctx, suffix, role)
  local selector = neap.merge(store.labels(ctx), ctx.selector, { [store.ROLE_LABEL] = role })
  local ports = { { name = "postgres", port = 5432, targetPort = "postgres" } }
  return workload.service(ctx.name .. "-" .. suffix, selector, ports)
end

---@param ctx neap.Context
---@return neap.Object[]
function services.desired(ctx)
  return { service(ctx, "rw", "master"), service(ctx, "ro", "replica") }
end

---A service mesh lets instances, and neap, reach a Pod's own address only if a headless Service lists it.
---@param ctx neap.Context
---@return neap.Object[]
function services.instances(ctx)
  local ports = {
    { name = "postgres", port = 5432, appProtocol = "tcp" },
    { name = "patroni", port = 8008, appProtocol = "tcp" },
  }
  return { workload.headless(ctx.name .. "-instances", neap.merge(store.labels(ctx), ctx.selector), ports) }
end

return services
