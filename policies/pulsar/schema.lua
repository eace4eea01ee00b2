local neap = require("neap")
local members = require("neap.members")
local names = require("names")
local security = require("security.schema")
local settings = require("settings")
local workload = require("neap.workload")
local zookeeper = require("neap.policies.zookeeper.schema")
local zookeeper_tls = require("neap.policies.zookeeper.tls")

local schema = {}

-- What is remembered of this many members fits the parent's record, even with the longest name.
local MAX_MEMBERS, MAX_NAME = 60, 26

---@return table
local function jvm_options()
  return {
    type = "array",
    description = "Options of the Java runtime, one in each entry, such as -Xmx4g.",
    items = { type = "string", pattern = "^-" },
  }
end

---@param description string
---@param more? table Further properties.
---@return table
local function pods(description, more)
  local properties = { resources = workload.schema.resources(), pod = workload.schema.pod() }
  properties.jvmOptions = jvm_options()
  return {
    type = "object",
    description = description,
    default = {},
    properties = neap.merge(properties, more),
  }
end

---@param description string
---@param replicas { default: integer, minimum: integer }
---@param file string
---@param more? table Further properties.
---@return table
local function tier(description, replicas, file, more)
  local properties = {
    replicas = neap.merge({ type = "integer", maximum = MAX_MEMBERS }, replicas),
    image = workload.schema.image(),
    imagePullPolicy = workload.schema.pull_policy(),
    config = {
      type = "object",
      description = ("Settings of %s."):format(file),
      additionalProperties = { ["x-kubernetes-int-or-string"] = true },
    },
  }
  return pods(description, neap.merge(properties, more))
end

local service = {
  type = "object",
  description = "The proxies' Service.",
  default = {},
  properties = {
    type = { type = "string", enum = { "ClusterIP", "NodePort", "LoadBalancer" }, default = "ClusterIP" },
    annotations = { type = "object", additionalProperties = { type = "string" } },
  },
}

schema.spec = {
  type = "object",
  required = { "image" },
  ["x-kubernetes-validations"] = {
    {
      rule = ("self.%s.replicas <= %d"):format(table.concat(names.TIERS, ".replicas + self."), MAX_MEMBERS),
      message = ("the tiers can have at most %d replicas together"):format(MAX_MEMBERS),
    },
    { rule = "!has(self.roles) || has(self.tls)", message = "roles need tls" },
  },
  properties = {
    disruption = members.disruption.schema(),
    fixedIds = workload.schema.fixed_ids(),
    image = workload.schema.image(),
    imagePullPolicy = workload.schema.pull_policy(),
    jvmOptions = jvm_options(),
    pod = workload.schema.pod(),
    tls = security.spec.tls,
    allowPlaintext = security.spec.allowPlaintext,
    roles = security.spec.roles,
    monitoring = workload.schema.monitoring("Has Prometheus scrape every tier."),
    zookeeper = neap.merge(zookeeper.ensemble(), {
      description = "The metadata store.",
      default = {},
      -- Without its metadata, nothing on the bookies can be read.
      properties = { replicas = { minimum = 1, description = neap.null }, ephemeral = neap.null },
    }),
    bookie = tier("They store the messages.", { default = 3, minimum = 1 }, "bookkeeper.conf", {
      disruption = members.disruption.schema(),
      journal = workload.schema.storage("10Gi"),
      ledgers = workload.schema.storage("50Gi"),
    }),
    autoRecovery = tier(
      "They copy what a lost bookie held.",
      { default = 1, minimum = 0 },
      "bookkeeper.conf"
    ),
    broker = tier("They serve the topics.", { default = 2, minimum = 1 }, "broker.conf"),
    proxy = tier(
      "One address for all brokers.",
      { default = 2, minimum = 0 },
      "proxy.conf",
      { service = service }
    ),
    jobs = pods("The Jobs that create the metadata and decommission bookies."),
  },
}

---Brokers change after bookies do, so those that run now count as well as the spec.
---@param ctx neap.Context
local function check_ensemble(ctx)
  local bookies, wanted = ctx.spec.bookie.replicas, settings.ensemble_size(ctx)
  if bookies < wanted then
    local message =
      "spec.bookie.replicas: %d is below the ensemble size, %d (managedLedgerDefaultEnsembleSize)"
    ctx:refuse(message:format(bookies, wanted))
  end
  for _, pod in ipairs(ctx:children("v1/Pod")) do
    local running = tonumber((pod.metadata.annotations or {})[names.ENSEMBLE_SIZE] or "")
    if running and bookies < running then
      local message = "spec.bookie.replicas: %d is below the ensemble size that %s still runs with, %d"
      ctx:refuse(message:format(bookies, pod.metadata.name, running))
    end
  end
end

---Refuses what the schema cannot.
---@param ctx neap.Context
function schema.check(ctx)
  if #ctx.name > MAX_NAME or not ctx.name:find("^[a-z][a-z0-9-]*$") then
    local message = "metadata.name: must start with a letter, and be at most %d letters, digits and dashes"
    ctx:refuse(message:format(MAX_NAME))
  end
  local total = 0
  for _, name in ipairs(names.TIERS) do
    total = total + ctx.spec[name].replicas
  end
  if total > MAX_MEMBERS then
    ctx:refuse(("spec: the tiers can have at most %d replicas together, not %d"):format(MAX_MEMBERS, total))
  end
  zookeeper.validate(ctx, names.set(ctx, "zookeeper"), ctx.spec.zookeeper, "spec.zookeeper")
  zookeeper_tls.check(ctx, ctx.spec.zookeeper.config, "spec.zookeeper.config")
  security.check(ctx)
  settings.check(ctx)
  check_ensemble(ctx)
end

return schema
