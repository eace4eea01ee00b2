local workload = require("neap.workload")

local schema = {}

local template = workload.schema.pod()
template.description, template.required = "The Pod to run on each node.", { "spec" }

schema.spec = {
  type = "object",
  required = { "nodeSelector", "template" },
  ["x-kubernetes-validations"] = {
    {
      rule = "self.progressDeadlineSeconds > self.minReadySeconds",
      fieldPath = ".progressDeadlineSeconds",
      message = "must be greater than minReadySeconds",
    },
  },
  properties = {
    nodeSelector = {
      type = "object",
      description = "The labels of the nodes that get a Pod. Empty means every node.",
      additionalProperties = {
        type = "string",
        maxLength = 63,
        pattern = "^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$",
      },
    },
    template = template,
    reloads = {
      type = "array",
      description = "ConfigMaps and Secrets that the server reloads by itself, so that they cause no rollout.",
      items = { type = "string", pattern = "^(ConfigMap|Secret)/[a-z0-9.-]+$" },
    },
    minReadySeconds = { type = "integer", default = 0, minimum = 0, maximum = 86400 },
    progressDeadlineSeconds = {
      type = "integer",
      default = 900,
      minimum = 1,
      maximum = 604800,
      description = "How long a change may make no progress before it counts as an outage.",
    },
  },
}

---Refuses what the schema cannot. The API server judges the rest of the template.
---@param ctx neap.Context
function schema.check(ctx)
  local spec, pod = ctx.spec, ctx.spec.template.spec
  if #ctx.name > 63 then
    ctx:refuse("metadata.name: must be at most 63 characters")
  elseif type(pod.containers) ~= "table" or not pod.containers[1] then
    ctx:refuse("spec.template.spec.containers: must list at least one container")
  elseif spec.progressDeadlineSeconds <= spec.minReadySeconds then
    ctx:refuse("spec.progressDeadlineSeconds: must be greater than minReadySeconds")
  end
  for _, key in ipairs({ "nodeName", "nodeSelector" }) do
    if pod[key] ~= nil then
      ctx:refuse(("spec.template.spec.%s: only spec.nodeSelector may choose the nodes"):format(key))
    end
  end
  for key in pairs(spec.nodeSelector) do
    local name = key:match("^[a-z0-9][a-z0-9.-]*/(.*)$") or key
    if #name > 63 or not (name:find("^%w[%w._-]*$") and name:find("%w$")) then
      ctx:refuse(("spec.nodeSelector: %q is not the name of a label"):format(key))
    end
  end
end

return schema
