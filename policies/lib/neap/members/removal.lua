-- The one way in which the library takes a member away. The cause and the member's condition choose the gates.
local condition = require("neap.members.condition")
local gates = require("neap.members.gates")
local live = require("neap.members.live")

local removal = {}

---@alias neap.Cause "roll"|"scale"|"replace"|"retire"|"expire"|"drain"|"switchover"|"hibernate"|"delete"

---@class neap.Removal
---@field member neap.Member
---@field reason string
---@field repair? boolean It is no step of a rollout: it runs while held, and the member keeps its revision.
---@field direct? boolean It asks no budget.

local SPARED = "primary_known answers none_missing others_serve"

-- For each cause, the gates in order: of any member, then of one that may be serving or of one that is broken.
local RULES = {
  roll = { any = "data_survives", up = "not_last_sound " .. SPARED .. " can_disrupt prepared" },
  scale = {
    any = "another_copy",
    up = SPARED .. " can_disrupt can_leave prepared not_primary",
    broken = "not_needed not_shaken can_leave",
  },
  replace = {
    any = "another_copy no_other_replacement",
    up = SPARED .. " can_disrupt can_leave prepared not_primary",
    broken = "not_needed can_leave",
  },
  -- A stranded member gets a successor: because a person asks for it, or because its time is up.
  retire = { any = "another_copy no_other_replacement not_primary not_needed" },
  expire = { any = "is_down another_copy no_other_replacement not_needed rest_serve" },
  drain = { any = "data_survives", up = "not_last_sound " .. SPARED .. " could_disrupt" },
  switchover = { any = "answers none_missing others_serve can_disrupt prepared" },
  hibernate = { any = "data_survives answers", up = "primary_known" },
  delete = {},
}

---Why the member cannot go now, if so.
---@param set neap.Set
---@param m neap.Member
---@param cause neap.Cause
---@return string?
function removal.obstacle(set, m, cause)
  local rule = RULES[cause]
  local names = ("%s %s"):format(rule.any or "", rule[condition.broken(m) and "broken" or "up"] or "")
  for name in names:gmatch("%S+") do
    local reason = gates[name](set, m)
    if reason then
      return reason
    end
  end
  return nil
end

---Stops the Pod of a member that has passed its gates. A pass stops at most one.
---@param set neap.Set
---@param m neap.Member
---@param cause neap.Cause
---@param reason string
function removal.stop(set, m, cause, reason)
  if set.removal then
    return
  end
  m.stopping = true
  if live.present(m.pod) then
    set.removal = { member = m, reason = reason, repair = cause == "drain", direct = cause == "delete" }
    m.record.stop = cause ~= "drain" and cause ~= "delete" and m.pod.metadata.uid or nil
  end
  set:wait("stopping %s: %s", m.name, reason)
end

---An eviction keeps neap and a drain from each taking a member at once. While the budget is closed no drain can,
---and neither could neap, so it deletes.
---@param set neap.Set
---@param evictable boolean The budget lets this member go.
function removal.carry_out(set, evictable)
  local step = set.removal
  if step then
    local pod, verb =
      assert(step.member.pod), evictable and not (step.repair or step.direct) and "evict" or "delete"
    set.ctx:act({
      key = "stop/" .. pod.metadata.uid,
      reason = step.reason,
      repair = step.repair or nil,
      permitted = true,
      [verb] = pod,
    })
  end
end

return removal
