-- Turns on Patroni's failsafe_mode through the policy's own list of ConfigMaps.
local neap = require("neap")
local policy = require("neap.policies.postgres")

table.insert(require("neap.policies.postgres.store").KEYS, "failsafe")

local store = policy.components.store.desired
function policy.components.store.desired(ctx)
  local objects = store(ctx)
  local annotations = objects[1].metadata.annotations
  annotations.config =
    neap.json.encode(neap.merge(neap.json.decode(annotations.config), { failsafe_mode = true }))
  return objects
end

return policy
