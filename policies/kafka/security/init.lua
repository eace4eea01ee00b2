-- The component that stores users and ACLs, and ends each stage of TLS and authorization.
local acls = require("security.acls")
local admin = require("admin")
local nodes = require("nodes")
local stages = require("security.stages")
local users = require("security.users")
local voters = require("voters")

---@param ctx neap.Context
---@param waiting string?
---@param refused boolean?
---@return string? waiting
local function report(ctx, waiting, refused)
  if waiting then
    ctx:wait(waiting)
    ctx:requeue(refused and 15 or 2)
  end
  if refused then
    ctx:condition({ type = "Degraded", status = true, reason = "UserRefused", message = waiting })
  end
  return waiting
end

---@param ctx neap.Context
---@return neap.Object[]
return function(ctx)
  local set, secrets, logins = nodes.set(ctx), users.secrets(ctx)
  local unstored
  ctx.memory.passwords = ctx.spec.users and ctx.memory.passwords or nil
  if set and ctx.spec.users and not ctx.held then
    report(ctx, users.store(ctx, set, logins))
    local leader = (admin.led(ctx, set) or {}).leader
    unstored = leader and stages.acls:of(leader.pod) > 0 and report(ctx, acls.store(ctx, set))
      or not leader and "the quorum has no leader"
      or nil
  end
  if not set then
    return secrets
  end
  stages.tls:finish(ctx, { ctx.name }, function()
    return voters.unannounced(ctx, set)
  end)
  stages.acls:finish(ctx, { ctx.name }, function()
    return unstored
  end)
  return secrets
end
