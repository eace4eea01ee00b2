-- Turns what members say of themselves into roles and health. Of those that claim the primary's role, one is believed.
local roles = {}

---@param m neap.Member
---@return string?
function roles.address(m)
  return m.pod and (m.pod.status or {}).podIP
end

---The member from which a replica is receiving, if any.
---@param set neap.Set
---@param seen neap.ReplicaObservation?
---@return neap.Member?
function roles.feeder(set, seen)
  return seen
      and seen.linked
      and seen.source
      and set:where(function(m)
        return roles.address(m) == seen.source
      end)[1]
    or nil
end

---Whether replicas hear the last primary although neap does not.
---@param set neap.Set
---@param seen table<string, neap.ReplicaObservation>
---@return boolean
local function last_may_lead(set, seen)
  local last = set.last_primary
  return last ~= nil
    and not seen[last.name]
    and #set:where(function(m)
      return roles.feeder(set, seen[m.name]) == last
    end) > 0
end

---The last primary; or else a sole claimant, unless another was promoted while it did not answer.
---@param set neap.Set
---@param seen table<string, neap.ReplicaObservation>
---@return neap.Member?
local function believed(set, seen)
  local claimants = set:where(function(m)
    local role, record = (seen[m.name] or {}).role, m.record
    record.deposed = m.pod and role ~= "replica" and record.deposed == m.pod.metadata.uid and record.deposed
      or nil
    return role == "primary" and not record.deposed
  end)
  for _, m in ipairs(claimants) do
    if m == set.last_primary then
      return m
    end
  end
  return #claimants == 1 and not last_may_lead(set, seen) and claimants[1] or nil
end

---@param set neap.Set
---@param answers table<string, neap.ReplicaObservation>
---@return table<string, neap.ReplicaObservation> seen Those of running members that name a role.
local function with_roles(set, answers)
  assert(type(answers) == "table", "observe must return a table of observations by member name")
  local seen = {}
  for _, m in ipairs(set.members) do
    local role = m.running and (answers[m.name] or {}).role or nil
    if role and role ~= "primary" and role ~= "replica" then
      error(('observe gave %s the role %q, in place of "primary" or "replica"'):format(m.name, role), 0)
    end
    seen[m.name] = role and answers[m.name]
  end
  return seen
end

---A member that has yet to link counts as starting, so that a roll gives it time after each change of primary.
---@param m neap.Member
---@param own neap.ReplicaObservation
---@param note string
local function out_of_line(m, own, note)
  own.healthy, own.note = false, own.note or note
  m.starting, m.record.starting = true, true
end

---@param set neap.Set
---@param answers table<string, neap.ReplicaObservation> One without a role counts as no answer.
---@return table<string, neap.Observation>
function roles.judge(set, answers)
  local seen = with_roles(set, answers)
  local primary = believed(set, seen)
  local head = primary and seen[primary.name]
  for name, own in pairs(seen) do
    local feeder = roles.feeder(set, own)
    if own ~= head and own.role == "primary" then
      own.role = "deposed"
      out_of_line(set.by_name[name], own, "it claims the primary's role")
    elseif own ~= head and not (feeder and feeder == (primary or set.last_primary)) then
      out_of_line(set.by_name[name], own, "it does not replicate from the primary")
    elseif own ~= head and head and head.position and own.position then
      own.lag = math.max(head.position - own.position, 0)
    end
    own.healthy = own.healthy ~= false
  end
  return seen
end

return roles
