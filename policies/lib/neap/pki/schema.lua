-- The field `tls` of a spec. Its defaults are here and not in the schema, so that `tls: {}` stays as it was written.
local duration = require("neap.duration")

local schema = {}

---@class neap.pki.Settings
---@field lifetime integer
---@field ca_lifetime integer
---@field notice integer
---@field ca_generation integer
---@field names string[]
---@field secret_name? string

local LABEL = "[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?"

---@return table
function schema.field()
  return {
    type = "object",
    description = "Turns TLS on. Without secretName, neap runs a CA for this parent.",
    properties = {
      secretName = {
        type = "string",
        maxLength = 253,
        pattern = "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$",
        description = "Your own Secret, with tls.crt, tls.key and ca.crt, for all members.",
      },
      names = {
        type = "array",
        maxItems = 64,
        description = "Further DNS names and IP addresses for every certificate.",
        items = {
          type = "string",
          maxLength = 253,
          pattern = ("^((\\*\\.)?%s(\\.%s)*|[0-9A-Fa-f:]+)$"):format(LABEL, LABEL),
        },
      },
      lifetime = duration.schema("Of a certificate: 90d by default. It is renewed when a third is left."),
      caLifetime = duration.schema("Of the CA: 1825d by default. It is changed when a third is left."),
      notice = duration.schema("How long clients get to take up a new CA before it is used: 24h by default."),
      caGeneration = {
        type = "integer",
        minimum = 1,
        maximum = 1000000,
        description = "Set it above the number of the present CA to change the CA.",
      },
    },
  }
end

---Refuses what the schema cannot.
---@param ctx neap.Context
---@param tls table
---@return neap.pki.Settings
function schema.read(ctx, tls)
  local settings = {
    lifetime = duration.seconds(tls.lifetime or "90d"),
    ca_lifetime = duration.seconds(tls.caLifetime or "1825d"),
    notice = duration.seconds(tls.notice or "24h"),
    ca_generation = tls.caGeneration or 1,
    names = tls.names or {},
    secret_name = tls.secretName,
  }
  if settings.lifetime < 120 then
    ctx:refuse("spec.tls.lifetime: must be at least 2m")
  elseif settings.ca_lifetime < settings.lifetime then
    ctx:refuse("spec.tls.caLifetime: must be at least spec.tls.lifetime")
  elseif settings.ca_lifetime > duration.seconds("36500d") then
    ctx:refuse("spec.tls.caLifetime: must be at most 36500d")
  end
  return settings
end

return schema
