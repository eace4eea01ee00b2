-- The set's one disruption budget. With a guard it says to others what the gates say to neap: it is closed, at the
-- number of members, or open, at one less. Pods without a scalable owner permit only an integer `minAvailable`.
local actions = require("neap.members.actions")
local condition = require("neap.members.condition")
local disruption = require("neap.members.disruption")
local drain = require("neap.members.drain")
local format = require("neap.members.format")
local gates = require("neap.members.gates")
local live = require("neap.members.live")

local budget = {}

---The one question for the whole set. Gates that an extension has replaced are asked themselves.
---@param set neap.Set
---@return string?
local function policy_obstacle(set)
  if set.hooks.can_spare then
    local spare, reason = actions.forbidden(set.ctx, set.hooks.can_spare, set.ctx, set)
    if spare ~= true then
      return reason or "the policy can spare no member"
    elseif not disruption.gates_replaced(set.hooks) then
      return nil
    end
  end
  for _, m in ipairs(set.members) do
    local reason = gates.could_disrupt(set, m)
    if reason then
      return reason
    end
  end
  return nil
end

---Why not every member could be spared, if so. The budget's own count keeps the others while one Pod is unready.
---@param set neap.Set
---@return string?
local function none_to_spare(set)
  for _, m in ipairs(set.members) do
    if (m.disk == "doomed" or m.condition ~= "serving" or m.starting) and not condition.departed(m) then
      return ("%s %s"):format(m.name, m.disk_problem or m.problem)
    elseif m.phase == "joining" then
      return ("%s is joining"):format(m.name)
    end
  end
  return gates.primary_known(set, set.members[1]) or policy_obstacle(set)
end

---Waiting cannot give a single member cover, so the guard alone says whether a drain may take it.
---@param set neap.Set
---@param m neap.Member
---@return string?
local function alone(set, m)
  if set.guard == "closed" then
    return "it is the only member, and the budget is closed"
  end
  return gates.data_survives(set, m) or m.condition == "serving" and policy_obstacle(set) or nil
end

---@param set neap.Set
---@return neap.Object?
local function live_budget(set)
  for _, child in ipairs(live.children(set.ctx, format.BUDGET)) do
    if child.metadata.name == set.name then
      return child
    end
  end
  return nil
end

---Without a `leave` hook a member goes in the pass that chooses it. An open budget then stays open, so that the
---API server lets either that eviction through or a drain's, and never both.
---@param set neap.Set
---@return boolean
local function leaves_at_once(set)
  local leaving = set.removal and set.removal.member.phase == "left" and not set.hooks.leave
  local object = leaving and not gates.others_ready(set, set.removal.member) and live_budget(set)
  return object and object.spec.minAvailable == #set.members - 1 and set.size <= #set.members or false
end

---@param set neap.Set
---@return string?
local function reason_to_close(set)
  if set.memory.asleep or #set.members == 0 then
    set.memory.drain = nil
    return nil
  end
  local obstacle, draining = drain.prepare(set)
  if #set.members == 1 and set.size <= 1 then
    return alone(set, set.members[1])
  elseif not obstacle and leaves_at_once(set) then
    return nil
  elseif obstacle or set.preparing or set.scaling then
    return obstacle or set.waiting or "a member is about to stop"
  elseif set.removal and (set.removal.repair or gates.others_ready(set, set.removal.member)) then
    return set.waiting
  elseif set.guard == "closed" then
    return not draining and "it opens only for a drain"
      or drain.takes_primary(set) and policy_obstacle(set)
      or nil
  end
  return none_to_spare(set)
end

---Whether every unready Pod is one that a drain may take, and a drain has reason to.
---@param set neap.Set
---@return boolean
local function unready_may_go(set)
  local wanted = false
  for _, m in ipairs(set.members) do
    if live.present(m.pod) and not live.ready(m.pod) then
      if not drain.may_take_broken(set, m) then
        return false
      end
      wanted = wanted or m.condition ~= "starting" or m.draining == true
    end
  end
  return wanted
end

---Opens or closes the budget, after the pass has chosen its own step.
---@param set neap.Set
function budget.decide(set)
  if set.guard then
    set.closed = reason_to_close(set)
    set.unready_may_go = set.closed ~= nil and unready_may_go(set)
    drain.clear_broken(set, set.unready_may_go or not set.closed)
  end
end

---@param set neap.Set
---@param m neap.Member
---@return boolean
function budget.lets_go(set, m)
  return not set.closed
    or m.phase == "left"
    or not live.ready(m.pod) and (set.unready_may_go or live.phase(m.pod) == "Pending")
end

---A new member must not start under a namesake's budget. One that is not among the children may not exist yet.
---@param set neap.Set
function budget.check_name(set)
  local newcomer = set:where(function(m)
    return m.phase == "joining" and not m.revision
  end)[1]
  set.foreign_budget = newcomer and not live_budget(set) and set.ctx:fetch(format.BUDGET, set.name) ~= nil
end

---@param set neap.Set
---@return integer
local function count(set)
  return #set:where(function(m)
    if set.guard then
      return m.phase ~= "left" or live.present(m.pod) and not set.closed
    end
    return m.phase == "active" or m.phase ~= "joining" and m.record.from ~= "joining" and live.present(m.pod)
  end)
end

---An open budget would let a second drain take the primary in place of the member for which it opened.
---@param set neap.Set
---@return neap.Member?
local function only_one_to_go(set)
  local narrow = set.hooks.narrow
    and set.guard == "closed"
    and not (set.closed or set.removal or set.memory.asleep)
  local draining = narrow and set:where(function(m)
    return m.draining
  end) or {}
  return not draining[2] and draining[1] or nil
end

---A budget leaves out the one member that may go, which so can be evicted while no other can.
---@param set neap.Set
---@return table
local function selector(set)
  local gone = set.closed and set:in_phase("left")[1] or only_one_to_go(set)
  return {
    matchLabels = set:selector(),
    matchExpressions = gone and { { key = format.MEMBER, operator = "NotIn", values = { gone.name } } }
      or nil,
  }
end

---@param set neap.Set
---@return neap.Object
function budget.object(set)
  local members = count(set)
  local all = set.guard and math.max(members, set.size) or members
  local least = set.memory.asleep and 0 or set.closed and all or math.max(all - 1, 0)
  return {
    apiVersion = "policy/v1",
    kind = "PodDisruptionBudget",
    metadata = { name = set.name },
    spec = {
      minAvailable = least,
      selector = selector(set),
      -- At 0, IfHealthyBudget would keep an unready Pod for ever.
      unhealthyPodEvictionPolicy = set.guard and least > 0 and not set.unready_may_go and "IfHealthyBudget"
        or "AlwaysAllow",
    },
    neap = { repair = members > 0, ready = true },
  }
end

return budget
