local neap = require("neap")
local store = require("store")

local services = {}

---Patroni labels each Pod with its role, so the Services follow a failover without neap.
---@param ctx neap.Context
---@param suffix string
---@param role string
---@return neap.Object
local function service(ctx, suffix, role)
  return {
    apiVersion = "v1",
    kind = "Service",
    metadata = { name = ctx.name .. "-" .. suffix },
    spec = {
      selector = neap.merge(store.labels(ctx), ctx.selector, { [store.ROLE_LABEL] = role }),
      ports = { { name = "postgres", port = 5432, targetPort = "postgres" } },
    },
  }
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
  local spec = {
    clusterIP = "None",
    publishNotReadyAddresses = true,
    selector = neap.merge(store.labels(ctx), ctx.selector),
    ports = {
      { name = "postgres", port = 5432, appProtocol = "tcp" },
      { name = "patroni", port = 8008, appProtocol = "tcp" },
    },
  }
  return {
    { apiVersion = "v1", kind = "Service", metadata = { name = ctx.name .. "-instances" }, spec = spec },
  }
end

return services
