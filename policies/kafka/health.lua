-- Whether a node serves, and whether the cluster does.
local members = require("neap.members")
local admin = require("admin")
local nodes = require("nodes")
local partitions = require("partitions")
local roll = require("roll")

local health = {}

---A controller listens even if it cannot reach the others, so one that has just started must be seen in the quorum.
---@param ctx neap.Context
---@param set neap.Set
---@param m neap.Member
---@return neap.Observation
local function in_quorum(ctx, set, m)
  local quorum, reason = admin.quorum(ctx, set)
  local votes = quorum and (quorum.directories[m.id] or m.phase == "leaving" or m.phase == "left") and true
    or false
  local joined = quorum and quorum.caught_up[m.id] == true and votes
  return { healthy = joined, note = reason or not joined and "it is not in the quorum yet" or nil }
end

---Whether the node has fallen behind in all that it does. The budget is then closed for its sake, and must not keep it.
---@param ctx neap.Context
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function is_idle(ctx, set, m)
  ---@type integer?, integer
  local in_sync, held = 0, 0
  if nodes.is(m, "broker") then
    in_sync, held = partitions.count(ctx, m, set)
  end
  if not nodes.is(m, "controller") then
    return in_sync == 0 and held > 0
  end
  return in_sync == 0
    and roll.other_voters(ctx, m, set, roll.majority)
    and not assert(admin.quorum(ctx, set)).caught_up[m.id]
end

---A node whose readiness probe fails may serve all the same, and then must not be stopped past the gates.
---@param ctx neap.Context
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function keeps_up(ctx, set, m)
  local quorum = m.running and not (m.starting or m.stranded_since) and admin.quorum(ctx, set)
  return quorum and quorum.caught_up[m.id] or false
end

---Health is the readiness of the container `kafka`, unless Kafka itself knows better.
---@param ctx neap.Context
---@param set neap.Set
---@return table<string, neap.Observation>
function health.observe(ctx, set)
  local seen = {}
  for _, m in ipairs(set.members) do
    local ready = members.main_ready(m)
    if ready and m.starting and nodes.is(m, "controller") then
      seen[m.name] = in_quorum(ctx, set, m)
    elseif ready and set.guard and m.draining and not m.starting and is_idle(ctx, set, m) then
      seen[m.name] = { healthy = false, note = "it is not in sync" }
    else
      seen[m.name] = { healthy = ready or keeps_up(ctx, set, m) }
    end
  end
  return seen
end

---@param set neap.Set
---@param role "controller"|"broker"
---@return integer up
---@return integer all
local function count(set, role)
  local up, all = 0, 0
  for _, m in ipairs(nodes.with_role(set, role)) do
    if
      role == "broker"
      or set.founding
      or m.phase == "active"
      or m.phase == "leaving"
      or not nodes.is_dynamic(set)
    then
      up, all = up + (members.main_ready(m) and 1 or 0), all + 1
    end
  end
  return up, all
end

---Without a guard Kafka is asked nothing at rest, so only the Pods count.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
---@return string? reason
---@return string? message
function health.available(ctx, set)
  local up, voters = count(set, "controller")
  if up < roll.majority(voters) then
    return false, "NoQuorum", ("%d of %d controllers are running"):format(up, voters)
  elseif count(set, "broker") == 0 then
    return false, "NoMember", "no broker is serving"
  elseif not set.guard then
    return true
  end
  local quorum = admin.quorum(ctx, set)
  local message = quorum and not quorum.leader and "the controllers have no leader"
    or partitions.refusing(ctx, set)
  return not message, "NoQuorum", message
end

return health
