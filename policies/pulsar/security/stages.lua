-- How far the cluster has come in turning TLS and tokens on or off. Each stage rolls the tiers that it touches.
local Stages = require("neap.stages")
local rollout = require("neap.pki.rollout")

local stages = {
  AUTHENTICATING = 1, -- servers show tokens to each other, and anyone may still do anything
  AUTHORIZING = 2,
  tls = rollout.stages,
  tokens = Stages.new("tokens"),
}

---@class pulsar.Stages
---@field tls integer
---@field tokens integer
---@field plaintext boolean Brokers and proxies have their ports without TLS.

---@type pulsar.Stages?
local now

---Those of this pass. The servers' own tokens travel only over TLS.
---@param ctx neap.Context
---@return pulsar.Stages
function stages.now(ctx)
  if not now then
    local tls = rollout.stage(ctx, { needed = stages.tokens:memory(ctx) ~= nil })
    local authorizes = ctx.spec.roles and stages.tls:reached(ctx) >= rollout.USE
    local tokens = stages.tokens:current(ctx, authorizes and stages.AUTHORIZING or 0)
    now = { tls = tls, tokens = tokens, plaintext = rollout.allows_plaintext(ctx, tls) }
  end
  return now
end

return stages
