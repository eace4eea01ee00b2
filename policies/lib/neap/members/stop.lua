-- Stopping the whole set, the primary last: to hibernate, or because the parent is deleted.
local neap = require("neap")
local consent = require("neap.members.consent")
local gates = require("neap.members.gates")
local live = require("neap.members.live")
local primary = require("neap.members.primary")
local removal = require("neap.members.removal")

local stop = {}

-- Seconds for which a deletion waits for a failover that is under way.
local ELECTION = 60

---A Pod on a dead node is told to stop, and not waited for.
---@param set neap.Set
---@return neap.Member? next_to_stop
local function next_up(set)
  local up = set:where(function(m)
    return m.pod and m ~= set.last_primary and not (m.stranded_since and live.terminating(m.pod))
  end)
  for _, m in ipairs(up) do
    if live.terminating(m.pod) then
      return m
    end
  end
  return up[#up] or set.last_primary and set.last_primary.pod and set.last_primary or nil
end

---Once it has begun only the disks matter, since a system with a quorum loses its primary on the way down.
---@param set neap.Set
---@return string?
local function obstacle(set)
  for _, m in ipairs(set.members) do
    local why = gates.data_survives(set, m) or not set.memory.asleep and removal.obstacle(set, m, "hibernate")
    if why then
      return why
    end
  end
  return nil
end

---@param set neap.Set
function stop.hibernate(set)
  for _, m in ipairs(not set.memory.asleep and set.members or {}) do
    if not consent.given(set, consent.stop(set, m)) then
      return
    end
  end
  local why = obstacle(set)
  if why then
    return set:wait("cannot hibernate yet: %s", why)
  end
  set.memory.asleep = true
  local m = next_up(set)
  if m then
    removal.stop(set, m, "hibernate", "the set is hibernating")
  end
end

---A member that serves while none leads may be about to, and would then have the newest data.
---@param set neap.Set
---@return boolean
local function electing(set)
  local heir = not set.primary
    and set:where(function(m)
      return m.role and m.condition == "serving"
    end)[1]
  local since = heir and neap.time(set.ctx.parent.metadata.deletionTimestamp or "")
  return since and not set:elapsed(since, ELECTION) or false
end

---Stops all but the primary, so that none takes over from it unrecorded. The core then deletes the rest.
---@param set neap.Set
---@return boolean done
function stop.replicas(set)
  if electing(set) then
    set:wait("waiting to see which member becomes the primary")
    set.ctx:requeue(2)
    return false
  elseif not primary.mark_claims(set) then
    set:wait("recording that %s was the last primary", set.last_primary.name)
    return false
  end
  local m = set.last_primary and next_up(set)
  if not m or m == set.last_primary then
    return true
  end
  set:wait("stopping %s before the primary", m.name)
  removal.stop(set, m, "delete", "replicas stop first")
  removal.carry_out(set, false)
  return false
end

return stop
