-- The three requests that change a member's role, as actions.
local neap = require("neap")
local roles = require("neap.replication.roles")

local orders = {}

---The term is in the key, so that an order does not inherit the backoff of an earlier one.
---@param set neap.Set
---@param m neap.Member
---@param request table
---@param action { reason: string, disruptive?: boolean }
local function give(set, m, request, action)
  local key = ("%s/%s/%d"):format(action.reason, m.pod.metadata.uid, set.memory.term or 0)
  set.ctx:act(neap.merge(request, action, { key = neap.hash(key):sub(1, 16) }))
end

---@param driver neap.ReplicationDriver
---@param set neap.Set
---@param m neap.Member
function orders.promote(driver, set, m)
  give(set, m, driver.promote(set.ctx, m), { reason = ("promote %s"):format(m.name) })
end

---Members are not asked at one instant, so during a handover two may seem to lead. A demotion therefore goes
---through the fence, which asks them all again.
---@param driver neap.ReplicationDriver
---@param set neap.Set
---@param m neap.Member One that answers.
---@param primary neap.Member? Nil detaches it.
---@return boolean done It follows that already.
function orders.follow(driver, set, m, primary)
  local address = primary and roles.address(primary)
  if m.role == "replica" and m.observed.source == address then
    return true
  end
  give(set, m, driver.follow(set.ctx, m, address), {
    reason = primary and ("have %s follow %s"):format(m.name, primary.name) or ("detach %s"):format(m.name),
    disruptive = m.role == "deposed" or nil,
  })
  return false
end

---@param driver neap.ReplicationDriver
---@param set neap.Set
---@param m neap.Member
---@param heir neap.Member
function orders.hand_over(driver, set, m, heir)
  give(set, m, driver.hand_over(set.ctx, m, assert(roles.address(heir))), {
    reason = ("switch over from %s to %s"):format(m.name, heir.name),
    disruptive = true,
  })
end

return orders
