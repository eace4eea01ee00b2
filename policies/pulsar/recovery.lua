-- When autorecovery may change. It follows the bookies like any later tier, but `after` would also hold it while they
-- wait for the very copies that it makes. So it comes after a component that waits for them only at other times.
local members = require("neap.members")
local bookies = require("bookies")
local names = require("names")

local recovery = {}

---@param m neap.Member
---@return boolean
local function is_changing(m)
  return m.starting or m.phase == "joining" or m.phase == "active" and not m.current
end

---Runs after the component `bookie`, by the order of their names.
---@param ctx neap.Context
---@return neap.Object[]
function recovery.await_bookies(ctx)
  local set = members.get(names.set(ctx, "bookie"))
  local changing = set and not set.deferred and set:where(is_changing)[1]
  if not (set and set.members[1]) or changing and not bookies.lack_copies(ctx, set) then
    ctx:wait("the bookies go first")
  end
  return {}
end

return recovery
