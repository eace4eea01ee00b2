-- The order of a pass: find the members, classify them, take at most one destructive step, and report.
local actions = require("neap.members.actions")
local adopt = require("neap.members.adopt")
local budget = require("neap.members.budget")
local census = require("neap.members.census")
local children = require("neap.members.children")
local claims = require("neap.members.claims")
local condition = require("neap.members.condition")
local disks = require("neap.members.disks")
local forecast = require("neap.members.forecast")
local grow = require("neap.members.grow")
local nodes = require("neap.members.nodes")
local operations = require("neap.members.operations")
local primary = require("neap.members.primary")
local removal = require("neap.members.removal")
local report = require("neap.members.report")
local revision = require("neap.members.revision")
local roll = require("neap.members.roll")
local shrink = require("neap.members.shrink")
local size = require("neap.members.size")
local stop = require("neap.members.stop")
local stranded = require("neap.members.stranded")

local pass = {}

---@param set neap.Set
local function observe(set)
  condition.observe(set)
  primary.find(set)
end

---@param set neap.Set
local function heal(set)
  if set.hooks.heal then
    actions.as_repair(set.ctx, set.hooks.heal, set.ctx, set)
  end
end

---Scale, then roll.
---@param set neap.Set
local function advance(set)
  if set.size == 0 and not set:in_phase("leaving", "left")[1] then
    return stop.hibernate(set)
  end
  grow.join(set)
  set.scaling = stranded.step(set) or shrink.step(set) or #size.vacancies(set) > 0
  roll.step(set)
  shrink.discard_claims(set)
end

---@param set neap.Set
local function act(set)
  local free = not set.ctx.held
  heal(set)
  children.clear_ended(set)
  operations.step(set)
  if free and not (set.removal or set.preparing) then
    advance(set)
  elseif not free and set.guard then
    shrink.strike_off(set)
  end
  budget.decide(set)
  removal.carry_out(set, set.removal ~= nil and budget.lets_go(set, set.removal.member))
  for _, m in ipairs(free and set.size > 0 and set:in_phase("joining", "active") or {}) do
    claims.update(set, m)
  end
end

---A set that owns its Pods.
---@param set neap.Set
---@return neap.Object[]
function pass.own(set)
  census.take(set)
  primary.recall(set)
  nodes.locate(set)
  shrink.reconsider(set)
  size.read(set)
  local obstacle = adopt.pods(set)
  if obstacle then
    set:wait("%s", obstacle)
    report.all(set)
    return {}
  end
  set.founding = #set:in_phase("active") == 0
  local growing = set.size > 0 and not set.ctx.held
  if growing then
    set.memory.asleep = nil
  end
  observe(set)
  if growing then
    grow.add(set)
  end
  for _, m in ipairs(set.members) do
    revision.describe(set, m)
  end
  disks.inspect(set)
  budget.check_name(set)
  act(set)
  forecast.announce(set)
  local objects = children.list(set)
  report.all(set)
  return objects
end

---A set that only rolls someone else's Pods.
---@param set neap.Set
---@return neap.Object[]
function pass.foreign(set)
  local pods, obstacle = set.hooks.pods(set.ctx)
  census.borrow(set, pods)
  nodes.locate(set)
  observe(set)
  heal(set)
  operations.step(set)
  if obstacle then
    set:wait("%s", obstacle)
  elseif not set.ctx.held then
    roll.step(set)
  end
  removal.carry_out(set, true)
  if not obstacle then
    forecast.announce(set)
  end
  report.all(set)
  return {}
end

---The parent is deleted. A guarded set asks the system once more, in case of a failover that neap has not seen;
---a hook that fails then must not hold up the deletion.
---@param set neap.Set
---@return boolean done
function pass.teardown(set)
  census.take(set)
  primary.recall(set)
  nodes.locate(set)
  if set.hooks.guard and (set.memory.term or set.unclear) then
    set.size = #set.members
    if not pcall(observe, set) then
      pcall(primary.find, set) -- the system's own record may still be read
    end
  end
  return stop.replicas(set)
end

return pass
