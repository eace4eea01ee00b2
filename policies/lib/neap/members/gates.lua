-- The questions that stand between a member and its removal. Each gives the reason to wait, or nil.
local neap = require("neap")
local actions = require("neap.members.actions")
local condition = require("neap.members.condition")
local live = require("neap.members.live")
local primary = require("neap.members.primary")
local size = require("neap.members.size")

---@alias neap.Gate fun(set: neap.Set, m: neap.Member): string?

---@type table<string, neap.Gate>
local gates = {}

local REFUSED = "the policy does not allow it yet"

---@param m neap.Member
---@return string
local function problem(m)
  return ("%s %s"):format(m.name, m.disk_problem or m.problem)
end

---@param set neap.Set
---@param m neap.Member
---@param test fun(other: neap.Member): any
---@return neap.Member? another
local function find(set, m, test)
  return set:where(function(other)
    return other ~= m and test(other)
  end)[1]
end

---@param m neap.Member
---@return boolean
local function has_copy(m)
  return m.phase == "active" and (m.disk or "sound") == "sound" and not m.retired
end

---Its data outlasts its Pod.
function gates.data_survives(_, m)
  return m.disk == "doomed" and problem(m) or nil
end

---It is not the only one whose data would outlast its Pod.
function gates.not_last_sound(set, m)
  local doomed = find(set, m, function(other)
    return other.disk == "doomed"
  end)
  if doomed and not find(set, m, has_copy) then
    return ("it has the last sound copy, since %s"):format(problem(doomed))
  end
  return nil
end

---Another member keeps the data. If every disk is doomed, replacing them in turn is the only way out.
---A stranded member with no claim, in a set with no primary, has nothing to keep.
function gates.another_copy(set, m)
  if m.condition == "stranded" and not (next(m.claims) or set.roles) then
    return nil
  end
  local heir = find(set, m, function(other)
    return has_copy(other) or m.replace and m.disk == "doomed" and other.condition == "serving"
  end)
  local advice = m.replace and "; add one first, or remove the annotation" or ""
  return m.phase == "active" and not heir and "no other member has the data" .. advice or nil
end

---The member that was replaced before it is back.
function gates.no_other_replacement(set, m)
  local earlier = find(set, m, function(other)
    return other.retired
  end) or m.phase == "active" and set.memory.replacing
  return earlier and ("the replacement of %s is not finished"):format(earlier.name) or nil
end

function gates.none_missing(set)
  local place = size.vacancies(set)[1]
  return place and ("%s has yet to be added"):format(place.name)
end

function gates.primary_known(set)
  return set.roles and not set.primary and "the primary is unknown" or nil
end

function gates.answers(_, m)
  return m.condition == "silent" and problem(m) .. "; if it hangs, delete its Pod" or nil
end

---A member that serves with an unready Pod gets no clients, and may show that its revision is bad. So it counts
---only beside another like it, and only if it is waiting for a restart itself.
function gates.others_serve(set, m)
  local other = find(set, m, function(other)
    local excused = not live.ready(m.pod) and (other.restart or not other.current)
    local unfit = other.condition ~= "serving" or other.phase == "joining" or not (other.healthy or excused)
    return unfit and not condition.departed(other)
  end)
  return other and (other.problem and problem(other) or ("%s is joining"):format(other.name))
end

---Kubernetes would count every other member as available.
function gates.others_ready(set, m)
  local other = find(set, m, function(other)
    return not live.ready(other.pod)
  end)
  return other and problem(other)
end

---As `others_serve`, but members on dead nodes do not hold each other up.
function gates.rest_serve(set, m)
  local other = find(set, m, function(other)
    return other.condition ~= "serving" and other.condition ~= "stranded"
  end)
  return other and problem(other)
end

---It is only between two Pods, as after hibernation or an eviction.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function on_its_way_back(set, m)
  if m.condition == "starting" then
    local since = neap.time(m.pod.metadata.creationTimestamp or "") or set.ctx:now()
    return not set:elapsed(since, set:setting("patience"))
  end
  return m.disk == "sound" and (m.condition == "gone" or m.condition == "terminating")
end

---A member that is down may be the one that the system needs to recover, unless a person has given it up.
function gates.not_needed(set, m)
  local given_up = m == set.last_primary and (m.retired or m.replace and not on_its_way_back(set, m))
  return m.phase == "active" and not given_up and primary.doubt(set) or nil
end

---A member that has only just stopped serving may be shaken by another's restart, and be back before it.
function gates.not_shaken(set, m)
  local other = m.condition == "failing"
    and not (m.stuck or m.starting)
    and find(set, m, function(other)
      return other.phase == "active" and other.pod and on_its_way_back(set, other)
    end)
  return other and problem(other) or nil
end

function gates.not_primary(_, m)
  return m.primary and "it is the primary" or nil
end

function gates.is_down(_, m)
  return not condition.broken(m) and "it still serves" or nil
end

function gates.can_disrupt(set, m)
  local allowed, reason = set:ask("can_disrupt", m)
  return not allowed and (reason or REFUSED) or nil
end

---`can_disrupt` as a mere question, about a removal that is someone else's.
function gates.could_disrupt(set, m)
  return (actions.forbidden(set.ctx, gates.can_disrupt, set, m))
end

function gates.can_leave(set, m)
  local allowed, reason = set:ask("can_leave", m)
  return not allowed and (reason or REFUSED) or nil
end

---Runs `before_disrupt`, which may act. So it comes after the gates that only ask, and runs once in a pass, although
---a roll and a drain may both want the member.
function gates.prepared(set, m)
  set.prepared[m] = set.prepared[m] or { set:ask("before_disrupt", m) }
  local done, reason = table.unpack(set.prepared[m])
  set.preparing = set.preparing or not done
  return not done and (reason or "it is being prepared") or nil
end

return gates
