-- A member set for a system that replicates as it is told, and has no failover of its own. neap chooses the primary,
-- points the replicas at it, and moves the role before it stops a primary. The manual is docs/replication.md.
local members = require("neap.members")
local election = require("neap.replication.election")
local orders = require("neap.replication.orders")
local roles = require("neap.replication.roles")

local replication = {}

---What `observe` gives for a member that answers.
---@class neap.ReplicaObservation: neap.Observation
---@field role "primary"|"replica"|"deposed" `observe` gives one of the first two.
---@field source? string The address that it is told to replicate from; nil for nobody.
---@field linked? boolean It is receiving from there.
---@field history? string Names the run of writes that `position` counts.
---@field position? number How far it has got.

---Each function returns `{ exec = ... }` or `{ http = ... }`, as for `ctx:act`.
---@class neap.ReplicationDriver
---@field promote fun(ctx: neap.Context, m: neap.Member): table Makes a replica the primary.
---@field follow fun(ctx: neap.Context, m: neap.Member, address: string?): table Makes it a replica of that, or none.
---@field hand_over fun(ctx: neap.Context, m: neap.Member, address: string): table Swaps roles with that replica.
---@field max_lag number How far behind a replica may be while another member stops, in the unit of `position`.

---@class neap.ReplicationOptions: neap.MemberOptions, neap.ReplicationDriver

local DRIVER = { promote = "function", follow = "function", hand_over = "function", max_lag = "number" }

---@param set neap.Set
---@return neap.Member[]
local function healthy_replicas(set)
  return set:where(function(m)
    return m.condition == "serving" and not m.primary
  end)
end

---@param driver neap.ReplicationDriver
---@param set neap.Set
---@param m neap.Member
---@return boolean
---@return string?
local function others_caught_up(driver, set, m)
  for _, other in ipairs(set.members) do
    if other ~= m and (other.lag or 0) > driver.max_lag then
      return false, ("%s is catching up"):format(other.name)
    end
  end
  return true
end

---@param driver neap.ReplicationDriver
---@param set neap.Set
---@param m neap.Member
---@return boolean
---@return string?
local function hand_over(driver, set, m)
  if not m.primary or #set.members == 1 then
    return true
  end
  local heir = set:next_primary(function(other)
    return (other.lag or 0) <= driver.max_lag
  end)
  if not heir then
    return false, "no replica can take over"
  end
  orders.hand_over(driver, set, m, heir)
  return false, ("handing over to %s"):format(heir.name)
end

---@param _ neap.Context
---@param set neap.Set
---@return boolean
---@return string?
---@return string?
local function available(_, set)
  if not (set.primary and set.primary.healthy) then
    return false, "NoPrimary", ("%s has no primary that serves"):format(set.name)
  end
  return set.size == 1 or #healthy_replicas(set) > 0, "NoQuorum", "no replica is in sync with the primary"
end

---@param driver neap.ReplicationDriver
---@param set neap.Set
local function heal(driver, set)
  if set.memory.asleep then
    return
  elseif not set.primary then
    return election.step(driver, set)
  end
  election.settle(set)
  for _, m in ipairs(set.members) do
    if m.role and not m.primary then
      orders.follow(driver, set, m, set.primary)
    end
  end
end

---@param options neap.ReplicationOptions
---@return neap.ReplicationDriver
---@return neap.MemberOptions
local function split(options)
  local driver, rest = {}, { guard = "closed", narrow = true, available = available }
  for key, value in pairs(options) do
    (DRIVER[key] and driver or rest)[key] = value
  end
  for key, wanted in pairs(DRIVER) do
    if type(driver[key]) ~= wanted then
      error(("a replicated set needs `%s`, a %s"):format(key, wanted), 3)
    end
  end
  if not (options.observe and options.size) then
    error("a replicated set needs `size`, `member` and `observe`", 3)
  end
  return driver, rest
end

---@param own neap.MemberHook? The policy's, which is asked first.
---@param driver neap.ReplicationDriver
---@param gate fun(driver: neap.ReplicationDriver, set: neap.Set, m: neap.Member): boolean, string?
---@return neap.MemberHook
local function both(own, driver, gate)
  return function(ctx, m, set)
    if own then
      local agreed, reason = own(ctx, m, set)
      if agreed ~= true then
        return false, reason
      end
    end
    return gate(driver, set, m)
  end
end

---@param options neap.ReplicationOptions
---@return neap.Component
function replication.component(options)
  local driver, hooks = split(options)
  function hooks.observe(ctx, set)
    local answers = options.observe(ctx, set) --[[@as table<string, neap.ReplicaObservation>]]
    return roles.judge(set, answers)
  end
  function hooks.heal(ctx, set)
    if options.heal then
      options.heal(ctx, set)
    end
    heal(driver, set)
  end
  hooks.can_disrupt = both(options.can_disrupt, driver, others_caught_up)
  hooks.before_disrupt = both(options.before_disrupt, driver, hand_over)
  hooks.operations = { switchover = members.switchover }
  for name, operation in pairs(options.operations or {}) do
    hooks.operations[name] = operation
  end
  return members.component(hooks)
end

return replication
