-- The next release of first.lua adds a readiness probe. Written into the Pod, it would restart every member at the
-- upgrade, and again at a rollback. As an improvement it reaches a member when that restarts for another reason.
local policy = require("first")

local hooks = policy.components.servers.hooks --[[@as neap.MemberHooks]]
local plain = assert(hooks.member)

---@type neap.Improvement
local READINESS = {
  name = "readiness",
  apply = function(pod)
    pod.spec.containers[1].readinessProbe = { tcpSocket = { port = 11211 } }
  end,
}

function hooks.member(ctx, m, set)
  local blueprint = assert(plain(ctx, m, set))
  blueprint.improvements = { READINESS }
  return blueprint
end

return policy
