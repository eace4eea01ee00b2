-- Tells people what state the set is in, and asks for the next observation.
local available = require("neap.members.available")
local drain = require("neap.members.drain")
local format = require("neap.members.format")
local size = require("neap.members.size")
local stranded = require("neap.members.stranded")

local report = {}

local BUSY_INTERVAL = 2

---@param set neap.Set
---@param m neap.Member
---@return string? unfinished
---@return boolean? only_waits Nothing is amiss but a disruption that has been put off.
local function describe(set, m)
  if m.disk_problem then
    return m.disk_problem
  elseif set.memory.asleep then
    return m.pod and "is still running" or nil
  elseif not m.desired and m.blueprint.waiting then
    return ("is waiting: %s"):format(m.blueprint.waiting)
  elseif m.problem or m.phase ~= "active" then
    return m.problem or ("is " .. m.phase)
  end
  local ahead = m.current == false and "is outdated"
    or m.restart and "is to be restarted"
    or (m.replace or m.retired) and "is to be replaced"
  return ahead or nil, set.deferred ~= nil and not m.retired
end

---@param set neap.Set
---@return string? unfinished
local function describe_set(set)
  if set.size == 0 then
    return nil
  elseif #set.members ~= set.size and not set.deferred or size.vacancies(set)[1] then
    return ("%s has %d of its %d members"):format(set.name, #set.members, set.size)
  end
  return set.roles and not set.primary and "the primary is unknown" or nil
end

---@param set neap.Set
---@return string? unfinished What is amiss with the first member that is not as it should be.
local function list_members(set)
  local rows, first = {}, nil
  for index, m in ipairs(set.members) do
    local note, only_waits = describe(set, m)
    first = first or note and not only_waits and ("%s %s"):format(m.name, note)
    rows[index] = {
      name = m.name,
      role = m.role,
      primary = m.primary,
      revision = m.revision,
      current = m.current and not m.restart,
      lacks = m.lacks,
      healthy = m.healthy,
      condition = m.condition,
      phase = m.phase,
      node = m.node,
      draining = m.draining,
      note = note or set.memory.asleep and "is hibernating" or nil,
    }
  end
  set.ctx:report(rows, { budget = set.guard and (set.closed and "closed" or "open") })
  return first or nil
end

---The others may lack its last writes, and a system may rightly refuse to promote them.
---@param set neap.Set
local function raise_if_leaderless(set)
  local old = not (set.primary or set.memory.primary) and set.memory.given_up or nil
  set.memory.given_up = old
  if old and not set.memory.asleep and set:elapsed(old.at, set:setting("patience")) then
    local message = "no member has become the primary since %s left; promote the one with the newest data"
    set:raise("NoPrimary", message, old.name)
  end
end

---@param set neap.Set
local function raise_alarm(set)
  raise_if_leaderless(set)
  if set.unclear and set:setting("ordered") then
    local advice = "give the claim with the newest data a higher %s, and %s=primary"
    set:raise("PrimaryUnclear", "%s; " .. advice, set.unclear, format.TERM, format.ROLE)
  end
  for _, m in ipairs(set.members) do
    if m.condition == "stranded" then
      stranded.raise(set, m)
    end
  end
  drain.report(set)
  if set.alarm then
    set.ctx:condition({
      type = "Degraded",
      status = true,
      reason = set.alarm.reason,
      message = table.concat(set.alarm.messages, ". "),
    })
  end
end

---@param set neap.Set
local function poll(set)
  if set.memory.asleep and not set.waiting or not (set.hooks.observe or set.guard or set.waiting) then
    return
  end
  local interval = tonumber(set.ctx.params.observeInterval or set:setting("interval"))
  assert(interval and interval > 0, "observeInterval must be a positive number of seconds")
  local stalled = set.alarm or set:where(function(m)
    return m.stuck or m.lost
  end)[1]
  local busy = set.waiting or (set.memory.drain or {}).since
  set.ctx:requeue(busy and not stalled and math.min(interval, BUSY_INTERVAL) or interval)
end

---@param set neap.Set
function report.all(set)
  raise_alarm(set)
  local first = list_members(set)
  local reason = not set.waiting and (first or describe_set(set))
  if reason then
    set:wait("%s", reason)
  elseif set.closed and not set.waiting and (set.guard == "open" or (set.memory.drain or {}).since) then
    set.ctx:condition({ type = "BudgetClosed", status = true, reason = "NoneToSpare", message = set.closed })
  end
  available.report(set)
  poll(set)
end

---For a pass in which the policy could not ask the system.
---@param set neap.Set
function report.unobserved(set)
  raise_alarm(set)
  list_members(set)
  if not set.memory.asleep then
    local message = "the policy cannot run, so it is unknown whether clients are served"
    set.ctx:condition({ type = "Available", status = "Unknown", reason = "NoAnswer", message = message })
  end
end

return report
