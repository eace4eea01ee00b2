local members = require("neap.members")
local ensemble = require("neap.policies.zookeeper.ensemble")
local names = require("names")
local stages = require("security.stages")

---@param name string
---@return { serving: integer }
local function tier_status(name)
  local set = members.get(name)
  local serving = set and set:where(function(m)
    return m.healthy
  end)
  return { serving = #(serving or {}) }
end

---@param ctx neap.Context
---@return table
return function(ctx)
  local status = {}
  for _, tier in ipairs(names.TIERS) do
    status[tier] = (tier == "zookeeper" and ensemble.status or tier_status)(names.set(ctx, tier))
  end
  local tier, now = ctx.spec.proxy.replicas > 0 and "proxy" or "broker", stages.now(ctx)
  status.serviceUrl, status.webServiceUrl = names.urls(ctx, tier, not now.plaintext)
  if stages.tls:reached(ctx) > 0 then
    status.serviceUrlTls, status.webServiceUrlTls = names.urls(ctx, tier, true)
  end
  return status
end
