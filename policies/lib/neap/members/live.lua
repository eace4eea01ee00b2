-- Reads the state of live objects.
local live = {}

local CONTAINERS = { "initContainerStatuses", "containerStatuses" }

-- The kubelet alternates between related reasons; one phrase for them keeps the status still.
local STUCK = {
  CrashLoopBackOff = "keeps crashing",
  RunContainerError = "keeps crashing",
  ErrImagePull = "cannot pull its image",
  ErrImageNeverPull = "cannot pull its image",
  ImagePullBackOff = "cannot pull its image",
  InvalidImageName = "cannot pull its image",
  CreateContainerConfigError = "cannot create its containers",
  CreateContainerError = "cannot create its containers",
}

---@type table<string, neap.Object[]>
local children = {}

---`ctx:children`, read once for all the sets of a pass. Nobody may change what it returns.
---@param ctx neap.Context
---@param kind string
---@return neap.Object[]
function live.children(ctx, kind)
  children[kind] = children[kind] or ctx:children(kind)
  return children[kind]
end

---@param object neap.Object?
---@param key string
---@return string?
function live.annotation(object, key)
  return object and (object.metadata.annotations or {})[key]
end

---@param object neap.Object?
---@return string?
function live.phase(object)
  return object and (object.status or {}).phase
end

---@param object neap.Object?
---@return boolean
function live.terminating(object)
  return object ~= nil and object.metadata.deletionTimestamp ~= nil
end

---It exists and is not being deleted.
---@param object neap.Object?
---@return boolean
function live.present(object)
  return object ~= nil and object.metadata.deletionTimestamp == nil
end

---Its containers will never run again.
---@param pod neap.Object?
---@return boolean
function live.ended(pod)
  return live.phase(pod) == "Failed" or live.phase(pod) == "Succeeded"
end

---@param object neap.Object?
---@param name string
---@return table condition Empty if the object has none of that type.
function live.condition(object, name)
  for _, entry in ipairs(object and (object.status or {}).conditions or {}) do
    if entry.type == name then
      return entry
    end
  end
  return {}
end

---@param pod neap.Object?
---@return boolean
function live.ready(pod)
  return live.condition(pod, "Ready").status == "True"
end

---The Pod is ready, or only a sidecar or a readiness gate keeps it from that.
---@param pod neap.Object
---@return boolean
function live.main_ready(pod)
  if live.ready(pod) then
    return true
  end
  local name = live.annotation(pod, "kubectl.kubernetes.io/default-container") or pod.spec.containers[1].name
  local main, excused = false, pod.spec.readinessGates ~= nil
  for _, list in ipairs(CONTAINERS) do
    for _, container in ipairs((pod.status or {})[list] or {}) do
      main = main or container.name == name and container.ready == true
      excused = excused or container.name ~= name and not container.ready
    end
  end
  return main and excused
end

---Every container is known to be stopped, so nothing in the Pod can answer.
---@param pod neap.Object
---@return boolean
function live.halted(pod)
  local containers = (pod.status or {}).containerStatuses or {}
  for _, container in ipairs(containers) do
    if not ((container.state or {}).waiting or (container.state or {}).terminated) then
      return false
    end
  end
  return #containers > 0
end

---@param pod neap.Object?
---@return table? condition Set if the scheduler has found no node for the Pod.
function live.unschedulable(pod)
  local condition = live.condition(pod, "PodScheduled")
  return condition.reason == "Unschedulable" and condition or nil
end

---The scheduler has found no node, and blames a volume or gives no cause.
---@param pod neap.Object?
---@return boolean
function live.held_by_volume(pod)
  local condition = live.unschedulable(pod)
  return condition ~= nil and (condition.message or "volume"):lower():find("volume", 1, true) ~= nil
end

---Why waiting is unlikely to help the Pod, if so. A termination message is quoted only if it starts with "neap: ",
---since others may vary, or hold secrets.
---@param pod neap.Object
---@return string?
function live.stuck(pod)
  if live.unschedulable(pod) then
    return "cannot be scheduled"
  end
  for _, list in ipairs(CONTAINERS) do
    for _, container in ipairs((pod.status or {})[list] or {}) do
      local waiting = (container.state or {}).waiting
      if waiting and STUCK[waiting.reason] then
        local last = ((container.lastState or {}).terminated or {}).message or ""
        return STUCK[waiting.reason] .. (last:match("^neap(: [^\n]+)") or "")
      end
    end
  end
  return nil
end

---@param object neap.Object
---@return table? ownerReference
function live.controller(object)
  for _, owner in ipairs(object.metadata.ownerReferences or {}) do
    if owner.controller then
      return owner
    end
  end
  return nil
end

return live
