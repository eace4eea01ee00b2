-- Which node restarts next, and when one may stop.
local admin = require("admin")
local nodes = require("nodes")
local partitions = require("partitions")

local roll = {}

---Unready before ready, controllers before brokers, and the active controller last among controllers.
---@param ctx neap.Context
---@param outdated neap.Member[]
---@param set neap.Set
---@return neap.Member[]
function roll.order(ctx, outdated, set)
  local ranks = {}
  for _, m in ipairs(outdated) do
    local controller = nodes.is(m, "controller")
    if m.healthy == false then
      ranks[m] = controller and 1 or 2
    elseif controller then
      ranks[m] = m == (admin.quorum(ctx, set) or {}).leader and 4 or 3
    else
      ranks[m] = 5
    end
  end
  local order = table.move(outdated, 1, #outdated, 1, {})
  table.sort(order, function(a, b)
    return ranks[a] < ranks[b] or ranks[a] == ranks[b] and a.id < b.id
  end)
  return order
end

---Counts the voters, other than a controller, that are caught up.
---@param ctx neap.Context
---@param m neap.Member? Nil stands for any that is caught up.
---@param set neap.Set
---@param needed fun(voters: integer): integer
---@return boolean enough
---@return string? reason
function roll.other_voters(ctx, m, set, needed)
  local quorum, reason = admin.led(ctx, set)
  if not quorum then
    return false, reason
  end
  local count, least, except = 0, needed(#quorum.voters), (m or quorum.leader).id
  for _, id in ipairs(quorum.voters) do
    count = count + (id ~= except and quorum.caught_up[id] and 1 or 0)
  end
  return count >= least,
    ("the quorum needs %d other controllers that are caught up, and has %d"):format(least, count)
end

---@param voters integer
---@return integer
function roll.majority(voters)
  return voters // 2 + 1
end

---One or two voters have no majority to spare, so all that can be asked is that the other is caught up.
---@param voters integer
---@return integer
local function for_restart(voters)
  return math.min(roll.majority(voters), voters - 1)
end

---A node that has both roles must pass both gates.
---@type neap.MemberHook
function roll.can_disrupt(ctx, m, set)
  if nodes.is(m, "controller") then
    local enough, reason = roll.other_voters(ctx, m, set, for_restart)
    if not enough or not nodes.is(m, "broker") then
      return enough, reason
    end
  end
  return partitions.can_spare(ctx, m, set)
end

---Whether any one node could stop.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
---@return string?
function roll.can_spare(ctx, set)
  local enough, reason = roll.other_voters(ctx, nil, set, for_restart)
  if not enough then
    return false, reason
  end
  return partitions.can_spare_any(ctx, set)
end

return roll
