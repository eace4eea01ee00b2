-- Replaces can_disrupt with a gate that must be asked only about a member whose turn has come.
local policy = require("neap.policies.postgres")

function policy.components.postgres.hooks.can_disrupt(ctx, m)
  assert(not m.current, "can_disrupt was asked about " .. m.name .. ", which is up to date")
  return (ctx.parent.metadata.annotations or {}).frozen == nil, "changes are frozen"
end

return policy
