-- How far the cluster has come in turning TLS and authorization on or off. Each stage takes a roll.
local Stages = require("neap.stages")
local rollout = require("neap.pki.rollout")

local stages = {
  PERMISSIVE = 1, -- ACLs can be stored, and what has none is open to all
  ENFORCING = 2,
  tls = rollout.stages,
  acls = Stages.new("acls"),
}

---@type { tls: integer, acls: integer }
stages.now = { tls = 0, acls = 0 }

---Sets `stages.now` for this pass. An authorizer must know a node by its certificate, so it comes after TLS and goes
---before it. A dynamic quorum records its voters' listeners, so a new parent goes on from the stage of the disks.
---@param ctx neap.Context
---@param stored integer? The stage of TLS that the disks are at, if there are any.
function stages.decide(ctx, stored)
  local tls = rollout.stage(ctx, { stored = stored, needed = stages.acls:memory(ctx) ~= nil })
  local authorizes = ctx.spec.users and stages.tls:reached(ctx) >= rollout.USE
  stages.now = { tls = tls, acls = stages.acls:current(ctx, authorizes and stages.ENFORCING or 0) }
end

return stages
