-- The Pods of an OnDelete StatefulSet, in the form that the `pods` hook returns.
local format = require("neap.members.format")
local live = require("neap.members.live")

---@param ctx neap.Context
---@param sts neap.Object
---@return neap.ForeignPod[]
---@return string? obstacle
return function(ctx, sts)
  local status, first = sts.status or {}, (sts.spec.ordinals or {}).start or 0
  local last = first + (sts.spec.replicas or 1) - 1
  local pods, obstacle = {}, nil
  for id = first, last do
    table.insert(pods, { id = id, name = ("%s-%d"):format(sts.metadata.name, id), current = true })
  end
  local selected = ctx:list(format.POD, { selector = sts.spec.selector, namespace = sts.metadata.namespace })
  for _, pod in ipairs(selected) do
    local id = math.tointeger(tonumber(pod.metadata.name:match("%-(%d+)$") or ""))
    if id and (live.controller(pod) or {}).uid == sts.metadata.uid then
      local entry = pods[id - first + 1]
      if entry then
        entry.pod, entry.revision = pod, (pod.metadata.labels or {})["controller-revision-hash"]
        entry.current = entry.revision == status.updateRevision
        entry.target, entry.template = status.updateRevision, sts.spec.template
      else
        obstacle = ("the StatefulSet is removing %s"):format(pod.metadata.name)
      end
    end
  end
  if (sts.spec.updateStrategy or {}).type ~= "OnDelete" then
    obstacle = "the StatefulSet's updateStrategy is not OnDelete"
  elseif status.observedGeneration ~= sts.metadata.generation or not status.updateRevision then
    obstacle = "the StatefulSet's controller has not seen its latest change"
  end
  return pods, obstacle
end
