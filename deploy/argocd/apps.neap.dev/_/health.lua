-- Argo CD's health check for a parent that neap serves. It suits every kind that a policy defines.
local status = obj.status or {}
if (status.observedGeneration or -1) < (obj.metadata.generation or 0) then
  return { status = "Progressing", message = "neap has not seen this generation yet" }
end

local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end
local ready, degraded, available =
  conditions.Ready or {}, conditions.Degraded or {}, conditions.Available or {}

if degraded.status == "True" then
  return { status = "Degraded", message = degraded.message }
elseif available.status == "False" and ready.status ~= "True" then
  -- Not Degraded: that would fail a sync over a first start or an election.
  return { status = "Progressing", message = available.message }
elseif (conditions.Progressing or {}).reason == "Paused" then
  return { status = "Suspended", message = "it is paused" }
elseif ready.status == "True" then
  return { status = "Healthy", message = "" }
end
return { status = "Progressing", message = ready.message }
