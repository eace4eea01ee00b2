--- A small policy whose kind can be given other versions, a scale subresource and another schema.
--- A Crate owns a ConfigMap and a Deployment.
local fs = require("spec.support.fs")

local growing = {}

local SOURCE = [[
local image = "nginx"
local spec = {
  type = "object",
  properties = { replicas = { type = "integer", default = 2, maximum = 9 }, text = { type = "string" } },
}
local parent = { apiVersion = "$GROUP/v1", kind = "Crate", spec = spec }
local policy = { name = "$NAME", parent = parent, owns = { "v1/ConfigMap", "apps/v1/Deployment" } }
local mark = "one"
local function desired(ctx)
  local labels, metadata = { app = ctx.name }, { name = ctx.name }
  local pod = { metadata = { labels = labels }, spec = { containers = { { name = "main", image = image } } } }
  local workload = { replicas = ctx.spec.replicas, selector = { matchLabels = labels }, template = pod }
  local data = { mark = mark, seen = ctx.parent.apiVersion }
  return {
    { apiVersion = "v1", kind = "ConfigMap", metadata = metadata, data = data },
    { apiVersion = "apps/v1", kind = "Deployment", metadata = metadata, spec = workload, neap = { ready = true } },
  }
end
policy.components = { main = { desired = desired } }
$MORE
return require("neap").policy(policy)
]]

---@param more? string Lua that may change `policy`, `parent`, `spec`, `image` and `mark`
---@param options? { group?: string, name?: string }
---@return string
function growing.source(more, options)
  options = options or {}
  local values = { GROUP = options.group or "example.com", NAME = options.name or "crate" }
  return (SOURCE:gsub("%$MORE", { ["$MORE"] = more or "" }):gsub("%$(%u+)", values))
end

--- The same as a file.
---@return string path
function growing.policy(...)
  return fs.tempfile("policy.lua", growing.source(...))
end

---@param api_version string
---@param name string
---@param spec? table
---@return table
function growing.crate(api_version, name, spec)
  return {
    apiVersion = api_version,
    kind = "Crate",
    metadata = { name = name },
    spec = spec or { text = "a" },
  }
end

return growing
