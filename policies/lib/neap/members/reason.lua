-- Why a member restarts, by the fields that change.
local format = require("neap.members.format")
local improvements = require("neap.members.improvements")
local revision = require("neap.members.revision")

---The improvements that it gains on the way are no reason, so they are left out.
---@param set neap.Set
---@param m neap.Member
---@return string?
local function of_own(set, m)
  local stored, offered = revision.load(set, m), m.blueprint.improvements or {}
  if not stored then
    return nil
  end
  local pod = improvements.apply(m.desired.plain, offered, (improvements.named(stored.level, offered)))
  return set.ctx:changes(
    { pod = stored.pod, objects = stored.objects },
    { pod = pod, objects = m.desired.objects }
  )
end

---A live Pod has defaults, so a field that the template has lost does not show.
---@param set neap.Set
---@param m neap.Member
---@return string?
local function of_foreign(set, m)
  local template, target = m.borrowed.template, m.borrowed.target
  return template and m.pod and set.ctx:changes({ pod = m.pod }, { pod = template })
    or target and m.revision and ("revision %s -> %s"):format(m.revision, target)
end

---@param set neap.Set
---@param m neap.Member
---@return string
return function(set, m)
  if m.current then
    return m.operation and ("the operation %s asks for a restart"):format(m.operation)
      or m.reason
      or "a restart was asked for"
  elseif m.revision == format.ADOPTED then
    return "it runs the Pod that it was adopted with"
  end
  m.reason = m.reason or m.desired and of_own(set, m) or m.borrowed and of_foreign(set, m) or "it is outdated"
  return m.reason
end
