-- The component that keeps the tokens and the grants, and ends each stage of TLS and of tokens.
local grants = require("security.grants")
local names = require("names")
local pki = require("neap.pki")
local rollout = require("neap.pki.rollout")
local stages = require("security.stages")
local tokens = require("security.tokens")

---@param ctx neap.Context
---@param tiers pulsar.Tier[]
---@return string[]
local function sets(ctx, tiers)
  local list = {}
  for index, tier in ipairs(tiers) do
    list[index] = names.set(ctx, tier)
  end
  return list
end

---@param ctx neap.Context
---@return neap.Object[]
return function(ctx)
  stages.now(ctx)
  local list = (ctx.spec.roles or stages.tokens:memory(ctx)) and tokens.secrets(ctx) or {}
  local waiting = ctx.spec.roles and not ctx.held and grants.store(ctx) or nil
  if waiting then
    ctx:wait(waiting)
    ctx:requeue(2)
  end
  stages.tls:finish(ctx, sets(ctx, names.TIERS))
  stages.tokens:finish(ctx, sets(ctx, { "broker", "proxy" }), function()
    return waiting
  end)
  rollout.report_plaintext(ctx)
  list[#list + 1] = pki.certificate(ctx, ctx.name .. "-jobs", { combined = true })
  return list
end
