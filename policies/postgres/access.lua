-- Passwords, and what Patroni may do in the cluster.
local store = require("store")
local workload = require("neap.workload")

local access = {}

local RBAC = "rbac.authorization.k8s.io"

---The controller must hold whatever its Roles grant.
---@type neap.Rule[]
access.granted = {
  { apiGroups = { "" }, resources = { "configmaps", "pods" }, verbs = { "get", "list", "watch", "patch" } },
}

---@param ctx neap.Context
---@return string
function access.secret_name(ctx)
  return ctx.name .. "-credentials"
end

---@param ctx neap.Context
---@return string
function access.account_name(ctx)
  return ctx.name .. "-patroni"
end

---The passwords are in the data too, so the Secret is kept as long as the claims are, and never made anew.
---@param ctx neap.Context
---@return neap.Object[]
function access.credentials(ctx)
  local keys = { "password", "replication-password", "api-password" }
  local options = { plain = { username = "postgres" }, in_data = true }
  return workload.passwords(ctx, access.secret_name(ctx), keys, options)
end

---Patroni watches by label, which RBAC cannot narrow, but it changes only its own Pods and ConfigMaps.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Rule[]
local function rules(ctx, set)
  local maps, pods = {}, {}
  for index, key in ipairs(store.KEYS) do
    maps[index] = ctx.name .. "-" .. key
  end
  for index, m in ipairs(set.members) do
    pods[index] = m.name
  end
  return {
    { apiGroups = { "" }, resources = { "configmaps", "pods" }, verbs = { "list", "watch" } },
    { apiGroups = { "" }, resources = { "configmaps" }, resourceNames = maps, verbs = { "get", "patch" } },
    -- A rule with no names would cover every Pod.
    pods[1] and { apiGroups = { "" }, resources = { "pods" }, resourceNames = pods, verbs = { "patch" } }
      or nil,
  }
end

---@param ctx neap.Context
---@param set neap.Set
---@return neap.Object[]
function access.objects(ctx, set)
  local metadata, directives = { name = access.account_name(ctx) }, { repair = #set.members > 0 }
  return {
    { apiVersion = "v1", kind = "ServiceAccount", metadata = metadata, neap = directives },
    {
      apiVersion = RBAC .. "/v1",
      kind = "Role",
      metadata = metadata,
      rules = rules(ctx, set),
      neap = directives,
    },
    {
      apiVersion = RBAC .. "/v1",
      kind = "RoleBinding",
      metadata = metadata,
      roleRef = { apiGroup = RBAC, kind = "Role", name = metadata.name },
      subjects = { { kind = "ServiceAccount", name = metadata.name, namespace = ctx.namespace } },
      neap = directives,
    },
  }
end

return access
