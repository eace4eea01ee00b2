-- The fields for TLS and roles.
local Stages = require("neap.stages")
local pki = require("neap.pki")
local rollout = require("neap.pki.rollout")
local settings = require("security.settings")
local stages = require("security.stages")

local schema = {}

local grant = {
  type = "object",
  required = { "namespace", "actions" },
  properties = {
    namespace = {
      type = "string",
      maxLength = 127,
      pattern = "^[A-Za-z0-9_][-A-Za-z0-9_.]*/[A-Za-z0-9_][-A-Za-z0-9_.]*$",
      description = "As TENANT/NAMESPACE.",
    },
    actions = {
      type = "array",
      minItems = 1,
      maxItems = 6,
      items = {
        type = "string",
        enum = { "produce", "consume", "functions", "sources", "sinks", "packages" },
      },
    },
  },
}

schema.spec = {
  tls = pki.schema(),
  allowPlaintext = rollout.plaintext_schema(),
  roles = {
    type = "array",
    description = "With them, clients need a token, and whatever is not granted is denied. They need spec.tls.",
    maxItems = 200,
    ["x-kubernetes-list-type"] = "map",
    ["x-kubernetes-list-map-keys"] = { "name" },
    items = {
      type = "object",
      required = { "name" },
      properties = {
        name = {
          type = "string",
          maxLength = 63,
          pattern = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$",
          description = "anonymous stands for clients without a token.",
        },
        superuser = { type = "boolean", description = "Changing it restarts the brokers." },
        grants = { type = "array", maxItems = 50, items = grant },
      },
    },
  },
}

local MOST_NAMESPACES = 50

---@param ctx neap.Context
function schema.check(ctx)
  if not ctx.spec.roles then
    return
  elseif not ctx.spec.tls then
    ctx:refuse("spec.roles: needs spec.tls, or anyone on the network could read the tokens")
  end
  local anonymous, namespaces, count = false, {}, 0
  for _, role in ipairs(ctx.spec.roles) do
    anonymous = anonymous or role.name == settings.ANONYMOUS
    for _, each in ipairs(role.grants or {}) do
      count, namespaces[each.namespace] = count + (namespaces[each.namespace] and 0 or 1), true
    end
  end
  if count > MOST_NAMESPACES then
    ctx:refuse(
      ("spec.roles: the grants can name at most %d namespaces, not %d"):format(MOST_NAMESPACES, count)
    )
  end
  local serves, has_tokens = false, false
  for _, pod in ipairs(Stages.pods(ctx)) do
    serves, has_tokens =
      serves or pod.spec.containers[1].name == "broker", has_tokens or stages.tokens:of(pod) > 0
  end
  if serves and not (has_tokens or anonymous) then
    ctx:refuse(
      "spec.roles: the clients have no tokens yet, and would be denied everything; give the role anonymous "
        .. "the grants that they need until they have moved"
    )
  end
end

return schema
