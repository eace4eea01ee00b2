local members = require("neap.members")
local common = require("neap.settings")
local settings = require("settings")
local workload = require("neap.workload")

local schema = { NO_HIBERNATION = "0 would lose the data of an ephemeral ensemble" }

---The spec of an ensemble. No field is required, so a policy may supply the image from elsewhere.
---@return table
function schema.ensemble()
  return {
    type = "object",
    properties = {
      replicas = { type = "integer", default = 3, minimum = 0, maximum = 15, description = "0 hibernates." },
      image = workload.schema.image(),
      imagePullPolicy = workload.schema.pull_policy(),
      storage = workload.schema.storage("10Gi"),
      ephemeral = {
        type = "boolean",
        default = false,
        description = "Keep data in an emptyDir, not a claim.",
      },
      resources = workload.schema.resources(),
      pod = workload.schema.pod(),
      fixedIds = workload.schema.fixed_ids(),
      disruption = members.disruption.schema(),
      config = {
        type = "object",
        description = "Settings of zoo.cfg.",
        additionalProperties = { ["x-kubernetes-int-or-string"] = true },
      },
      jvmOptions = {
        type = "array",
        description = "Options of the server's JVM, one argument each.",
        items = { type = "string", pattern = "^-" },
      },
    },
  }
end

---@param m neap.Member
---@return boolean? ephemeral Nil if it has no data yet.
local function is_ephemeral(m)
  for _, volume in ipairs(m.pod and m.pod.spec.volumes or {}) do
    if volume.name == "data" then
      return volume.emptyDir ~= nil
    end
  end
  if next(m.claims) then
    return false
  end
  return nil
end

---Refuses what the schema cannot.
---@param ctx neap.Context
---@param name string The ensemble's.
---@param spec table
---@param field string
function schema.validate(ctx, name, spec, field)
  if #name > 54 or not name:find("^[a-z][a-z0-9-]*$") then
    local rule = "must start with a letter, and be at most 54 letters, digits and dashes"
    ctx:refuse(("metadata.name: %s %s"):format(name, rule))
  elseif spec.ephemeral and spec.replicas == 0 then
    ctx:refuse(field .. ".replicas: " .. schema.NO_HIBERNATION)
  end
  common.check(ctx, settings.RULES, spec.config, field .. ".config")
end

---Refuses a change that the members that exist cannot follow.
---@param ctx neap.Context
---@param set neap.Set
---@param spec table
---@param field string
function schema.check_members(ctx, set, spec, field)
  local view = set:moving_in() and set.primary and set.primary.observed.view
  if view and view.count ~= spec.replicas then
    ctx:refuse(("%s.replicas: must be %d until the adopted members have restarted"):format(field, view.count))
  end
  for _, m in ipairs(set.members) do
    if is_ephemeral(m) == not spec.ephemeral then
      ctx:refuse(field .. ".ephemeral: cannot change while the ensemble has members")
    end
  end
end

---Both checks.
---@param ctx neap.Context
---@param set neap.Set
---@param spec table
---@param field string
function schema.check(ctx, set, spec, field)
  schema.validate(ctx, set.name, spec, field)
  schema.check_members(ctx, set, spec, field)
end

return schema
