-- Turns on Patroni's failsafe_mode, with the ConfigMap and the right that it needs, from outside the policy.
local neap = require("neap")
local members = require("neap.members")
local policy = require("neap.policies.postgres")

local store = policy.components.store.desired
function policy.components.store.desired(ctx)
  local objects = store(ctx)
  for _, object in ipairs(objects) do
    local annotations = object.metadata.annotations or {}
    if annotations.config then
      local config = neap.merge(neap.json.decode(annotations.config), { failsafe_mode = true })
      annotations.config = neap.json.encode(config)
    end
  end
  local labels = neap.merge(members.selector(ctx.name), { ["cluster-name"] = ctx.name })
  local metadata = { name = ctx.name .. "-failsafe", labels = labels }
  table.insert(objects, { apiVersion = "v1", kind = "ConfigMap", metadata = metadata })
  return objects
end

local hooks = policy.components.postgres.hooks
local shared = hooks.shared
function hooks.shared(ctx, set)
  local objects = shared(ctx, set)
  for _, object in ipairs(objects) do
    if object.kind == "Role" then
      table.insert(object.rules, {
        apiGroups = { "" },
        resources = { "configmaps" },
        resourceNames = { ctx.name .. "-failsafe" },
        verbs = { "get", "patch" },
      })
    end
  end
  return objects
end

return policy
