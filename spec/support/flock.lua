--- The policy spec/support/policies/flock.lua, on a stock model.
local fs = require("spec.support.fs")

local flock = {}

local MODEL = [[
local function has(names, name)
  return (" " .. table.concat(names or {}, " ") .. " "):find(" " .. name .. " ", 1, true) ~= nil
end

local options = { %s }

function options.http(request, member, system)
  if request.path ~= "/" then
    return system[request.path:sub(2)](member.name) and 200 or 409
  end
  local holds = false
  for _, shard in ipairs(system.shards or {}) do
    holds = holds or has(shard.holders, member.name)
  end
  local voter = has(system.voters, member.name)
  return 200, { healthy = true, role = member.role, in_sync = member.in_sync, voter = voter, holds = holds }
end

return require("neap.models").%s(options)
]]

---@param kind? string of the model; nil for none
---@param options? string Lua fields
---@return string folder
function flock.policy(kind, options)
  return fs.tempdir({
    ["policy.lua"] = fs.read("spec/support/policies/flock.lua"),
    ["model.lua"] = kind and MODEL:format(options or "", kind),
  })
end

function flock.parent(replicas)
  local spec = { replicas = replicas or 3, image = "app:1" }
  return { apiVersion = "specs.neap.dev/v1", kind = "Flock", metadata = { name = "f" }, spec = spec }
end

return flock
