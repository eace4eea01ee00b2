-- Reads what a claim says of its volume: its sizes, and why it is not bound or does not grow.
local neap = require("neap")
local format = require("neap.members.format")
local live = require("neap.members.live")

local volume = {}

---@param claim table A claim or its template.
---@return string?
function volume.request(claim)
  return ((claim.spec.resources or {}).requests or {}).storage
end

---@param claim neap.Object
---@return string?
function volume.capacity(claim)
  return ((claim.status or {}).capacity or {}).storage
end

---@param a string?
---@param b string?
---@return boolean
function volume.smaller(a, b)
  local left, right = a and neap.quantity(a), b and neap.quantity(b)
  return left ~= nil and right ~= nil and left < right
end

---It waits for its first volume, and is to get an empty one.
---@param claim neap.Object
---@return boolean
function volume.never_bound(claim)
  local spec = claim.spec
  return live.phase(claim) == "Pending" and not (spec.volumeName or spec.dataSource or spec.dataSourceRef)
end

---Kubernetes names the provisioner once it has found the claim's class.
---@param claim neap.Object
---@return string?
function volume.provisioner(claim)
  return live.annotation(claim, "volume.kubernetes.io/storage-provisioner")
end

---@param claim neap.Object
---@return string
function volume.why_unbound(claim)
  local class = claim.spec.storageClassName
  if volume.provisioner(claim) then
    return ("%s has not made a volume of the storage class %q"):format(volume.provisioner(claim), class)
  elseif class and class ~= "" then
    return ("the storage class %q does not exist, or has no volume for it"):format(class)
  end
  return "it has no storage class, and no volume fits it"
end

---Whether the policy now asks for another class or size. Neither can change on a claim that is not bound.
---@param claim neap.Object
---@param template neap.ClaimTemplate
---@return boolean
function volume.corrected(claim, template)
  local class, have, want = template.spec.storageClassName, volume.request(claim), volume.request(template)
  return volume.smaller(have, want)
    or volume.smaller(want, have)
    or class ~= nil and class ~= claim.spec.storageClassName
    or class == nil and live.annotation(claim, format.CLASS) ~= nil
end

---@param claim neap.Object
---@return string? cause
function volume.why_not_grown(claim)
  if not volume.smaller(volume.capacity(claim), volume.request(claim)) then
    return nil
  end
  local state = (claim.status.allocatedResourceStatuses or {}).storage or ""
  local final = (state:find("Infeasible$") or state:find("Failed$")) and state
  for _, name in ipairs({ "ControllerResizeError", "NodeResizeError" }) do
    local failure = live.condition(claim, name)
    if failure.status == "True" then
      return failure.message or final or name
    end
  end
  return final or nil
end

---Whether the policy has gone back to a size that is still above what the volume has. One that a person asked
---for on the claim itself is left alone, unless it has failed.
---@param claim neap.Object
---@param size string?
---@return boolean
function volume.can_ask_less(claim, size)
  return volume.smaller(volume.capacity(claim), size)
    and volume.smaller(size, volume.request(claim))
    and (volume.smaller(size, live.annotation(claim, format.SIZE)) or volume.why_not_grown(claim) ~= nil)
end

return volume
