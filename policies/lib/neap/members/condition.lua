-- Gives each member one condition, from what Kubernetes says of its Pod and node and what `observe` says of the
-- system. Every later decision of the pass reads that condition.
local live = require("neap.members.live")

local condition = {}

local PRIMARY = { primary = true, leader = true }

local RECONNECT = 20 -- seconds

-- Whether a member in each condition serves. Nil means unknown.
local SERVES = { serving = true, starting = false, failing = false, terminating = false, gone = false }

---@param m neap.Member
---@return boolean?
local function serves(m)
  if m.condition == "stranded" then
    return m.observed.healthy == true -- only its kubelet may be dead
  end
  return SERVES[m.condition]
end

---Known not to serve, so stopping it takes nothing away.
---@param m neap.Member
---@return boolean
function condition.broken(m)
  return serves(m) == false
end

---It has left and stopped, and waits only to be forgotten. Nothing depends on it any more.
---@param m neap.Member
---@return boolean
function condition.departed(m)
  return m.phase == "left" and not m.pod
end

---The system's word outranks the Pod's readiness, which a sidecar can spoil. But a newcomer has had no clients
---until it is ready, and a Pod whose main container is unready needs no second opinion.
---@param m neap.Member
---@return neap.MemberCondition
local function of_running(m)
  local word = m.observed.healthy
  if word and not live.halted(m.pod) and (live.ready(m.pod) or m.phase ~= "joining" or m.primary) then
    return "serving"
  elseif word == nil and m.running and live.main_ready(m.pod) then
    return "silent"
  end
  return m.starting and not m.stuck and "starting" or "failing"
end

---@param m neap.Member
---@return neap.MemberCondition
---@return string? problem What Kubernetes has against it.
local function classify(m)
  if not m.pod then
    return "gone", "has no Pod"
  elseif m.stranded_since and not live.ended(m.pod) then
    return "stranded", ("is stranded on the node %s"):format(m.node)
  elseif live.terminating(m.pod) then
    return "terminating", "is terminating"
  elseif live.ended(m.pod) then
    return "failing", "has ended"
  elseif live.ready(m.pod) then
    return of_running(m)
  end
  local stuck = live.stuck(m.pod)
  m.stuck = stuck ~= nil
  return of_running(m), stuck or "is not ready"
end

---@param m neap.Member
---@param seen neap.Observation
local function judge(m, seen)
  m.observed, m.role, m.lag, m.primary = seen, seen.role, seen.lag, PRIMARY[seen.role]
  m.condition, m.problem = classify(m)
  local record = m.record
  if m.problem or seen.healthy == false then
    m.healthy, m.problem = false, m.problem or "is not healthy"
  elseif seen.healthy then
    m.healthy, m.starting = true, nil
    record.untried, record.starting, record.down = nil, nil, nil
    record.stop, record.turn = nil, nil -- only a healthy answer shows that no eviction has got through
  else
    m.problem = "is of unknown health"
  end
  if m.problem and seen.note and not m.stuck and m.condition ~= "stranded" then
    m.problem = ("%s (%s)"):format(m.problem, seen.note)
  end
end

---@param set neap.Set
---@return table<string, neap.Observation>
local function observations(set)
  local running, seen = set:where(function(m)
    return m.running
  end), {}
  if set.hooks.observe and #running > 0 then
    seen = set.hooks.observe(set.ctx, set)
    assert(type(seen) == "table", "observe must return a table of observations by member name")
  elseif not set.hooks.observe then
    for _, m in ipairs(running) do
      seen[m.name] = { healthy = live.main_ready(m.pod) and not m.stranded_since }
    end
  end
  return seen
end

---A replica that is still looking for a new primary serves its clients, so it does not count as broken at once.
---@param set neap.Set
---@param m neap.Member
---@param primary neap.Member?
local function allow_to_reconnect(set, m, primary)
  local record, last = m.record, set.memory.primary
  local is_new = primary and (record.orphaned or last and primary.name ~= last)
  local is_up = m.role and not (m.starting or record.begun or live.halted(m.pod))
  record.orphaned = is_up and last and not primary or nil
  record.reconnects = is_up and m.condition == "failing" and (record.reconnects or is_new and set.ctx:now())
    or nil
  if record.reconnects and not set:elapsed(record.reconnects, RECONNECT) then
    m.condition = "silent"
  end
end

---@param set neap.Set
function condition.observe(set)
  local seen, primary = observations(set), nil
  for _, m in ipairs(set.members) do
    judge(m, m.running and seen[m.name] or {})
    primary = m.primary and m or primary
  end
  for _, m in ipairs(set.members) do
    allow_to_reconnect(set, m, primary)
  end
end

return condition
