-- The rule against two Pods on a node, and a strategy that can finish under it: a surge would have nowhere to go.
local neap = require("neap")
local inputs = require("inputs")
local placement = require("placement")

local deployment = {}

local REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"

---@param ctx neap.Context
---@return table
local function template(ctx)
  local labels = placement.labels(ctx)
  local pod = neap.merge(ctx.spec.template, {
    metadata = { labels = labels, annotations = { ["per-node.neap.dev/inputs"] = inputs.hash(ctx) } },
    spec = { nodeSelector = ctx.spec.nodeSelector, affinity = { podAntiAffinity = {} } },
  })
  local rules = pod.spec.affinity.podAntiAffinity
  rules[REQUIRED] = rules[REQUIRED] or {}
  table.insert(
    rules[REQUIRED],
    { topologyKey = "kubernetes.io/hostname", labelSelector = { matchLabels = labels } }
  )
  return pod
end

---@param ctx neap.Context
---@return neap.Object
function deployment.build(ctx)
  return {
    apiVersion = "apps/v1",
    kind = "Deployment",
    metadata = { name = ctx.name },
    spec = {
      replicas = placement.count(ctx),
      selector = { matchLabels = placement.labels(ctx) },
      strategy = { type = "RollingUpdate", rollingUpdate = { maxSurge = 0, maxUnavailable = 1 } },
      minReadySeconds = ctx.spec.minReadySeconds > 0 and ctx.spec.minReadySeconds or nil,
      progressDeadlineSeconds = ctx.spec.progressDeadlineSeconds,
      template = template(ctx),
    },
  }
end

---@param ctx neap.Context
---@return neap.Object
function deployment.budget(ctx)
  return {
    apiVersion = "policy/v1",
    kind = "PodDisruptionBudget",
    metadata = { name = ctx.name },
    spec = {
      maxUnavailable = 1,
      selector = { matchLabels = placement.labels(ctx) },
      unhealthyPodEvictionPolicy = "AlwaysAllow",
    },
    neap = { ready = true, repair = true },
  }
end

return deployment
