-- Stock models for a policy's model.lua. The manual is docs/models.md.
local base = require("neap.models.base")

local models = { tls = require("neap.models.tls") }

for _, name in ipairs({ "primary", "replication", "quorum", "shards" }) do
  local kind = require("neap.models." .. name)
  ---@param options? neap.models.Options
  ---@return neap.Model
  models[name] = function(options)
    return base.build(kind, options or {})
  end
end

return models
