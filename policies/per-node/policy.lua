-- One Pod on each matching node and never two, for servers that own something on their host.
local neap = require("neap")
local conditions = require("conditions")
local deployment = require("deployment")
local inputs = require("inputs")
local placement = require("placement")
local schema = require("schema")

return neap.policy({
  name = "per-node",
  parent = {
    apiVersion = "apps.neap.dev/v1",
    kind = "NodeService",
    spec = schema.spec,
    validate = schema.check,
    columns = {
      { name = "Nodes", type = "integer", jsonPath = ".status.nodes" },
      { name = "Updated", type = "integer", jsonPath = ".status.updated" },
      { name = "Available", type = "integer", jsonPath = ".status.available" },
    },
  },
  owns = { "apps/v1/Deployment", "policy/v1/PodDisruptionBudget" },
  reads = { "v1/Node", "v1/ConfigMap", "v1/Secret", { kind = "v1/Pod", selector = placement.LABEL } },
  rbac = {
    { apiGroups = { "" }, resources = { "pods" }, verbs = { "patch" } },
    { apiGroups = { "" }, resources = { "pods/eviction" }, verbs = { "create" } },
  },
  components = {
    -- A rollout that cannot finish would only take a Pod away.
    preconditions = {
      desired = function(ctx)
        local problem = inputs.missing(ctx) or placement.nowhere(ctx)
        if problem then
          ctx:wait(problem)
          ctx:condition({ type = "Degraded", status = true, reason = "PreconditionNotMet", message = problem })
        end
        placement.mark_strays(ctx)
        return {}
      end,
    },
    server = {
      after = { "preconditions" },
      desired = function(ctx)
        conditions.report(ctx)
        placement.evict_stray(ctx)
        return { deployment.budget(ctx), deployment.build(ctx) }
      end,
    },
  },
  status = function(ctx)
    local status = (ctx:get("apps/v1/Deployment", ctx.name) or {}).status or {}
    return {
      nodes = placement.count(ctx),
      updated = status.updatedReplicas or 0,
      available = status.availableReplicas or 0,
    }
  end,
})
