-- Adds a sidecar to Kafka's Pods, and a component with a Service for it.
local neap = require("neap")
local members = require("neap.members")
local policy = require("neap.policies.kafka")

local hooks = policy.components.nodes.hooks
local member = hooks.member
function hooks.member(ctx, m, set)
  local blueprint = member(ctx, m, set)
  if blueprint and blueprint.pod then
    blueprint.pod =
      neap.merge(blueprint.pod, { spec = { containers = { { name = "metrics", image = "exporter" } } } })
  end
  return blueprint
end

policy.components.metrics = {
  after = { "services" },
  desired = function(ctx)
    local spec = { selector = members.selector(ctx.name), ports = { { port = 9404 } } }
    return {
      { apiVersion = "v1", kind = "Service", metadata = { name = ctx.name .. "-metrics" }, spec = spec },
    }
  end,
}

return policy
