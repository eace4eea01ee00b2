local backup = require("backup")
local members = require("neap.members")
local monitoring = require("monitoring")
local pooler = require("pooler")
local roles = require("roles")
local tls = require("tls")
local vetting = require("vetting")
local workload = require("neap.workload")

local schema = {}

local TIMING = "must be at least loopWait + 2 * retryTimeout"

---@param default integer
---@param minimum integer
---@param description string
---@return table
local function integer(default, minimum, description)
  return { type = "integer", default = default, minimum = minimum, description = description }
end

schema.spec = {
  type = "object",
  required = { "instances", "image" },
  properties = {
    instances = { type = "integer", minimum = 0, maximum = 32, description = "0 hibernates the cluster." },
    image = workload.schema.image(),
    imagePullPolicy = workload.schema.pull_policy(),
    storage = workload.schema.storage("1Gi"),
    resources = workload.schema.resources(),
    pod = workload.schema.pod(),
    fixedIds = workload.schema.fixed_ids(),
    disruption = members.disruption.schema(),
    parameters = {
      type = "object",
      description = "Settings of postgresql.conf.",
      additionalProperties = { ["x-kubernetes-preserve-unknown-fields"] = true },
    },
    synchronous = {
      type = "boolean",
      default = false,
      description = "Commits wait for one replica, if any is up.",
    },
    maxLagBytes = integer(16777216, 0, "How far a replica may lag and still count as caught up."),
    patroni = {
      type = "object",
      default = { ttl = 30, loopWait = 10, retryTimeout = 10 },
      ["x-kubernetes-validations"] = {
        { rule = "self.ttl >= self.loopWait + 2 * self.retryTimeout", fieldPath = ".ttl", message = TIMING },
      },
      properties = {
        ttl = integer(30, 20, "Seconds until a silent primary loses its lock."),
        loopWait = integer(10, 1, "Seconds between Patroni's rounds."),
        retryTimeout = integer(10, 3, "Seconds for which Patroni retries the API server."),
        maximumLagOnFailover = integer(1048576, 0, "Bytes that a failover may lose."),
        binDir = { type = "string", description = "PostgreSQL's programs, if they are not on the PATH." },
      },
    },
  },
}

for _, feature in ipairs({ backup, monitoring, pooler, roles, tls }) do
  for name, field in pairs(feature.schema) do
    schema.spec.properties[name] = field
  end
end

---Refuses what the schema cannot.
---@param ctx neap.Context
function schema.check(ctx)
  if #ctx.name > 50 or not ctx.name:find("^[a-z][a-z0-9-]*$") then
    ctx:refuse("metadata.name: must start with a letter, and be at most 50 letters, digits and dashes")
  end
  local timing = ctx.spec.patroni
  if timing.loopWait + 2 * timing.retryTimeout > timing.ttl then
    ctx:refuse("spec.patroni.ttl: " .. TIMING)
  end
  backup.check(ctx)
  roles.check(ctx)
  tls.check(ctx)
  vetting.check(ctx)
end

return schema
